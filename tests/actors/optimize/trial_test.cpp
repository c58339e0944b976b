// Hand-made trials, from their patches to their Job.
#include "tests/actors/optimize/lab.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;
using Catch::StartsWith;
namespace conditions = optimize::conditions;

namespace {

struct Knob {
  static inline const Kind kind{"lab.example.com/v1", "Knob"};
  Metadata metadata;
  StringMap spec;
};
TROUPE_FIELDS(Knob, metadata, spec)

constexpr auto* resizing = R"(
spec:
  parameters: [{name: cpu, min: 500, max: 2000, baseline: 1000}, {name: memory, min: 1024, max: 4096, baseline: 2048}]
  metrics:
  - {name: duration, minimize: true, query: "{{ duration .StartTime .CompletionTime }}"}
  - name: cost
    query: '{{ resourceRequests .Target "cpu=0.5" }}'
    target: {kind: PodList, matchLabels: {app: web}}
  patches:
  - targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
    patch: |
      spec:
        template:
          spec:
            containers:
            - name: main
              resources:
                requests: {cpu: '{{ .Values.cpu }}m', memory: '{{ .Values.memory }}Mi'}
)";
constexpr auto* resized = R"(
spec:
  assignments: [{name: cpu, value: 1000}, {name: memory, value: 2048}]
  initialDelaySeconds: 5
  jobTemplate: {spec: {template: {spec: {containers: [{name: load, image: load, env: [{name: URL, value: web}]}]}}}}
)";

Object deployment(Lab& lab) { return lab.cluster.get(kinds::deployment, {.name = "web"}); }

bool has_patched(const Lines& writes) {
  return std::ranges::any_of(writes,
                             [](const std::string& write) { return write.starts_with("hub: patch"); });
}

}  // namespace

CLUSTER_SCENARIO(
    "A trial patches its Deployment, waits for the rollout and the delay, runs a Job and measures it") {
  Lab lab(scenario);
  lab.add_deployment("web");
  lab.add_manual_experiment(resizing);
  lab.add_trial(resized);
  EVENTUALLY(lab.phase() == "Waiting");
  CHECK(as_text(container_of(deployment(lab))["resources"]) ==
        yaml_as_text("requests: {cpu: '1', memory: 2Gi}"));
  CHECK(container_of(deployment(lab))["image"].is("app"));
  EVENTUALLY(lab.experiment().status.phase == "Running");
  CHECK_FALSE(lab.job());

  EVENTUALLY(lab.kubelet.roll_out({.name = "web"}));
  WITHIN(7s, optimize::is_true(lab.trial(), conditions::ready));
  WITHIN(7s, lab.job());
  CHECK(decode<Time>(lab.job().metadata()["creationTimestamp"]) >=
        optimize::transition_of(lab.trial(), conditions::ready) + 5s);
  CHECK(env_of(container_of(lab.job())) == Lines{"URL=web", "CPU=1000", "MEMORY=2048"});
  CHECK(lab.job().label("stormforge.io/trial-role") == "trialRun");
  CHECK(lab.job().controller()["uid"].is(lab.trial().metadata.uid));

  lab.end_job("t", 0, 30s);
  EVENTUALLY(lab.phase() == "Completed");
  CHECK(lab.trial().status.values == "duration=30, cost=500");
  CHECK(lab.trial().status.assignments == "cpu=1000, memory=2048");
  EVENTUALLY(lab.experiment().status.phase == "Idle");
  CHECK(lab.experiment().metadata.finalizers == Lines{"hasTrialFinalizer.stormforge.io"});
}

