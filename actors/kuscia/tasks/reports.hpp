// What a task makes of its pods and Services. Nothing here reads or writes a cluster.
#pragma once

#include <troupe/actors/kuscia/tasks/kinds.hpp>

namespace troupe::kuscia {

inline constexpr const char* pod_missing = "PodNotExist";
inline constexpr const char* service_missing = "ServiceNotExist";

/// In each of these, an empty Object is one that has gone. A finished pod's report stays as it is.
PodReport refreshed(PodReport report, const Object& pod);
ServiceReport refreshed(ServiceReport report, const Object& service);

struct PodVerdict {
  /// Pending, Running, Succeeded or Failed. A pod that cannot recover has failed.
  std::string phase;
  /// When it will count as failed if it still cannot pull its image.
  std::optional<Time> patience_ends;
};
PodVerdict judge_pod(const Object& pod, std::chrono::seconds patience, Time now);

}  // namespace troupe::kuscia
