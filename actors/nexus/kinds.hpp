#pragma once

#include <array>

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/condition.hpp>

namespace troupe::nexus {

inline const std::string api_group = "science.sneaksanddata.com";
inline const std::string api_version = api_group + "/v1";
inline const std::string controller_name = "nexus-configuration-controller";
/// Every copy has both.
inline const std::string app_label = api_group + "/controller-app";
inline const std::string owner_label = api_group + "/configuration-owner";

inline const Kind template_kind{api_version, "NexusAlgorithmTemplate"};
inline const Kind workgroup_kind{api_version, "NexusAlgorithmWorkgroup"};
/// What templates were called before v1.
inline const Kind legacy_kind{api_version, "MachineLearningAlgorithm"};

inline const std::array copied_kinds{template_kind, workgroup_kind, legacy_kind};
/// Those that use sources.
inline const std::array algorithm_kinds{template_kind, legacy_kind};
inline const std::array source_kinds{kinds::secret, kinds::config_map};

/// A workgroup has only `conditions`.
struct SyncStatus {
  std::vector<std::string> synced_secrets;
  std::vector<std::string> synced_configurations;
  std::vector<std::string> synced_to_clusters;
  std::vector<Condition> conditions;

  bool operator==(const SyncStatus&) const = default;
  static void schema(Schema<SyncStatus>& s) {
    s.field(&SyncStatus::synced_secrets).describe("The Secrets that are copied with it.");
    s.field(&SyncStatus::synced_configurations).describe("The ConfigMaps that are copied with it.");
    s.field(&SyncStatus::synced_to_clusters).describe("The shards that hold its current spec and sources.");
  }
};
TROUPE_FIELDS(SyncStatus, synced_secrets, synced_configurations, synced_to_clusters, conditions)

}  // namespace troupe::nexus
