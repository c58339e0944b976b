#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/models/inference_service.hpp>
#include <troupe/actors/modelmesh/models/storage_uri.hpp>
#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/status_condition.hpp>

namespace troupe::modelmesh {
namespace {

/// `spec.predictor.model`, or a framework's block.
struct Block {
  ModelType model_format;
  OptionalText runtime;
  std::string protocol_version;
  OptionalText storage_uri;
  Storage storage;
};
TROUPE_FIELDS(Block, model_format, runtime, protocol_version, storage_uri, storage)

OptionalText annotation(const Object& service, std::string_view name) {
  const auto value = service.metadata()["annotations"][fmt::format("serving.kserve.io/{}", name)];
  return value ? std::optional(value.string()) : std::nullopt;
}

Storage storage_of(const Block& block, const Object& service) {
  if (block.storage_uri && block.storage.path)
    throw Error("Only one of storageUri and storage.path can be specified");
  if (!block.storage_uri && !block.storage.path)
    throw Error("One of storageUri and storage.path must be specified");
  Storage storage{
      .path = block.storage.path,
      .schema_path = block.storage.schema_path.or_else([&] { return annotation(service, "schemaPath"); }),
      .parameters = block.storage.parameters.value_or(StringMap()),
      .key = block.storage.key.or_else([&] { return annotation(service, "secretKey"); })};
  if (!block.storage_uri) return storage;
  try {
    const auto [path, parameters] = locate(*block.storage_uri);
    storage.path = path;
    for (const auto& [name, value] : parameters) (*storage.parameters)[name] = value;
  } catch (const Error& error) {
    throw error.during("The storageUri cannot be used");
  }
  return storage;
}

/// Throws Error if it is invalid. The type is set first, since it keeps a runtime up for the last valid
/// model.
void read_spec(const Object& service, PredictorSpec& spec) {
  const auto predictor = service["spec"]["predictor"];
  const auto* framework =
      std::ranges::find_if(frameworks, [&](const char* name) { return !!predictor[name]; });
  const bool has_framework = framework != frameworks.end();
  const auto model = predictor["model"];
  if (!model && !has_framework) throw Error("spec.predictor has neither a model nor a supported framework");

  const auto block = decode<Block>(model ? model : predictor[*framework]);
  const auto annotated_runtime = annotation(service, "servingRuntime");
  spec.model_type = model ? block.model_format : ModelType{*framework};
  if (const auto& runtime = model ? block.runtime : annotated_runtime) spec.runtime = {*runtime};
  if (!block.protocol_version.empty()) spec.protocol_version = block.protocol_version;

  if (model && has_framework)
    throw Error(
        fmt::format("Only one of spec.predictor.model and spec.predictor.{} can be specified", *framework));
  if (model && annotated_runtime)
    throw Error(
        "spec.predictor.model cannot be specified with the annotation serving.kserve.io/servingRuntime");
  spec.storage = storage_of(block, service);
}

/// KServe's own controller may have written this status, with values that are not known here.
template <class T>
T known_or_empty(JsonView value) {
  try {
    return value ? decode<T>(value) : T{};
  } catch (const Error&) {
    return {};
  }
}

PredictorStatus read_status(JsonView stored) {
  const auto model = stored["modelStatus"];
  const auto urls = stored["components"]["predictor"];
  PredictorStatus status{
      .available = status_condition(stored, "PredictorReady")["status"].is("True"),
      .transition_status = known_or_empty<Transition>(model["transitionStatus"]),
      .active_model_state = known_or_empty<ModelState>(model["states"]["activeModelState"]),
      .target_model_state = known_or_empty<ModelState>(model["states"]["targetModelState"]),
      .http_endpoint = urls["restUrl"].string(),
      .grpc_endpoint = urls["grpcUrl"].string(),
      .total_copies = known_or_empty<int>(model["copies"]["totalCopies"]),
      .failed_copies = known_or_empty<int>(model["copies"]["failedCopies"])};
  if (status.active_model_state == ModelState::none) status.active_model_state = ModelState::Pending;
  if (const auto failure = model["lastFailureInfo"]) {
    status.last_failure_info = known_or_empty<Failure>(failure);
    status.last_failure_info->model_id = failure["modelRevisionName"].string();
  }
  return status;
}

Json model_status(const PredictorStatus& status) {
  Json model{{"transitionStatus", enum_name(status.transition_status)},
             {"states",
              {{"activeModelState", enum_name(status.active_model_state)},
               {"targetModelState", enum_name(status.target_model_state)}}},
             {"copies", {{"failedCopies", status.failed_copies}}}};
  if (status.total_copies != 0) model["copies"]["totalCopies"] = status.total_copies;
  if (auto failure = status.last_failure_info) {
    const auto id = std::exchange(failure->model_id, "");
    model["lastFailureInfo"] = to_tree(*failure);
    if (!id.empty()) model["lastFailureInfo"]["modelRevisionName"] = id;
  }
  return model;
}

/// Sets the named members of `target` as `ours` has or lacks them, and keeps the others.
void set_members(Json& target, const Json& ours, std::initializer_list<const char*> names) {
  if (!target.is_object()) target = Json::object();
  for (const auto* name : names) {
    target.erase(name);
    if (ours.contains(name)) target[name] = ours[name];
  }
}

void set_condition(Json& status, std::string_view type, bool holds, Time now) {
  const Json wanted{
      {"type", type}, {"status", holds ? "True" : "False"}, {"lastTransitionTime", format_time(now)}};
  auto& conditions = status["conditions"];
  if (!conditions.is_array()) conditions = Json::array();
  for (auto& condition : conditions) {
    if (!condition.is_object() || condition.value("type", Json()) != wanted["type"]) continue;
    if (condition["status"] != wanted["status"] || !condition.contains("lastTransitionTime"))
      condition = wanted;
    return;
  }
  conditions.push_back(wanted);
}

/// KServe runs a transformer or an explainer in front of the predictor.
bool has_other_components(JsonView stored) {
  return stored["components"]["transformer"] || stored["components"]["explainer"] ||
         status_condition(stored, "TransformerReady") || status_condition(stored, "ExplainerReady");
}

/// What Ready must become where it sums up KServe's conditions too; nothing to leave it.
std::optional<bool> shared_readiness(JsonView stored, bool available) {
  const auto ready = status_condition(stored, "Ready");
  if (!available) return ready["status"].is("True") ? std::optional(false) : std::nullopt;
  const auto others_hold = std::ranges::all_of(stored["conditions"].elements(), [](JsonView each) {
    return each["type"].is("Ready") || each["type"].is("PredictorReady") || each["status"].is("True");
  });
  // One with a reason is KServe's verdict.
  return others_hold && !ready["reason"] ? std::optional(true) : std::nullopt;
}

}  // namespace

std::optional<Model> model_of_inference_service(const Object& service) {
  if (annotation(service, "deploymentMode") != "ModelMesh") return std::nullopt;
  Model model{
      .status = read_status(service["status"]), .terminating = service.terminating(), .origin = service};
  try {
    read_spec(service, model.spec);
  } catch (const Error& error) {
    model.problem = error.what();
  }
  return model;
}

Json inference_service_status(const PredictorStatus& status, JsonView stored, Time now) {
  auto next = stored.is_object() ? parse_json(stored.text()) : Json::object();
  set_members(next["modelStatus"], model_status(status),
              {"transitionStatus", "states", "copies", "lastFailureInfo"});
  const bool shared = has_other_components(stored);
  set_condition(next, "PredictorReady", status.available, now);
  if (const auto ready = shared ? shared_readiness(stored, status.available) : status.available)
    set_condition(next, "Ready", *ready, now);

  auto urls = Json::object();
  if (status.available) urls = {{"url", status.grpc_endpoint}, {"grpcUrl", status.grpc_endpoint}};
  if (status.available && !status.http_endpoint.empty()) urls["restUrl"] = status.http_endpoint;
  if (!shared) set_members(next, urls, {"url"});
  auto& components = next["components"];
  if (!components.is_object()) components = Json::object();
  set_members(components["predictor"], urls, {"url", "grpcUrl", "restUrl"});
  if (components["predictor"].empty()) components.erase("predictor");
  if (components.empty()) next.erase("components");
  return next;
}

}  // namespace troupe::modelmesh
