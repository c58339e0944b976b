#include "tests/actors/optimize/lab.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;
using Catch::StartsWith;
using Catch::VectorContains;

namespace {

constexpr auto* one_task = "spec: {setupTasks: [{name: db}]}";

Lines job_names(Lab& lab) {
  Lines names;
  for (const auto& job : lab.cluster.list(kinds::job)) names.emplace_back(job.name());
  return names;
}

}  // namespace

CLUSTER_SCENARIO("A Helm task runs before the patches, and the trial is active until it is torn down") {
  Lab lab(scenario);
  lab.cluster.create(ConfigMap{.metadata = {.name = "c"}});
  lab.add_manual_experiment(
      "spec: {patches: [{targetRef: {apiVersion: v1, kind: ConfigMap, name: c}, patch: 'data: {a: b}', "
      "readinessGates: []}]}");
  lab.add_trial(R"(
spec:
  setupServiceAccountName: default
  setupVolumes: [{name: unused, emptyDir: {}}]
  setupTasks:
  - name: db
    labels: {team: a}
    helmChart: stable/db
    helmRepository: https://charts.example.com
    helmValues:
    - {name: size, valueFrom: {parameterRef: {name: x}}}
    - {name: memory, value: "{{ .Values.x }}Gi", forceString: true}
    helmValuesFrom: [{configMap: {name: extra}}]
)");
  EVENTUALLY(lab.job("t-create"));
  const auto job = lab.job("t-create");
  auto env = env_of(container_of(job));
  REQUIRE_THAT(env.back(), StartsWith("HELM_CONFIG="));
  CHECK(yaml_as_text(base64_decode(env.back().substr(env.back().find('=') + 1))) == yaml_as_text(R"(
apiVersion: konjure.carbonrelay.com/v1beta1
chart: stable/db
kind: HelmGenerator
metadata: {creationTimestamp: null, name: db}
releaseName: db
repo: https://charts.example.com
values:
- {name: size, value: 3}
- {forceString: true, name: memory, value: 3Gi}
- {file: /workspace/helm-values/extra/*values.yaml}
version: ""
)"));
  env.pop_back();
  CHECK(env == Lines{"NAMESPACE=" + scenario.ns(), "NAME=db", "TRIAL=t", "MODE=create", "X=3"});
  CHECK(container_of(job)["name"].is("t-create-db"));
  CHECK(job.label("team") == "a");
  CHECK(as_text(job["spec"]["template"]["spec"]["volumes"]) ==
        yaml_as_text("[{name: extra, configMap: {name: extra, defaultMode: 420}}]"));
  scenario.settle();
  CHECK(lab.phase() == "Setting up");
  CHECK(lab.cluster.get<ConfigMap>("c")->data.empty());

  lab.end_job("t-create");
  lab.end_job("t");
  CHECK(lab.cluster.get<ConfigMap>("c")->data.contains("a"));
  EVENTUALLY((lab.phase() == "Completed" && lab.job("t-delete")));
  scenario.settle();
  CHECK(lab.experiment().status.active_trials == 1);
  CHECK(lab.trial().metadata.finalizers == Lines{"setupFinalizer.stormforge.io"});

  lab.end_job("t-delete");
  EVENTUALLY(lab.experiment().status.active_trials == 0);
  CHECK(lab.trial().metadata.finalizers.empty());
  CHECK(lab.trial().metadata.annotations.empty());
}

CLUSTER_SCENARIO("A failed setup fails the trial, and the teardown is told why") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial(one_task);
  lab.end_job("t-create", 1);
  EVENTUALLY(lab.job("t-delete"));
  CHECK_THAT(env_of(container_of(lab.job("t-delete"))),
             VectorContains<std::string>("FAILURE_REASON=SetupJobFailed"));
  EVENTUALLY(lab.phase() == "Failed");
  CHECK_THAT(lab.failure(), StartsWith("SetupJobFailed: Setup job "));
  CHECK_FALSE(lab.job());
}

SIMULATED_SCENARIO("A mode that every task skips gets no Job, and holds nothing up") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial("{metadata: {name: a}, spec: {setupTasks: [{name: db, skipCreate: true}]}}");
  lab.add_trial("{metadata: {name: b}, spec: {setupTasks: [{name: db, skipDelete: true}]}}");
  lab.add_trial(
      "{metadata: {name: c}, spec: {setupTasks: [{name: db, skipCreate: true, skipDelete: true}]}}");
  lab.run_until([&] { return lab.experiment().status.phase == "Idle"; });
  CHECK(job_names(lab) == Lines{"a", "a-delete", "b", "b-create", "c"});
  for (const auto* name : {"a", "b", "c"}) {
    CHECK(lab.phase(name) == "Completed");
    CHECK(lab.trial(name).metadata.finalizers.empty());
  }
}

SIMULATED_SCENARIO("A bad Helm value fails the trial by name, and leaves nothing to tear down") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial(
      "spec: {setupTasks: [{name: db, helmChart: db, helmValues: [{name: size, valueFrom: {parameterRef: "
      "{name: z}}}]}]}");
  EVENTUALLY(lab.experiment().status.phase == "Idle");
  CHECK(lab.failure() == R"(SetupJobFailed: the Helm value "size" of task "db": there is no parameter "z")");
  CHECK(lab.phase() == "Failed");
  CHECK(job_names(lab).empty());
}

SIMULATED_SCENARIO(
    "A setup Job that is deleted while it runs is made again, but not once the trial is torn down") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial(one_task);
  EVENTUALLY(lab.job("t-create"));
  const auto first = lab.job("t-create");
  lab.cluster.remove(kinds::job, first.key());
  EVENTUALLY((lab.job("t-create") && lab.job("t-create").uid() != first.uid()));

  lab.run_until([&] { return lab.experiment().status.phase == "Idle"; });
  for (const auto& job : lab.cluster.list(kinds::job)) lab.cluster.remove(kinds::job, job.key());
  scenario.settle();
  CHECK(job_names(lab).empty());
  CHECK(lab.phase() == "Completed");
}

SIMULATED_SCENARIO("A teardown without its ServiceAccount warns, and deleting its Job lets the trial go") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial("spec: {setupServiceAccountName: gone, setupTasks: [{name: db}]}");
  lab.end_job("t-create");
  EVENTUALLY(lab.job());
  lab.cluster.remove<Trial>("t");
  EVENTUALLY(!lab.warnings().empty());
  CHECK_THAT(lab.warnings(), StartsWith("TeardownBlocked: ") && Contains("ServiceAccount gone"));
  lab.cluster.remove(kinds::job, {.name = "t-delete"});
  EVENTUALLY(lab.phase().empty());
}

CLUSTER_SCENARIO("A teardown that is forbidden counts as done, with a warning") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial(one_task);
  lab.end_job("t-create");
  EVENTUALLY(lab.kubelet.pod_of(lab.job()));
  scenario.deny({.kind = kinds::job, .verb = "create"});
  lab.end_job();
  EVENTUALLY(lab.experiment().status.phase == "Idle");
  const auto trial = lab.trial();
  CHECK(trial.status.phase == "Completed");
  CHECK(optimize::condition_in(trial.status.conditions, optimize::conditions::setup_deleted)->reason ==
        "Forbidden");
  EVENTUALLY(lab.warnings().starts_with("TeardownFailed: "));
}