CLUSTER_SCENARIO("Strategic, JSON and merge patches all apply, and configuration goes first") {
  scenario.install({crd_for<Knob>()});
  scenario.grant("[{apiGroups: [lab.example.com], resources: [knobs], verbs: [get, patch]}]");
  Lab lab(scenario);
  lab.add_deployment("web");
  lab.cluster.create(ConfigMap{.metadata = {.name = "settings"}, .data = {{"kept", "yes"}}});
  lab.cluster.create(Knob{.metadata = {.name = "knob"}, .spec = {{"kept", "yes"}}});
  lab.add_manual_experiment(R"(
spec:
  patches:
  - readinessGates: []
    patch: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {minReadySeconds: {{ .Values.x }}}"
  - {type: json, targetRef: {apiVersion: v1, kind: ConfigMap, name: settings}, readinessGates: [],
     patch: '[{op: add, path: /data/x, value: "{{ .Values.x }}"}]'}
  - {type: merge, targetRef: {apiVersion: lab.example.com/v1, kind: Knob, name: knob}, readinessGates: [],
     patch: '{"spec": {"x": "{{ .Values.x }}"}}'}
)");
  scenario.settle();
  scenario.take_writes();
  lab.add_trial();
  EVENTUALLY(lab.job());

  Lines patched;
  for (const auto& write : scenario.take_writes()) {
    if (write.verb == "patch") patched.push_back(write.kind);
  }
  CHECK(patched == Lines{"ConfigMap", "Deployment", "Knob"});
  CHECK(lab.trial().status.patch_operations.at(0).patch_type == "application/json-patch+json");
  CHECK(lab.trial().status.readiness_checks.empty());
  CHECK(deployment(lab)["spec"]["minReadySeconds"].integer() == 3);
  CHECK(lab.cluster.get<ConfigMap>("settings")->data == StringMap{{"kept", "yes"}, {"x", "3"}});
  CHECK(lab.cluster.get<Knob>("knob")->spec == StringMap{{"kept", "yes"}, {"x", "3"}});
  // The controller has rewritten the Experiment by now.
  CHECK(lab.experiment().spec.patches.at(0).readiness_gates.has_value());
}

CLUSTER_SCENARIO("A patch whose target is missing fails the trial after three tries") {
  Lab lab(scenario);
  lab.add_manual_experiment(
      "spec: {patches: [{targetRef: {apiVersion: v1, kind: ConfigMap, name: absent}, patch: 'data: {a: "
      "b}'}]}");
  lab.add_trial("status: {phase: Created, assignments: x=3, values: ''}");
  EVENTUALLY(lab.phase() == "Failed");
  CHECK(lab.failure() == R"(PatchFailed: ConfigMap "absent" not found)");
  scenario.settle();
  CHECK_FALSE(lab.job());
  // One to store the plan, and one for each try.
  CHECK(std::ranges::count(scenario.take_write_lines(), "hub: update Trial t") == 4);
}

SIMULATED_SCENARIO("A bad assignment or template fails the trial by name, and nothing is patched") {
  Lab lab(scenario);
  lab.cluster.create(ConfigMap{.metadata = {.name = "c"}});
  lab.add_manual_experiment(R"(
spec:
  patches:
  - {targetRef: {apiVersion: v1, kind: ConfigMap, name: c}, patch: 'data: {a: b}'}
  - {targetRef: {apiVersion: v1, kind: ConfigMap, name: c}, patch: 'data: {x: "{{ shout .Values.x }}"}'}
)");
  lab.add_trial("{metadata: {name: far}, spec: {assignments: [{name: x, value: 11}]}}");
  lab.add_trial();
  EVENTUALLY((lab.phase("far") == "Failed" && lab.phase() == "Failed"));
  CHECK(lab.failure("far") == R"(PatchFailed: 11 is out of range for the parameter "x")");
  CHECK_THAT(lab.failure(), StartsWith("PatchFailed: patches[1]: ") && Contains("shout"));
  CHECK(lab.trial("far").status.values == R"(11 is out of range for the parameter "x")");
  CHECK_FALSE(has_patched(scenario.take_write_lines()));
}

CLUSTER_SCENARIO("Every patch of the trial's own Job applies, and the rest of the Job stays") {
  Lab lab(scenario);
  lab.add_manual_experiment(R"(
spec:
  patches:
  - targetRef: {apiVersion: batch/v1, kind: Job}
    patch: "spec: {template: {spec: {containers: [{name: load, env: [{name: USERS, value: {{ .Values.x }}}]}]}}}"
  - patch: "apiVersion: batch/v1\nkind: Job\nspec: {activeDeadlineSeconds: {{ mul .Values.x 100 }}}"
)");
  lab.add_trial(R"(
spec:
  jobTemplate:
    spec:
      template:
        spec:
          hostUsers: true
          containers: [{name: helper, image: helper}, {name: load, image: load, env: [{name: URL, value: web}]}]
)");
  EVENTUALLY(lab.job());
  const auto job = lab.job();
  CHECK(job["spec"]["activeDeadlineSeconds"].integer() == 300);
  CHECK(job["spec"]["template"]["spec"]["hostUsers"].boolean() == true);
  CHECK(env_of(container_of(job, 0)) == Lines{"X=3"});
  CHECK(env_of(container_of(job, 1)) == Lines{"USERS=3", "URL=web", "X=3"});
  CHECK(container_of(job, 1)["image"].is("load"));
  CHECK_FALSE(has_patched(scenario.take_write_lines()));
}

