#include "tests/support/scenario/real.hpp"

#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/client/access_review.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/rbac.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/run_task.hpp"

namespace troupe::test {
namespace {

constexpr Duration allowance_for_load = 60s;
constexpr Duration quiet_period = 1s;
const std::string test_agent = "scenario";

/// What scenarios have left on a shared cluster.
struct Installed {
  std::map<std::string, Json> crd_of_kind;
  StringMap kind_of_plural;
};

Installed& installed_on(const ControlPlane& plane) {
  static std::map<const ControlPlane*, Installed> all;
  return all[&plane];
}

/// Null if no CRD of that kind is installed.
Json& installed_version(const ControlPlane& plane, const Json& crd) {
  const auto& spec = crd.at("spec");
  return installed_on(plane).crd_of_kind[to_text({spec.at("group"), spec.at("names").at("kind")})];
}

std::string kubectl(const ControlPlane& plane, const Lines& arguments) {
  auto finished = plane.kubectl(arguments);
  if (finished.status != 0) throw Error("kubectl " + arguments.front() + ": " + finished.errors);
  return std::move(finished.output);
}

/// The garbage collector, like the audit log's reader, learns of kinds when it starts.
void learn_kinds(const ControlPlane& plane) {
  plane.start_controllers();
  const auto table = kubectl(plane, {"api-resources", "--no-headers"});
  for (const auto row : split(trim(table), '\n')) {
    installed_on(plane).kind_of_plural[std::string(row.substr(0, row.find(' ')))] =
        row.substr(row.rfind(' ') + 1);
  }
}

void delete_crd(const ControlPlane& plane, const std::string& crd) {
  if (kubectl(plane, {"get", "crd", crd, "--ignore-not-found", "--output=name"}).empty()) return;
  // What earlier scenarios left may have finalizers that nobody will remove.
  const auto leftovers = Object::parse(kubectl(plane, {"get", crd, "--all-namespaces", "--output=json"}));
  for (const auto object : leftovers["items"].elements()) {
    const auto metadata = object["metadata"];
    if (metadata["finalizers"].empty()) continue;
    kubectl(plane, {"patch", crd, metadata["name"].string(), "--namespace=" + metadata["namespace"].string(),
                    "--type=merge", R"(--patch={"metadata":{"finalizers":null}})"});
  }
  kubectl(plane, {"delete", "crd", crd, "--timeout=2m"});
}

/// A policy takes effect a moment after it is stored. To show when, each also refuses a ConfigMap of its own
/// name.
std::string policy_for(const std::string& name, const Denial& denial) {
  const auto operation =
      StringMap{{"create", "CREATE"}, {"update", "UPDATE"}, {"delete", "DELETE"}}.at(denial.verb);
  const auto refused = fmt::format("request.name == '{}' || (request.kind.kind == '{}' && ({}))", name,
                                   denial.kind.name, denial.when_in_cel);
  return fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {0}}}
spec:
  matchConstraints:
    resourceRules:
    - {{apiGroups: ["{1}"], apiVersions: ["*"], resources: ["*"], operations: [{2}]}}
    - {{apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [{0}], operations: [CREATE]}}
  validations: [{{expression: {3}, message: {4}, reason: Forbidden}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {0}}}
spec: {{policyName: {0}, validationActions: [Deny]}}
)",
                     name, denial.kind.group(), operation, to_text("!(" + refused + ")"),
                     to_text(denial.message));
}

void await_policy(const ControlPlane& plane, const std::string& name, bool in_force) {
  const auto as_wanted = [&] {
    const auto probe = plane.kubectl({"create", "configmap", name, "--dry-run=server"});
    return in_force ? probe.errors.contains("denied request") : probe.status == 0;
  };
  if (!test::eventually(as_wanted, allowance_for_load))
    throw Error("the change to the policy " + name + " has no effect");
}

