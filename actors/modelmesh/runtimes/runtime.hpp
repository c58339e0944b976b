// A ServingRuntime or ClusterServingRuntime, and what follows from its spec alone.
#pragma once

#include <set>

#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/config.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::modelmesh {

struct ModelFormat {
  std::string name;
  std::optional<std::string> version;
  std::optional<bool> auto_select;
  std::optional<int> priority;

  static void schema(Schema<ModelFormat>& s) { s.field(&ModelFormat::name).required(); }
};
TROUPE_FIELDS(ModelFormat, name, version, auto_select, priority)

struct Adapter {
  std::string server_type;
  std::int64_t runtime_management_port = 0;
  std::int64_t mem_buffer_bytes = 0;
  std::int64_t model_loading_timeout_millis = 0;
  std::vector<Json> env;
};
TROUPE_FIELDS(Adapter, server_type, runtime_management_port, mem_buffer_bytes, model_loading_timeout_millis,
              env)

struct StorageHelper {
  bool disabled = false;
};
TROUPE_FIELDS(StorageHelper, disabled)

struct SecretName {
  std::string name;
};
TROUPE_FIELDS(SecretName, name)

/// The parts of a pod are passed on whole, whatever fields they have.
struct RuntimeSpec {
  std::vector<ModelFormat> supported_model_formats;
  std::vector<std::string> protocol_versions;
  bool multi_model = false;
  bool disabled = false;
  std::optional<std::string> grpc_endpoint;
  std::optional<std::string> grpc_data_endpoint;
  std::optional<std::string> http_data_endpoint;
  std::optional<std::uint16_t> replicas;
  StorageHelper storage_helper;
  std::optional<Adapter> built_in_adapter;

  std::vector<Json> containers;
  std::vector<Json> volumes;
  StringMap node_selector;
  Json affinity;
  std::vector<Json> tolerations;
  StringMap labels;
  StringMap annotations;
  std::vector<SecretName> image_pull_secrets;

  bool serves_mesh() const { return multi_model && !disabled; }
  bool uses_puller() const { return !built_in_adapter && !storage_helper.disabled; }

  static void schema(Schema<RuntimeSpec>& s) { s.field(&RuntimeSpec::containers).required(); }
};
TROUPE_FIELDS(RuntimeSpec, supported_model_formats, protocol_versions, multi_model, disabled, grpc_endpoint,
              grpc_data_endpoint, http_data_endpoint, replicas, storage_helper, built_in_adapter, containers,
              volumes, node_selector, affinity, tolerations, labels, annotations, image_pull_secrets)

/// Of either kind.
struct Runtime {
  Metadata metadata;
  RuntimeSpec spec;

  std::optional<std::string> annotation(std::string_view name) const;
};
TROUPE_FIELDS(Runtime, metadata, spec)

/// It is certainly not for the mesh. False also if that cannot be read.
bool is_single_model(const Object& runtime);

using Labels = std::set<std::string, std::less<>>;

/// What its pods tell the mesh that they can load.
Labels labels_of(const Runtime& runtime, bool rest_proxy);
/// `type` is a model's type_label().
bool supports(const Labels& labels, std::string_view type);

/// Throws ErrorKind::terminal: only an edit of the runtime can help.
[[noreturn]] void refuse_runtime(std::string_view problem);
/// Refuses a spec that claims what the mesh's own containers need.
void validate(const RuntimeSpec& spec, const Config& config);

/// The two files of the ConfigMap that tells the mesh which pods can load which types. The first also has the
/// types of `kept`, an earlier one.
std::string type_constraints(const std::vector<Runtime>& runtimes, bool rest_proxy, GoEscapes escapes,
                             std::string_view kept = "");
std::string dataplane_config();

}  // namespace troupe::modelmesh