SIMULATED_SCENARIO("A gate on an absent object fails the trial at its threshold") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial(
      "spec: {readinessGates: [{apiVersion: v1, kind: Service, name: absent, periodSeconds: 1, "
      "failureThreshold: 2}]}");
  EVENTUALLY(lab.phase() == "Failed");
  CHECK(lab.failure() ==
        "ReadinessFailureThreshold: No matching resources found; apiVersion=v1; kind=Service; name=absent");
  CHECK(optimize::transition_of(lab.trial(), conditions::failed) >
        optimize::transition_of(lab.trial(), conditions::patched));
  CHECK_FALSE(lab.job());
}

CLUSTER_SCENARIO("A pod that was killed for its memory fails an unfinished rollout at the next check") {
  Lab lab(scenario);
  lab.add_deployment("web");
  lab.add_manual_experiment();
  lab.add_trial(R"(
spec:
  readinessGates:
  - {apiVersion: apps/v1, kind: Deployment, name: web, conditionTypes: [stormforge.io/app-ready], periodSeconds: 1, failureThreshold: 100}
)");
  EVENTUALLY((lab.phase() == "Waiting" && lab.kubelet.pod_of(deployment(lab))));
  lab.kubelet.set_status(lab.kubelet.pod_of(deployment(lab)), R"(
containerStatuses:
- name: main
  ready: false
  state: {waiting: {reason: CrashLoopBackOff, message: back-off 10s}}
  lastState: {terminated: {reason: OOMKilled, exitCode: 137}}
)");
  WITHIN(2s, lab.phase() == "Failed");
  CHECK(lab.failure() == "OOMKilled: OOMKilled: back-off 10s");
}

CLUSTER_SCENARIO("Without a template the Job sleeps through the warm-up, which is not measured") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial("spec: {approximateRuntime: 1m, startTimeOffset: 10s}");
  EVENTUALLY(lab.kubelet.pod_of(lab.job()));
  CHECK(as_text(container_of(lab.job())["args"]) ==
        yaml_as_text(R"([-c, "echo 'Sleeping for 1m10s...' && sleep 70 && echo 'Done.'"])"));
  lab.kubelet.set_status(lab.kubelet.pod_of(lab.job()), R"(
phase: Running
containerStatuses: [{name: default-trial-run, state: {running: {startedAt: "2030-01-01T00:00:00Z"}}}]
)");
  EVENTUALLY(lab.phase() == "Running");
  CHECK(format_time(*lab.trial().status.start_time) == "2030-01-01T00:00:10Z");
  CHECK(lab.cluster.get(Trial::kind, {.name = "t"})["spec"]["approximateRuntime"].is("1m"));
}

SIMULATED_SCENARIO("A finished trial goes when its time to live is over, with nothing else happening") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial(
      "{metadata: {name: failing}, spec: {assignments: null, ttlSecondsAfterFinished: 0, "
      "ttlSecondsAfterFailure: -1}}");
  lab.add_trial("spec: {ttlSecondsAfterFinished: 2}");
  lab.end_job();
  EVENTUALLY((lab.phase() == "Completed" || lab.phase().empty()));
  const auto completed = optimize::transition_of(lab.trial(), conditions::complete);
  WITHIN(5s, lab.phase().empty());
  CHECK(scenario.now() >= completed + 2s);
  CHECK(lab.phase("failing") == "Failed");
}

CLUSTER_SCENARIO("A pod that no node fits fails the trial, and its Job is stopped") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial();
  EVENTUALLY(lab.kubelet.pod_of(lab.job()));
  lab.kubelet.set_status(
      lab.kubelet.pod_of(lab.job()),
      "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no room}]");
  EVENTUALLY(lab.failure() == "Unschedulable: trial pod: no room");
  CHECK(lab.job()["spec"]["parallelism"].integer() == 0);
}

