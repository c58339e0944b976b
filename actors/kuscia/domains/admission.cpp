// What a Domain gets: a namespace, a quota, rights, and a route to this control plane.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/common/warnings.hpp>
#include <troupe/actors/kuscia/domains/bearer.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/actors/kuscia/domains/domain_key.hpp>
#include <troupe/actors/kuscia/domains/rights.hpp>
#include <troupe/actors/kuscia/routes/kinds.hpp>
#include <troupe/base/await.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* authorised_label = "kuscia.secretflow/domain-auth";
constexpr const char* config_name = "domain-config";
constexpr const char* quota_name = "resource-limitation";
constexpr std::int64_t default_rolling_period = 86400;

struct QuotaSpec {
  std::map<std::string, Quantity> hard;
};
TROUPE_FIELDS(QuotaSpec, hard)

struct ResourceQuota {
  static inline const Kind kind = kinds::resource_quota;
  Metadata metadata;
  QuotaSpec spec;
};
TROUPE_FIELDS(ResourceQuota, metadata, spec)

/// A merge patch: null removes a label.
Json namespace_labels(const Domain& domain) {
  const auto unless_empty = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
  return {{label::domain_name, domain.metadata.name},
          {label::role, unless_empty(domain.spec.role)},
          {label::protocols, unless_empty(domain.protocol())},
          {label::domain_deleted, nullptr}};
}

Task<> relabel(Context& ctx, const Object& space, const Json& changes) {
  const auto before =
      space.metadata()["labels"] ? parse_json(space.metadata()["labels"].text()) : Json::object();
  auto edited = before;
  edited.merge_patch(changes);
  if (edited != before) co_await ctx.patch(space, Json{{"metadata", {{"labels", changes}}}});
}

/// False while it is terminating.
Task<bool> ensure_namespace(Context& ctx, const Domain& domain) {
  const auto stored = ctx.get(kinds::namespace_, domain.metadata.name).value_or(Object());
  if (stored.terminating()) co_return false;
  const auto labels = namespace_labels(domain);
  if (stored) {
    co_await relabel(ctx, stored, labels);
    co_return true;
  }
  auto fresh = blank_object(kinds::namespace_, domain.metadata.identity());
  fresh["metadata"]["labels"].merge_patch(labels);
  co_await ctx.create(fresh);
  co_return true;
}

Task<> ensure_config(Context& ctx, const std::string& name) {
  if (ctx.get(kinds::config_map, {name, config_name})) co_return;
  co_await ctx.create(
      ConfigMap{.metadata = {.name = config_name, .ns = name, .labels = {{label::domain_name, name}}}});
}

/// Only the limit on pods is ours, and only in a quota that has our label.
Task<> ensure_quota(Context& ctx, const Domain& domain) {
  const auto& name = domain.metadata.name;
  const auto& limit = domain.spec.resource_quota.pod_max_count;
  const auto stored = ctx.get<ResourceQuota>({name, quota_name});
  auto wanted = stored.value_or(
      ResourceQuota{.metadata = {.name = quota_name, .ns = name, .labels = {{label::domain_name, name}}}});
  wanted.spec.hard.erase("pods");
  if (limit) wanted.spec.hard["pods"] = Quantity(*limit);
  if (!stored) {
    if (limit) co_await ctx.create(wanted);
  } else if (value_of(stored->metadata.labels, label::domain_name) != name) {
    if (!limit || wanted.spec.hard == stored->spec.hard) co_return;
    warn_once(
        ctx, domain.metadata.origin, "QuotaConflict",
        fmt::format("ResourceQuota {} belongs to something else: label it {}={} for podMaxCount to apply",
                    stored->metadata.key().str(), label::domain_name, name));
  } else if (wanted.spec.hard.empty()) {
    co_await ctx.remove(*stored, {.guarded = true, .reason = "its Domain sets no podMaxCount"});
  } else if (wanted.spec.hard != stored->spec.hard) {
    co_await ctx.patch(*stored, merge_patch_between(to_tree(*stored), to_tree(wanted)));
  }
}

