#include <fmt/format.h>

#include <troupe/actors/modelmesh/models/registration.hpp>
#include <troupe/base/digest.hpp>

namespace troupe::modelmesh {
namespace {

constexpr std::size_t hash_length = 10;

/// Tells the runtime's puller where the model is.
struct ModelKey {
  OptionalText storage_key;
  StringMap storage_params;
  ModelType model_type;
  OptionalText schema_path;

  static void schema(Schema<ModelKey>& s) {
    s.field(&ModelKey::storage_key).rename("storage_key");
    s.field(&ModelKey::storage_params).rename("storage_params");
    s.field(&ModelKey::model_type).rename("model_type").required();
    s.field(&ModelKey::schema_path).rename("schema_path");
  }
};
TROUPE_FIELDS(ModelKey, storage_key, storage_params, model_type, schema_path)

ModelKey key_of(const PredictorSpec& spec) {
  ModelKey key{.model_type = spec.model_type};
  if (!spec.storage) return key;
  const auto& storage = *spec.storage;
  if (storage.s3) key.storage_key = storage.s3->secret_key;
  if (storage.s3 && storage.s3->bucket) key.storage_params = {{"bucket", *storage.s3->bucket}};
  if (storage.key) key.storage_key = storage.key;
  if (storage.parameters) key.storage_params = *storage.parameters;
  key.schema_path = storage.schema_path ? storage.schema_path : spec.schema_path;
  return key;
}

/// From the stored status, so that a restart does not load every model that is on standby.
bool needs_loading(const PredictorStatus& status) {
  using enum ModelState;
  const auto active = status.active_model_state;
  return active == Pending || active == FailedToLoad || status.target_model_state != none ||
         (active == Loading && status.waiting());
}

std::string spec_hash(const PredictorSpec& spec, GoEscapes escapes) {
  return sha1_hex(go_json(encode(spec), escapes)).substr(0, hash_length);
}

}  // namespace

std::string model_id(const VModelName& vmodel, const PredictorSpec& spec, GoEscapes escapes) {
  return fmt::format("{}__{}-{}", vmodel.id, vmodel.owner, spec_hash(spec, escapes));
}

std::optional<VModelName> vmodel_of(std::string_view model_id) {
  const auto divider = model_id.rfind("__");
  if (divider == 0 || divider == std::string_view::npos) return std::nullopt;
  const auto rest = model_id.substr(divider + 2);
  const auto dash = rest.rfind('-');
  if (dash == 0 || dash == std::string_view::npos || rest.size() - dash - 1 != hash_length)
    return std::nullopt;
  return VModelName{std::string(model_id.substr(0, divider)), std::string(rest.substr(0, dash))};
}

std::string type_label(const PredictorSpec& spec) {
  if (spec.runtime && !spec.runtime->name.empty()) return "rt:" + spec.runtime->name;
  auto label = "mt:" + spec.model_type.name;
  if (spec.model_type.version) label += ":" + *spec.model_type.version;
  if (spec.protocol_version) label += "|pv:" + *spec.protocol_version;
  return label;
}

std::string claim_of(const PredictorSpec& spec) {
  if (!spec.storage || !spec.storage->parameters) return "";
  auto parameters = *spec.storage->parameters;
  return parameters["type"] == "pvc" ? parameters["name"] : "";
}

std::string problem_with(const PredictorSpec& spec) {
  if (!spec.storage) return "";
  const auto& storage = *spec.storage;
  if (storage.path && !spec.path.empty())
    return "Only one of spec.path and spec.storage.path can be specified";
  if (storage.schema_path && spec.schema_path)
    return "Only one of spec.schemaPath and spec.storage.schemaPath can be specified";
  if (storage.persistent_volume_claim) return "spec.storage.PersistentVolumeClaim is not supported";
  if (storage.s3 && (storage.path || storage.schema_path || storage.parameters || storage.key))
    return "spec.storage.s3 cannot be specified with any other keys in spec.storage";
  return "";
}

Registration registration_of(const VModelName& vmodel, const Model& model, GoEscapes escapes) {
  const auto& spec = model.spec;
  return {.vmodel = vmodel,
          .model_id = model_id(vmodel, spec, escapes),
          .load_now = !model.terminating && needs_loading(model.status),
          .type = type_label(spec),
          // As in the original, a spec without `storage` has no path, whatever `path` says.
          .path = spec.storage ? spec.storage->path.value_or(spec.path) : "",
          .key = go_json(encode(key_of(spec)), escapes)};
}

}  // namespace troupe::modelmesh
