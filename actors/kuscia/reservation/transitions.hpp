// The life of a TaskResourceGroup. Nothing here reads or writes a cluster.
#pragma once

#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/reservation/kinds.hpp>

namespace troupe::kuscia {

struct GroupWorld {
  bool leads = true;
  /// The phase of each of the group's TaskResources.
  std::vector<std::string> resource_phases;
  Time now;
};

/// The work comes first, and the status is written once that is done.
struct GroupStep {
  GroupStatus status;
  bool name_resources = false;
  bool create_resources = false;
  bool nudge_pods = false;
  /// If not empty, every TaskResource is put in this phase.
  std::string resources_become;
  std::optional<Time> wake_at;
};

GroupStep next_step(const TaskResourceGroup& group, const GroupWorld& world);
/// After too many errors.
GroupStatus abandoned(GroupStatus status, const Error& last, Time now);

/// For one party. `pods` is empty for a partner.
TaskResource new_resource(const TaskResourceGroup& group, const GroupMember& member,
                          const std::vector<Object>& pods, const Sides& sides, Time now);
TaskResourceStatus moved_to(TaskResourceStatus status, const std::string& phase, Time now);

}  // namespace troupe::kuscia
