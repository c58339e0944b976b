// An author gets no further than their own namespace and those that accept it.
#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/testing.hpp>

#include "tests/actors/optimize/lab.hpp"
#include "tests/support/scenario/real.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

constexpr auto* all_on_secrets_and_nodes =
    "[{apiGroups: ['', apps], resources: [secrets, nodes, deployments], verbs: [get, list, patch]}]";

std::string label_for(const std::string& guest) { return "accept.troupe.internal/" + guest + "=true"; }

std::string patch_of_web(const std::string& ns) {
  return fmt::format(
      "{{targetRef: {{apiVersion: apps/v1, kind: Deployment, name: web, namespace: {}}}, "
      "patch: 'spec: {{minReadySeconds: 7}}', readinessGates: []}}",
      ns);
}

std::string trials_placed_in(const std::string& ns, std::string_view spec = "{}") {
  return fmt::format("trialTemplate: {{metadata: {{namespace: {}}}, spec: {}}}", ns, spec);
}

bool is_patched(Lab& lab, const std::string& ns) {
  return lab.cluster.get(kinds::deployment, {ns, "web"})["spec"]["minReadySeconds"].integer() == 7;
}

Object job_in(Lab& lab, const std::string& ns, const std::string& name = "exp-001") {
  return lab.cluster.get(kinds::job, {ns, name});
}

std::string blockage_of(Lab& lab, const std::string& name) {
  return blockage_in(lab.cluster.get(Experiment::kind, {.name = name}));
}

/// A patch as the status holds it.
std::string stored_patch(std::string_view target, std::string_view json, int attempts) {
  return fmt::format(
      "{{targetRef: {}, patchType: application/merge-patch+json, data: {}, attemptsRemaining: {}}}", target,
      base64_encode(json), attempts);
}

constexpr auto* is_patching = "{type: stormforge.io/trial-patched, status: 'False'}";
constexpr auto* secret_reference = "{apiVersion: v1, kind: Secret, name: s}";

std::string secret_value(Lab& lab, const char* key) { return lab.cluster.get<Secret>("s")->data[key].value; }

}  // namespace

CLUSTER_SCENARIO("Whatever rights the controller has, an author's targets stay within reach") {
  const auto own = scenario.ns();
  const auto other = own + "-other";
  const auto unwatched = own + "-unwatched";
  scenario.watch_namespaces({own, other});
  scenario.grant_everywhere(all_on_secrets_and_nodes);
  scenario.cluster().apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: " + other + "}}");
  Lab lab(scenario);
  lab.add_namespace(unwatched);
  lab.set_accepted(unwatched, own, true);
  for (const auto& ns : {other, unwatched}) lab.add_deployment("web", ns);
  lab.cluster.create(Secret{.metadata = {.name = "s", .ns = other}, .data = {{"pin", {"1234"}}}});

  const auto add = [&](const std::string& name, const std::string& spec) {
    lab.add_experiment(fmt::format("{{metadata: {{name: {}}}, spec: {{{}}}}}", name, spec));
  };
  add("reads", "metrics: [{name: m, query: '1', target: {kind: Secret, name: s, namespace: " + other + "}}]");
  add("patches", "patches: [" + patch_of_web(unwatched) + "]");
  add("node", "patches: [{targetRef: {apiVersion: v1, kind: Node, name: one}, patch: 'spec: {}'}]");
  add("exp", trials_placed_in(other));
  lab.add_manual_experiment("metadata: {name: manual}");
  lab.add_trial(
      fmt::format("{{metadata: {{labels: {{stormforge.io/experiment: manual}}}}, status: {{conditions: [{}], "
                  "patchOperations: [{}]}}}}",
                  is_patching,
                  stored_patch("{apiVersion: apps/v1, kind: Deployment, name: web, namespace: " + other + "}",
                               R"({"spec":{"minReadySeconds":7}})", 3)));

  EVENTUALLY(blockage_of(lab, "reads").contains("read Secret " + other + "/s"));
  EVENTUALLY(blockage_of(lab, "patches").contains("--watch-namespaces"));
  EVENTUALLY(blockage_of(lab, "node").contains("add Node to --allow-targets"));
  EVENTUALLY(blockage_of(lab, "exp").contains(label_for(own)));
  EVENTUALLY((lab.phase() == "Blocked" && lab.experiment().status.phase == "Blocked"));
  EVENTUALLY(lab.warnings().contains("OutOfReach: refused to change Deployment " + other + "/web"));
  scenario.settle();
  CHECK_THAT(lab.warnings(), Contains(label_for(own)));
  CHECK((!is_patched(lab, other) && !is_patched(lab, unwatched)));
  CHECK(lab.cluster.list(Trial::kind).size() == 1);
  CHECK(lab.cluster.list(Trial::kind, other).empty());
  CHECK(lab.trial().status.patch_operations.at(0).attempts_remaining == 3);

  lab.set_accepted(other, own, true);
  EVENTUALLY((is_patched(lab, other) && lab.job() && lab.job("reads-001") && job_in(lab, other)));
  EVENTUALLY(lab.experiment().status.phase == "Running");

  lab.set_accepted(other, own, false);
  EVENTUALLY((!job_in(lab, other) && lab.experiment().status.phase == "Blocked"));
  lab.cluster.remove(Trial::kind, {other, "exp-001"});
  EVENTUALLY(lab.cluster.list(Trial::kind, other).empty());
  CHECK(lab.history().trials.at(0).state == optimize::TrialState::pending);
}

