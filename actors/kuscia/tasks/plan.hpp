// What a task is made of, worked out from it and its AppImages. Nothing here reads or writes a cluster.
#pragma once

#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/reservation/kinds.hpp>
#include <troupe/actors/kuscia/tasks/kinds.hpp>

namespace troupe::kuscia {

/// Of all parties together. Each pod is told of every other, and the task's status lists them all.
inline constexpr std::size_t max_pods_of_task = 512;

struct PodPlan {
  std::string name;
  std::string identity;
  std::vector<ContainerPort> ports;
};

struct PartyPlan {
  TaskParty source;
  bool is_own = false;
  // The rest is empty if the task has no own party.
  std::shared_ptr<const AppImageSpec> image;
  /// With the party's overlay.
  DeployTemplate chosen;
  std::vector<PodPlan> pods;
  /// Names a part of the overlay that could run any code or read a Secret; empty if there is none.
  std::string own_code;
};
using TaskPlan = std::vector<PartyPlan>;

using AppImages = std::map<std::string, std::shared_ptr<const AppImageSpec>>;

bool has_own_party(const TaskSpec& spec, const Sides& sides);
/// Throws Error, naming the party. Own pods still have the AppImage's port numbers.
TaskPlan plan_task(const KusciaTask& task, const Sides& sides, const AppImages& images);

/// "POD/PORT" for each port of each of its pods.
std::vector<std::string> port_keys(const PartyPlan& party);
/// Gives own pods the numbers that the status records. Throws Error if one is missing.
void assign_ports(TaskPlan& plan, const std::vector<TaskPorts>& allocated);

}  // namespace troupe::kuscia
