#pragma once

#include <nlohmann/json.hpp>

#include <troupe/actors/optimize/kinds/common.hpp>
#include <troupe/actors/optimize/kinds/keys.hpp>
#include <troupe/k8s/objects/crd.hpp>

namespace troupe::optimize {

struct Assignment {
  std::string name;
  IntOrString value;

  static void schema(Schema<Assignment>& s);
};
TROUPE_FIELDS(Assignment, name, value)

struct TrialGate {
  std::string api_version;
  std::string kind;
  std::string name;
  std::optional<LabelSelector> selector;
  std::vector<std::string> condition_types;
  std::optional<std::int32_t> initial_delay_seconds;
  std::optional<std::int32_t> period_seconds;
  std::optional<std::int32_t> failure_threshold;
};
TROUPE_FIELDS(TrialGate, api_version, kind, name, selector, condition_types, initial_delay_seconds,
              period_seconds, failure_threshold)

struct MetricValue {
  std::string name;
  std::string value;
  std::string error;
  std::int32_t attempts_remaining = 0;

  static void schema(Schema<MetricValue>& s);
};
TROUPE_FIELDS(MetricValue, name, value, error, attempts_remaining)

struct NameReference {
  std::string name;
};
TROUPE_FIELDS(NameReference, name)

struct HelmValueSource {
  std::optional<NameReference> parameter_ref;
};
TROUPE_FIELDS(HelmValueSource, parameter_ref)

struct HelmValue {
  std::string name;
  std::optional<bool> force_string;
  std::optional<IntOrString> value;
  std::optional<HelmValueSource> value_from;

  static void schema(Schema<HelmValue>& s);
};
TROUPE_FIELDS(HelmValue, name, force_string, value, value_from)

struct HelmValuesFrom {
  std::optional<NameReference> config_map;
};
TROUPE_FIELDS(HelmValuesFrom, config_map)

struct SetupTask {
  std::string name;
  std::string image;
  std::vector<std::string> command;
  std::vector<std::string> args;
  bool skip_create = false;
  bool skip_delete = false;
  std::vector<Json> volume_mounts;
  std::vector<Json> env;
  StringMap labels;
  std::string helm_chart;
  std::string helm_chart_version;
  std::string helm_repository;
  std::vector<HelmValue> helm_values;
  std::vector<HelmValuesFrom> helm_values_from;

  static void schema(Schema<SetupTask>& s);
};
TROUPE_FIELDS(SetupTask, name, image, command, args, skip_create, skip_delete, volume_mounts, env, labels,
              helm_chart, helm_chart_version, helm_repository, helm_values, helm_values_from)

struct JobTemplate {
  Metadata metadata;
  /// Kept as it was written, so that pod fields newer than this program reach the Job.
  Json spec;

  static void schema(Schema<JobTemplate>& s);
};
TROUPE_FIELDS(JobTemplate, metadata, spec)

struct TrialSpec {
  std::optional<ObjectReference> experiment_ref;
  std::vector<Assignment> assignments;
  std::optional<LabelSelector> selector;
  JobTemplate job_template;
  std::int32_t initial_delay_seconds = 0;
  std::optional<Duration> start_time_offset;
  std::optional<Duration> approximate_runtime;
  std::optional<std::int32_t> ttl_seconds_after_finished;
  std::optional<std::int32_t> ttl_seconds_after_failure;
  std::vector<TrialGate> readiness_gates;
  std::vector<MetricValue> values;
  std::vector<SetupTask> setup_tasks;
  std::vector<Json> setup_volumes;
  std::string setup_service_account_name;
  std::string setup_default_cluster_role;
  std::vector<Json> setup_default_rules;

  static void schema(Schema<TrialSpec>& s);
};
TROUPE_FIELDS(TrialSpec, experiment_ref, assignments, selector, job_template, initial_delay_seconds,
              start_time_offset, approximate_runtime, ttl_seconds_after_finished, ttl_seconds_after_failure,
              readiness_gates, values, setup_tasks, setup_volumes, setup_service_account_name,
              setup_default_cluster_role, setup_default_rules)

struct PatchOperation {
  ObjectReference target_ref;
  std::string patch_type;
  Bytes data;
  std::int32_t attempts_remaining = 0;

  static void schema(Schema<PatchOperation>& s);
};
TROUPE_FIELDS(PatchOperation, target_ref, patch_type, data, attempts_remaining)

struct ReadinessCheck {
  ObjectReference target_ref;
  std::optional<LabelSelector> selector;
  std::vector<std::string> condition_types;
  std::int32_t initial_delay_seconds = 0;
  std::int32_t period_seconds = 0;
  std::int32_t attempts_remaining = 0;
  std::optional<Time> last_check_time;

  static void schema(Schema<ReadinessCheck>& s);
};
TROUPE_FIELDS(ReadinessCheck, target_ref, selector, condition_types, initial_delay_seconds, period_seconds,
              attempts_remaining, last_check_time)

struct TrialStatus {
  // Optional so that an empty one is still written: the original's CRD requires all three.
  std::optional<std::string> phase;
  std::optional<std::string> assignments;
  std::optional<std::string> values;
  std::optional<Time> start_time;
  std::optional<Time> completion_time;
  Conditions conditions;
  std::vector<PatchOperation> patch_operations;
  std::vector<ReadinessCheck> readiness_checks;
};
TROUPE_FIELDS(TrialStatus, phase, assignments, values, start_time, completion_time, conditions,
              patch_operations, readiness_checks)

struct Trial {
  static inline const Kind kind{api_version, "Trial"};
  Metadata metadata;
  TrialSpec spec;
  TrialStatus status;

  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(Trial, metadata, spec, status)

}  // namespace troupe::optimize

extern template const troupe::detail::Layout& troupe::detail::layout_of<troupe::optimize::Trial>();
