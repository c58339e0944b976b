#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/verbs.hpp>

namespace troupe::sim {
namespace {

constexpr const char* aggregated_type =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

struct Version {
  std::string name;
  std::string api_version;
  std::vector<ResourcePtr> resources;
};

struct Group {
  std::string name;
  std::vector<Version> versions;  ///< The preferred one first.
};

// Stable before beta before alpha before any other name; then the higher numbers first.
std::tuple<int, int, int, std::string> version_rank(const Version& version) {
  const std::string& name = version.name;
  const char* end = name.data() + name.size();
  int major = 0;
  int minor = 0;
  const auto [rest, error] = std::from_chars(name.data() + 1, end, major);
  const std::string_view stage(rest, end);
  if (name.front() != 'v' || error != std::errc()) return {3, 0, 0, name};
  if (stage.empty()) return {0, -major, 0, name};
  if (!stage.starts_with("beta") && !stage.starts_with("alpha")) return {3, 0, 0, name};
  const bool beta = stage.front() == 'b';
  std::from_chars(rest + (beta ? 4 : 5), end, minor);
  return {beta ? 1 : 2, -major, -minor, name};
}

template <class Entry>
Entry& entry_named(std::vector<Entry>& entries, std::string_view name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found != entries.end() ? *found : entries.emplace_back(std::string(name));
}

// The core group comes first.
std::vector<Group> groups_of(const Catalog& catalog) {
  std::vector<Group> groups;
  for (const ResourcePtr& resource : catalog.all()) {
    Version& version =
        entry_named(entry_named(groups, resource->kind.group()).versions, resource->kind.version());
    version.api_version = resource->kind.api_version;
    version.resources.push_back(resource);
  }
  for (Group& group : groups) std::ranges::sort(group.versions, {}, version_rank);
  return groups;
}

Json verbs_of(const Resource& resource, std::string_view subresource) {
  if (subresource == "token") return Json::array({"create"});
  if (subresource == "finalize") return Json::array({"update"});
  if (!subresource.empty()) return Json::array({"get", "patch", "update"});
  if (resource.is(Resource::terminating))
    return Json::array({"delete", "deletecollection", "get", "list", "watch"});
  Json verbs =
      Json::array({"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"});
  if (resource.is("Namespace")) verbs.erase(2);
  return verbs;
}

Kind kind_of(const Resource& resource, std::string_view subresource) {
  if (subresource == "scale") return {"autoscaling/v1", "Scale"};
  if (subresource == "token") return {"authentication.k8s.io/v1", "TokenRequest"};
  return resource.kind;
}

Json group_version_kind(const Kind& kind) {
  return {{"group", kind.group()}, {"version", kind.version()}, {"kind", kind.name}};
}

void add_aliases(Json& entry, const Resource& resource) {
  if (!resource.short_names.empty()) entry["shortNames"] = resource.short_names;
  if (!resource.categories.empty()) entry["categories"] = resource.categories;
}

Json aggregated_resource(const Resource& resource) {
  const auto describe = [&](std::string_view subresource) {
    const Kind kind = kind_of(resource, subresource);
    // Built-in resources leave out the group and version that they are listed under.
    const bool implied = !resource.is(Resource::custom) && kind == resource.kind;
    return Json{{"responseKind", group_version_kind(implied ? Kind{"", kind.name} : kind)},
                {"verbs", verbs_of(resource, subresource)}};
  };
  Json entry = describe("");
  entry["resource"] = resource.plural;
  entry["singularResource"] = resource.singular;
  entry["scope"] = resource.namespaced() ? "Namespaced" : "Cluster";
  add_aliases(entry, resource);
  for (const std::string& name : resource.subresources())
    entry["subresources"].emplace_back(describe(name))["subresource"] = name;
  return entry;
}

std::string aggregated_group(const Group& group) {
  Json item{{"metadata", group.name.empty() ? Json::object() : Json{{"name", group.name}}}};
  for (const Version& version : group.versions) {
    Json& entry = item["versions"].emplace_back(Json{{"version", version.name}, {"freshness", "Current"}});
    for (const ResourcePtr& resource : version.resources)
      entry["resources"].push_back(aggregated_resource(*resource));
  }
  return to_text(item);
}

HttpResponse aggregated(const Catalog& catalog, bool core) {
  // Every client asks for this, and most of it is the same on all servers.
  static const StringMap builtin = [] {
    StringMap texts;
    for (const Group& group : groups_of({})) texts[group.name] = aggregated_group(group);
    return texts;
  }();
  std::vector<std::string> items;
  for (const Group& group : groups_of(catalog)) {
    if (group.name.empty() != core) continue;
    const bool extended = std::ranges::any_of(group.versions, [](const Version& version) {
      return version.resources.back()->is(Resource::custom);
    });
    items.push_back(extended ? aggregated_group(group) : builtin.at(group.name));
  }
  return {
      .headers = {{"Content-Type", aggregated_type}},
      .body = fmt::format(
          R"({{"kind":"APIGroupDiscoveryList","apiVersion":"apidiscovery.k8s.io/v2","metadata":{{}},"items":[{}]}})",
          fmt::join(items, ","))};
}

Json legacy_group(const Group& group) {
  Json entry{{"name", group.name}};
  for (const Version& version : group.versions)
    entry["versions"].push_back({{"groupVersion", version.api_version}, {"version", version.name}});
  entry["preferredVersion"] = entry["versions"][0];
  return entry;
}

Json legacy_resources(const Version& version) {
  Json list{{"kind", "APIResourceList"}, {"apiVersion", "v1"}, {"groupVersion", version.api_version}};
  for (const ResourcePtr& resource : version.resources) {
    const auto add = [&](const std::string& subresource) -> Json& {
      const Kind kind = kind_of(*resource, subresource);
      Json entry = kind == resource->kind ? Json{{"kind", kind.name}} : group_version_kind(kind);
      entry["name"] = subresource.empty() ? resource->plural : resource->plural + "/" + subresource;
      entry["singularName"] = subresource.empty() ? resource->singular : "";
      entry["namespaced"] = resource->namespaced();
      entry["verbs"] = verbs_of(*resource, subresource);
      return list["resources"].emplace_back(std::move(entry));
    };
    add_aliases(add(""), *resource);
    for (const std::string& subresource : resource->subresources()) add(subresource);
  }
  return list;
}

std::string path_of(const Version& version) {
  return (version.api_version.contains('/') ? "apis/" : "api/") + version.api_version;
}

// No schemas: only what tells kubectl that the server validates fields, and which patches it takes.
Json openapi(const Version& version) {
  Json document{{"openapi", "3.0.0"},
                {"info", {{"title", "Kubernetes"}, {"version", "unversioned"}}},
                {"components", {{"schemas", Json::object()}}}};
  for (const ResourcePtr& resource : version.resources) {
    const std::string path =
        fmt::format("/{}/{}{}/{{name}}", path_of(version),
                    resource->namespaced() ? "namespaces/{namespace}/" : "", resource->plural);
    Json& patch = document["paths"][path]["patch"];
    patch["x-kubernetes-group-version-kind"] = group_version_kind(resource->kind);
    patch["parameters"].push_back({{"name", "fieldValidation"}, {"in", "query"}});
    const char* type = resource->is(Resource::custom) ? "application/merge-patch+json"
                                                      : "application/strategic-merge-patch+json";
    patch["requestBody"]["content"][type] = Json::object();
  }
  return document;
}

// Null if the path is none of them.
Json document_at(const std::string& path, const std::vector<Group>& groups) {
  Json index;
  for (const Group& group : groups) {
    if (path == "apis" && !group.name.empty()) index["groups"].push_back(legacy_group(group));
    if (path == "apis/" + group.name) index = legacy_group(group);
    for (const Version& version : group.versions) {
      const std::string own_path = path_of(version);
      if (path == own_path) return legacy_resources(version);
      if (path == "openapi/v3/" + own_path) return openapi(version);
      if (path == "openapi/v3") index["paths"][own_path]["serverRelativeURL"] = "/openapi/v3/" + own_path;
    }
  }
  if (!index.is_null() && path.starts_with("apis"))
    index.update({{"apiVersion", "v1"}, {"kind", path == "apis" ? "APIGroupList" : "APIGroup"}});
  return index;
}

}  // namespace

std::optional<HttpResponse> describe_server(const Catalog& catalog, const HttpRequest& http,
                                            const Target& target) {
  const std::string path = fmt::format("{}", fmt::join(target.segments, "/"));
  if (path == "healthz" || path == "readyz" || path == "livez")
    return HttpResponse{.headers = {{"Content-Type", "text/plain"}}, .body = "ok"};
  if (path == "version")
    return json_response(200, R"({"major":"1","minor":"34","gitVersion":"v1.34.3+simulated"})");
  if (path == "openapi/v2" || path == "metrics") throw not_modelled("/" + path);
  const std::string_view accept = find_header(http.headers, "Accept");
  if ((path == "api" || path == "apis") && accept.contains("as=APIGroupDiscoveryList") &&
      accept.contains("v=v2;")) {
    return aggregated(catalog, path == "api");
  }
  if (path == "api")
    return json_response(200, R"({"kind":"APIVersions","versions":["v1"],"serverAddressByClientCIDRs":[]})");
  const Json document = document_at(path, groups_of(catalog));
  if (document.is_null()) return std::nullopt;
  return json_response(200, to_text(document));
}

}  // namespace troupe::sim
