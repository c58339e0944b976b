// The labels and annotations that several of Kuscia's controllers, or its other components, agree on.
#pragma once

#include <troupe/base/lookup.hpp>

namespace troupe::kuscia {

inline constexpr const char* api_version = "kuscia.secretflow/v1alpha1";
/// Jobs, tasks and deployments count only here.
inline constexpr const char* cross_domain = "cross-domain";

namespace label {
inline constexpr const char* controller = "kuscia.secretflow/controller";
inline constexpr const char* protocol_type = "kuscia.secretflow/interconn-protocol-type";
// On a Namespace.
inline constexpr const char* domain_name = "kuscia.secretflow/domain-name";
inline constexpr const char* domain_deleted = "kuscia.secretflow/deleted";
inline constexpr const char* role = "kuscia.secretflow/role";
inline constexpr const char* protocols = "kuscia.secretflow/interconn-protocols";
// On a Node.
inline constexpr const char* node_namespace = "kuscia.secretflow/namespace";
// On a pod.
inline constexpr const char* communication_client = "kuscia.secretflow/communication-role-client";
inline constexpr const char* communication_server = "kuscia.secretflow/communication-role-server";
// On a Service.
inline constexpr const char* load_balancer = "kuscia.secretflow/loadbalancer";
inline constexpr const char* port_scope = "kuscia.secretflow/port-scope";
// On a DomainData.
inline constexpr const char* data_vendor = "kuscia.secretflow/domaindata-vendor";
}  // namespace label

/// The values of label::controller.
namespace made_by {
inline constexpr const char* job = "kuscia-job";
inline constexpr const char* task = "kusciatask";
inline constexpr const char* deployment = "KusciaDeployment";
}  // namespace made_by

namespace annotation {
inline constexpr const char* initiator = "kuscia.secretflow/initiator";
inline constexpr const char* self_as_initiator = "kuscia.secretflow/self-cluster-as-initiator";
// Domains, joined by `_`.
inline constexpr const char* self_parties = "kuscia.secretflow/interconn-self-parties";
inline constexpr const char* kuscia_parties = "kuscia.secretflow/interconn-kuscia-parties";
inline constexpr const char* bfia_parties = "kuscia.secretflow/interconn-bfia-parties";
// On a pod.
inline constexpr const char* image_id = "kuscia.secretflow/image-id";
// On a KusciaDeployment.
inline constexpr const char* allocated_ports = "kuscia.secretflow/allocated-ports";
// On a Service.
inline constexpr const char* access_domain = "kuscia.secretflow/access-domain";
inline constexpr const char* protocol = "kuscia.secretflow/protocol";
}  // namespace annotation

}  // namespace troupe::kuscia