TEST_CASE("A dry run lists every refusal of an experiment that has no trial", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  const auto own = scenario.ns();
  const auto other = own + "-other";
  scenario.watch_namespaces({own, other});
  Lab lab(scenario);
  scenario.stop();
  lab.add_experiment(fmt::format(R"(
spec:
  replicas: 0
  {}
  patches: [{}, {{targetRef: {{apiVersion: v1, kind: Node, name: one}}, patch: 'spec: {{}}'}}]
  metrics: [{{name: m, query: '1', target: {{kind: PodList, namespace: default}}}}])",
                                 trials_placed_in(other), patch_of_web(other)));

  std::mutex mutex;
  std::string listed;
  LiveExecutor executor(1);
  const auto host = std::make_shared<Host>(executor, std::make_shared<LiveNetwork>(executor, StringMap()));
  host->dry_run = true;
  host->on_dry_run = [&](const RehearsedWrite& write) {
    const std::scoped_lock lock(mutex);
    if (write.is_out_of_reach) listed += write.description + ": " + write.refusal + "\n";
  };
  const Manager manager(
      host, {optimize::make_family({})},
      {.hub = parse_kubeconfig(scenario.kubeconfig("hub"), {}), .namespaces = {own, other}});
  const auto lists = [&](const std::string& text) {
    const std::scoped_lock lock(mutex);
    return listed.contains(text);
  };
  for (const auto& refusal : {"create Trial " + other, "change Deployment " + other + "/web", label_for(own),
                              std::string("change Node one"), std::string("list Pod default")}) {
    INFO(refusal);
    EVENTUALLY(lists(refusal));
  }
  CHECK(lab.experiment().status.conditions.empty());
}

SIMULATED_SCENARIO("A target in another namespace blocks an experiment at no cost, until that accepts it") {
  const std::string spec = GENERATE(
      "patches: [" + patch_of_web("other") + "]",
      R"(patches: [{readinessGates: [], patch: '{"apiVersion": "apps/v1", "kind": "Deployment", "metadata":
          {"name": "web", "namespace": "{{ print "oth" "er" }}"}}'}])",
      "metrics: [{name: m, query: '{{ len .Target.Items }}', target: {kind: PodList, namespace: other}}]");
  INFO(spec);
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("other");
  lab.add_deployment("web", "other");
  lab.add_experiment("spec: {optimization: [{name: experimentBudget, value: '2'}], " + spec + "}");
  scenario.let_pass(10min);
  CHECK(lab.experiment().status.phase == "Blocked");
  CHECK_THAT(lab.warnings(), Contains("OutOfReach") && Contains(label_for("scenario")));
  CHECK(lab.history().trials.empty());

  lab.set_accepted("other", "scenario", true);
  lab.run_until([&] { return lab.experiment().status.phase == "Completed"; });
  for (const auto& trial : lab.history().trials) CHECK(trial.state == optimize::TrialState::completed);
  CHECK(blockage_of(lab, "exp").empty());
}

