#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/reach.hpp>
#include <troupe/base/digest.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::detail {
namespace {

/// On a Namespace that a confined controller made: KIND/NAMESPACE/NAME/PROOF of the object that it was for.
constexpr std::string_view made_by_annotation = "troupe.internal/made-by";

bool is_rbac(const Kind& kind) { return kind.group() == "rbac.authorization.k8s.io"; }

/// Such as "Node" or "StorageClass.storage.k8s.io".
std::string qualified(const Kind& kind) {
  return kind.group().empty() ? kind.name : fmt::format("{}.{}", kind.name, kind.group());
}

/// Of the built-in kinds. For a custom one, granting the controller the right is the administrator's consent.
bool is_beyond_edit(const Kind& kind, Writes writes) {
  constexpr std::array<std::string_view, 4> hidden{
      "PodTemplate", "Binding", "CSIStorageCapacity.storage.k8s.io", "LeaseCandidate.coordination.k8s.io"};
  constexpr std::array<std::string_view, 5> read_only{"ResourceQuota", "LimitRange", "Endpoints",
                                                      "EndpointSlice.discovery.k8s.io",
                                                      "ControllerRevision.apps"};
  const auto name = qualified(kind);
  if (is_rbac(kind) || std::ranges::count(hidden, name) > 0) return true;
  const bool is_built_in = !kind.group().contains('.') || kind.group().ends_with(".k8s.io");
  return writes != Writes::none &&
         (std::ranges::count(read_only, name) > 0 || (is_built_in && includes(writes, Writes::status)));
}

bool is_listed(const Pass& pass, const Kind& kind, const std::string& name) {
  const auto whole_kind = qualified(kind);
  return std::ranges::any_of(pass.host().allowed_targets, [&](const std::string& target) {
    return target == whole_kind || (!name.empty() && target == whole_kind + "/" + name);
  });
}

bool is_watched(const Pass& pass, const std::string& ns) {
  const auto& watched = pass.family().options().namespaces;
  return watched.empty() || std::ranges::count(watched, ns) > 0;
}

bool holds_all(const CacheSpec& spec, std::string_view field) {
  const auto covers = [&](const std::string& path) { return path == "metadata" || path == field; };
  return !spec.filtered() && (spec.projection.empty() || std::ranges::any_of(spec.projection, covers));
}

/// Empty if it is absent or may not be read: either way it has invited nobody.
Task<Object> namespace_named(Pass& pass, const Site& site, std::string name,
                             std::string_view field = "metadata.labels") {
  if (!is_dns_label(name)) co_return {};
  const auto* binding = site.find(kinds::namespace_);
  if (binding != nullptr && binding->cache && holds_all(binding->cache->spec(), field))
    co_return binding->cache->get({.name = name}, pass.reader());
  const auto found = co_await attempt(site.cluster->client()->get(kinds::namespace_, {.name = name}));
  if (!found && found.error().status().reason != "Forbidden") throw Error(found.error());
  co_return found ? found->value_or(Object()) : Object();
}

std::string proof_of_making(const Object& maker, std::string_view ns) {
  return sha256_hex(fmt::format("{}/{}", maker.uid(), ns));
}

/// The namespace of the object that `space` was made for, if its annotation proves that. Only someone who may
/// read that object knows its UID, so a namespace's owner cannot claim to belong to a stranger.
std::optional<std::string> proven_maker(Pass& pass, const Site& site, const Object& space) {
  const auto claim = space.metadata()["annotations"][made_by_annotation].string();
  const auto parts = split(claim, '/');
  if (parts.size() != 4) return std::nullopt;
  const Key key{std::string(parts[1]), std::string(parts[2])};
  if (!is_watched(pass, key.ns)) return std::nullopt;
  for (const auto& [access, cache] : site.bindings) {
    if (!cache || access->kind.name != parts[0]) continue;
    const auto maker = cache->get(key, pass.reader());
    if (maker && proof_of_making(maker, space.name()) == parts[3]) return key.ns;
  }
  return std::nullopt;
}

/// The namespace that `ns` acts as: its maker's, or else itself. An author chooses the name of a namespace
/// that it makes, so one whose maker is gone or unproven has none, and inherits no invitation to that name.
Task<std::optional<std::string>> home_of(Pass& pass, const Site& site, std::string ns) {
  constexpr int max_generations = 4;
  for (int generation = 0; generation < max_generations; ++generation) {
    const auto space = co_await namespace_named(pass, site, ns);
    if (!space.label(made_for_label)) co_return ns;
    auto maker = proven_maker(pass, site, co_await namespace_named(pass, site, ns, "metadata.annotations"));
    if (!maker) break;
    ns = std::move(*maker);
  }
  co_return std::nullopt;
}

Task<bool> was_made_for_author(Pass& pass, const Site& site, std::string ns) {
  const auto target = co_await namespace_named(pass, site, std::move(ns));
  const auto home = co_await home_of(pass, site, pass.key().ns);
  co_return home.has_value() && target.label(made_for_label) == *home;
}

std::string has_no_home(const Pass& pass) {
  return fmt::format(
      "the namespace {} has the label {}, but Troupe did not make it for an object that still "
      "exists, so it reaches no other",
      pass.key().ns, made_for_label);
}

std::string not_watched(const std::string& ns) {
  return fmt::format("the namespace {:?} is not one of --watch-namespaces", ns);
}

Task<std::string> not_accepted(Pass& pass, const Site& site, std::string ns) {
  if (!is_watched(pass, ns)) co_return not_watched(ns);
  const auto home = co_await home_of(pass, site, pass.key().ns);
  if (!home) co_return has_no_home(pass);
  co_return fmt::format("the namespace {0} has not accepted {1}: its owner can give it the label {2}{1}=true",
                        ns, *home, accept_label_prefix);
}

std::string not_listed(const Kind& kind, std::string_view what) {
  return fmt::format("it is {}: an administrator can add {} to --allow-targets", what, qualified(kind));
}

/// Empty if it is allowed.
Task<std::string> objection_to_namespace(Pass& pass, const Site& site, std::string name, Writes writes) {
  if (!is_watched(pass, name)) co_return not_watched(name);
  if (is_listed(pass, kinds::namespace_, name)) co_return "";
  if (writes == Writes::none && !name.empty())
    co_return co_await reaches(pass, site, pass.key().ns, name) ? ""
                                                                : co_await not_accepted(pass, site, name);
  if (pass.controller().spec.reach.value_or(Reach()).makes_namespaces &&
      (writes == Writes::create || co_await was_made_for_author(pass, site, name)))
    co_return "";
  co_return not_listed(kinds::namespace_, "cluster-scoped");
}

Task<std::string> objection(Pass& pass, const Site& site, Kind kind, Key key, bool namespaced,
                            Writes writes) {
  const auto& author = pass.key().ns;
  if (namespaced && !is_watched(pass, key.ns)) co_return not_watched(key.ns);
  // Only an administrator can write a cluster-scoped object.
  if (author.empty()) co_return "";
  if (kind == kinds::namespace_) co_return co_await objection_to_namespace(pass, site, key.name, writes);
  const bool listed = is_listed(pass, kind, key.name);
  if (!namespaced) co_return listed ? "" : not_listed(kind, "cluster-scoped");
  if (key.ns.empty()) co_return "it spans all namespaces";
  if (!co_await reaches(pass, site, author, key.ns)) co_return co_await not_accepted(pass, site, key.ns);
  if (listed || !is_beyond_edit(kind, writes)) co_return "";
  if (pass.controller().spec.reach.value_or(Reach()).makes_namespaces &&
      co_await was_made_for_author(pass, site, key.ns))
    co_return "";
  co_return not_listed(kind, "beyond the edit role");
}

std::string_view verb_of(Writes writes, const Key& key) {
  if (writes == Writes::none) return key.name.empty() ? "list" : "read";
  if (writes == Writes::create) return "create";
  return writes == Writes::remove ? "delete" : "change";
}

Writes writes_of(const Write& write) {
  if (write.subresource == "status") return Writes::status;
  if (write.verb == Verb::create) return Writes::create;
  return write.verb == Verb::remove ? Writes::remove : Writes::patch;
}

}  // namespace

