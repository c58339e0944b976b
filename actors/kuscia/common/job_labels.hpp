// The labels and annotations that tie a job to its tasks, and those to their pods and reservations.
#pragma once

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/k8s/objects/metadata.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe::kuscia {

namespace label {
inline constexpr const char* job_uid = "kuscia.secretflow/job-uid";
inline constexpr const char* job_stage = "kuscia.secretflow/job-stage";
inline constexpr const char* job_stage_trigger = "kuscia.secretflow/job-stage-trigger";
inline constexpr const char* job_stage_version = "kuscia.secretflow/job-stage-version";
inline constexpr const char* task_uid = "kuscia.secretflow/task-uid";
inline constexpr const char* task_unschedulable = "kuscia.secretflow/task-unschedulable";
inline constexpr const char* group_uid = "kuscia.secretflow/task-resource-group-uid";
inline constexpr const char* resource_uid = "kuscia.secretflow/task-resource-uid";
}  // namespace label

namespace annotation {
inline constexpr const char* job_id = "kuscia.secretflow/job-id";
inline constexpr const char* task_id = "kuscia.secretflow/task-id";
inline constexpr const char* task_alias = "kuscia.secretflow/task-alias";
inline constexpr const char* self_as_participant = "kuscia.secretflow/self-cluster-as-participant";
inline constexpr const char* party_master = "kuscia.secretflow/party-master-domain";
inline constexpr const char* group = "kuscia.secretflow/task-resource-group";
inline constexpr const char* resource = "kuscia.secretflow/task-resource";
inline constexpr const char* reserving_since = "kuscia.secretflow/taskresource-reserving-timestamp";
}  // namespace annotation

/// Also those that `from` lacks, as empty values: Kuscia's other components expect the keys.
inline void copy_keys(const StringMap& from, StringMap& to, std::initializer_list<const char*> keys) {
  for (const auto* key : keys) to[key] = value_of(from, key);
}

inline Selector labelled(const char* key, std::string_view value) {
  return Selector::matching({{key, std::string(value)}});
}

}  // namespace troupe::kuscia
