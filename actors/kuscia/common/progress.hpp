// What the statuses of jobs, tasks and reservations have in common.
#pragma once

#include <troupe/k8s/objects/crd.hpp>

namespace troupe::kuscia {

/// Text, not an enum: other components write phases too, and one that we do not know must not stop a read.
namespace phase {
inline constexpr const char* pending = "Pending";
inline constexpr const char* running = "Running";
inline constexpr const char* succeeded = "Succeeded";
inline constexpr const char* failed = "Failed";
}  // namespace phase

inline bool is_finished(std::string_view value) {
  return value == phase::succeeded || value == phase::failed;
}

/// Unlike the standard Condition, it needs no reason, and that may be any text.
struct Milestone {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::optional<Time> last_transition_time;

  bool operator==(const Milestone&) const = default;
  static void schema(Schema<Milestone>& s);
};
TROUPE_FIELDS(Milestone, type, status, reason, message, last_transition_time)
using Milestones = std::vector<Milestone>;

/// "True", "False", or empty if there is none of that type.
std::string_view status_of(const Milestones& milestones, std::string_view type);
inline bool is_reached(const Milestones& milestones, std::string_view type) {
  return status_of(milestones, type) == "True";
}
/// Adds or replaces the one of that type. Its time moves if anything else does.
void mark(Milestones& milestones, std::string type, bool reached, Time now, std::string reason = {},
          std::string message = {});

/// For a job's or a task's status, if it differs from the stored one. Says whether it does.
template <class Status>
bool stamp_if_changed(Status& status, const Status& stored, Time now) {
  if (status == stored) return false;
  if (!status.start_time) status.start_time = now;
  status.last_reconcile_time = now;
  return true;
}

/// Columns of `kubectl get`, for times in the status such as "StartTime".
std::vector<PrinterColumn> time_columns(std::initializer_list<std::string_view> names);
inline PrinterColumn phase_column() { return {.name = "Phase", .json_path = ".status.phase"}; }

/// Nothing if it is absent, or not a time.
std::optional<Time> time_in(JsonView text);

/// "PREFIX-" and 12 hex digits.
std::string with_random_suffix(std::string_view prefix, std::uint64_t random);

}  // namespace troupe::kuscia