Json rbac_document(const std::string& kind, const std::string& name, const std::string& ns) {
  Json metadata{{"name", name}};
  if (!kind.starts_with("Cluster")) metadata["namespace"] = ns;
  return {{"apiVersion", "rbac.authorization.k8s.io/v1"}, {"kind", kind}, {"metadata", metadata}};
}

Json role(const std::string& kind, const std::string& name, const std::string& ns, std::string_view rules) {
  auto document = rbac_document(kind, name, ns);
  document["rules"] = parse_yaml(rules);
  return document;
}

Json binding(const std::string& kind, const std::string& name, const std::string& ns) {
  auto document = rbac_document(kind + "Binding", name, ns);
  document["roleRef"] = {{"apiGroup", "rbac.authorization.k8s.io"}, {"kind", kind}, {"name", name}};
  document["subjects"] = Json::array({{{"kind", "ServiceAccount"}, {"name", ns}, {"namespace", "default"}}});
  return document;
}

std::string new_namespace_name() {
  static int count = 0;
  return fmt::format("scenario-{}", ++count);
}

}  // namespace

RealScenario::RealScenario()
    : ns_(new_namespace_name()), log_redirect_(log::redirect([this](std::string_view line) {
        const std::scoped_lock lock(logs_mutex_);
        logs_ += fmt::format("{}\n", trim(line));
      })) {
  borrow(hub_name);
}

RealScenario::~RealScenario() {
  kill();
  for (const auto& [name, borrowed] : clusters_) {
    try {
      if (borrowed.frozen) thaw(name);
      if (borrowed.down) bring_up(name);
      if (name == hub_name) allow_all();
    } catch (const Error& error) {
      std::cerr << "cannot revive " << name << ": " << error.what() << '\n';
    }
  }
}

RealScenario::Borrowed& RealScenario::borrow(const std::string& name) {
  if (const auto known = clusters_.find(name); known != clusters_.end()) return known->second;
  auto& plane = ControlPlane::shared(static_cast<int>(clusters_.size()));
  if (installed_on(plane).kind_of_plural.empty()) learn_kinds(plane);
  const auto client = client_with(plane, plane.token());
  testing::TestCluster hands(client, [this](Task<> task) { run(test_thread_, std::move(task)); });
  hands.use_namespace(ns_);
  hands.apply_yaml(fmt::format(
      "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {}, namespace: default}}}}", ns_));
  const auto issued = run(test_thread_, client->write({.verb = Verb::create,
                                                       .kind = kinds::service_account,
                                                       .key = {"default", ns_},
                                                       .body = R"({"spec":{}})",
                                                       .subresource = "token"}));
  auto& borrowed = clusters_
                       .emplace(name, Borrowed{plane, std::move(hands), issued["status"]["token"].string(),
                                               plane.audit_mark()})
                       .first->second;
  if (!launched_.empty()) bind_generated_roles(name, borrowed);
  return borrowed;
}

std::shared_ptr<Client> RealScenario::client_with(const ControlPlane& plane, const std::string& token) {
  const auto transport = LiveNetwork(test_thread_, {})
                             .connect({.server = plane.server(), .token = token, .ca_file = plane.ca_file()});
  return std::make_shared<Client>(test_thread_, transport, Metrics(),
                                  ClientOptions{.user_agent = test_agent});
}

void RealScenario::install(const std::vector<Json>& crds, const std::string& cluster) {
  const auto& plane = borrow(cluster).plane;
  std::string changed;
  bool has_new_resource = false;
  for (const auto& crd : crds) {
    auto& earlier = installed_version(plane, crd);
    if (earlier == crd) continue;
    const bool renamed = !earlier.is_null() && earlier["metadata"]["name"] != crd["metadata"]["name"];
    if (renamed) delete_crd(plane, earlier["metadata"]["name"]);
    has_new_resource = has_new_resource || renamed || earlier.is_null();
    changed += "---\n" + to_text(crd) + "\n";
    earlier = crd;
  }
  if (!changed.empty()) plane.install_crds(changed);
  if (has_new_resource) learn_kinds(plane);
}

