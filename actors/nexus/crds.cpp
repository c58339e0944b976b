// These structs exist for their CRDs alone. The reconcilers copy a spec whole, whatever fields it has.
#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe::nexus::declared {

using Strings = std::vector<std::string>;
using Quantities = std::map<std::string, Quantity>;

template <class T, class... Member>
void require(Schema<T>& s, Member T::*... members) {
  (s.field(members).required(), ...);
}

struct KeyRef {
  std::string name;
  std::string key;
  std::optional<bool> optional;

  static void schema(Schema<KeyRef>& s) {
    s.field(&KeyRef::name).defaults("");
    require(s, &KeyRef::key);
  }
};
TROUPE_FIELDS(KeyRef, name, key, optional)

struct FieldRef {
  std::string api_version;
  std::string field_path;

  static void schema(Schema<FieldRef>& s) { require(s, &FieldRef::field_path); }
};
TROUPE_FIELDS(FieldRef, api_version, field_path)

struct ResourceFieldRef {
  std::string container_name;
  std::string resource;
  std::optional<Quantity> divisor;

  static void schema(Schema<ResourceFieldRef>& s) { require(s, &ResourceFieldRef::resource); }
};
TROUPE_FIELDS(ResourceFieldRef, container_name, resource, divisor)

struct ValueFrom {
  std::optional<KeyRef> config_map_key_ref;
  std::optional<KeyRef> secret_key_ref;
  std::optional<FieldRef> field_ref;
  std::optional<ResourceFieldRef> resource_field_ref;
};
TROUPE_FIELDS(ValueFrom, config_map_key_ref, secret_key_ref, field_ref, resource_field_ref)

struct EnvVar {
  std::string name;
  std::string value;
  std::optional<ValueFrom> value_from;

  static void schema(Schema<EnvVar>& s) { require(s, &EnvVar::name); }
};
TROUPE_FIELDS(EnvVar, name, value, value_from)

struct SourceRef {
  std::string name;
  std::optional<bool> optional;

  static void schema(Schema<SourceRef>& s) { s.field(&SourceRef::name).defaults(""); }
};
TROUPE_FIELDS(SourceRef, name, optional)

struct EnvFrom {
  std::string prefix;
  std::optional<SourceRef> config_map_ref;
  std::optional<SourceRef> secret_ref;
};
TROUPE_FIELDS(EnvFrom, prefix, config_map_ref, secret_ref)

struct Mount {
  std::string name;
  std::string mount_path;
  std::string sub_path;
  std::string sub_path_expr;
  std::string mount_propagation;
  std::optional<bool> read_only;
  std::string recursive_read_only;
};
TROUPE_FIELDS(Mount, name, mount_path, sub_path, sub_path_expr, mount_propagation, read_only,
              recursive_read_only)

struct RuntimeEnvironment {
  std::vector<EnvVar> environment_variables;
  std::vector<EnvFrom> mapped_environment_variables;
  std::map<std::string, Mount> secret_file_mounts;
  std::map<std::string, Mount> configuration_file_mounts;
  std::map<std::string, Mount> storage_mounts;
  StringMap annotations;
  std::optional<std::int32_t> deadline_seconds;
  std::optional<std::int32_t> maximum_retries;

  static void schema(Schema<RuntimeEnvironment>& s) {
    s.describe("Each Secret and ConfigMap named here is copied to the shards, whole.");
    s.field(&RuntimeEnvironment::secret_file_mounts).describe("By the name of the Secret.");
    s.field(&RuntimeEnvironment::configuration_file_mounts).describe("By the name of the ConfigMap.");
  }
};
TROUPE_FIELDS(RuntimeEnvironment, environment_variables, mapped_environment_variables, secret_file_mounts,
              configuration_file_mounts, storage_mounts, annotations, deadline_seconds, maximum_retries)

struct Container {
  std::string image;
  std::string registry;
  std::string version_tag;
  std::string service_account_name;

  static void schema(Schema<Container>& s) {
    require(s, &Container::image, &Container::registry, &Container::version_tag);
  }
};
TROUPE_FIELDS(Container, image, registry, version_tag, service_account_name)

struct ComputeResources {
  std::string cpu_limit;
  std::string memory_limit;
  StringMap custom_resources;
  Quantities requests;
  Quantities limits;
  std::string default_resource_quota;

  static void schema(Schema<ComputeResources>& s) {
    require(s, &ComputeResources::cpu_limit, &ComputeResources::memory_limit);
  }
};
TROUPE_FIELDS(ComputeResources, cpu_limit, memory_limit, custom_resources, requests, limits,
              default_resource_quota)

struct WorkgroupRef {
  std::string name;
  std::string group;
  std::string kind;

  static void schema(Schema<WorkgroupRef>& s) {
    require(s, &WorkgroupRef::name, &WorkgroupRef::group, &WorkgroupRef::kind);
  }
};
TROUPE_FIELDS(WorkgroupRef, name, group, kind)

struct ErrorHandling {
  std::vector<std::int32_t> transient_exit_codes;
  std::vector<std::int32_t> fatal_exit_codes;
};
TROUPE_FIELDS(ErrorHandling, transient_exit_codes, fatal_exit_codes)

struct DatadogSettings {
  std::optional<bool> mount_datadog_socket;
};
TROUPE_FIELDS(DatadogSettings, mount_datadog_socket)

struct PayloadConfiguration {
  std::string payload_valid_for;
  // The scheduler's types spell it one way, and its samples the other.
  std::string payload_serialization;
  std::string payload_serialization_mode;
};
TROUPE_FIELDS(PayloadConfiguration, payload_valid_for, payload_serialization, payload_serialization_mode)

