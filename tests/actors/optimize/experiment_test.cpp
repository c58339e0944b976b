// Whole experiments under the embedded optimiser.
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <troupe/testing.hpp>

#include "tests/actors/optimize/lab.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;
using optimize::TrialState;

namespace {

std::string phase_of(Lab& lab) { return lab.experiment().status.phase.value_or(""); }
std::size_t trials_in(Lab& lab, const std::string& ns = "") {
  return lab.cluster.list(Trial::kind, ns.empty() ? lab.scenario.ns() : ns).size();
}
std::string budget(int trials) {
  return fmt::format("optimization: [{{name: experimentBudget, value: '{}'}}]", trials);
}

/// Says why, once it has.
std::string refusal(Lab& lab) {
  const auto experiment = lab.experiment();
  for (const auto& condition : experiment.status.conditions) {
    if (condition.type == optimize::conditions::experiment_failed)
      return condition.reason + ": " + condition.message;
  }
  return "";
}

}  // namespace

CLUSTER_SCENARIO(
    "Exactly the budget of feasible trials runs, baseline first, though the controller is killed") {
  Lab lab(scenario);
  lab.add_experiment(R"(
spec:
  optimization: [{name: experimentBudget, value: "12"}]
  parameters: [{name: x, min: 1, max: 10, baseline: 2}, {name: z, min: 1, max: 10, baseline: 5}]
  constraints:
  - order: {lowerParameter: x, upperParameter: z}
  - sum: {bound: "8", isUpperBound: true, parameters: [{name: x, weight: "1"}, {name: z, weight: 500m}]}
  trialTemplate: {spec: {ttlSecondsAfterFinished: 0}})");
  for (const std::size_t jobs : {3, 7}) {
    lab.run_until([&] { return lab.ended.size() >= jobs; });
    scenario.kill();
    scenario.restart();
  }
  lab.run_until([&] { return phase_of(lab) == "Completed"; });

  const auto history = lab.history();
  CHECK(lab.ended.size() == 12);
  REQUIRE(history.trials.size() == 12);
  CHECK(history.trials[0].baseline);
  CHECK(history.trials[0].assignments == optimize::search::Point{{"x", 2}, {"z", 5}});
  std::set<std::pair<int, int>> tried;
  for (const auto& trial : history.trials) {
    const int x = std::get<0>(trial.assignments.at("x"));
    const int z = std::get<0>(trial.assignments.at("z"));
    tried.emplace(x, z);
    CHECK((x <= z && 2 * x + z <= 16));
    CHECK(trial.values.at("twice") == 2 * x);
  }
  CHECK(tried.size() == 12);
  CHECK(history.trials.at(history.best.at(0) - 1).values.at("twice") == 2);
  CHECK(lab.experiment().spec.replicas == 0);
  EVENTUALLY(trials_in(lab) == 0);
}

CLUSTER_SCENARIO("Parallel trials take a namespace each, and a template makes one more") {
  scenario.watch_all_namespaces();
  scenario.grant_everywhere(R"([{apiGroups: ["", rbac.authorization.k8s.io], verbs: [create],
    resources: [namespaces, serviceaccounts, roles, rolebindings]}])");
  Lab lab(scenario);
  const auto pool = scenario.ns();
  for (const auto* suffix : {"-a", "-b"})
    lab.add_namespace(pool + suffix, {{"pool", pool}, {"accept.troupe.internal/" + pool, "true"}});
  lab.add_experiment(fmt::format(R"(
spec:
  replicas: 3
  namespaceSelector: {{matchLabels: {{pool: {}}}}}
  trialTemplate:
    spec:
      setupServiceAccountName: setup
      setupDefaultRules: [{{apiGroups: [""], resources: [configmaps], verbs: [get]}}])",
                                 pool));
  EVENTUALLY((trials_in(lab, pool + "-a") == 1 && trials_in(lab, pool + "-b") == 1));
  scenario.settle();
  const auto two = lab.history().trials;
  REQUIRE(two.size() == 2);
  CHECK(two[0].assignments != two[1].assignments);

  lab.edit(Experiment::kind, "exp", "spec: {namespaceTemplate: {metadata: {labels: {made: here}}}}");
  EVENTUALLY(lab.history().trials.size() == 3);
  const auto made = lab.history().trials[2].ns;
  CHECK_THAT(made, Catch::StartsWith("exp-"));
  EVENTUALLY(trials_in(lab, made) == 1);
  CHECK(lab.cluster.get(kinds::service_account, {made, "setup"}));
  CHECK(lab.cluster.get(kinds::role, {made, "optimize-setup-role"}));
  CHECK(lab.cluster.get(kinds::role_binding, {made, "optimize-setup-rolebinding"}));
  lab.cluster.remove<Experiment>("exp");
  EVENTUALLY(!lab.cluster.get<Experiment>("exp"));
}