Task<bool> reaches(Pass& pass, const Site& site, std::string from, std::string to) {
  if (!is_watched(pass, to)) co_return false;
  if (from == to) co_return true;
  const auto guest = co_await home_of(pass, site, from);
  if (!guest) co_return false;
  if (*guest == to) co_return true;
  const auto target = co_await namespace_named(pass, site, to);
  co_return target.label(made_for_label) == *guest ||
      target.label(std::string(accept_label_prefix) + *guest) == "true";
}

void refuse_out_of_reach(Pass& pass, const Site& site, const std::string& request, const std::string& why) {
  const auto text = fmt::format("refused to {}: {}", request, why);
  if (const auto& kind = pass.controller().spec.kind; kind || pass.assignment()) {
    const auto subject = pass.subject(kind.value_or(Kind()), pass.key());
    pass.record_event(subject, EventType::warning, "OutOfReach", text,
                      std::string(truncate_utf8(request, 128)));
  }
  if (const Host& host = pass.host(); host.dry_run && host.on_dry_run) {
    host.on_dry_run(
        {.cluster = site.cluster->name(),
         .description = fmt::format("refuse to {} for {} {}", request,
                                    pass.controller().spec.kind.value_or(Kind()).name, pass.key().str()),
         .refusal = why,
         .is_out_of_reach = true});
  }
  throw Error(ErrorKind::out_of_reach, text);
}

Task<> require_reach(Pass& pass, const Site& site, Kind kind, Key key, Writes writes) {
  if (kind == pass.controller().spec.kind && key == pass.key()) co_return;
  const auto resource = co_await site.cluster->client()->discovery().resolve(kind);
  if (!resource->namespaced) key.ns.clear();
  const auto why = co_await objection(pass, site, kind, key, resource->namespaced, writes);
  if (!why.empty())
    refuse_out_of_reach(pass, site, fmt::format("{} {} {}", verb_of(writes, key), kind.name, key.str()), why);
}

Task<> confine(Pass& pass, const Site& site, Write& write) {
  co_await require_reach(pass, site, write.kind, write.key, writes_of(write));
  if (write.kind != kinds::namespace_ || pass.key().ns.empty()) co_return;
  if (write.verb != Verb::create) {
    if (!write.body.contains("troupe.internal")) co_return;
    refuse_out_of_reach(pass, site, "change Namespace " + write.key.name,
                        "only its owner may set the keys under troupe.internal");
  }
  const auto home = co_await home_of(pass, site, pass.key().ns);
  if (!home) refuse_out_of_reach(pass, site, "create Namespace " + write.key.name, has_no_home(pass));
  auto made = parse_json(write.body);
  made["metadata"]["labels"][made_for_label] = *home;
  if (const Object& maker = pass.object()) {
    made["metadata"]["annotations"][made_by_annotation] =
        fmt::format("{}/{}/{}", maker.kind().name, maker.key().str(), proof_of_making(maker, write.key.name));
  }
  write.body = to_text(made);
}

}  // namespace troupe::detail
