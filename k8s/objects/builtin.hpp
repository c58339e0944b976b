#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include <troupe/k8s/objects/metadata.hpp>

namespace troupe {

namespace kinds {
inline const Kind config_map{.api_version = "v1", .name = "ConfigMap"};
inline const Kind secret{.api_version = "v1", .name = "Secret"};
// NOLINTNEXTLINE(readability-identifier-naming): the plain name is a keyword.
inline const Kind namespace_{.api_version = "v1", .name = "Namespace"};
inline const Kind node{.api_version = "v1", .name = "Node"};
inline const Kind pod{.api_version = "v1", .name = "Pod"};
inline const Kind service{.api_version = "v1", .name = "Service"};
inline const Kind endpoints{.api_version = "v1", .name = "Endpoints"};
inline const Kind service_account{.api_version = "v1", .name = "ServiceAccount"};
inline const Kind persistent_volume_claim{.api_version = "v1", .name = "PersistentVolumeClaim"};
inline const Kind resource_quota{.api_version = "v1", .name = "ResourceQuota"};
inline const Kind event{.api_version = "v1", .name = "Event"};
inline const Kind deployment{.api_version = "apps/v1", .name = "Deployment"};
inline const Kind daemon_set{.api_version = "apps/v1", .name = "DaemonSet"};
inline const Kind stateful_set{.api_version = "apps/v1", .name = "StatefulSet"};
inline const Kind job{.api_version = "batch/v1", .name = "Job"};
inline const Kind role{.api_version = "rbac.authorization.k8s.io/v1", .name = "Role"};
inline const Kind role_binding{.api_version = "rbac.authorization.k8s.io/v1", .name = "RoleBinding"};
inline const Kind cluster_role{.api_version = "rbac.authorization.k8s.io/v1", .name = "ClusterRole"};
inline const Kind cluster_role_binding{.api_version = "rbac.authorization.k8s.io/v1",
                                       .name = "ClusterRoleBinding"};
inline const Kind lease{.api_version = "coordination.k8s.io/v1", .name = "Lease"};
inline const Kind custom_resource_definition{.api_version = "apiextensions.k8s.io/v1",
                                             .name = "CustomResourceDefinition"};
inline const Kind horizontal_pod_autoscaler{.api_version = "autoscaling/v2",
                                            .name = "HorizontalPodAutoscaler"};
inline const Kind pod_disruption_budget{.api_version = "policy/v1", .name = "PodDisruptionBudget"};
}  // namespace kinds

using BytesMap = std::map<std::string, Bytes, std::less<>>;

struct ConfigMap {
  static inline const Kind kind = kinds::config_map;
  Metadata metadata;
  StringMap data;
  BytesMap binary_data;
  std::optional<bool> immutable;

  bool operator==(const ConfigMap&) const = default;
};
TROUPE_FIELDS(ConfigMap, metadata, data, binary_data, immutable)

struct Secret {
  static inline const Kind kind = kinds::secret;
  Metadata metadata;
  BytesMap data;
  std::string type;
  std::optional<bool> immutable;

  bool operator==(const Secret&) const = default;
};
TROUPE_FIELDS(Secret, metadata, data, type, immutable)

}  // namespace troupe
