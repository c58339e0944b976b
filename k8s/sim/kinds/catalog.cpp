#include <troupe/k8s/sim/kinds/catalog.hpp>

namespace troupe::sim {
namespace {

std::vector<std::string> strings_in(JsonView array) {
  std::vector<std::string> strings;
  for (const JsonView element : array.elements()) strings.push_back(element.string());
  return strings;
}

void add_version_details(Resource& resource, JsonView version) {
  if (version["subresources"]["status"]) resource.traits |= Resource::has_status;
  if (const JsonView scale = version["subresources"]["scale"]) {
    resource.traits |= Resource::has_scale;
    resource.spec_replicas_path = scale["specReplicasPath"].string();
    resource.status_replicas_path = scale["statusReplicasPath"].string();
    resource.selector_path = scale["labelSelectorPath"].string();
  }
  for (const JsonView field : version["selectableFields"].elements()) {
    resource.selectable_fields.push_back(field["jsonPath"].string().erase(0, 1));
  }
  for (const JsonView column : version["additionalPrinterColumns"].elements()) {
    resource.columns.emplace_back(column["name"].string(), column["type"].string(),
                                  column["jsonPath"].string(), column["priority"].integer().value_or(0));
  }
}

}  // namespace

void Catalog::define(const Object& definition) {
  const JsonView spec = definition["spec"];
  const JsonView names = spec["names"];
  Resource common{.plural = names["plural"].string(),
                  .traits = Resource::custom | Resource::has_generation | Resource::update_needs_version,
                  .short_names = strings_in(names["shortNames"]),
                  .singular = names["singular"].string(),
                  .list_kind = names["listKind"].string(),
                  .categories = strings_in(names["categories"]),
                  .collection = std::string(definition.name())};
  if (spec["scope"].is("Cluster")) common.traits |= Resource::cluster_scoped;
  if (definition.terminating()) common.traits |= Resource::terminating;

  std::vector<ResourcePtr> versions;
  for (const JsonView version : spec["versions"].elements()) {
    if (!version["served"].boolean().value_or(false)) continue;
    Resource resource = common;
    resource.kind = {spec["group"].string() + "/" + version["name"].string(), names["kind"].string()};
    resource.schema = custom_schema(version["schema"]["openAPIV3Schema"].text(), common.collection, "");
    add_version_details(resource, version);
    versions.push_back(std::make_shared<const Resource>(std::move(resource)));
  }
  custom_[common.collection] = std::move(versions);
}

void Catalog::forget(std::string_view definition_name) { custom_.erase(std::string(definition_name)); }

template <class Matches>
ResourcePtr Catalog::first(Matches matches) const {
  for (const ResourcePtr& resource : builtin_resources()) {
    if (matches(*resource)) return resource;
  }
  for (const auto& [name, versions] : custom_) {
    for (const ResourcePtr& resource : versions) {
      if (matches(*resource)) return resource;
    }
  }
  return nullptr;
}

ResourcePtr Catalog::find(std::string_view api_version, std::string_view plural) const {
  return first([&](const Resource& resource) {
    return resource.plural == plural && resource.kind.api_version == api_version;
  });
}

ResourcePtr Catalog::find(const Kind& kind) const {
  return first([&](const Resource& resource) { return resource.kind == kind; });
}

ResourcePtr Catalog::stored_in(std::string_view collection) const {
  return first([&](const Resource& resource) { return resource.collection == collection; });
}

std::vector<ResourcePtr> Catalog::all() const {
  std::vector<ResourcePtr> resources = builtin_resources();
  for (const auto& [name, versions] : custom_)
    resources.insert(resources.end(), versions.begin(), versions.end());
  return resources;
}

}  // namespace troupe::sim
