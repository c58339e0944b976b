// The original's series for jobs and tasks, so that its dashboards keep working.
#pragma once

#include <troupe/actors/core/api/context.hpp>

namespace troupe::kuscia {

struct WorkMetrics {
  const char* results;
  const char* durations;
  const char* phase_label;
  const char* result_label;

  /// Counts one that has ended in `phase`, if that is Succeeded or Failed.
  void count_result(Context& ctx, std::string_view phase) const;
  /// Awaits the work of a pass in `phase`, and records how long it took.
  Task<Result<Outcome>> time(Context& ctx, std::string phase, Task<Outcome> work) const;
};

inline constexpr WorkMetrics job_metrics{"kuscia_job_result_stats", "kuscia_job_sync_durations_seconds",
                                         "phase", "result"};
inline constexpr WorkMetrics task_metrics{"kuscia_task_result_stats", "kuscia_task_sync_durations_seconds",
                                          "condition", "status"};

}  // namespace troupe::kuscia