CLUSTER_SCENARIO("A Job that the server refuses fails the trial with the server's words") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial("spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: imageless}]}}}}}");
  EVENTUALLY(lab.phase() == "Failed");
  CHECK_THAT(lab.failure(), StartsWith("TrialJobFailed: ") && Contains("image"));
}

SIMULATED_SCENARIO("A container that fails is no completion, even while a sidecar keeps its pod running") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial();
  EVENTUALLY(lab.kubelet.pod_of(lab.job()));
  lab.kubelet.set_status(lab.kubelet.pod_of(lab.job()),
                         fmt::format(R"(
phase: Running
containerStatuses:
- {{name: load, state: {{terminated: {{exitCode: 7, reason: Error, startedAt: "{0}", finishedAt: "{0}"}}}}}}
- {{name: sidecar, state: {{running: {{startedAt: "{0}"}}}}}}
)",
                                     format_time(std::chrono::floor<std::chrono::seconds>(scenario.now()))));
  scenario.let_pass(20s);
  CHECK(lab.phase() == "Running");
  WITHIN(12s, lab.failure() == "Error: trial pod failed: container load exited with 7");
  CHECK_FALSE(lab.trial().status.completion_time);
  CHECK(lab.trial().spec.values.empty());
}

SIMULATED_SCENARIO("A complete Job whose pods are gone gives its own times") {
  Lab lab(scenario);
  lab.add_manual_experiment(
      R"(spec: {metrics: [{name: took, query: "{{ duration .StartTime .CompletionTime }}"}]})");
  lab.add_trial();
  EVENTUALLY(lab.job());
  lab.cluster.patch(kinds::job, {.name = "t"}, parse_yaml(R"(
status: {startTime: "2030-01-01T00:00:00Z", completionTime: "2030-01-01T00:00:42Z", conditions: [{type: Complete, status: "True"}]}
)"),
                    "status");
  EVENTUALLY(lab.phase() == "Completed");
  CHECK(lab.trial().status.values == "took=42");
}

SIMULATED_SCENARIO("A selector lets a trial follow a Job that someone else made") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.cluster.apply_yaml(R"(
apiVersion: batch/v1
kind: Job
metadata: {name: theirs, labels: {load: theirs}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: load, image: load}]}}}
)");
  lab.add_trial("spec: {selector: {matchLabels: {load: theirs}}}");
  lab.add_trial("{metadata: {name: lost}, spec: {selector: {matchLabels: {load: nobody}}}}");
  EVENTUALLY(lab.phase() == "Stabilized");
  lab.end_job("theirs", 0, 8s);
  WITHIN(6s, lab.phase() == "Completed");
  CHECK(lab.cluster.list(kinds::job).size() == 1);
  CHECK_THAT(lab.failure("lost"), StartsWith("TrialJobFailed: spec.selector"));
}

SIMULATED_SCENARIO("A trial whose Job's name stays taken warns, and fails after two minutes") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial("{metadata: {name: first}, spec: {jobTemplate: {metadata: {name: fixed}}}}");
  EVENTUALLY(lab.job("fixed"));
  lab.add_trial("spec: {jobTemplate: {metadata: {name: fixed}}}");
  scenario.let_pass(110s);
  CHECK(lab.phase() == "Stabilized");
  CHECK_THAT(lab.warnings(), StartsWith("JobRefused: "));
  WITHIN(20s, lab.phase() == "Failed");
  CHECK_THAT(lab.failure(), StartsWith("TrialJobFailed: ") && Contains("already exists"));
}

SIMULATED_SCENARIO("A trial that comes before its Experiment says so, and goes on when that comes") {
  Lab lab(scenario);
  lab.add_trial();
  EVENTUALLY(lab.warnings() == "ExperimentMissing: waiting for the Experiment scenario/exp\n");
  lab.add_manual_experiment();
  EVENTUALLY(lab.job());
}

SIMULATED_SCENARIO("Someone else's initializer holds back the patches until it is removed") {
  Lab lab(scenario);
  lab.add_manual_experiment();
  lab.add_trial("metadata: {annotations: {stormforge.io/initializer: theirs}}");
  scenario.settle();
  CHECK(lab.phase() == "Setting up");
  CHECK(lab.trial().status.conditions.empty());
  lab.edit(Trial::kind, "t", "metadata: {annotations: null}");
  EVENTUALLY(lab.job());
}