SIMULATED_SCENARIO("A hand-written check, or a gate, reads nothing that is out of reach") {
  const auto [trial, refusal] = GENERATE(table<std::string, std::string>({
      {"status: {readinessChecks: [{targetRef: {apiVersion: apps/v1, kind: Deployment, namespace: other, "
       "name: web}, attemptsRemaining: 1}]}",
       label_for("scenario")},
      {"status: {readinessChecks: [{targetRef: {apiVersion: v1, kind: Secret}, attemptsRemaining: 1}]}",
       "all namespaces"},
      {"spec: {readinessGates: [{apiVersion: v1, kind: Node}]}", "--allow-targets"},
      {"spec: {readinessGates: [{apiVersion: rbac.authorization.k8s.io/v1, kind: Role}]}", "beyond the edit"},
  }));
  INFO(trial);
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("other");
  lab.add_manual_experiment();
  lab.add_trial(trial);
  scenario.let_pass(5min);
  CHECK(lab.phase() == "Blocked");
  CHECK_THAT(lab.warnings(), Contains(refusal));
  CHECK_FALSE(lab.job());
}

SIMULATED_SCENARIO("A cluster-scoped target that an administrator has listed is patched") {
  scenario.allow_targets({"Node/one"});
  Lab lab(scenario);
  lab.cluster.apply_yaml("{apiVersion: v1, kind: Node, metadata: {name: one}}");
  lab.add_experiment(
      "spec: {patches: [{targetRef: {apiVersion: v1, kind: Node, name: one}, readinessGates: [], "
      "patch: 'metadata: {labels: {tuned: it}}'}]}");
  EVENTUALLY(lab.job("exp-001"));
  CHECK(lab.cluster.get(kinds::node, {.name = "one"}).label("tuned") == "it");
}

SIMULATED_SCENARIO("A trial's Job is its own and in its namespace, whatever its template and patches say") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("other");
  lab.add_manual_experiment(
      "spec: {patches: [{targetRef: {apiVersion: batch/v1, kind: Job}, patch: 'metadata: {namespace: "
      "other}'}]}");
  lab.add_trial(fmt::format(R"(
spec:
  jobTemplate:
    metadata:
      namespace: other
      ownerReferences: [{{apiVersion: {}, kind: Experiment, name: exp, uid: "{}", controller: true}}])",
                            optimize::api_version, lab.experiment().metadata.uid));
  EVENTUALLY(lab.job());
  CHECK(lab.job().controller()["uid"].is(lab.trial().metadata.uid));
  CHECK(lab.cluster.list(kinds::job, "other").empty());
}

SIMULATED_SCENARIO("A trial of another namespace neither reads an experiment, nor counts or goes with it") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("other");
  // Its own label is not the experiment's consent.
  lab.set_accepted("other", "scenario", GENERATE(false, true));
  lab.add_trial(R"(
metadata:
  namespace: other
  name: exp-050
  annotations: {stormforge.io/report-trial-url: "troupe:experiments/scenario/exp/trials/50"}
spec: {experimentRef: {namespace: scenario, name: exp}, ttlSecondsAfterFinished: 0}
status: {conditions: [{type: stormforge.io/trial-setup-created, status: Unknown}]}
)");
  lab.add_deployment("web");
  lab.add_experiment("spec: {patches: [" + patch_of_web("scenario") + "]}");
  EVENTUALLY(lab.job("exp-001"));
  scenario.settle();
  CHECK(lab.experiment().status.active_trials == 1);
  CHECK(lab.history().trials.size() == 1);
  CHECK(lab.trial("exp-050", "other").status.phase == "Blocked");
  CHECK(lab.trial("exp-050", "other").status.patch_operations.empty());

  lab.cluster.remove<Experiment>("exp");
  EVENTUALLY(!lab.cluster.get<Experiment>("exp"));
  CHECK(lab.cluster.get(Trial::kind, {"other", "exp-050"}));
}