void RealScenario::uninstall(const Json& crd) {
  const auto& plane = borrow(hub_name).plane;
  const auto installed = std::exchange(installed_version(plane, crd), Json());
  if (!installed.is_null()) delete_crd(plane, installed["metadata"]["name"]);
}

void RealScenario::deny(const Denial& denial) {
  auto& hub = borrow(hub_name);
  const auto& name = policies_.emplace_back(fmt::format("{}-denial-{}", ns_, policies_.size()));
  hub.hands.apply_yaml(policy_for(name, denial));
  await_policy(hub.plane, name, true);
}

void RealScenario::allow_all() {
  const auto& plane = borrow(hub_name).plane;
  for (const auto& name : std::exchange(policies_, {})) {
    kubectl(plane, {"delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", name,
                    "--ignore-not-found"});
    await_policy(plane, name, false);
  }
}

void RealScenario::limit_rights(const std::string& cluster, std::string_view rules) {
  auto& borrowed = borrow(cluster);
  borrowed.has_hand_made_role = true;
  bind(borrowed, {role("Role", "manager", ns_, rules), binding("Role", "manager", ns_)});
}

// The authoriser learns of roles a moment after they are stored, so the last of them is asked about.
void RealScenario::bind(Borrowed& borrowed, std::vector<Json> roles) {
  if (roles == borrowed.roles) return;
  borrowed.roles = roles;
  static int count = 0;
  const auto mark = fmt::format("mark-{}", ++count);
  const auto rules = fmt::format("[{{apiGroups: [test], resources: [{}], verbs: [get]}}]", mark);
  roles.insert(roles.end(), {role("Role", "mark", ns_, rules), binding("Role", "mark", ns_)});
  for (const auto& document : roles) borrowed.hands.apply(document);
  const auto client = client_with(borrowed.plane, borrowed.token);
  const auto is_in_force = [&] { return run(test_thread_, may(*client, {"get", "test", mark, ns_})); };
  if (!test::eventually(is_in_force, allowance_for_load)) throw Error("the roles have no effect");
}

std::string RealScenario::kubeconfig(const std::string& cluster) {
  const auto& borrowed = borrow(cluster);
  return fmt::format(R"(apiVersion: v1
kind: Config
current-context: real
contexts: [{{name: real, context: {{cluster: real, user: real}}}}]
clusters: [{{name: real, cluster: {{server: "{}", certificate-authority-data: "{}"}}}}]
users: [{{name: real, user: {{token: "{}"}}}}]
)",
                     borrowed.plane.server(), base64_encode(read_file(borrowed.plane.ca_file())),
                     borrowed.token);
}

std::string RealScenario::serve(std::function<HttpResponse(const HttpRequest&)> answer) {
  return services_.emplace_back(test_thread_, HttpServerOptions(), std::move(answer)).url();
}

