// How a pass says that it leaves something as it is.
#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>

namespace troupe::modelmesh {
namespace {

/// By UID, so that a retry records no further Event.
struct Reported {
  StringMap problems;
};

}  // namespace

void refuse(Context& ctx, const Object& regarding, std::string reason, const std::string& problem,
            ErrorKind kind) {
  if (std::exchange(ctx.state<Reported>().problems[std::string(regarding.uid())], problem) != problem)
    ctx.event(regarding, EventType::warning, std::move(reason), problem);
  throw Error(kind, problem);
}

void refuse_foreign(Context& ctx, const Object& object) {
  refuse(ctx, object, "Conflict",
         fmt::format("the {} {} already exists and was not made by this controller, so it is left as it is",
                     object.kind().name, object.key().str()));
}

}  // namespace troupe::modelmesh
