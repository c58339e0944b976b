#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/runtimes/runtime.hpp>
#include <troupe/base/error.hpp>

namespace troupe::modelmesh {
namespace {

using Names = std::initializer_list<std::string_view>;

std::string name_of(const Json& part, std::string_view what) {
  const auto name = part.is_object() ? part.value("name", Json("")) : Json();
  if (!name.is_string()) refuse_runtime(fmt::format("a {} must be an object, and its name a string", what));
  return name;
}

void require_free(const Json& part, std::string_view what, Names reserved) {
  const auto name = name_of(part, what);
  if (name.starts_with("mm-") || std::ranges::find(reserved, name) != reserved.end())
    refuse_runtime(fmt::format("the {} name {:?} is reserved", what, name));
}

void validate_container(const Json& container) {
  require_free(container, "container", {"mm", "rest-proxy", "puller"});
  for (const auto* field : {"readinessProbe", "lifecycle"}) {
    if (!container.value(field, Json()).is_null())
      refuse_runtime(fmt::format("a container cannot set {}", field));
  }
  for (const auto& mount : container.value("volumeMounts", Json()))
    require_free(mount, "mount", {"storage-config", "etcd-config", constraints_name, "domain-socket"});
  for (const auto& port : container.value("ports", Json())) {
    require_free(port, "port", {"grpc", "http", "prometheus"});
    const auto number = port.value("containerPort", Json());
    if (number == 8080 || number == 8085 || number == 8089 || number == 8090 ||
        (number >= 11881 && number <= 11899))
      refuse_runtime(fmt::format("the port {} is reserved", number.dump()));
  }
}

}  // namespace

void refuse_runtime(std::string_view problem) {
  throw Error(ErrorKind::terminal, fmt::format("the runtime is invalid: {}", problem));
}

std::optional<std::string> Runtime::annotation(std::string_view name) const {
  const auto found = metadata.annotations.find(name);
  return found == metadata.annotations.end() ? std::nullopt : std::optional(found->second);
}

bool is_single_model(const Object& runtime) {
  const auto flag = runtime["spec"]["multiModel"];
  return !runtime.partial() && (!flag || flag.boolean() == false);
}

Labels labels_of(const Runtime& runtime, bool rest_proxy) {
  Labels labels{"rt:" + runtime.metadata.name};
  for (const auto& format : runtime.spec.supported_model_formats) {
    if (format.auto_select != true) continue;
    labels.insert("mt:" + format.name);
    if (format.version) labels.insert(fmt::format("mt:{}:{}", format.name, *format.version));
  }
  for (const auto& protocol : runtime.spec.protocol_versions) {
    labels.insert("pv:" + protocol);
    if (rest_proxy && protocol == "grpc-v2") labels.insert("pv:v2");
  }
  return labels;
}

bool supports(const Labels& labels, std::string_view type) {
  return std::ranges::all_of(split(type, '|'), [&](std::string_view part) { return labels.contains(part); });
}

void validate(const RuntimeSpec& spec, const Config& config) {
  std::ranges::for_each(spec.containers, validate_container);
  for (const auto& volume : spec.volumes)
    require_free(volume, "volume",
                 {"storage-config", "etcd-config", constraints_name, "domain-socket", "models-dir"});
  if (!spec.built_in_adapter) return;
  const auto& type = spec.built_in_adapter->server_type;
  if (std::ranges::find(config.server_types, type) == config.server_types.end())
    refuse_runtime(fmt::format("the serverType {:?} is not one of builtInServerTypes", type));
  if (std::ranges::none_of(spec.containers,
                           [&](const Json& each) { return name_of(each, "container") == type; }))
    refuse_runtime(fmt::format("its builtInAdapter needs a container named {:?}", type));
}

std::string type_constraints(const std::vector<Runtime>& runtimes, bool rest_proxy, GoEscapes escapes,
                             std::string_view kept) {
  auto all = Json::parse(kept, nullptr, false);
  if (!all.is_object()) all = Json::object();
  for (const auto& runtime : runtimes) {
    if (!runtime.spec.serves_mesh()) continue;
    const auto labels = labels_of(runtime, rest_proxy);
    const auto first_protocol = labels.lower_bound("pv:");
    for (const auto& label : labels) {
      if (!label.starts_with("pv:")) all[label] = {{"required", Json::array({label})}};
      if (!label.starts_with("mt:")) continue;
      for (auto protocol = first_protocol; protocol->starts_with("pv:"); ++protocol)
        all[label + "|" + *protocol] = {{"required", Json::array({label, *protocol})}};
    }
  }
  all["_default"] = {{"required", Json::array({no_runtime_label})}};
  return go_json(to_text(all), escapes);
}

// The mesh reloads it when its bytes change, so the layout is the original's too.
std::string dataplane_config() {
  const auto rpc = [](std::string_view method, std::string_view id_path) {
    return fmt::format(
        "{0:8}\"{1}\": {{\n{0:12}\"idExtractionPath\": [{2}],\n{0:12}\"vModelId\": true\n{0:8}}}", "", method,
        id_path);
  };
  return fmt::format(
      "{{\n    \"rpcConfigs\": {{\n{},\n{},\n{},\n{}\n    }},\n    \"allowOtherRpcs\": true\n}}",
      rpc("inference.GRPCInferenceService/ModelInfer", "1"),
      rpc("inference.GRPCInferenceService/ModelMetadata", "1"),
      rpc("tensorflow.serving.PredictionService/Predict", "1, 1"),
      rpc("org.pytorch.serve.grpc.inference.InferenceAPIsService/Predictions", "1"));
}

}  // namespace troupe::modelmesh
