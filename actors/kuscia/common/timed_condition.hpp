#pragma once

#include <troupe/k8s/objects/codec.hpp>

namespace troupe::kuscia {

/// A condition of the older form, with two times, as on a Deployment.
struct TimedCondition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::optional<Time> last_update_time;
  std::optional<Time> last_transition_time;

  bool operator==(const TimedCondition&) const = default;
  static void schema(Schema<TimedCondition>& s) {
    s.field(&TimedCondition::type).required();
    s.field(&TimedCondition::status).required();
  }
};
TROUPE_FIELDS(TimedCondition, type, status, reason, message, last_update_time, last_transition_time)

}  // namespace troupe::kuscia
