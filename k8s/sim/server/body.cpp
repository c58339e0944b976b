#include <fmt/format.h>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/sim/fields/patch.hpp>
#include <troupe/k8s/sim/schema/decode.hpp>
#include <troupe/k8s/sim/schema/protobuf.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/body.hpp>

namespace troupe::sim {
namespace {

constexpr std::string_view protobuf = "application/vnd.kubernetes.protobuf";
constexpr std::string_view json_patch = "application/json-patch+json";
constexpr std::string_view merge_patch = "application/merge-patch+json";
constexpr std::string_view strategic_patch = "application/strategic-merge-patch+json";

void report(const FieldWarnings& warnings, Request& request) {
  const std::string& validation = request.parameter("fieldValidation");
  if (warnings.empty() || validation == "Ignore") return;
  if (validation == "Strict")
    throw bad_request(fmt::format("strict decoding error: {}", fmt::join(warnings, ", ")));
  request.warnings.insert(request.warnings.end(), warnings.begin(), warnings.end());
}

void check_media_type(const Request& request) {
  const std::string_view type = request.content_type;
  const bool custom = request.resource->is(Resource::custom);
  if (request.method != "PATCH") {
    if (type == protobuf && request.resource->collection == definition_collection)
      throw not_modelled("CRDs in protobuf");
    if (type == protobuf && !custom) return;
    if (type.empty() || type == "application/json" || type == "application/yaml") return;
    throw unsupported_media_type("application/json, application/yaml");
  }

  if (type == json_patch || type == merge_patch || request.is_apply() || (type == strategic_patch && !custom))
    return;
  throw unsupported_media_type(fmt::format("{}, {}, application/apply-patch+yaml{}", json_patch, merge_patch,
                                           custom ? "" : fmt::format(", {}", strategic_patch)));
}

void check_kind(Json& object, const Resource& resource) {
  for (const auto& [field, expected] :
       {std::pair("apiVersion", &resource.kind.api_version), {"kind", &resource.kind.name}}) {
    if (!resource.is(Resource::custom) && (at(object, field).is_null() || at(object, field) == ""))
      object[field] = *expected;
    if (text_at(object, field) != *expected)
      throw bad_request(fmt::format("the {} of the object must be {}", field, *expected));
  }
}

}  // namespace

void check_write_options(Request& request) {
  if (request.method != "DELETE") check_media_type(request);
  Problems problems;
  const std::string& manager = request.parameter("fieldManager");
  if (request.is_apply() && manager.empty()) problems.required("fieldManager", "is required for apply patch");
  if (manager.size() > 128) problems.too_long("fieldManager", 128);
  if (request.method == "PATCH" && !request.is_apply() && request.query.contains("force")) {
    problems.forbidden("force", "may not be specified for non-apply patch");
  }
  request.dry_run = request.query.contains("dryRun");
  if (request.dry_run && request.parameter("dryRun") != "All") problems.unsupported("dryRun", "All");
  const std::string& validation = request.parameter("fieldValidation");
  if (!validation.empty() && validation != "Ignore" && validation != "Warn" && validation != "Strict") {
    problems.unsupported("fieldValidation", "Ignore, Strict, Warn");
  }
  static const StringMap kinds{{"POST", "CreateOptions"},
                               {"PUT", "UpdateOptions"},
                               {"PATCH", "PatchOptions"},
                               {"DELETE", "DeleteOptions"}};
  problems.throw_if_any({"meta.k8s.io", kinds.at(request.method), ""});
}

Json parse_body(Request& request, const Schema& schema) {
  FieldWarnings duplicates;
  Json body;
  try {
    if (request.content_type == protobuf) return parse_protobuf(request.body, schema);
    // The YAML parser is much slower, and most applies are JSON.
    const bool is_yaml = request.content_type.ends_with("yaml");
    if (is_yaml && !request.body.starts_with("{\"")) return parse_yaml(request.body);
    const std::string compact = minify_json(request.body);
    if (!is_yaml) find_duplicate_fields(JsonView(compact), duplicates);
    body = parse_json(compact);
  } catch (const Error& error) {
    throw bad_request(fmt::format("cannot decode the body: {}", error.what()));
  }
  report(duplicates, request);
  return body;
}

void decode(Json& object, const Resource& resource, Request& request) {
  if (!object.is_object()) throw bad_request("the body must be an object");
  check_kind(object, resource);
  if (at(object, "metadata").is_null()) object["metadata"] = Json::object();
  FieldWarnings unknown;
  if (resource.is(Resource::custom)) {
    decode_custom(object, *resource.schema, request.is_apply() ? Nulls::keep : Nulls::drop, unknown);
  } else {
    // Both clear the entries, but only the second survives decoding.
    if (at(object, "metadata", "managedFields") == Json::array())
      object["metadata"]["managedFields"].push_back(Json::object());
    decode_builtin(object, *resource.schema, unknown);
  }
  report(unknown, request);
}

Json patched(Json current, const Resource& resource, Request& request) {
  const Json patch = parse_body(request, *resource.schema);
  if (request.content_type == json_patch) {
    apply_json_patch(current, patch);
  } else if (!patch.is_object()) {
    throw bad_request("the patch must be an object");
  } else if (request.content_type == merge_patch) {
    current.merge_patch(patch);
  } else {
    apply_strategic_patch(current, patch, *resource.schema);
  }
  try {
    decode(current, resource, request);
  } catch (const Refusal& refusal) {
    Problems problems;
    problems.invalid("patch", refusal.what());
    problems.throw_if_any({});
  }
  return current;
}

void match_target(Json& object, const Request& request) {
  Json& metadata = object["metadata"];
  const std::string& name = text_at(metadata, "name");
  if (request.method != "POST" && name != request.key.name) {
    throw bad_request(fmt::format("the name of the object ({}) does not match the name on the URL ({})", name,
                                  request.key.name));
  }
  if (!request.resource->namespaced()) {
    metadata.erase("namespace");
  } else if (metadata.emplace("namespace", request.key.ns).first.value() != request.key.ns) {
    throw bad_request(
        "the namespace of the provided object does not match the namespace sent on the request");
  }
}

}  // namespace troupe::sim