ClusterDomainRoute route_home(const Domain& domain, const AuthCenter& center, const std::string& home) {
  const bool has_protocol = domain.is_partner() && !domain.protocol().empty();
  return {.metadata = owned_by(domain, "", domain.metadata.name + "-" + home),
          .spec = {.source = domain.metadata.name,
                   .destination = home,
                   .authentication_type = center.authentication_type,
                   .inter_conn_protocol = has_protocol ? domain.protocol() : "kuscia",
                   .token_config = TokenConfig{center.token_gen_method, default_rolling_period}}};
}

Task<> ensure_route_home(Context& ctx, const Domain& domain, const AuthCenter& center,
                         const std::string& home) {
  if (home.empty())
    throw Error(ErrorKind::terminal, "spec.authCenter needs the manager's own domain, and none is set");
  const auto wanted = route_home(domain, center, home);
  auto route = (co_await ctx.fetch(ClusterDomainRoute::kind, wanted.metadata.name)).value_or(Object());
  if (!route) {
    auto fresh = to_tree(wanted);
    fresh["spec"]["endpoint"] = Json::object();
    route = co_await ctx.create(fresh);
  }
  require_lasting(route, domain);
  if (!route.controller()["uid"].is(domain.metadata.uid) ||
      !route["spec"]["requestHeadersToAdd"][authorization_header].empty())
    co_return;
  // The token is bound to the route, so it comes second.
  Json header;
  header["spec"]["requestHeadersToAdd"][authorization_header] = co_await issue_bearer(ctx, domain, route);
  co_await ctx.patch(route, header, {.guarded = false});
}

Task<> withdraw_route_home(Context& ctx, const Domain& domain, std::string reason) {
  for (const auto& route : ctx.list(ClusterDomainRoute::kind, {.owner_uid = domain.metadata.uid})) {
    if (route.controller()["uid"].is(domain.metadata.uid) &&
        route.name().starts_with(domain.metadata.name + "-"))
      co_await ctx.remove(route, {.reason = reason});
  }
}

Task<> withdraw_account(Context& ctx, const Domain& domain, std::string reason) {
  co_await withdraw(ctx, domain, kinds::service_account, reason);
  co_await withdraw(ctx, domain, kinds::role_binding, reason);
  co_await withdraw_route_home(ctx, domain, reason);
}

/// What an earlier spec gave, and this one does not.
Task<> withdraw_excess(Context& ctx, const Domain& domain) {
  if (domain.is_kuscia_partner())
    co_await withdraw(ctx, domain, kinds::cluster_role_binding, "its Domain is now a Kuscia partner");
  if (!domain.has_account()) {
    co_await withdraw_account(ctx, domain, "its Domain now has another master");
  } else if (!domain.spec.auth_center) {
    co_await withdraw_route_home(ctx, domain, "its Domain has no authCenter any more");
  }
}

/// Runs once: the label records that it has, and removing the label runs it again.
Task<> authorise(Context& ctx, Domain domain, const Options& options) {
  if (value_of(domain.metadata.labels, authorised_label) == "completed") co_return;
  if (domain.has_account()) {
    co_await ensure_account(ctx, domain);
    if (!domain.is_kuscia_partner()) co_await ensure_cluster_binding(ctx, domain);
    if (domain.spec.auth_center)
      co_await ensure_route_home(ctx, domain, *domain.spec.auth_center, options.domain_id);
  }
  domain.metadata.labels[authorised_label] = "completed";
  if (domain.is_partner() && domain.spec.master.empty()) domain.spec.master = domain.metadata.name;
  co_await ctx.update(domain);
}