CLUSTER_SCENARIO("A controller that is killed in each phase repeats no Job and no patch") {
  Lab lab(scenario);
  lab.cluster.apply_yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: knobs}}");
  lab.add_manual_experiment(R"(
spec:
  patches:
  - {targetRef: {apiVersion: v1, kind: ConfigMap, name: knobs}, patch: 'data: {x: "{{ .Values.x }}"}', readinessGates: []})");
  lab.add_trial(R"(
spec:
  setupTasks: [{name: db, image: db}]
  readinessGates: [{apiVersion: v1, kind: ConfigMap, name: go, periodSeconds: 1, failureThreshold: 500}])");
  const auto crash = [&] {
    scenario.kill();
    scenario.restart();
  };
  EVENTUALLY(lab.job("t-create"));
  crash();
  lab.end_job("t-create");
  EVENTUALLY(lab.phase() == "Waiting");
  crash();
  lab.cluster.apply_yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: go}}");
  EVENTUALLY(lab.job());
  crash();
  lab.end_job();
  EVENTUALLY(lab.job("t-delete"));
  crash();
  lab.end_job("t-delete");
  EVENTUALLY((lab.phase() == "Completed" && !optimize::is_active(lab.trial())));
  auto writes = scenario.take_write_lines();
  std::erase_if(
      writes, [](const std::string& line) { return !line.contains(" Job ") && !line.contains("ConfigMap"); });
  CHECK(writes == Lines{"hub: create Job t", "hub: create Job t-create", "hub: create Job t-delete",
                        "hub: patch ConfigMap knobs"});
}

CLUSTER_SCENARIO(
    "A deleted experiment tears its trial down and goes, and leaves a namesake elsewhere alone") {
  const auto elsewhere = scenario.ns() + "-elsewhere";
  auto options = Lab::quick();
  options.namespaces = {scenario.ns(), elsewhere};
  scenario.cluster().apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: " + elsewhere + "}}");
  Lab lab(scenario, options);
  lab.add_experiment("spec: {trialTemplate: {spec: {setupTasks: [{name: db, image: db}]}}}");
  lab.add_experiment("metadata: {namespace: " + elsewhere + "}");
  lab.end_job("exp-001-create");
  EVENTUALLY((lab.job("exp-001") && trials_in(lab, elsewhere) == 1));

  lab.cluster.remove<Experiment>("exp");
  lab.end_job("exp-001-delete");
  EVENTUALLY((!lab.cluster.get<Experiment>("exp") && trials_in(lab) == 0));
  WITHIN(30s, lab.history().trials.empty());
  CHECK(!optimize::is_deleting(lab.trial("exp-001", elsewhere).metadata));
  CHECK(lab.experiment(elsewhere).status.active_trials == 1);
}

