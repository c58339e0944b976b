#include <algorithm>

#include <fmt/core.h>

#include <troupe/base/json.hpp>
#include <troupe/k8s/client/discovery.hpp>

namespace troupe {
namespace {

constexpr auto min_refresh_interval = 1s;
constexpr auto aggregated_or_plain =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

// That is all that a server shows of a CRD's deletion to those who may not read CRDs.
bool is_terminating(JsonView resource) {
  const auto has = [&](std::string_view wanted) {
    return std::ranges::any_of(resource["verbs"].elements(), [&](JsonView verb) { return verb.is(wanted); });
  };
  return has("deletecollection") && !has("create");
}

std::vector<ApiResource> read_aggregated(const std::string& api_version, JsonView resources) {
  std::vector<ApiResource> result;
  for (const auto resource : resources.elements()) {
    result.push_back(
        {.kind = {api_version, resource["responseKind"]["kind"].string()},
         .plural = resource["resource"].string(),
         .namespaced = resource["scope"].is("Namespaced"),
         .has_status = std::ranges::any_of(resource["subresources"].elements(),
                                           [](JsonView sub) { return sub["subresource"].is("status"); }),
         .terminating = is_terminating(resource)});
  }
  return result;
}

std::vector<ApiResource> read_plain(const std::string& api_version, JsonView resources) {
  std::set<std::string> names;
  for (const auto resource : resources.elements()) names.insert(resource["name"].string());
  std::vector<ApiResource> result;
  for (const auto resource : resources.elements()) {
    const auto plural = resource["name"].string();
    if (plural.contains('/')) continue;
    result.push_back({.kind = {api_version, resource["kind"].string()},
                      .plural = plural,
                      .namespaced = resource["namespaced"].boolean().value_or(false),
                      .has_status = names.contains(plural + "/status"),
                      .terminating = is_terminating(resource)});
  }
  return result;
}

}  // namespace

Error not_served(const Kind& kind) {
  return {ErrorKind::unserved,
          fmt::format("the cluster does not serve {} ({})", kind.name, kind.api_version)};
}

std::shared_ptr<const ApiResource> Discovery::known(const Kind& kind) const {
  const std::scoped_lock lock(mutex_);
  const auto found = resolved_.find(kind);
  return found == resolved_.end() ? nullptr : found->second;
}

Task<std::shared_ptr<const ApiResource>> Discovery::resolve(Kind kind) {
  if (auto resource = known(kind)) co_return resource;
  co_return co_await find(std::move(kind), std::nullopt);
}

Task<std::shared_ptr<const ApiResource>> Discovery::resolve_anew(Kind kind) {
  return find(std::move(kind), refreshes_.load());
}

Task<bool> Discovery::is_going(Kind kind) {
  const auto resource = co_await attempt(resolve_anew(std::move(kind)));
  if (!resource && resource.error().kind() != ErrorKind::unserved) throw Error(resource.error());
  co_return !resource || (*resource)->terminating;
}

Task<std::shared_ptr<const ApiResource>> Discovery::find(Kind kind, std::optional<std::uint64_t> asked) {
  Handle turn = co_await one_at_a_time_.acquire();
  if (auto resource = asked ? nullptr : known(kind)) co_return resource;

  const bool core = kind.group().empty();
  Listing& listing = core ? core_ : groups_;
  const bool is_old =
      !listing.read_at || requester_.executor().now() - *listing.read_at >= min_refresh_interval;
  if (asked ? listing.serial <= *asked : is_old) co_await refresh(listing, core ? "/api" : "/apis");
  const auto listed = [&]() -> const ApiResource* {
    const auto entry = listing.group_versions.find(kind.api_version);
    if (entry == listing.group_versions.end() || !entry->second) return nullptr;
    const auto found = std::ranges::find(*entry->second, kind, &ApiResource::kind);
    return found == entry->second->end() ? nullptr : &*found;
  };
  // A server that is starting lists only some of its groups, but does not yet answer 404 for the others.
  if (listed() == nullptr && !listing.read_apart.contains(kind.api_version)) {
    const auto entry = listing.group_versions.find(kind.api_version);
    const bool must_answer = entry != listing.group_versions.end() && !entry->second;
    turn.cancel();  // An aggregated API may hang, and must not hold up the others.
    auto read = co_await read_group_version(kind.api_version);
    if (!read && must_answer)
      throw Error(Status{.code = 404}, fmt::format("discovering {}: HTTP 404", kind.api_version));
    turn = co_await one_at_a_time_.acquire();
    listing.read_apart.insert(kind.api_version);
    if (read && (must_answer || std::ranges::count(*read, kind, &ApiResource::kind) > 0)) {
      listing.etag.clear();  // The ETag does not cover what is read apart.
      listing.group_versions[kind.api_version] = std::move(read);
    }
  }
  const std::scoped_lock lock(mutex_);
  if (const auto* found = listed()) co_return resolved_[kind] = std::make_shared<const ApiResource>(*found);
  resolved_.erase(kind);
  throw not_served(kind);
}

Task<> Discovery::refresh(Listing& listing, std::string path) {
  const auto serial = ++refreshes_;
  HttpRequest request{.target = std::move(path), .headers = {{"Accept", aggregated_or_plain}}};
  if (!listing.etag.empty()) request.headers.emplace_back("If-None-Match", listing.etag);
  const auto reply = co_await attempt(requester_.send({.request = std::move(request), .repeatable = true}));
  if (!reply && reply.error().kind() == ErrorKind::unserved) {
    throw Error(Status{.code = 404}, "the server has no API discovery (HTTP 404): check the server's URL");
  }
  if (!reply) throw Error(reply.error());
  if (reply->status == 304) {
    listing.read_at = requester_.executor().now();
    listing.serial = serial;
    co_return;
  }

  auto text = reply->body;
  strip_json_space(text);
  const JsonView document(text);
  Listing fresh{.etag = std::string(find_header(reply->headers, "ETag")),
                .read_at = requester_.executor().now(),
                .serial = serial};
  if (document["kind"].is("APIGroupDiscoveryList")) {
    for (const auto group : document["items"].elements()) {
      const auto name = group["metadata"]["name"].string();
      for (const auto version : group["versions"].elements()) {
        const auto api_version = (name.empty() ? "" : name + "/") + version["version"].string();
        auto& resources = fresh.group_versions[api_version];
        if (!version["freshness"].is("Stale")) resources = read_aggregated(api_version, version["resources"]);
      }
    }
  } else if (document["kind"].is("APIVersions")) {
    for (const auto version : document["versions"].elements()) fresh.group_versions[version.string()];
  } else if (document["kind"].is("APIGroupList")) {
    for (const auto group : document["groups"].elements()) {
      for (const auto version : group["versions"].elements())
        fresh.group_versions[version["groupVersion"].string()];
    }
  } else {
    throw Error("the server's answer is not API discovery: check the server's URL");
  }
  listing = std::move(fresh);
}

Task<std::optional<Discovery::Resources>> Discovery::read_group_version(std::string api_version) {
  const auto reply = co_await attempt(
      requester_.send({.request = {.target = group_version_path(api_version)}, .repeatable = true}));
  if (!reply && reply.error().kind() == ErrorKind::unserved) co_return std::nullopt;
  if (!reply) throw reply.error().during("discovering " + api_version);
  const auto text = minify_json(reply->body);
  if (!JsonView(text)["kind"].is("APIResourceList"))
    throw Error(fmt::format("discovering {}: the server's answer is not API discovery", api_version));
  co_return read_plain(api_version, JsonView(text)["resources"]);
}

}  // namespace troupe
