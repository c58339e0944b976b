// What the server fills in and checks beyond a kind's schema, its default admission plugins included.
#pragma once

#include <troupe/k8s/sim/kinds/resource.hpp>

namespace troupe::sim {

inline constexpr const char* claim_finalizer = "kubernetes.io/pvc-protection";
inline constexpr const char* definition_finalizer = "customresourcecleanup.apiextensions.k8s.io";
inline constexpr const char* orphan_finalizer = "orphan";
inline constexpr const char* foreground_finalizer = "foregroundDeletion";

void validate_metadata(Admission& admission, const Resource& resource);
void validate_labels(const Json& labels, const std::string& path, Problems& problems);
/// `path` is dotted, such as "spec.selector".
void require_unchanged(Admission& admission, const std::string& path);

void admit_autoscaler(Admission& admission);
void admit_binding(Admission& admission);
void admit_claim(Admission& admission);
void admit_config_map(Admission& admission);
void admit_daemon_set(Admission& admission);
void admit_definition(Admission& admission);
void admit_event(Admission& admission);
void admit_job(Admission& admission);
void admit_lease(Admission& admission);
void admit_namespace(Admission& admission);
void admit_node(Admission& admission);
void admit_pod(Admission& admission);
void admit_replicated(Admission& admission);
void admit_role(Admission& admission);
void admit_secret(Admission& admission);
void admit_service(Admission& admission);
void admit_stateful_set(Admission& admission);

}  // namespace troupe::sim