SIMULATED_SCENARIO("A failed trial spends budget, and an abandoned one spends none") {
  Lab lab(scenario);
  lab.add_experiment("spec: {" + budget(2) + "}");
  lab.end_job("exp-001", 1);
  EVENTUALLY(lab.job("exp-002"));
  lab.cluster.remove<Trial>("exp-002");
  lab.end_job("exp-003");
  EVENTUALLY(phase_of(lab) == "Completed");
  const auto trials = lab.history().trials;
  REQUIRE(trials.size() == 2);
  CHECK(trials[0].state == TrialState::failed);
  CHECK(trials[1].number == 3);
}

SIMULATED_SCENARIO("An experiment ends early once every point has been tried") {
  Lab lab(scenario);
  lab.add_experiment("spec: {parameters: [{name: x, min: 1, max: 3}]}");
  lab.run_until([&] { return phase_of(lab) == "Completed"; });
  CHECK(lab.history().trials.size() == 3);
}

SIMULATED_SCENARIO("An experiment that cannot be run fails with the cause, and starts nothing") {
  const auto [spec, cause] = GENERATE(table<std::string, std::string>({
      {budget(0), "experimentBudget"},
      {budget(1'000'000), "room for only"},
      {"parameters: [{name: x, min: 1, max: 3, baseline: 4}]", "'x'"},
      {"parameters: [{name: x, min: 1, max: 3, baseline: 1}, {name: z, max: 3}]", "all or none"},
      {"constraints: [{sum: {bound: '11', parameters: [{name: x, weight: '1'}]}}]", "constraint"},
  }));
  Lab lab(scenario);
  lab.add_experiment("spec: {" + spec + "}");
  EVENTUALLY(phase_of(lab) == "Failed");
  CHECK_THAT(refusal(lab), Contains("InvalidExperimentDefinition") && Contains(cause));
  CHECK(trials_in(lab) == 0);
}

SIMULATED_SCENARIO("An experiment of the hosted service goes on here, with its trials as history") {
  Lab lab(scenario);
  scenario.stop();
  lab.add_experiment(R"(
metadata:
  finalizers: [serverFinalizer.stormforge.io]
  annotations: {stormforge.io/experiment-url: "https://hosted.test/exp", stormforge.io/next-trial-url: "https://hosted.test/n"})");
  lab.add_trial(R"(
metadata:
  name: exp-007
  finalizers: [serverFinalizer.stormforge.io]
  annotations: {stormforge.io/report-trial-url: "https://hosted.test/exp/trials/7"})");
  scenario.restart();
  lab.end_job("exp-007");
  EVENTUALLY(lab.job("exp-008"));
  CHECK(lab.history().trials.at(0).values.at("twice") == 6);
  CHECK_THAT(scenario.logs(), !Contains("hosted.test"));
}

TEST_CASE("A history of version 1 opens whole, and one of a later version is refused") {
  const std::string stored =
      R"({"version":1,"seed":7,"nextNumber":4,"forgotten":1,"best":[2],"trials":[)"
      R"({"number":2,"namespace":"lab","name":"exp-002","state":"completed","baseline":true,)"
      R"("assignments":{"gc":"G1","x":3},"values":{"twice":6.5},"startTime":"2024-03-01T10:00:00Z",)"
      R"("completionTime":"2024-03-01T10:05:00Z"},)"
      R"({"number":3,"namespace":"lab","name":"exp-003","state":"failed","assignments":{"gc":"Z","x":4},)"
      R"("reason":"OOMKilled","message":"OOMKilled"}]})";
  ConfigMap map{.data = {{optimize::history_key, stored}}};
  CHECK(to_tree(optimize::read_history(map)) == Json::parse(stored));
  map.data[optimize::history_key] = R"({"version":2})";
  CHECK_THROWS_WITH(optimize::read_history(map), Contains("version"));
}

