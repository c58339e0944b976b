// A Domain admits one organisation. Its namespace has the same name.
#pragma once

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::kuscia {

struct AuthCenter {
  std::string authentication_type;
  std::string token_gen_method;

  static void schema(Schema<AuthCenter>& s);
};
TROUPE_FIELDS(AuthCenter, authentication_type, token_gen_method)

struct DomainQuota {
  std::optional<std::int64_t> pod_max_count;

  static void schema(Schema<DomainQuota>& s);
};
TROUPE_FIELDS(DomainQuota, pod_max_count)

struct DomainSpec {
  std::string role;
  std::string cert;
  std::string master;
  std::vector<std::string> inter_conn_protocols;
  std::optional<AuthCenter> auth_center;
  DomainQuota resource_quota;

  static void schema(Schema<DomainSpec>& s);
};
TROUPE_FIELDS(DomainSpec, role, cert, master, inter_conn_protocols, auth_center, resource_quota)

struct DomainNode {
  std::string name;
  std::string status;
  std::string version;
  std::optional<Time> last_heartbeat_time;
  std::optional<Time> last_transition_time;

  bool operator==(const DomainNode&) const = default;
  static void schema(Schema<DomainNode>& s);
};
TROUPE_FIELDS(DomainNode, name, status, version, last_heartbeat_time, last_transition_time)

struct DeployToken {
  std::string token;
  std::string state;
  std::optional<Time> last_transition_time;

  bool operator==(const DeployToken&) const = default;
  static void schema(Schema<DeployToken>& s);
};
TROUPE_FIELDS(DeployToken, token, state, last_transition_time)

struct DomainStatus {
  std::vector<DomainNode> node_statuses;
  std::vector<DeployToken> deploy_token_statuses;
};
TROUPE_FIELDS(DomainStatus, node_statuses, deploy_token_statuses)

struct Domain {
  static inline const Kind kind{api_version, "Domain"};
  Metadata metadata;
  DomainSpec spec;
  DomainStatus status;

  /// Another control plane runs it.
  bool is_partner() const { return spec.role == "partner"; }
  /// Only the first one listed counts. Empty if there is none.
  std::string protocol() const {
    return spec.inter_conn_protocols.empty() ? "" : spec.inter_conn_protocols.front();
  }
  bool is_kuscia_partner() const { return is_partner() && protocol() == "kuscia"; }
  bool is_own_master() const { return spec.master.empty() || spec.master == metadata.name; }
  /// A partner that has another master is reached through that one.
  bool has_account() const { return !is_kuscia_partner() || is_own_master(); }

  static void schema(Schema<Domain>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(Domain, metadata, spec, status)

}  // namespace troupe::kuscia
