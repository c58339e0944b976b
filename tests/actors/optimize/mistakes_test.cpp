// Operators' mistakes, unreadable trials and other people's Jobs cost no result.
#include <troupe/testing.hpp>

#include "tests/actors/optimize/lab.hpp"
#include "tests/support/scenario/crd_mistakes.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

constexpr auto unreadable = "spec: {approximateRuntime: soon}";
constexpr auto mended = "spec: {approximateRuntime: null}";

std::size_t trial_count(Lab& lab) { return lab.cluster.list(Trial::kind).size(); }

}  // namespace

CLUSTER_SCENARIO(
    "Deleting the Experiment CRD leaves trials and history, and the experiment goes on from them") {
  // Earlier scenarios' experiments have finalizers that nobody would remove.
  scenario.uninstall(crd_of(Experiment::kind, optimize::crds()));
  Lab lab(scenario);
  const auto* manifest = "metadata: {annotations: {stormforge.io/server-sync: delete}}";
  lab.add_experiment(manifest);
  lab.end_job("exp-001");
  EVENTUALLY(lab.job("exp-002"));
  delete_and_reapply(scenario, crd_of(Experiment::kind, optimize::crds()));
  scenario.settle();
  CHECK(trial_count(lab) == 2);
  REQUIRE(lab.history().trials.size() == 2);
  const auto is_held = [&] {
    return optimize::holds(lab.trial("exp-002").metadata, optimize::finalizers::server);
  };
  CHECK(!is_held());  // Or it could not be deleted while the CRD is missing.

  lab.add_experiment(manifest);
  WITHIN(1min, is_held());
  lab.end_job("exp-002");
  WITHIN(1min, lab.job("exp-003"));
  CHECK(lab.history().trials.at(1).state == optimize::TrialState::completed);
}

SIMULATED_SCENARIO("Deleting an experiment's namespace leaves its trials in other namespaces") {
  scenario.watch_all_namespaces();
  Lab lab(scenario);
  lab.add_namespace("home");
  lab.set_accepted(scenario.ns(), "home", true);
  lab.add_experiment(fmt::format(
      "{{metadata: {{namespace: home}}, spec: {{trialTemplate: {{metadata: {{namespace: {}}}}}}}}}",
      scenario.ns()));
  EVENTUALLY(lab.job("exp-001"));
  lab.cluster.remove(kinds::namespace_, {.name = "home"});
  EVENTUALLY(!lab.cluster.get(kinds::namespace_, {.name = "home"}));
  CHECK(trial_count(lab) == 1);
  lab.cluster.remove<Trial>("exp-001");
  EVENTUALLY(trial_count(lab) == 0);
}

SIMULATED_SCENARIO("A finished trial that cannot be read stops no other, and is named") {
  Lab lab(scenario);
  scenario.install({without_schema(crd_of(Trial::kind, optimize::crds()))});
  lab.add_experiment();
  lab.end_job("exp-001");
  EVENTUALLY(lab.job("exp-002"));
  lab.edit(Trial::kind, "exp-001", unreadable);
  lab.end_job("exp-002");
  EVENTUALLY(lab.job("exp-003"));
  CHECK_THAT(lab.warnings(), Contains("TrialUnreadable") && Contains("exp-001"));
}

SIMULATED_SCENARIO("A running trial that cannot be read keeps its place, and its experiment from going") {
  Lab lab(scenario);
  scenario.install({without_schema(crd_of(Trial::kind, optimize::crds()))});
  lab.add_experiment();
  EVENTUALLY(lab.job("exp-001"));
  lab.edit(Trial::kind, "exp-001", unreadable);
  scenario.let_pass(1min);
  CHECK(trial_count(lab) == 1);
  CHECK(lab.experiment().status.active_trials == 1);
  lab.cluster.remove<Experiment>("exp");
  scenario.let_pass(1min);
  CHECK(lab.history().trials.size() == 1);
  lab.edit(Trial::kind, "exp-001", mended);
  EVENTUALLY((!lab.cluster.get<Experiment>("exp") && trial_count(lab) == 0));
}

SIMULATED_SCENARIO("A malformed selector does not make an experiment forget that it has trials") {
  Lab lab(scenario);
  lab.add_experiment();
  EVENTUALLY(lab.job("exp-001"));
  lab.edit(Experiment::kind, "exp", "spec: {selector: {matchExpressions: [{key: a, operator: Near}]}}");
  lab.cluster.remove<Experiment>("exp");
  scenario.let_pass(1min);
  REQUIRE(lab.cluster.get<Experiment>("exp"));
  CHECK_THAT(lab.warnings(), Contains("spec.selector"));
  lab.edit(Experiment::kind, "exp", "spec: {selector: null}");
  EVENTUALLY((!lab.cluster.get<Experiment>("exp") && trial_count(lab) == 0));
}

SIMULATED_SCENARIO("Someone else's Job that a trial follows is not stopped") {
  Lab lab(scenario);
  lab.cluster.apply_yaml(R"(
apiVersion: batch/v1
kind: Job
metadata: {name: theirs, labels: {app: load}}
spec: {parallelism: 1, template: {spec: {restartPolicy: Never, containers: [{name: load, image: load}]}}})");
  lab.kubelet.set_status(
      lab.kubelet.pod_of(lab.job("theirs")),
      "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no room}]");
  lab.add_manual_experiment();
  lab.add_trial("spec: {selector: {matchLabels: {app: load}}}");
  EVENTUALLY(lab.failure() == "Unschedulable: trial pod: no room");
  CHECK(lab.job("theirs")["spec"]["parallelism"].integer() == 1);
}

TEST_CASE("A gateway's 404 or 403 for a patch's target costs the trial no try") {
  const int status = GENERATE(404, 403);
  testing::Simulation sim;
  auto& cluster = sim.cluster();
  for (const auto& crd : optimize::crds()) cluster.create(crd);
  cluster.apply_yaml("{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}");
  cluster.create(experiment_manifest(R"(
spec:
  patches:
  - {targetRef: {apiVersion: v1, kind: Service, name: web}, patch: 'metadata: {labels: {x: tried}}', readinessGates: []})"));
  cluster.block_reads(kinds::service, status);
  sim.run(optimize::make_family({}));
  sim.advance(1min);
  cluster.recover();
  CHECK(sim.run_until([&] { return static_cast<bool>(cluster.get(kinds::job, {.name = "exp-001"})); }, 2min));
}
