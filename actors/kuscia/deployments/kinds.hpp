// A KusciaDeployment runs one long-lived service across several domains.
#pragma once

#include <troupe/actors/kuscia/common/app_image.hpp>
#include <troupe/actors/kuscia/common/timed_condition.hpp>

namespace troupe::kuscia {

struct RollingUpdate {
  std::optional<IntOrString> max_surge;
  std::optional<IntOrString> max_unavailable;

  bool operator==(const RollingUpdate&) const = default;
};
TROUPE_FIELDS(RollingUpdate, max_surge, max_unavailable)

struct UpdateStrategy {
  std::string type;
  RollingUpdate rolling_update;

  bool operator==(const UpdateStrategy&) const = default;
};
TROUPE_FIELDS(UpdateStrategy, type, rolling_update)

struct DeploymentOverrides {
  std::optional<std::int32_t> replicas;
  std::optional<UpdateStrategy> strategy;
  PodTemplate spec;

  static void schema(Schema<DeploymentOverrides>& s);
};
TROUPE_FIELDS(DeploymentOverrides, replicas, strategy, spec)

struct DeploymentParty {
  std::string domain_ID;
  std::string app_image_ref;
  std::string role;
  std::string service_name_prefix;
  DeploymentOverrides template_;  // NOLINT(readability-identifier-naming): the plain name is a keyword.

  static void schema(Schema<DeploymentParty>& s);
};
TROUPE_FIELDS(DeploymentParty, domain_ID, app_image_ref, role, service_name_prefix, template_)

struct KusciaDeploymentSpec {
  std::string initiator;
  std::string input_config;
  std::vector<DeploymentParty> parties;

  static void schema(Schema<KusciaDeploymentSpec>& s);
};
TROUPE_FIELDS(KusciaDeploymentSpec, initiator, input_config, parties)

/// The counts and conditions are spelled as in a Deployment's status.
struct PartyDeploymentStatus {
  std::string phase;
  std::string role;
  std::int32_t replicas = 0;
  std::int32_t updated_replicas = 0;
  std::int32_t available_replicas = 0;
  std::int32_t unavailable_replicas = 0;
  std::vector<TimedCondition> conditions;
  std::optional<Time> creation_timestamp;

  bool operator==(const PartyDeploymentStatus&) const = default;
  static void schema(Schema<PartyDeploymentStatus>& s);
};
TROUPE_FIELDS(PartyDeploymentStatus, phase, role, replicas, updated_replicas, available_replicas,
              unavailable_replicas, conditions, creation_timestamp)

struct KusciaDeploymentStatus {
  std::string phase;
  std::string reason;
  std::string message;
  std::int64_t total_parties = 0;
  std::int64_t available_parties = 0;
  /// By domain, then by Deployment. Interconn writes those of partners.
  std::map<std::string, std::map<std::string, PartyDeploymentStatus>> party_deployment_statuses;
  std::optional<Time> last_reconcile_time;

  bool operator==(const KusciaDeploymentStatus&) const = default;
  static void schema(Schema<KusciaDeploymentStatus>& s);
};
TROUPE_FIELDS(KusciaDeploymentStatus, phase, reason, message, total_parties, available_parties,
              party_deployment_statuses, last_reconcile_time)

struct KusciaDeployment {
  static inline const Kind kind{api_version, "KusciaDeployment"};
  Metadata metadata;
  KusciaDeploymentSpec spec;
  KusciaDeploymentStatus status;

  static void schema(Schema<KusciaDeployment>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(KusciaDeployment, metadata, spec, status)

}  // namespace troupe::kuscia
