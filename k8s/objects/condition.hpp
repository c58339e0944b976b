#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/k8s/objects/codec.hpp>

namespace troupe {

enum class ConditionStatus : std::uint8_t { True, False, Unknown };
TROUPE_ENUM(ConditionStatus, True, False, Unknown)

/// Kubernetes' standard condition. In a CRD, a vector of them is a list keyed by type.
struct Condition {
  std::string type;
  ConditionStatus status = ConditionStatus::Unknown;
  std::string reason;  ///< One CamelCase word; the server refuses an empty one.
  std::string message;
  std::optional<std::int64_t> observed_generation;
  Time last_transition_time;

  bool operator==(const Condition&) const = default;
  static void schema(Schema<Condition>& s);
};
TROUPE_FIELDS(Condition, type, status, reason, message, observed_generation, last_transition_time)

/// Null if there is none.
const Condition* find_condition(const std::vector<Condition>& conditions, std::string_view type);
/// Adds the condition, or replaces the one of its type, and says whether anything changed. Its time is `now`
/// if the status is new, and otherwise stays. The reason and message are cut to what the server takes.
bool set_condition(std::vector<Condition>& conditions, Condition condition, Time now);
/// Says whether there was one.
bool remove_condition(std::vector<Condition>& conditions, std::string_view type);

}  // namespace troupe
