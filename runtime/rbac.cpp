#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/runtime/rbac.hpp>
#include <troupe/runtime/webhooks/certificate_keeper.hpp>

namespace troupe {
namespace {

using Strings = std::vector<std::string>;

const std::string rbac_group = "rbac.authorization.k8s.io";

bool lacks_status(const Kind& kind) {
  return kind == kinds::config_map || kind == kinds::secret || kind == kinds::service_account ||
         kind == kinds::endpoints || kind == kinds::lease || kind.group() == rbac_group;
}

bool is_built_in_cluster_kind(const Kind& kind) {
  static const std::set<std::string> names{"APIService",
                                           "CertificateSigningRequest",
                                           "ClusterRole",
                                           "ClusterRoleBinding",
                                           "CSIDriver",
                                           "CSINode",
                                           "CustomResourceDefinition",
                                           "IngressClass",
                                           "MutatingWebhookConfiguration",
                                           "Namespace",
                                           "Node",
                                           "PersistentVolume",
                                           "PriorityClass",
                                           "RuntimeClass",
                                           "StorageClass",
                                           "ValidatingWebhookConfiguration",
                                           "VolumeAttachment"};
  return names.contains(kind.name) && (!kind.group().contains('.') || kind.group().ends_with(".k8s.io"));
}

/// Collects one family's rules, by namespace; "" is the whole cluster.
class RoleRules {
 public:
  RoleRules(const Family& family, Strings namespaces)
      : family_(family.options()),
        crds_(family_.crds ? family_.crds() : std::vector<Json>()),
        watched_(std::move(namespaces)) {
    std::erase(watched_, "");
    if (watched_.empty()) watched_ = {""};
  }

  void add(const detail::Access& access) {
    for (const auto& resource : served(access.kind)) {
      for (const auto& right : rights_for(access, resource)) add(right, access.view.ns);
    }
  }

  void add(const detail::ControllerSpec& spec) {
    const auto events = recording_events();
    for (auto access : spec.access) {
      const bool removes = includes(access.writes, Writes::remove);
      const bool follows_hub = spec.receive || !spec.hub_access.empty();
      // The brake marks the copies that it holds.
      if (removes && follows_hub && !includes(access.writes, Writes::patch))
        access.writes = access.writes | Writes::update;
      add(access);
      // A delete is recorded on its cause, and failing that on the deleted object.
      if (removes && !spec.kind && !follows_hub)
        add(events, is_namespaced(access.kind) ? access.view.ns : "default");
    }
    // Their labels say who may reach into them. A Role may grant this, for its own namespace.
    if (spec.reach) add(Right{"", {"namespaces"}, {"get"}});
    if (!spec.kind) return;
    add(events);
    if (!is_namespaced(*spec.kind)) add(events, "default");
    if (std::ranges::none_of(spec.access, &detail::Access::owns)) return;
    // Where OwnerReferencesPermissionEnforcement is on, as in OpenShift, blockOwnerDeletion needs this.
    for (const auto& owner : served(*spec.kind))
      add({std::string(spec.kind->group()),
           {owner.plural + "/finalizers"},
           {"update"},
           {},
           !owner.namespaced});
  }

  /// A namespace's UID is the hub's identity. A Role may grant this, for its own namespace.
  void add_identity(const std::optional<Kind>& of_originals) {
    const std::string ns = of_originals && is_namespaced(*of_originals) ? "" : "kube-system";
    add({"", {"namespaces"}, {"get"}}, ns);
    add(recording_events(), ns);
  }

  void add(const Right& right, const std::string& only_in = "") {
    auto namespaces = only_in.empty() ? watched_ : Strings{only_in};
    if (right.cluster_wide) namespaces = {""};
    for (const auto& ns : namespaces) {
      for (const auto& resource : right.resources)
        verbs_[ns][{right.group, resource, right.names}].insert(right.verbs.begin(), right.verbs.end());
    }
  }

