#include <array>

#include <troupe/actors/core/api/pass_record.hpp>

namespace troupe {

std::string_view Cause::str() const {
  constexpr std::array names{"start", "change", "outside", "requeue", "retry", "resync", "check"};
  return detail_ ? std::string_view(*detail_) : names.at(static_cast<std::size_t>(type_));
}

}  // namespace troupe
