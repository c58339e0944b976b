// The objects that a planned task wants. Nothing here reads or writes a cluster.
#pragma once

#include <troupe/actors/kuscia/tasks/plan.hpp>

namespace troupe::kuscia {

struct WantedService {
  /// Still without its owner, the pod.
  Json object;
  ServiceReport report;
};

struct WantedPod {
  /// Those that it mounts and that no earlier pod brings.
  std::vector<Json> config_maps;
  Json pod;
  std::vector<WantedService> services;
};

/// For the own parties, once assign_ports() has run. Throws Error.
std::vector<WantedPod> wanted_pods(const KusciaTask& task, const TaskPlan& plan);
TaskResourceGroup wanted_group(const KusciaTask& task, const TaskPlan& plan);

}  // namespace troupe::kuscia
