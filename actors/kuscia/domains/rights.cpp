#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/warnings.hpp>
#include <troupe/actors/kuscia/domains/rights.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* node_cluster_role = "domain-cluster-res";
constexpr const char* role_file = "etc/conf/domain-namespace-res.yaml";
constexpr const char* default_rules_mark = "kuscia.secretflow/default-rules";

using Words = std::vector<std::string>;

struct PolicyRule {
  Words api_groups;
  Words resources;
  Words verbs;
  Words resource_names;
  Words non_resource_URLs;

  bool operator==(const PolicyRule&) const = default;
};
TROUPE_FIELDS(PolicyRule, api_groups, resources, verbs, resource_names, non_resource_URLs)

struct Role {
  static inline const Kind kind = kinds::role;
  Metadata metadata;
  std::vector<PolicyRule> rules;
};
TROUPE_FIELDS(Role, metadata, rules)

// In Kuscia's order, down to the verbs, so that its Roles need no rewriting.
std::vector<PolicyRule> default_rules() {
  const Words core{""};
  return {{core, {"pods"}, {"create", "delete", "update", "get", "list", "watch", "patch"}},
          {core, {"pods/status"}, {"patch", "update"}},
          {core, {"pods/eviction"}, {"create"}},
          {core, {"secrets", "endpoints", "namespaces"}, {"get", "list", "watch"}},
          {core, {"configmaps"}, {"get", "update", "patch", "list", "watch"}},
          {core, {"services"}, {"get", "list", "watch", "patch", "update"}},
          {{"kuscia.secretflow"}, {"*"}, {"get", "list", "watch", "create", "delete", "patch", "update"}},
          {{"", "events.k8s.io"}, {"events"}, {"get", "list", "create", "patch", "update"}}};
}

std::string fill_in_domain(std::string_view text, std::string_view domain) {
  std::string filled;
  for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    const auto close = text.find("}}", open);
    if (close == std::string_view::npos || trim(text.substr(open + 2, close - open - 2)) != ".DomainID")
      throw Error("the only template action that is understood is {{.DomainID}}");
    filled.append(text.substr(0, open)).append(domain);
    text.remove_prefix(close + 2);
  }
  return filled.append(text);
}

/// Nothing if there is no such file.
std::optional<std::vector<PolicyRule>> rules_in(const std::filesystem::path& path, std::string_view domain) {
  std::error_code ignored;
  if (std::filesystem::status(path, ignored).type() == std::filesystem::file_type::not_found)
    return std::nullopt;
  const auto text = read_file(path);
  try {
    const auto role = to_text(parse_yaml(fill_in_domain(text, domain)));
    if (!JsonView(role)["rules"].is_array()) throw Error("expected a Role with a list of rules");
    return decode<Role>(JsonView(role)).rules;
  } catch (const Error& error) {
    throw error.during(path.string());
  }
}

/// For a Role that the original made, which has no mark.
struct RoleMemory {
  bool had_default_rules = false;
};

bool is_made_for(const Role& role, const Domain& domain) {
  const auto owner = role.metadata.origin.controller();
  if (!owner) return role.metadata.annotations.contains(default_rules_mark);
  return owner["kind"].is(Domain::kind.name) && owner["name"].is(domain.metadata.name);
}

Json binding_of(const Kind& kind, const Metadata& metadata, const Kind& role_kind, const std::string& role) {
  auto binding = blank_object(kind, metadata);
  binding["roleRef"] = {{"apiGroup", role_kind.group()}, {"kind", role_kind.name}, {"name", role}};
  binding["subjects"].push_back(
      {{"kind", "ServiceAccount"}, {"name", metadata.name}, {"namespace", metadata.name}});
  return binding;
}

Task<> create_once(Context& ctx, const Domain& domain, Json wanted) {
  require_lasting(co_await ctx.create_if_absent(wanted, Ownership::none), domain);
}

}  // namespace

void declare_rights(Family& family, Controller& controller) {
  // The manager grants rights that it does not hold itself.
  family.options().extra_rights.push_back(
      {std::string(kinds::role.group()), {"roles"}, {"escalate", "bind"}});
  // Where OwnerReferencesPermissionEnforcement is on, owned_by() needs this.
  family.options().extra_rights.push_back(
      {std::string(Domain::kind.group()), {"domains/finalizers"}, {"update"}, {}, true});
  controller.reads(kinds::role)
      .writes(kinds::role, Writes::create | Writes::update)
      .reads(kinds::service_account, {.live = true})
      .writes(kinds::service_account, Writes::create)
      .reads(kinds::role_binding, {.live = true})
      .writes(kinds::role_binding, Writes::create);
}