  /// Resources with the same verbs share a rule. What is granted everywhere is not granted again.
  std::map<std::string, Json> by_namespace() const {
    std::map<std::string, Json> all;
    for (const auto& [ns, targets] : verbs_) {
      std::map<std::tuple<std::string, Verbs, Strings>, Strings> merged;
      for (auto [target, verbs] : targets) {
        if (!ns.empty()) std::erase_if(verbs, [&](const auto& verb) { return everywhere(target, verb); });
        const auto& [group, resource, names] = target;
        if (!verbs.empty()) merged[{group, verbs, names}].push_back(resource);
      }
      for (const auto& [rule, resources] : merged) {
        const auto& [group, verbs, names] = rule;
        all[ns].push_back({{"apiGroups", Strings{group}}, {"resources", resources}, {"verbs", verbs}});
        if (!names.empty()) all[ns].back()["resourceNames"] = names;
      }
    }
    return all;
  }

 private:
  using Target = std::tuple<std::string, std::string, Strings>;
  using Verbs = std::set<std::string>;

  Right recording_events() const {
    return {family_.event_api == EventApi::core_v1 ? "" : "events.k8s.io", {"events"}, {"create", "patch"}};
  }

  bool everywhere(const Target& target, const std::string& verb) const {
    const auto cluster = verbs_.find("");
    return cluster != verbs_.end() && cluster->second.contains(target) &&
           cluster->second.at(target).contains(verb);
  }

  bool is_namespaced(const Kind& kind) const { return served(kind).front().namespaced; }

  /// Each plural that a cluster may have for it.
  std::vector<ApiResource> served(const Kind& kind) const {
    std::vector<ApiResource> all;
    for (const auto& [foreign, plural, namespaced] : family_.foreign_kinds) {
      if (foreign == kind) all.push_back({kind, plural, namespaced, true});
    }
    for (const auto& crd : crds_) {
      const auto& spec = crd.at("spec");
      if (spec.at("group").get<std::string>() != kind.group() || spec.at("names").at("kind") != kind.name)
        continue;
      all.push_back({kind, spec.at("names").at("plural").get<std::string>(), spec.at("scope") == "Namespaced",
                     spec.at("versions").at(0).contains("/subresources/status"_json_pointer)});
    }
    if (!all.empty()) return all;
    const auto plural = kind == kinds::endpoints ? "endpoints" : plural_of(to_lower(kind.name));
    return {{kind, plural, !is_built_in_cluster_kind(kind), true}};
  }

