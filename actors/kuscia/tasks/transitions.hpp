// The life of a task whose objects exist. Nothing here reads or writes a cluster.
#pragma once

#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/reservation/kinds.hpp>
#include <troupe/actors/kuscia/tasks/kinds.hpp>

namespace troupe::kuscia {

struct TaskWorld {
  std::optional<TaskResourceGroup> group;
  /// Whether this control plane leads the group.
  bool leads = true;
  /// Both by "NAMESPACE/NAME". Those that have gone are absent.
  std::map<std::string, Object> pods;
  std::map<std::string, Object> services;
  Time now;
};

struct TaskStep {
  TaskStatus status;
  std::optional<Time> wake_at;
};

/// For a Pending or Running task. Throws Error if it needs the group, and there is none.
TaskStep next_step(const KusciaTask& task, const TaskWorld& world);

/// By its job.
TaskStatus stopped(const KusciaTask& task, const Sides& sides);
/// For a Succeeded or Failed task that has been cleaned up.
TaskStatus completed(const KusciaTask& task, Time now);
/// The status that a Failed task gives its group.
GroupStatus failed_with_task(GroupStatus status, Time now);

}  // namespace troupe::kuscia
