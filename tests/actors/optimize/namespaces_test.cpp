// A namespace that is made for trials is no freer than its experiment's own.
#include "tests/actors/optimize/lab.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

std::vector<Object> made_namespaces(Lab& lab) {
  auto spaces = lab.cluster.list(kinds::namespace_, "");
  std::erase_if(spaces, [](const Object& space) { return !space.label("troupe.internal/made-for"); });
  return spaces;
}

std::string with_metadata(const std::string& metadata) {
  return "namespaceTemplate: {metadata: " + metadata + "}";
}

std::string with_setup(const std::string& fields) {
  return "namespaceTemplate: {}, trialTemplate: {spec: {" + fields + "}}";
}

std::string with_rule(const std::string& group, const std::string& resource, const std::string& verb) {
  return with_setup(fmt::format(
      "setupDefaultRules: [{{apiGroups: ['{}'], resources: ['{}'], verbs: ['{}']}}]", group, resource, verb));
}

}  // namespace

SIMULATED_SCENARIO("A template that would lift a limit or opt into something makes no namespace") {
  const auto [spec, cause] = GENERATE(table<std::string, std::string>({
      {with_metadata("{labels: {pod-security.kubernetes.io/enforce: privileged}}"), "enforce"},
      {with_metadata("{labels: {accept.troupe.internal/billing: 'true'}}"), "--allow-namespace-keys"},
      {with_metadata("{labels: {troupe.internal/made-for: billing}}"), "made-for"},
      {with_metadata("{labels: {modelmesh-enabled: 'true'}}"), "modelmesh-enabled"},
      {with_metadata("{labels: {team: billing}}"), "team"},
      {with_metadata("{labels: {app.kubernetes.io/part-of: billing}}"), "part-of"},
      {with_metadata("{annotations: {scheduler.alpha.kubernetes.io/node-selector: ''}}"), "node-selector"},
      {with_setup("setupDefaultClusterRole: cluster-admin"), "--allow-targets"},
      {with_rule("rbac.authorization.k8s.io", "rolebindings", "create"), "setupDefaultRules[0]"},
      {with_rule("", "namespaces", "patch"), "setupDefaultRules[0]"},
      {with_rule("", "*", "get"), "setupDefaultRules[0]"},
  }));
  INFO(spec);
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("billing", {{"team", "billing"}, {"app.kubernetes.io/part-of", "billing"}});
  lab.add_experiment("spec: {" + spec + "}");
  scenario.let_pass(1min);
  CHECK(lab.experiment().status.phase == "Blocked");
  CHECK_THAT(lab.warnings(), Contains("OutOfReach") && Contains(cause));
  CHECK(made_namespaces(lab).empty());
}

SIMULATED_SCENARIO("A template may set ordinary labels that give its author nothing new") {
  const std::string label = GENERATE("app: x", "app.kubernetes.io/name: shop", "pool: p", "team: a");
  INFO(label);
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  for (const auto* ns : {"accepting", "aloof"}) lab.add_namespace(ns, {{"pool", "p"}});
  lab.set_accepted("accepting", "scenario", true);
  lab.add_namespace("made-by-the-original", {{"team", "a"}, {"stormforge.io/trial-role", "trialSetup"}});
  lab.add_experiment("spec: {" + with_metadata("{labels: {" + label + "}}") + "}");
  EVENTUALLY(lab.cluster.list(kinds::job, "").size() == 1);
  CHECK(made_namespaces(lab).size() == 1);
}

SIMULATED_SCENARIO("A new namespace has its maker's Pod Security, and what an administrator has allowed") {
  scenario.watch_all_namespaces();
  scenario.allow_targets({"ClusterRole.rbac.authorization.k8s.io/installer"});
  auto options = Lab::quick();
  options.namespace_keys = {"istio-injection"};
  Lab lab(scenario, options);
  lab.edit(kinds::namespace_, "scenario",
           "metadata: {labels: {pod-security.kubernetes.io/enforce: baseline, example.com/team: a}}");
  lab.add_deployment("web");
  lab.add_experiment(R"(
spec:
  namespaceTemplate: {metadata: {labels: {istio-injection: enabled, example.com/team: a, purpose: tuning}}}
  patches:
  - targetRef: {apiVersion: apps/v1, kind: Deployment, namespace: scenario, name: web}
    patch: 'spec: {minReadySeconds: 7}'
    readinessGates: []
  trialTemplate: {spec: {setupDefaultClusterRole: installer}})");
  EVENTUALLY(lab.cluster.list(kinds::job, "").size() == 1);
  const auto made = made_namespaces(lab).at(0);
  CHECK(made.label("pod-security.kubernetes.io/enforce") == "baseline");
  CHECK(made.label("istio-injection") == "enabled");
  CHECK(lab.cluster.list(kinds::role_binding, std::string(made.name())).size() == 1);
}

SIMULATED_SCENARIO("A namespace that exists is not furnished, whatever name and labels it has") {
  const bool is_accepted = GENERATE(false, true);
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("taken",
                    {{"stormforge.io/experiment", "exp"}, {"stormforge.io/trial-role", "trialSetup"}});
  lab.set_accepted("taken", "scenario", is_accepted);
  lab.add_experiment(R"(
spec:
  namespaceSelector: {matchLabels: {stormforge.io/experiment: exp}}
  namespaceTemplate: {metadata: {name: taken}}
  trialTemplate: {spec: {setupServiceAccountName: setup, setupDefaultClusterRole: edit}})");
  scenario.let_pass(1min);
  CHECK(lab.cluster.list(Trial::kind, "taken").size() == (is_accepted ? 1 : 0));
  CHECK_FALSE(lab.cluster.get(kinds::service_account, {"taken", "setup"}));
  CHECK(lab.cluster.list(kinds::role_binding, "taken").empty());
  CHECK(made_namespaces(lab).empty());
}

SIMULATED_SCENARIO("A trial in a namespace that was made without proof goes on once both accept each other") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("exp-old",
                    {{"stormforge.io/experiment", "exp"}, {"stormforge.io/trial-role", "trialSetup"}});
  lab.add_manual_experiment("spec: {namespaceTemplate: {}}");
  lab.add_trial("{metadata: {namespace: exp-old}, spec: {experimentRef: {namespace: scenario, name: exp}}}");
  EVENTUALLY(lab.trial("t", "exp-old").status.phase == "Blocked");
  lab.set_accepted("exp-old", "scenario", true);
  lab.set_accepted("scenario", "exp-old", true);
  lab.run_until([&] { return lab.trial("t", "exp-old").status.phase == "Completed"; }, {"exp-old"});
}