  const FamilyOptions& family_;
  std::vector<Json> crds_;
  Strings watched_;
  std::map<std::string, std::map<Target, Verbs>> verbs_;
};

void add_hub_rules(RoleRules& rules, const Family& family, const std::string& lease_namespace) {
  const bool dispatches = std::ranges::any_of(family.controllers(), [](const Controller& controller) {
    return static_cast<bool>(controller.spec().receive);
  });
  for (const auto& controller : family.controllers()) {
    const auto& spec = controller.spec();
    if (!spec.on_shards) rules.add(spec);
    if (!spec.on_shards && dispatches) rules.add_identity(spec.kind);
    for (const auto& access : spec.hub_access) {
      rules.add(access);
      rules.add_identity(access.kind);
    }
  }
  for (const auto& part : family.options().shards.parts()) {
    if (!part.follow) rules.add(detail::Access{.kind = part.kind, .reads = true, .view = part.view});
  }
  for (const auto& right : family.options().extra_rights) rules.add(right);
  // A create cannot be limited by name.
  rules.add({"coordination.k8s.io", {"leases"}, {"create"}}, lease_namespace);
  rules.add({"coordination.k8s.io", {"leases"}, {"get", "update"}, {family.options().lease_name}},
            lease_namespace);
}

/// What the process's listeners need, whichever families it runs.
void add_listener_rules(RoleRules& rules, const RunOptions& run) {
  if (run.metrics_secure) {
    rules.add({"authentication.k8s.io", {"tokenreviews"}, {"create"}, {}, true});
    rules.add({"authorization.k8s.io", {"subjectaccessreviews"}, {"create"}, {}, true});
  }
  if (run.webhook_service.empty()) return;
  const auto secret = CertificateKeeping::of(run).secret();
  rules.add({"", {"secrets"}, {"create"}}, secret.ns);
  rules.add({"", {"secrets"}, {"get", "update"}, {secret.name}}, secret.ns);
  if (run.webhook_configurations.empty()) return;
  rules.add({"admissionregistration.k8s.io",
             {"mutatingwebhookconfigurations", "validatingwebhookconfigurations"},
             {"get", "patch"},
             run.webhook_configurations,
             true});
}

Key parse_account(const std::string& text) {
  const auto parts = split(text, '/');
  if (parts.size() != 2 || !is_dns_label(parts[0]) || !is_dns_subdomain(parts[1]))
    throw Error("expected NAMESPACE/NAME");
  return {std::string(parts[0]), std::string(parts[1])};
}

}  // namespace

std::vector<Right> rights_for(const detail::Access& access, const ApiResource& resource) {
  const Writes writes = access.writes;
  Right right{std::string(access.kind.group()), {resource.plural}, {}, {}, !resource.namespaced};
  const auto allow = [&](bool needed, const Strings& verbs) {
    if (needed) right.verbs.insert(right.verbs.end(), verbs.begin(), verbs.end());
  };
  const bool writes_status = includes(writes, Writes::status) && !lacks_status(access.kind);
  const Strings status_verbs{access.view.projection.empty() ? "update" : "patch", "patch"};
  allow(access.reads, {"get", "list"});
  allow(access.cached(), {"watch"});
  allow(includes(writes, Writes::create), {"create"});
  allow(includes(writes, Writes::update), {"update"});
  allow(includes(writes, Writes::patch), {"patch"});
  allow(includes(writes, Writes::remove) || includes(writes, Writes::owners), {"delete"});
  allow(writes_status && !resource.has_status, status_verbs);
  std::vector rights{right};
  if (includes(writes, Writes::token))
    rights.push_back({right.group, {resource.plural + "/token"}, {"create"}});
  if (writes_status && resource.has_status)
    rights.push_back({right.group, {resource.plural + "/status"}, status_verbs, {}, right.cluster_wide});
  return rights;
}

void RbacOptions::declare(Settings& settings) {
  settings.add("service-account", service_account, "NAMESPACE/NAME of the account to bind the roles to")
      .check(parse_account);
  settings.add("role-prefix", prefix, "Roles are called PREFIX-FAMILY");
  settings.add("shard", shard, "Print the roles for a shard, not for the hub");
}

std::vector<Json> rbac_for(const Family& family, const RunOptions& run, const RbacOptions& options) {
  const auto account = parse_account(options.service_account);
  const auto& own = family.options().namespaces;
  RoleRules rules(family, own.empty() ? run.watch_namespaces : own);
  if (options.shard) {
    for (const auto& controller : family.controllers()) {
      if (controller.spec().on_shards) rules.add(controller.spec());
    }
  } else {
    auto lease_namespace = family.options().lease_namespace;
    if (lease_namespace.empty()) lease_namespace = run.leader_election_namespace;
    add_hub_rules(rules, family, lease_namespace.empty() ? account.ns : lease_namespace);
    add_listener_rules(rules, run);
  }

  std::vector<Json> documents;
  const auto name = options.prefix + "-" + family.name() + (options.shard ? "-shard" : "");
  for (const auto& [ns, its_rules] : rules.by_namespace()) {
    const std::string kind = ns.empty() ? "ClusterRole" : "Role";
    Json metadata{{"name", name}};
    if (!ns.empty()) metadata["namespace"] = ns;
    documents.push_back(
        {{"apiVersion", rbac_group + "/v1"}, {"kind", kind}, {"metadata", metadata}, {"rules", its_rules}});
    documents.push_back(
        {{"apiVersion", rbac_group + "/v1"},
         {"kind", kind + "Binding"},
         {"metadata", metadata},
         {"roleRef", {{"apiGroup", rbac_group}, {"kind", kind}, {"name", name}}},
         {"subjects",
          Json::array({{{"kind", "ServiceAccount"}, {"namespace", account.ns}, {"name", account.name}}})}});
  }
  return documents;
}

}  // namespace troupe