void declare_admission(Family& family, Controller& controller) {
  family.options().extra_rights.push_back(
      {std::string(kinds::role.group()), {"clusterroles"}, {"bind"}, {node_cluster_role}, true});
  controller.reads(kinds::cluster_role_binding, {.live = true})
      .writes(kinds::cluster_role_binding, Writes::create);
  for (const auto* kind :
       {&kinds::role, &kinds::service_account, &kinds::role_binding, &kinds::cluster_role_binding})
    controller.writes(*kind, Writes::remove);
}

Metadata owned_by(const Domain& domain, std::string ns, std::string name) {
  return {.name = std::move(name),
          .ns = std::move(ns),
          .owner_references = {{Domain::kind.api_version, Domain::kind.name, domain.metadata.name,
                                domain.metadata.uid, true, true}}};
}

void require_lasting(const Object& object, const Domain& domain) {
  const auto owner = object.controller();
  if (owner["kind"].is(Domain::kind.name) && owner["name"].is(domain.metadata.name) &&
      !owner["uid"].is(domain.metadata.uid)) {
    throw Error(fmt::format("waiting for {} {} of an earlier Domain of this name to go",
                            object["kind"].raw_string(), object.key().str()));
  }
}

Task<> ensure_role(Context& ctx, const Domain& domain, std::string root_dir) {
  const auto& name = domain.metadata.name;
  const auto path = std::filesystem::path(root_dir) / role_file;
  const auto given = co_await ctx.blocking([&] { return rules_in(path, name); });
  const auto rules = given ? *given : default_rules();
  const auto stored = ctx.get<Role>({name, name});
  const bool is_right = stored && stored->rules == rules;
  auto& had_default_rules = ctx.state<RoleMemory>().had_default_rules;
  had_default_rules = !given && (had_default_rules || is_right);
  if (is_right) co_return;

  if (stored && !is_made_for(*stored, domain)) {
    const auto conflict =
        fmt::format("Role {0}/{0} belongs to something else, so the Domain is not bound to it", name);
    warn_once(ctx, domain.metadata.origin, "RoleConflict", conflict);
    throw Error(ErrorKind::terminal, conflict);
  }
  // Its rules may be those of a file that is only not mounted.
  if (stored && !given && !had_default_rules && !stored->metadata.annotations.contains(default_rules_mark)) {
    warn_once(
        ctx, domain.metadata.origin, "RoleKept",
        fmt::format("Role {0}/{0} keeps its rules, since {1} does not exist: delete it for the default ones",
                    name, path.string()));
    co_return;
  }
  auto role = stored.value_or(Role{.metadata = owned_by(domain, name, name)});
  role.rules = rules;
  role.metadata.annotations.erase(default_rules_mark);
  if (!given) role.metadata.annotations[default_rules_mark] = "true";
  co_await (stored ? ctx.update(role) : ctx.create(role, Ownership::none));
}

Task<> ensure_account(Context& ctx, const Domain& domain) {
  const auto& name = domain.metadata.name;
  const auto metadata = owned_by(domain, name, name);
  co_await create_once(ctx, domain, blank_object(kinds::service_account, metadata));
  co_await create_once(ctx, domain, binding_of(kinds::role_binding, metadata, kinds::role, name));
}

Task<> ensure_cluster_binding(Context& ctx, const Domain& domain) {
  return create_once(ctx, domain,
                     binding_of(kinds::cluster_role_binding, owned_by(domain, "", domain.metadata.name),
                                kinds::cluster_role, node_cluster_role));
}

Task<> withdraw(Context& ctx, const Domain& domain, Kind kind, std::string reason) {
  const auto& name = domain.metadata.name;
  const Key key{kind == kinds::cluster_role_binding ? "" : name, name};
  const auto stored = co_await ctx.fetch(kind, key);
  if (stored && stored->controller()["uid"].is(domain.metadata.uid))
    co_await ctx.remove(*stored, {.reason = std::move(reason)});
}

void check_role_file(const std::string& root_dir) {
  rules_in(std::filesystem::path(root_dir) / role_file, "example");
}

}  // namespace troupe::kuscia