/// The namespace's owner may also have taken the label away, so the Domain loses what it had there.
Task<> refuse(Context& ctx, Domain domain) {
  warn_once(ctx, domain.metadata.origin, "NamespaceNotAdopted",
            "The Domain gets nothing, since " + not_a_domains(domain.metadata.name));
  // First, so that all is made again if the label comes back.
  if (domain.metadata.labels.erase(authorised_label) > 0) domain = co_await ctx.update(domain);
  const std::string reason = "its Domain's namespace is not Kuscia's";
  co_await withdraw_account(ctx, domain, reason);
  co_await withdraw(ctx, domain, kinds::cluster_role_binding, reason);
  co_await withdraw(ctx, domain, kinds::role, reason);
  domain.spec.resource_quota = {};
  co_await ensure_quota(ctx, domain);
}

/// The namespace stays, with all that runs in it.
Task<Outcome> mark_deleted(Context& ctx, const std::string& name) {
  forget_key(ctx, name);
  const auto space = ctx.get(kinds::namespace_, name);
  if (space && !space->terminating() && space->label(label::domain_name) == name &&
      !space->label(label::domain_deleted))
    co_await relabel(ctx, *space, Json{{label::domain_deleted, "true"}});
  co_return forget();
}

Task<Outcome> admit(Context& ctx, const Key& key, const Options& options) {
  const auto domain = ctx.get<Domain>(key);
  if (!domain) co_return co_await mark_deleted(ctx, key.name);
  if (domain->metadata.deletion_timestamp) co_return done();
  if (!is_dns_label(key.name))
    throw Error(ErrorKind::terminal,
                "a Domain's name must fit a namespace: at most 63 characters, and no dots");
  if (is_foreign(ctx, key.name, options.domain_id)) {
    co_await refuse(ctx, *domain);
    co_return done();
  }
  if (!co_await ensure_namespace(ctx, *domain)) co_return done();
  co_await withdraw_excess(ctx, *domain);
  if (!domain->is_partner()) {
    co_await ensure_config(ctx, key.name);
    co_await ensure_quota(ctx, *domain);
  }
  co_await ensure_role(ctx, *domain, options.root_dir);
  co_await authorise(ctx, *domain, options);
  co_return done();
}

std::vector<Key> domain_of(const Object& space) {
  if (space.label(label::domain_name) != space.name()) return {};
  return {space.key()};
}

}  // namespace

void add_domain_controller(Family& family, const Options& options) {
  auto& controller =
      family.key_controller("domain-controller", Domain::kind,
                            [options](Context& ctx, const Key& key) { return admit(ctx, key, options); });
  declare_rights(family, controller);
  declare_admission(family, controller);
  declare_bearer(controller);
  // A leader with a broken file admits no Domain.
  family.options().preflight = [root_dir = options.root_dir](Client& /*hub*/) {
    return offload([root_dir] { check_role_file(root_dir); });
  };
  controller.resync(resync_period)
      .writes(Domain::kind, Writes::update)
      .keys_from(kinds::namespace_, domain_of, views::labels_only)
      .writes(kinds::namespace_, Writes::create | Writes::patch)
      .reads(kinds::config_map, {.projection = {"metadata.name"}, .name = config_name})
      .writes(kinds::config_map, Writes::create)
      .reads(kinds::resource_quota, {.projection = {"metadata.labels", "spec.hard"}, .name = quota_name})
      .writes(kinds::resource_quota, Writes::create | Writes::patch | Writes::remove)
      .reads(ClusterDomainRoute::kind, {.projection = {"metadata.ownerReferences"}})
      .writes(ClusterDomainRoute::kind, Writes::create | Writes::patch | Writes::remove);
  // Where OwnerReferencesPermissionEnforcement is on, the Secret that a route owns needs this.
  family.options().extra_rights.push_back(
      {std::string(Domain::kind.group()), {"clusterdomainroutes/finalizers"}, {"update"}, {}, true});
}

}  // namespace troupe::kuscia
