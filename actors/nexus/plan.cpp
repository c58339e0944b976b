#include <algorithm>

#include <troupe/actors/nexus/equality.hpp>
#include <troupe/actors/nexus/plan.hpp>

namespace troupe::nexus {

bool Plan::operator==(const Plan& other) const {
  const auto same_source = [](const Object& left, const Object& right) {
    return left.uid() == right.uid() && same_data(left, right);
  };
  return original.uid() == other.original.uid() && original["spec"] == other.original["spec"] &&
         keep == other.keep && withdrawn == other.withdrawn && missing == other.missing &&
         refused == other.refused && std::ranges::equal(sources, other.sources, same_source);
}

Channel<Plan> channel_for(const Kind& kind) { return {to_lower(kind.name) + "-copy"}; }

}  // namespace troupe::nexus