SIMULATED_SCENARIO("An experiment gains nothing from what accepts only its trials' namespace") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  for (const auto* ns : {"middle", "far"}) lab.add_namespace(ns);
  lab.set_accepted("middle", "scenario", true);
  lab.set_accepted("far", "middle", true);
  lab.add_deployment("web", "far");
  lab.add_experiment("spec: {" + trials_placed_in("middle") + ", patches: [" + patch_of_web("far") + "]}");
  lab.add_trial("{metadata: {namespace: middle}, spec: {experimentRef: {namespace: scenario, name: exp}}}");
  scenario.let_pass(1min);
  CHECK_THAT(blockage_of(lab, "exp"), Contains("far has not accepted scenario"));
  CHECK(lab.trial("t", "middle").status.phase == "Blocked");
  CHECK_FALSE(is_patched(lab, "far"));
  lab.set_accepted("far", "scenario", true);
  EVENTUALLY(is_patched(lab, "far"));
}

SIMULATED_SCENARIO("A value that is listed twice does not hide its metric's target from the judgement") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  for (const auto* ns : {"middle", "far"}) lab.add_namespace(ns);
  lab.set_accepted("middle", "scenario", true);
  lab.set_accepted("far", "middle", true);
  lab.add_experiment(
      "spec: {metrics: [{name: m, query: '{{ len .Target.Items }}', target: {kind: PodList, namespace: "
      "far}}], " +
      trials_placed_in("middle",
                       "{values: [{name: m, value: '1'}, {name: m, value: '', attemptsRemaining: 3}]}") +
      "}");
  scenario.let_pass(1min);
  CHECK_THAT(blockage_of(lab, "exp"), Contains("far has not accepted scenario"));
  CHECK(lab.cluster.list(Trial::kind, "middle").empty());
}

SIMULATED_SCENARIO(
    "A refusal names the maker of a namespace that was made, since only that can be accepted") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("made", {{"troupe.internal/made-for", "maker"}});
  lab.set_accepted("made", "scenario", true);
  lab.set_accepted("scenario", "made", true);
  lab.add_deployment("web");
  lab.add_experiment("spec: {" + trials_placed_in("made") + ", patches: [" + patch_of_web("scenario") + "]}");
  EVENTUALLY(blockage_of(lab, "exp").contains(label_for("maker")));
  CHECK_THAT(lab.warnings(), !Contains(label_for("made")));
}

SIMULATED_SCENARIO("A namespace that only claims to be made for another does not reach that one") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("victim");
  lab.edit(kinds::namespace_, "scenario", "metadata: {labels: {troupe.internal/made-for: victim}}");
  lab.add_experiment("spec: {patches: [" + patch_of_web("victim") + "]}");
  EVENTUALLY(blockage_of(lab, "exp").contains("Troupe did not make it"));
  CHECK(lab.cluster.list(kinds::job, "").empty());
}