SIMULATED_SCENARIO("A running experiment opens as it has always been stored, and goes on") {
  Lab lab(scenario);
  scenario.stop();
  const auto in_lab = [&](std::string_view text) {
    return boost::replace_all_copy(std::string(text), "NS", scenario.ns());
  };
  lab.add_experiment(in_lab(R"(
metadata:
  finalizers: [serverFinalizer.stormforge.io]
  annotations:
    stormforge.io/experiment-url: "troupe:experiments/NS/exp"
    stormforge.io/next-trial-url: "troupe:experiments/NS/exp/nextTrial")"));
  lab.add_trial(in_lab(R"(
metadata:
  name: exp-005
  finalizers: [serverFinalizer.stormforge.io]
  annotations: {stormforge.io/report-trial-url: "troupe:experiments/NS/exp/trials/5"})"));
  lab.cluster.apply_yaml(in_lab(R"(
apiVersion: v1
kind: ConfigMap
data:
  history.json: '{"version":1,"seed":7,"nextNumber":9,"forgotten":7,"trials":[
    {"number":5,"namespace":"NS","name":"exp-005","state":"pending","assignments":{"x":3}}]}'
metadata:
  name: optimize-history-exp
  labels: {stormforge.io/experiment-history: exp}
  ownerReferences:
  - {apiVersion: optimize.stormforge.io/v1beta2, kind: Experiment, name: exp, controller: true, uid: )") +
                         lab.experiment().metadata.uid + "}");
  scenario.restart();
  lab.end_job("exp-005");
  EVENTUALLY(lab.job("exp-009"));
  CHECK(lab.history().trials.at(0).values.at("twice") == 6);
  CHECK(lab.experiment().spec.optimization.empty());  // Registering it anew would have set the budget.
}

TEST_CASE("No trial is lost, repeated or over budget, whatever goes wrong on the way") {
  static const auto crds = optimize::crds();
  std::set<std::string> run_jobs;
  const auto play = [&](testing::Simulation& sim) {
    auto& cluster = sim.cluster();
    for (const auto& crd : crds) cluster.create(crd);
    cluster.apply_yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: knobs}}");
    cluster.create(experiment_manifest(R"(
spec:
  optimization: [{name: experimentBudget, value: "3"}]
  parameters: [{name: x, min: 1, max: 10, baseline: 4}]
  patches:
  - {targetRef: {apiVersion: v1, kind: ConfigMap, name: knobs}, patch: 'data: {x: "{{ .Values.x }}"}', readinessGates: []}
  trialTemplate: {spec: {ttlSecondsAfterFinished: 0, setupTasks: [{name: db, image: db, skipCreate: true}]}})"));
    sim.run(optimize::make_family({}), {.replicas = 2});
    Kubelet kubelet(cluster, true);
    run_jobs.clear();
    const auto is_over = [&] {
      return cluster.get(Experiment::kind, {.name = "exp"})["status"]["phase"].is("Completed");
    };
    for (int round = 0; round < 300 && !is_over(); ++round) {
      for (const auto& job : kubelet.end_all({"default"})) {
        if (job.label(optimize::labels::role) == optimize::roles::run) run_jobs.emplace(job.uid());
      }
      sim.advance(2s);
    }
  };
  const auto ran_once_each = [&](testing::Simulation& sim) {
    std::set<optimize::search::Point> points;
    const auto history =
        optimize::read_history(sim.cluster().get<ConfigMap>(optimize::history_name("exp")).value());
    for (const auto& trial : history.trials) {
      if (trial.state == TrialState::completed) points.insert(trial.assignments);
    }
    return points.size() == 3 && history.next_number == 4 && history.trials[0].baseline &&
           run_jobs.size() == 3 && sim.cluster().list(Trial::kind).empty();
  };
  const auto report = testing::explore(
      play, {.faults = {.rate = 0.08}, .invariant = ran_once_each, .settling = {.quiet = 70s}});
  INFO(to_string(report.faults));
  constexpr std::size_t kinds_of_fault = 17;
  if (report.seeds >= 100) CHECK(report.faults.size() == kinds_of_fault);
}
