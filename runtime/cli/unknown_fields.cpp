#include <nlohmann/json.hpp>

#include <troupe/runtime/cli/unknown_fields.hpp>

namespace troupe::cli {
namespace {

// The keyword is not inherited by a part that has a schema of its own.
void keep_unknown_fields(Json& schema, bool is_resource) {
  if (!schema.is_object()) return;
  if (schema.value("type", "") == "object" && !schema.contains("additionalProperties"))
    schema["x-kubernetes-preserve-unknown-fields"] = true;
  for (const auto* keyword : {"items", "additionalProperties"}) {
    if (schema.contains(keyword)) keep_unknown_fields(schema[keyword], false);
  }
  if (!schema.contains("properties")) return;
  for (const auto& [name, property] : schema["properties"].items()) {
    // The server has its own schema for that, and refuses additions.
    if (!is_resource || name != "metadata") keep_unknown_fields(property, false);
  }
}

}  // namespace

Json keeping_unknown_fields(Json crd) {
  for (auto& version : crd["spec"]["versions"])
    keep_unknown_fields(version["schema"]["openAPIV3Schema"], true);
  return crd;
}

}  // namespace troupe::cli