SIMULATED_SCENARIO("A trial keeps its Job while its namespace, or the label on that, cannot be read") {
  const bool was_seen = GENERATE(false, true);
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  auto& hub = static_cast<testing::SimCluster&>(lab.cluster);
  lab.add_manual_experiment("spec: {" + trials_placed_in("other") + "}");
  if (was_seen) lab.add_namespace("other");
  scenario.settle();
  hub.block_reads(kinds::namespace_, 403);
  if (!was_seen) lab.add_namespace("other");
  lab.set_accepted("other", "scenario", true);
  // As the leader before this one would have left them.
  lab.add_trial("{metadata: {namespace: other}, spec: {experimentRef: {namespace: scenario, name: exp}}}");
  lab.cluster.apply_yaml(fmt::format(R"(
apiVersion: batch/v1
kind: Job
metadata:
  namespace: other
  name: t
  labels: {{stormforge.io/trial: t, stormforge.io/trial-role: trialRun}}
  ownerReferences: [{{apiVersion: {}, kind: Trial, name: t, uid: "{}", controller: true}}]
spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: load, image: load}}]}}}}}})",
                                     optimize::api_version, lab.trial("t", "other").metadata.uid));
  const std::string uid(job_in(lab, "other", "t").uid());
  scenario.let_pass(1min);
  hub.recover();
  WITHIN(2min, lab.trial("t", "other").status.phase == "Stabilized");
  CHECK(job_in(lab, "other", "t").uid() == uid);
}

SIMULATED_SCENARIO("A trial whose label is taken away loses its Jobs, and runs them anew when that is back") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("other");
  lab.set_accepted("other", "scenario", true);
  lab.add_experiment("spec: {optimization: [{name: experimentBudget, value: '1'}], " +
                     trials_placed_in("other", "{setupTasks: [{name: db, image: db}]}") + "}");
  for (const auto* name : {"exp-001-create", "exp-001", "exp-001-delete"}) {
    INFO(name);
    EVENTUALLY(job_in(lab, "other", name));
    lab.set_accepted("other", "scenario", false);
    scenario.let_pass(10min);
    CHECK_FALSE(job_in(lab, "other", name));
    lab.set_accepted("other", "scenario", true);
    EVENTUALLY(job_in(lab, "other", name));
    lab.kubelet.end_all({"other"});
  }
  EVENTUALLY(lab.experiment().status.phase == "Completed");
  REQUIRE(lab.history().trials.size() == 1);
  CHECK(lab.history().trials[0].state == optimize::TrialState::completed);
}

SIMULATED_SCENARIO("A trial that is cut off and its experiment can each be deleted, and no teardown runs") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("other");
  lab.set_accepted("other", "scenario", true);
  lab.add_experiment("spec: {" + trials_placed_in("other", "{setupTasks: [{name: db, image: db}]}") + "}");
  lab.run_until([&] { return !lab.ended.empty(); }, {"other"});
  EVENTUALLY(job_in(lab, "other"));
  lab.set_accepted("other", "scenario", false);
  scenario.settle();
  scenario.take_writes();
  lab.cluster.remove<Experiment>("exp");
  EVENTUALLY(!lab.cluster.get<Experiment>("exp"));
  CHECK_FALSE(optimize::is_deleting(lab.trial("exp-001", "other").metadata));
  lab.cluster.remove(Trial::kind, {"other", "exp-001"});
  EVENTUALLY(lab.cluster.list(Trial::kind, "other").empty());
  CHECK_THAT(scenario.take_write_lines(),
             !Catch::VectorContains(std::string("hub: create Job exp-001-delete")));
}

SIMULATED_SCENARIO(
    "A selector's trials go only where they are accepted, and move on from where they cease to be") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  for (const auto* ns : {"a", "b"}) lab.add_namespace(ns, {{"pool", "p"}});
  lab.set_accepted("b", "scenario", true);
  lab.add_experiment(
      "spec: {optimization: [{name: experimentBudget, value: '2'}], namespaceSelector: {matchLabels: {pool: "
      "p}}}");
  EVENTUALLY(job_in(lab, "b"));
  CHECK_THAT(lab.warnings(), Contains("the namespace a has not accepted scenario"));

  lab.set_accepted("a", "scenario", true);
  lab.set_accepted("b", "scenario", false);
  EVENTUALLY(job_in(lab, "a", "exp-002"));
  lab.run_until([&] { return lab.experiment().status.phase == "Completed"; }, {"a"});
  CHECK(lab.ended.size() == 2);
}

