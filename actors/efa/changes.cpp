#include <nlohmann/json.hpp>

#include <troupe/actors/efa/changes.hpp>

namespace troupe::efa {
namespace {

std::optional<Json> applied_spec(const Object& object) {
  try {
    auto record = parse_json(object.metadata()["annotations"][applied_spec_annotation].string());
    if (record.is_object()) return record;
  } catch (const Error&) {
    // Absent, or spoilt by hand: either way it says nothing of the children.
  }
  return std::nullopt;
}

}  // namespace

Changes pending_changes(const Driver& driver) {
  const Json wanted = driver.profile.encode_spec(driver.spec);
  Json record = applied_spec(driver.object).value_or(wanted);
  const auto mark_if_changed = [&](const std::string& field) {
    const bool same =
        wanted.contains(field) ? record.value(field, Json()) == wanted[field] : !record.contains(field);
    if (!same) record[field] = nullptr;
    return !same;
  };
  return {.kmm_namespace = mark_if_changed("kmmNamespace"),
          .version = mark_if_changed(driver.profile.version_field),
          .service_account = mark_if_changed("devicePluginServiceAccount"),
          .image = mark_if_changed(driver.profile.image_field),
          .open_shift = mark_if_changed("openShift"),
          .node_selector = mark_if_changed("nodeSelector"),
          .image_pull_secrets = mark_if_changed("imagePullSecrets"),
          .record_meanwhile = to_text(record),
          .record_afterwards = to_text(wanted)};
}

}  // namespace troupe::efa
