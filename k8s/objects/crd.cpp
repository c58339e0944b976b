#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::detail {
namespace {

constexpr std::size_t max_struct_depth = 64;
constexpr const char* list_type = "x-kubernetes-list-type";
constexpr const char* list_keys = "x-kubernetes-list-map-keys";

void require(Json& schema, const std::string& name) {
  Json& required = schema["required"];
  if (std::ranges::none_of(required, [&](const Json& other) { return other == name; }))
    required.push_back(name);
}

/// The server wants each key of a list to be required or defaulted.
void settle_list_keys(Json& list) {
  if (list.value(list_type, "") != "map") {
    list.erase(list_keys);
    return;
  }
  Json& element = list["items"];
  for (const std::string key : list[list_keys]) {
    if (!element["properties"].contains(key)) throw Error(fmt::format("the list key {} is not a field", key));
    if (!element["properties"][key].contains("default")) require(element, key);
  }
}

void add_declared(Json& schema, const Declared& declared) {
  for (const auto& [keyword, json] : declared.keywords) schema[keyword] = parse_json(json);
  for (const auto& [expression, message] : declared.rules) {
    Json rule = {{"rule", expression}};
    if (!message.empty()) rule["message"] = message;
    schema["x-kubernetes-validations"].push_back(std::move(rule));
  }
  for (const Declared& items : declared.items) {
    add_declared(schema[schema.contains("items") ? "items" : "additionalProperties"], items);
  }
  settle_list_keys(schema);
}

Json names_of(const Kind& kind, const CrdOptions& options) {
  const auto singular = options.singular.empty() ? to_lower(kind.name) : options.singular;
  Json names = {{"kind", kind.name},
                {"listKind", kind.name + "List"},
                {"singular", singular},
                {"plural", options.plural.empty() ? plural_of(singular) : options.plural}};
  if (!options.short_names.empty()) names["shortNames"] = options.short_names;
  if (!options.categories.empty()) names["categories"] = options.categories;
  return names;
}

Json column_of(const PrinterColumn& column) {
  Json json = {{"name", column.name}, {"type", column.type}, {"jsonPath", column.json_path}};
  if (!column.description.empty()) json["description"] = column.description;
  if (column.priority != 0) json["priority"] = column.priority;
  return json;
}

Json scale_of(const ScaleSubresource& scale) {
  Json json = {{"specReplicasPath", scale.spec_replicas_path},
               {"statusReplicasPath", scale.status_replicas_path}};
  if (!scale.label_selector_path.empty()) json["labelSelectorPath"] = scale.label_selector_path;
  return json;
}

/// What a version shares with its extra versions.
Json version_body(const DeclaredVersion& version) {
  Json schema;
  version.describe(schema, 0);
  // The server has its own schema for the metadata at the root.
  schema["properties"]["metadata"] = {{"type", "object"}};
  Json body;
  if (schema["properties"].contains("status")) body["subresources"]["status"] = Json::object();
  if (version.options.scale) body["subresources"]["scale"] = scale_of(*version.options.scale);
  for (const auto& column : version.options.columns)
    body["additionalPrinterColumns"].push_back(column_of(column));
  body["schema"]["openAPIV3Schema"] = std::move(schema);
  return body;
}

void add_version(Json& versions, Json body, const CrdVersion& version) {
  if (std::ranges::any_of(versions, [&](const Json& other) { return other["name"] == version.name; })) {
    throw Error(fmt::format("the version {} is declared twice", version.name));
  }
  body["name"] = version.name;
  body["served"] = version.served;
  body["storage"] = versions.empty();
  if (!version.deprecation_warning.empty()) {
    body["deprecated"] = true;
    body["deprecationWarning"] = version.deprecation_warning;
  }
  versions.push_back(std::move(body));
}

Json versions_of(const std::vector<DeclaredVersion>& declared) {
  const Kind& stored = declared.front().kind;
  if (!stored.group().contains('.')) throw Error("its group must be a domain, as in example.com/v1");
  Json versions = Json::array();
  for (const auto& version : declared) {
    const auto& [kind, describe, options] = version;
    if (kind.name != stored.name || kind.group() != stored.group()) {
      throw Error(fmt::format("{} {} is not a version of it", kind.api_version, kind.name));
    }
    const Json body = version_body(version);
    add_version(versions, body,
                {.name = std::string(kind.version()),
                 .served = options.served,
                 .deprecation_warning = options.deprecation_warning});
    for (const auto& extra : options.extra_versions) add_version(versions, body, extra);
  }
  return versions;
}

/// What decides which fields the server keeps, and as what.
Json shape_of(const Json& schema) {
  Json shape = Json::object();
  for (const auto* keyword : {"type", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string"}) {
    if (schema.contains(keyword)) shape[keyword] = schema[keyword];
  }
  for (const auto* keyword : {"items", "additionalProperties"}) {
    if (schema.contains(keyword)) shape[keyword] = shape_of(schema[keyword]);
  }
  if (!schema.contains("properties")) return shape;
  for (const auto& [name, property] : schema["properties"].items())
    shape["properties"][name] = shape_of(property);
  return shape;
}

// Without conversion, any write through one version erases the fields that only another has.
void require_one_shape(const Json& versions) {
  const auto stored = shape_of(versions[0]["schema"]["openAPIV3Schema"]);
  for (const auto& version : versions) {
    const auto differences = Json::diff(stored, shape_of(version["schema"]["openAPIV3Schema"]));
    if (differences.empty()) continue;
    const auto pointer = differences[0]["path"].get<std::string>();
    auto steps = split(pointer, '/');
    std::erase(steps, "properties");
    throw Error(fmt::format(
        "the schemas of {} and {} differ at {}, so a write through one would erase fields of the other: give "
        "both the same fields, or name a webhook in CrdOptions::conversion",
        versions[0]["name"].get<std::string>(), version["name"].get<std::string>(), fmt::join(steps, ".")));
  }
}

Json conversion_of(const ConversionWebhook& webhook) {
  if (webhook.ns.empty() || webhook.service.empty())
    throw Error("its conversion webhook needs a namespace and a service");
  Json client{{"service",
               {{"namespace", webhook.ns},
                {"name", webhook.service},
                {"path", webhook.path},
                {"port", webhook.port}}}};
  if (!webhook.ca_bundle.empty()) client["caBundle"] = base64_encode(webhook.ca_bundle);
  return {{"strategy", "Webhook"},
          {"webhook", {{"conversionReviewVersions", Json::array({"v1"})}, {"clientConfig", client}}}};
}

}  // namespace

void describe_as(Json& schema, std::string_view json) { schema = parse_json(json); }

void describe_integer(Json& schema, bool is_signed, int bits) {
  schema = {{"type", "integer"}, {"format", bits < 32 ? "int32" : "int64"}};
  // Bounds that the format does not imply, so that the server refuses what decode() would.
  const bool narrow = bits != 31 && bits < 63;
  if (narrow) schema["maximum"] = (std::int64_t{1} << bits) - 1;
  if (narrow || !is_signed) schema["minimum"] = is_signed ? -(std::int64_t{1} << bits) : 0;
}

void describe_enum(Json& schema, std::span<const Enumerator> enumerators) {
  schema = {{"type", "string"}};
  for (const auto& enumerator : enumerators) schema["enum"].push_back(enumerator.name);
}

void describe_list(Json& schema, std::size_t depth, Describer element, std::span<const std::string> keys) {
  schema = {{"type", "array"}};
  element(schema["items"], depth);
  if (keys.empty()) return;
  schema[list_type] = "map";
  for (const auto& key : keys) schema[list_keys].push_back(key);
  settle_list_keys(schema);
}

void describe_map(Json& schema, std::size_t depth, Describer value) {
  schema = {{"type", "object"}};
  value(schema["additionalProperties"], depth);
}

void describe_struct(Json& schema, std::size_t depth, const Layout& layout,
                     std::initializer_list<Describer> fields) {
  if (depth > max_struct_depth) throw Error("a struct contains itself; make that member a Json");
  schema = {{"type", "object"}};
  if (layout.kind != nullptr) {
    schema["properties"] = {{"apiVersion", {{"type", "string"}}}, {"kind", {{"type", "string"}}}};
  }
  const auto* describe_field = fields.begin();
  for (const Field& field : layout.fields) {
    Json& property = schema["properties"][field.declared.name];
    (*describe_field++)(property, depth + 1);
    add_declared(property, field.declared);
    if (field.declared.required) require(schema, field.declared.name);
  }
  add_declared(schema, layout.declared);
}

Json make_crd(const std::vector<DeclaredVersion>& versions) {
  const auto& [kind, describe, options] = versions.front();
  Json crd = {{"apiVersion", "apiextensions.k8s.io/v1"}, {"kind", "CustomResourceDefinition"}};
  Json& spec = crd["spec"];
  spec["group"] = kind.group();
  spec["names"] = names_of(kind, options);
  spec["scope"] = options.scope == CrdOptions::Scope::cluster ? "Cluster" : "Namespaced";
  try {
    spec["versions"] = versions_of(versions);
    if (options.conversion) {
      spec["conversion"] = conversion_of(*options.conversion);
    } else {
      require_one_shape(spec["versions"]);
    }
  } catch (const Error& error) {
    throw error.during("the CRD of " + kind.name);
  }
  crd["metadata"]["name"] = fmt::format("{}.{}", spec["names"]["plural"].get<std::string>(), kind.group());
  if (!options.labels.empty()) crd["metadata"]["labels"] = options.labels;
  if (!options.annotations.empty()) crd["metadata"]["annotations"] = options.annotations;
  return crd;
}

}  // namespace troupe::detail