SIMULATED_SCENARIO("A trial stays its experiment's when its namespace leaves the selector") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("a", {{"pool", "p"}});
  lab.set_accepted("a", "scenario", true);
  lab.add_experiment("spec: {namespaceSelector: {matchLabels: {pool: p}}}");
  EVENTUALLY(job_in(lab, "a"));
  scenario.settle();
  lab.edit(kinds::namespace_, "a", "metadata: {labels: {pool: null}}");
  lab.run_until([&] { return lab.history().trials.at(0).state == optimize::TrialState::completed; }, {"a"});
}

SIMULATED_SCENARIO("A hand-made trial of another namespace belongs to an experiment only while both accept") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("other");
  lab.set_accepted("other", "scenario", true);
  lab.set_accepted("scenario", "other", true);
  lab.add_manual_experiment();
  lab.add_trial("{metadata: {namespace: other}, spec: {experimentRef: {namespace: scenario, name: exp}}}");
  EVENTUALLY((job_in(lab, "other", "t") && lab.experiment().status.active_trials == 1));
  lab.set_accepted("scenario", "other", false);
  EVENTUALLY((!job_in(lab, "other", "t") && lab.experiment().status.active_trials == 0));
}

CLUSTER_SCENARIO("A Secret is patched once the right is granted, and the Trial never holds the patch") {
  Lab lab(scenario);
  lab.cluster.create(Secret{.metadata = {.name = "s"}});
  lab.add_manual_experiment(fmt::format(R"(
spec:
  patches:
  - {{targetRef: {0}, readinessGates: [], patch: 'stringData: {{a: "pin{{{{ .Values.x }}}}"}}'}}
  - {{targetRef: {0}, readinessGates: [], patch: 'stringData: {{b: other}}'}})",
                                        secret_reference));
  lab.add_trial();
  if (dynamic_cast<RealScenario*>(&scenario) != nullptr) {  // A simulated cluster has no RBAC.
    EVENTUALLY((lab.phase() == "Blocked" && lab.warnings().contains("RightMissing")));
    CHECK(lab.trial().status.patch_operations.at(0).attempts_remaining == 3);
    CHECK(lab.trial().status.patch_operations.at(0).data.value == "withheld");
    scenario.grant("[{apiGroups: [''], resources: [secrets], verbs: [get, patch]}]");
    scenario.restart();
  }
  EVENTUALLY(lab.job());
  CHECK((secret_value(lab, "a") == "pin3" && secret_value(lab, "b") == "other"));
  for (const auto& operation : lab.trial().status.patch_operations) CHECK(operation.data.value == "withheld");
  CHECK(blockage_in(lab.trial().metadata.origin).empty());
}

SIMULATED_SCENARIO("A Secret's patch that was stored is sent as it is if it is due, and is then gone") {
  Lab lab(scenario);
  lab.cluster.create(Secret{.metadata = {.name = "s"}});
  lab.add_manual_experiment();
  lab.add_trial(fmt::format("status: {{conditions: [{}], patchOperations: [{}]}}", is_patching,
                            stored_patch(secret_reference, R"({"stringData":{"a":"due"}})", 2)));
  lab.add_trial(fmt::format(
      "{{metadata: {{name: old, labels: {{stormforge.io/experiment: gone}}}}, status: {{conditions: [{{type: "
      "stormforge.io/trial-failed, status: 'True'}}], patchOperations: [{}]}}}}",
      stored_patch(secret_reference, R"({"stringData":{"b":"never"}})", 3)));
  lab.end_job();
  EVENTUALLY(lab.phase() == "Completed");
  CHECK((secret_value(lab, "a") == "due" && secret_value(lab, "b").empty()));
  for (const auto* name : {"t", "old"})
    CHECK(lab.trial(name).status.patch_operations.at(0).data.value == "withheld");
}
