#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/trial/job_merge.hpp>
#include <troupe/actors/optimize/trial/jobs.hpp>
#include <troupe/actors/optimize/trial/patch_plan.hpp>
#include <troupe/actors/optimize/trial/run_job.hpp>
#include <troupe/actors/optimize/trial/setup_job.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::optimize {
namespace {

// A pod with a live sidecar never reads Failed.
constexpr auto grace_after_failed_container = 30s;

Json sleeping_container(const TrialSpec& spec) {
  auto runtime = spec.approximate_runtime.value_or(0s);
  if (runtime == 0s) runtime = 2min;
  runtime += spec.start_time_offset.value_or(0s);
  const auto script = fmt::format("echo 'Sleeping for {}...' && sleep {:.0f} && echo 'Done.'",
                                  format_duration(runtime), to_seconds(runtime));
  return {{"name", "default-trial-run"},
          {"image", "busybox"},
          {"command", Json::array({"/bin/sh"})},
          {"args", Json::array({"-c", script})}};
}

template <class Edit>
void edit_env(Json& job, const char* list, Edit edit) {
  auto& pod = job["spec"]["template"]["spec"];
  if (!pod.contains(list)) return;
  for (auto& container : pod[list]) {
    edit(container["env"]);
    if (container["env"].is_null()) container.erase("env");
  }
}

/// What the controller finds the Job and its pods by, whatever the template and the patches say.
void stamp(Json& job, const Trial& trial) {
  job["apiVersion"] = "batch/v1";
  job["kind"] = "Job";
  job["metadata"]["name"] = run_job_name(trial);
  job["metadata"]["namespace"] = trial.metadata.ns;
  // Under another controller, it would outlive its trial's reach.
  if (job["metadata"].contains("ownerReferences")) {
    for (auto& owner : job["metadata"]["ownerReferences"]) owner.erase("controller");
  }
  for (const auto& [key, value] : job_labels(trial, roles::run)) {
    job["metadata"]["labels"][key] = value;
    job["spec"]["template"]["metadata"]["labels"][key] = value;
  }
  for (const auto* list : {"initContainers", "containers"}) edit_env(job, list, stringify_env);
}

void add_environment(Json& job, const Trial& trial) {
  for (const auto* list : {"initContainers", "containers"})
    edit_env(job, list, [&](Json& env) { append_assignment_env(env, trial); });
  if (std::ranges::none_of(trial.spec.setup_tasks, installs_prometheus)) return;
  const auto url = fmt::format("http://optimize-{}-prometheus:9091/metrics/job/trialRun/instance/{}",
                               trial.metadata.ns, trial.metadata.name);
  edit_env(job, "containers", [&](Json& env) { env.push_back(env_variable("PUSHGATEWAY_URL", url)); });
}

void note_time(std::optional<Time>& kept, JsonView time, bool earliest) {
  if (!time) return;
  const auto seen = decode<Time>(time);
  if (!kept || (seen < *kept) == earliest) kept = seen;
}

void note_container(RunProgress& progress, JsonView container, Time now) {
  const auto ended = container["state"]["terminated"];
  note_time(progress.started, (ended ? ended : container["state"]["running"])["startedAt"], true);
  const auto code = ended["exitCode"].integer().value_or(0);
  if (code == 0) return note_time(progress.finished, ended["finishedAt"], false);

  const auto deadline =
      (ended["finishedAt"] ? decode<Time>(ended["finishedAt"]) : now) + grace_after_failed_container;
  progress.fails_at = std::min(progress.fails_at.value_or(deadline), deadline);
  if (deadline > now || progress.failure) return;
  progress.failure = {ended["reason"].string(), fmt::format("trial pod failed: container {} exited with {}",
                                                            container["name"].raw_string(), code)};
}

}  // namespace

Json run_job(const Trial& trial) try {
  Json job{{"metadata", to_tree(trial.spec.job_template.metadata)}, {"spec", trial.spec.job_template.spec}};
  if (job["spec"]["backoffLimit"].is_null()) job["spec"]["backoffLimit"] = 0;
  auto& pod = job["spec"]["template"]["spec"];
  if (pod["restartPolicy"].is_null() || pod["restartPolicy"] == "") pod["restartPolicy"] = "Never";
  add_environment(job, trial);
  if (pod["containers"].empty()) pod["containers"] = Json::array({sleeping_container(trial.spec)});
  stamp(job, trial);
  return job;
} catch (const Json::exception&) {
  throw Error("jobTemplate does not have the shape of a Job: a list or an object is something else");
}

Json with_job_patches(Json job, const Trial& trial) try {
  for (const auto& operation : trial.status.patch_operations) {
    if (operation.patch_type == patch_types::strategic && means_trial_job(trial, operation.target_ref))
      merge_into_job(job, parse_json(operation.data.value));
  }
  stamp(job, trial);
  return job;
} catch (const Json::exception&) {
  throw Error("the patched Job does not have the shape of one: a list or an object is something else");
}

RunProgress run_progress(const Object& job, const std::vector<Object>& pods, Time now) {
  RunProgress progress;
  for (const auto& pod : pods) {
    const auto status = pod["status"];
    if (status["phase"].is("Failed")) progress.failure = {status["reason"].string(), "trial pod failed"};
    if (const auto condition = unschedulable_condition(pod)) {
      progress.failure = {"Unschedulable", "trial pod: " + condition["message"].string()};
      progress.unschedulable = true;
    }
    for (const auto container : status["containerStatuses"].elements())
      note_container(progress, container, now);
  }
  if (const auto failed = true_condition(job, "Failed"); failed && !progress.failure)
    progress.failure = {failed["reason"].string(), failed["message"].string()};
  if (progress.failure || progress.fails_at) progress.finished.reset();
  return progress;
}

}  // namespace troupe::optimize
