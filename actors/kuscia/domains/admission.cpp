// What a Domain gets: a namespace, a quota, rights, and a route to this control plane.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/common/warnings.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/actors/kuscia/domains/domain_key.hpp>
#include <troupe/actors/kuscia/domains/rights.hpp>
#include <troupe/actors/kuscia/routes/kinds.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* domain_label = "kuscia.secretflow/domain-name";
constexpr const char* deleted_label = "kuscia.secretflow/deleted";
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
Json namespace_labels(const Domain& domain, const Object& stored) {
  const auto unless_empty = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
  return {{domain_label, stored.label(domain_label).value_or(domain.metadata.name)},
          {label::role, unless_empty(domain.spec.role)},
          {label::protocols, unless_empty(domain.protocol())},
          {deleted_label, nullptr}};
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
  const auto labels = namespace_labels(domain, stored);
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
      ConfigMap{.metadata = {.name = config_name, .ns = name, .labels = {{domain_label, name}}}});
}

/// Only the limit on pods is ours, and only in a quota that has our label.
Task<> ensure_quota(Context& ctx, const Domain& domain) {
  const auto& name = domain.metadata.name;
  const auto& limit = domain.spec.resource_quota.pod_max_count;
  const auto stored = ctx.get<ResourceQuota>({name, quota_name});
  auto wanted = stored.value_or(
      ResourceQuota{.metadata = {.name = quota_name, .ns = name, .labels = {{domain_label, name}}}});
  wanted.spec.hard.erase("pods");
  if (limit) wanted.spec.hard["pods"] = Quantity(*limit);
  if (!stored) {
    if (limit) co_await ctx.create(wanted);
  } else if (value_of(stored->metadata.labels, domain_label) != name) {
    if (!limit || wanted.spec.hard == stored->spec.hard) co_return;
    warn_once(
        ctx, domain.metadata.origin, "QuotaConflict",
        fmt::format("ResourceQuota {} belongs to something else: label it {}={} for podMaxCount to apply",
                    stored->metadata.key().str(), domain_label, name));
  } else if (wanted.spec.hard.empty()) {
    co_await ctx.remove(*stored, {.guarded = true, .reason = "its Domain sets no podMaxCount"});
  } else if (wanted.spec.hard != stored->spec.hard) {
    co_await ctx.patch(*stored, merge_patch_between(to_tree(*stored), to_tree(wanted)));
  }
}

Task<> ensure_route_home(Context& ctx, const Domain& domain, const AuthCenter& center,
                         const std::string& home) {
  if (home.empty())
    throw Error(ErrorKind::terminal, "spec.authCenter needs the manager's own domain, and none is set");
  const auto name = domain.metadata.name + "-" + home;
  if (const auto stored = co_await ctx.fetch(ClusterDomainRoute::kind, name)) {
    require_lasting(*stored, domain);
    co_return;
  }
  const bool has_protocol = domain.is_partner() && !domain.protocol().empty();
  ClusterDomainRoute route{
      .metadata = owned_by(domain, "", name),
      .spec = {.source = domain.metadata.name,
               .destination = home,
               .authentication_type = center.authentication_type,
               .inter_conn_protocol = has_protocol ? domain.protocol() : "kuscia",
               .token_config = TokenConfig{center.token_gen_method, default_rolling_period}}};
  route.spec.request_headers_to_add[authorization_header] = co_await issue_bearer(ctx, domain);
  auto wanted = to_tree(route);
  wanted["spec"]["endpoint"] = Json::object();
  co_await ctx.create(wanted);
}

/// Runs once: the label records that it has, and removing the label runs it again.
Task<> authorise(Context& ctx, Domain domain, const Options& options) {
  if (value_of(domain.metadata.labels, authorised_label) == "completed") co_return;
  // A partner that has another master is reached through that one.
  if (!domain.is_kuscia_partner() || domain.is_own_master()) {
    co_await ensure_account(ctx, domain);
    if (!domain.is_kuscia_partner()) co_await ensure_cluster_binding(ctx, domain);
    if (domain.spec.auth_center)
      co_await ensure_route_home(ctx, domain, *domain.spec.auth_center, options.domain_id);
  }
  domain.metadata.labels[authorised_label] = "completed";
  if (domain.is_partner() && domain.spec.master.empty()) domain.spec.master = domain.metadata.name;
  co_await ctx.update(domain);
}

/// The namespace stays, with all that runs in it.
Task<Outcome> mark_deleted(Context& ctx, const std::string& name) {
  forget_key(ctx, name);
  const auto space = ctx.get(kinds::namespace_, name);
  if (space && !space->terminating() && space->label(domain_label) == name && !space->label(deleted_label))
    co_await relabel(ctx, *space, Json{{deleted_label, "true"}});
  co_return forget();
}

Task<Outcome> admit(Context& ctx, const Key& key, const Options& options) {
  const auto domain = ctx.get<Domain>(key);
  if (!domain) co_return co_await mark_deleted(ctx, key.name);
  if (domain->metadata.deletion_timestamp) co_return done();
  if (!is_dns_label(key.name))
    throw Error(ErrorKind::terminal,
                "a Domain's name must fit a namespace: at most 63 characters, and no dots");
  if (!co_await ensure_namespace(ctx, *domain)) co_return done();
  if (!domain->is_partner()) {
    co_await ensure_config(ctx, key.name);
    co_await ensure_quota(ctx, *domain);
  }
  co_await ensure_role(ctx, *domain, options.root_dir);
  co_await authorise(ctx, *domain, options);
  co_return done();
}

std::vector<Key> domain_of(const Object& space) {
  if (space.label(domain_label) != space.name()) return {};
  return {space.key()};
}

}  // namespace

void add_domain_controller(Family& family, const Options& options) {
  auto& controller =
      family.key_controller("domain-controller", Domain::kind,
                            [options](Context& ctx, const Key& key) { return admit(ctx, key, options); });
  declare_rights(family, controller);
  declare_cluster_binding(family, controller);
  controller.resync(resync_period)
      .writes(Domain::kind, Writes::update)
      .keys_from(kinds::namespace_, domain_of, views::labels_only)
      .writes(kinds::namespace_, Writes::create | Writes::patch)
      .reads(kinds::config_map, {.projection = {"metadata.name"}, .name = config_name})
      .writes(kinds::config_map, Writes::create)
      .reads(kinds::resource_quota, {.projection = {"metadata.labels", "spec.hard"}, .name = quota_name})
      .writes(kinds::resource_quota, Writes::create | Writes::patch | Writes::remove)
      .reads(ClusterDomainRoute::kind, {.live = true})
      .writes(ClusterDomainRoute::kind, Writes::create);
}

}  // namespace troupe::kuscia
