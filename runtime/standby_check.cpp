#include <ranges>

#include <fmt/format.h>

#include <troupe/actors/core/pass/copy_removal.hpp>
#include <troupe/runtime/rbac.hpp>
#include <troupe/runtime/standby_check.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_named = 5;

Writes without(Writes writes, Writes unwanted) {
  return static_cast<Writes>(std::to_underlying(writes) & ~std::to_underlying(unwanted));
}

/// A replaced operator's role must pass, so what a family can well do without is left out: the status that
/// every controller may write on its own kind, where that is built in, and the right that only OpenShift
/// asks.
std::vector<detail::Access> essential_access(const Family& family) {
  std::vector<detail::Access> all;
  for (const auto& controller : family.controllers()) {
    const auto& spec = controller.spec();
    for (auto access : spec.on_shards ? spec.hub_access : spec.access) {
      access.writes = without(access.writes, Writes::owners);
      if (access.kind == spec.kind && !detail::may_be_custom(access.kind))
        access.writes = without(access.writes, Writes::status);
      all.push_back(std::move(access));
    }
  }
  for (const auto& part : family.options().shards.parts()) {
    if (!part.follow) all.push_back({.kind = part.kind, .reads = true, .view = part.view});
  }
  return all;
}

void add(std::set<Permission>& all, const Right& right, const View& view,
         std::vector<std::string> namespaces) {
  if (!view.ns.empty()) namespaces = {view.ns};
  if (right.cluster_wide || namespaces.empty()) namespaces = {""};
  const auto& resource = right.resources.front();
  // A status is written with the first of its verbs.
  for (const auto& verb :
       std::views::take(right.verbs, resource.contains('/') ? 1 : std::ssize(right.verbs))) {
    for (const auto& ns : namespaces)
      all.insert({verb, right.group, resource, ns, verb == "create" ? "" : view.name});
  }
}

}  // namespace

Task<std::set<Permission>> StandbyCheck::needed() {
  std::set<Permission> all;
  for (const auto& access : essential_access(*family_)) {
    const auto resource = co_await attempt(hub_->discovery().resolve(access.kind));
    if (!resource && resource.error().kind() == ErrorKind::unserved && access.view.optional) continue;
    if (!resource) throw Error(resource.error());
    for (const auto& right : rights_for(access, **resource))
      add(all, right, access.view, family_->options().namespaces);
  }
  if (lease_) all.insert({"update", "coordination.k8s.io", "leases", lease_->ns, lease_->name});
  co_return all;
}

Task<> StandbyCheck::review_rights() {
  const auto is_admin = co_await attempt(may(*hub_, {"*", "*", "*"}));
  // The sandbox has no authoriser, and a cluster may keep its own to itself.
  if (!is_admin && (is_admin.error().kind() == ErrorKind::unserved || is_admin.error().status().code == 403))
    co_return;
  if (!is_admin) throw is_admin.error().during("cannot review its rights");
  if (*is_admin) co_return lacking_.clear();

  std::set<Permission> lacking;
  const auto wanted = co_await needed();
  std::erase_if(lacking_, [&](const Permission& permission) { return !wanted.contains(permission); });
  for (const auto& permission : lacking_.empty() ? wanted : lacking_) {
    if (!co_await may(*hub_, permission)) lacking.insert(permission);
  }
  lacking_ = std::move(lacking);
}

Task<> StandbyCheck::run() {
  co_await review_rights();
  if (!lacking_.empty()) {
    std::vector<std::string> named;
    for (const auto& permission : std::views::take(lacking_, max_named)) named.push_back(permission.str());
    if (named.size() < lacking_.size())
      named.push_back(fmt::format("{} more", lacking_.size() - named.size()));
    throw Error(fmt::format("it may not {}: apply the roles of `troupe rbac`", fmt::join(named, ", ")));
  }
  if (const auto& preflight = family_->options().preflight) co_await preflight(*hub_);
}

}  // namespace troupe