void RealScenario::bind_generated_roles(const std::string& name, Borrowed& borrowed) {
  if (borrowed.has_hand_made_role || borrowed.frozen || borrowed.down) return;
  RunOptions run;
  run.watch_namespaces = watched_namespaces();
  const RbacOptions options{.service_account = account(), .prefix = ns_, .shard = name != hub_name};
  std::vector<Json> roles;
  for (const auto& family : launched_)
    std::ranges::move(rbac_for(family, run, options), std::back_inserter(roles));
  if (name == hub_name) {
    roles.insert(roles.end(), {role("Role", "granted", ns_, granted_rules()), binding("Role", "granted", ns_),
                               role("ClusterRole", ns_, ns_, rules_granted_everywhere()),
                               binding("ClusterRole", ns_, ns_)});
  }
  for (const auto& document : roles) {
    const auto ns = document.at("metadata").value("namespace", ns_);
    if (ns != ns_ && !borrowed.hands.get(kinds::namespace_, {.name = ns}))
      borrowed.hands.create(Json{{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", ns}}}});
  }
  bind(borrowed, std::move(roles));
}

void RealScenario::launch(const std::vector<Family>& families) {
  launched_ = families;
  for (auto& [name, borrowed] : clusters_) bind_generated_roles(name, borrowed);
  host_ = std::make_shared<Host>(scheduler_, std::make_shared<LiveNetwork>(scheduler_, StringMap()));
  host_->allowed_targets = allowed_targets();
  manager_ = std::make_unique<Manager>(
      host_, families,
      ManagerOptions{.hub = parse_kubeconfig(kubeconfig(hub_name), {}), .namespaces = watched_namespaces()});
}

void RealScenario::stop() {
  if (!manager_) return;
  manager_->stop();
  if (!eventually([this] { return manager_->finished(); }, ManagerOptions().shutdown_grace))
    throw Error("the manager did not stop");
  kill();
}

void RealScenario::kill() {
  if (host_) host_->killed = true;
  manager_.reset();
}

bool RealScenario::eventually(const std::function<bool()>& condition, Duration limit) {
  return test::eventually(condition, limit + allowance_for_load);
}

void RealScenario::let_pass(Duration duration) { std::this_thread::sleep_for(duration); }

void RealScenario::settle() {
  const auto is_running = [](const FamilyStatus& family) {
    return family.phase == FamilyStatus::Phase::running;
  };
  if (manager_ && !eventually([&] { return std::ranges::all_of(manager_->families(), is_running); }, 0s))
    throw Error("a family is not running:\n" + logs());
  const auto count_writes = [this] {
    std::size_t count = 0;
    for (const auto& [name, borrowed] : clusters_) count += borrowed.writes().size();
    return count;
  };
  const auto stays_quiet = [&] {
    const auto before = count_writes();
    let_pass(quiet_period);
    return count_writes() == before;
  };
  if (!eventually(stays_quiet, 0s)) throw Error("writes never cease:\n" + logs());
}

std::vector<AuditEntry> RealScenario::Borrowed::writes() const {
  auto entries = plane.audit_since(audit_mark);
  std::erase_if(entries, [](const AuditEntry& entry) {
    return entry.user_agent.starts_with(test_agent) || entry.user_agent.starts_with("kubectl") ||
           entry.resource == "leases";
  });
  return entries;
}

std::vector<ScenarioWrite> RealScenario::take_writes() {
  std::vector<ScenarioWrite> writes;
  for (auto& [name, borrowed] : clusters_) {
    const auto entries = borrowed.writes();
    for (; borrowed.writes_taken < entries.size(); ++borrowed.writes_taken) {
      const auto& entry = entries[borrowed.writes_taken];
      writes.push_back({.cluster = name,
                        .verb = entry.verb,
                        .kind = installed_on(borrowed.plane).kind_of_plural.at(entry.resource),
                        .name = entry.name,
                        .subresource = entry.subresource,
                        .code = entry.code});
    }
  }
  return writes;
}

std::string RealScenario::logs() const {
  const std::scoped_lock lock(logs_mutex_);
  return logs_;
}

void RealScenario::freeze(const std::string& cluster) {
  borrow(cluster).frozen = true;
  borrow(cluster).plane.freeze();
}

void RealScenario::thaw(const std::string& cluster) {
  borrow(cluster).plane.thaw();
  borrow(cluster).frozen = false;
  if (manager_) bind_generated_roles(cluster, borrow(cluster));
}

void RealScenario::take_down(const std::string& cluster) {
  borrow(cluster).down = true;
  borrow(cluster).plane.stop();
}

void RealScenario::bring_up(const std::string& cluster) {
  auto& borrowed = borrow(cluster);
  borrowed.plane.start();
  borrowed.plane.start_controllers();  // The old ones would be backing off for up to a minute.
  borrowed.down = false;
  if (manager_) bind_generated_roles(cluster, borrowed);
}

void play_real(void (*body)(Scenario&)) {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  body(scenario);
}

}  // namespace troupe::test
