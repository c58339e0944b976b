#include <algorithm>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/trial/jobs.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/objects/status_condition.hpp>

namespace troupe::optimize {
namespace {

// Long enough for a quota to be recounted, or for an earlier Job of that name to be collected.
constexpr Duration launch_patience = 2min;

struct RefusedJob {
  std::optional<Instant> since;
};

}  // namespace

StringMap job_labels(const Trial& trial, const char* role) {
  return {{labels::experiment, experiment_key(trial).name},
          {labels::trial, trial.metadata.name},
          {labels::role, role}};
}

void append_assignment_env(Json& env, const Trial& trial) {
  for (auto [name, value] : trial.spec.assignments) {
    std::ranges::transform(name, name.begin(), [](unsigned char letter) {
      return letter == '.' || letter == '/' ? '_' : static_cast<char>(std::toupper(letter));
    });
    env.push_back(env_variable(name, text_of(value)));
  }
}

void stringify_env(Json& env) {
  for (auto& variable : env) {
    const auto value = variable.find("value");
    if (value != variable.end() && (value->is_number() || value->is_boolean())) *value = to_text(*value);
  }
}

JsonView true_condition(const Object& object, std::string_view type) {
  return status_condition(object["status"], type, "True");
}

JsonView unschedulable_condition(const Object& pod) {
  const auto condition = status_condition(pod["status"], "PodScheduled", "False");
  return condition["reason"].is("Unschedulable") ? condition : JsonView();
}

std::vector<Object> jobs_of(Context& ctx, const Trial& trial, const char* role,
                            const std::optional<Selector>& selector) {
  const auto& name = trial.metadata.name;
  if (!selector && !is_label_value(name)) return {};  // Creating the Job will say why.
  auto jobs = ctx.list(
      kinds::job,
      {.selector = selector ? *selector : Selector::matching({{labels::trial, name}, {labels::role, role}})});
  std::erase_if(jobs, [&](const Object& job) {
    const auto owner = job.controller();
    return owner["kind"].is(Trial::kind.name) && owner["name"].is(name) &&
           !owner["uid"].is(trial.metadata.uid);
  });
  return jobs;
}

Selector pod_selector(const Object& job) { return Selector::from_label_selector(job["spec"]["selector"]); }

std::vector<Object> cached_pods_of(Context& ctx, const Object& job) {
  return ctx.list(kinds::pod, {.selector = pod_selector(job)});
}

Task<Launch> launch_job(Context& ctx, const Trial& trial, const Json& job, bool forbidden_is_final) {
  const auto created = co_await attempt(ctx.create(job));
  auto& since = ctx.state<RefusedJob>().since;
  if (created) {
    since.reset();
    co_return Launch();
  }
  const auto& error = created.error();
  rethrow_if_passing(error);
  const bool is_final = is_invalid(error) || (forbidden_is_final && error.status().code == 403);
  if (is_final || (since && ctx.instant() - *since >= launch_patience)) {
    since.reset();
    co_return Launch{.refusal = error};
  }
  // The first may be the echo of a create whose reply was lost.
  if (!since) {
    since = ctx.instant();
    co_return Launch{.retry_in = 1s};
  }
  warn(ctx, trial.metadata.origin, "JobRefused", error.what());
  co_return Launch{.retry_in = 5s};
}

}  // namespace troupe::optimize