struct TemplateSpec {
  Container container;
  std::string command;
  Strings args;
  std::optional<ComputeResources> compute_resources;
  std::optional<WorkgroupRef> workgroup_ref;
  RuntimeEnvironment runtime_environment;
  ErrorHandling error_handling_behaviour;
  DatadogSettings datadog_integration_settings;
  PayloadConfiguration payload_configuration;

  static void schema(Schema<TemplateSpec>& s) {
    require(s, &TemplateSpec::container, &TemplateSpec::command);
  }
};
TROUPE_FIELDS(TemplateSpec, container, command, args, compute_resources, workgroup_ref, runtime_environment,
              error_handling_behaviour, datadog_integration_settings, payload_configuration)

struct Toleration {
  std::string key;
  std::string operator_;
  std::string value;
  std::string effect;
  std::optional<std::int64_t> toleration_seconds;
};
TROUPE_FIELDS(Toleration, key, operator_, value, effect, toleration_seconds)

struct Affinity {
  Json node_affinity;
  Json pod_affinity;
  Json pod_anti_affinity;
};
TROUPE_FIELDS(Affinity, node_affinity, pod_affinity, pod_anti_affinity)

struct WorkgroupSpec {
  std::string description;
  std::string cluster;
  std::map<std::string, bool> capabilities;
  std::vector<Toleration> tolerations;
  Affinity affinity;

  static void schema(Schema<WorkgroupSpec>& s) {
    require(s, &WorkgroupSpec::description, &WorkgroupSpec::cluster);
    s.field(&WorkgroupSpec::cluster)
        .describe("The shard that the scheduler sends jobs to. Every shard gets a copy.");
  }
};
TROUPE_FIELDS(WorkgroupSpec, description, cluster, capabilities, tolerations, affinity)

struct WorkgroupStatus {
  std::vector<Condition> conditions;
};
TROUPE_FIELDS(WorkgroupStatus, conditions)

struct LegacySpec {
  std::string image_registry;
  std::string image_repository;
  std::string image_tag;
  std::string command;
  Strings args;
  std::vector<EnvVar> env;
  std::vector<EnvFrom> env_from;
  std::string cpu_limit;
  std::string memory_limit;
  StringMap custom_resources;
  std::optional<int> deadline_seconds;
  std::optional<int> maximum_retries;
  std::optional<int> speculative_attempts;
  std::string workgroup_host;
  std::string workgroup;
  StringMap additional_workgroups;
  Strings monitoring_parameters;
  std::vector<int> transient_exit_codes;
  std::vector<int> fatal_exit_codes;
  std::optional<bool> mount_datadog_socket;

  static void schema(Schema<LegacySpec>& s) {
    s.field(&LegacySpec::command).defaults("python");
    s.field(&LegacySpec::args).defaults({"main.py", "--sas-uri={0}", "--request-id={0}"});
    s.field(&LegacySpec::deadline_seconds).minimum(10).maximum(604800);
    s.field(&LegacySpec::maximum_retries).maximum(512);
    s.field(&LegacySpec::speculative_attempts).maximum(10);
    s.field(&LegacySpec::mount_datadog_socket).defaults(true);
  }
};
TROUPE_FIELDS(LegacySpec, image_registry, image_repository, image_tag, command, args, env, env_from,
              cpu_limit, memory_limit, custom_resources, deadline_seconds, maximum_retries,
              speculative_attempts, workgroup_host, workgroup, additional_workgroups, monitoring_parameters,
              transient_exit_codes, fatal_exit_codes, mount_datadog_socket)

std::vector<PrinterColumn> columns(std::string name, std::string json_path) {
  return {{.name = std::move(name), .json_path = std::move(json_path)},
          {.name = "Ready", .json_path = ".status.conditions[0].status"},
          {.name = "Reason", .json_path = ".status.conditions[0].reason"},
          {.name = "Age", .type = "date", .json_path = ".metadata.creationTimestamp"}};
}

struct Template {
  static inline const Kind kind = template_kind;
  Metadata metadata;
  TemplateSpec spec;
  SyncStatus status;

  static void schema(Schema<Template>& s) {
    s.describe("A batch algorithm, copied from the hub to every shard.");
    require(s, &Template::spec);
  }
  static void crd(CrdOptions& crd) { crd.columns = columns("Shards", ".status.syncedToClusters"); }
};
TROUPE_FIELDS(Template, metadata, spec, status)

struct Workgroup {
  static inline const Kind kind = workgroup_kind;
  Metadata metadata;
  WorkgroupSpec spec;
  WorkgroupStatus status;

  static void schema(Schema<Workgroup>& s) {
    s.describe("A set of nodes on one shard that algorithms can run on.");
  }
  static void crd(CrdOptions& crd) { crd.columns = columns("Cluster", ".spec.cluster"); }
};
TROUPE_FIELDS(Workgroup, metadata, spec, status)

struct Legacy {
  static inline const Kind kind = legacy_kind;
  Metadata metadata;
  LegacySpec spec;
  SyncStatus status;

  static void schema(Schema<Legacy>& s) { s.describe("A batch algorithm, as Nexus declared it before v1."); }
  static void crd(CrdOptions& crd) {
    crd.short_names = {"mla"};
    crd.columns = columns("Shards", ".status.syncedToClusters");
  }
};
TROUPE_FIELDS(Legacy, metadata, spec, status)

}  // namespace troupe::nexus::declared

namespace troupe::nexus {

std::vector<Json> crds() {
  return {crd_for<declared::Template>(), crd_for<declared::Workgroup>(), crd_for<declared::Legacy>()};
}

}  // namespace troupe::nexus
