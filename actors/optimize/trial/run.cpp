#include <algorithm>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/trial/jobs.hpp>
#include <troupe/actors/optimize/trial/run_job.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

constexpr const char* job_failed = "TrialJobFailed";

Task<Outcome> start_run(Context& ctx, Trial& trial, const std::optional<Selector>& selector) {
  const auto due =
      transition_of(trial, conditions::ready) + std::chrono::seconds(trial.spec.initial_delay_seconds);
  if (trial.spec.initial_delay_seconds > 0 && due > ctx.now()) co_return after(due - ctx.now());

  const auto plain = result_of([&] { return run_job(trial); });
  if (!plain) co_return co_await give_up(ctx, trial, job_failed, plain.error().what());
  const auto job = result_of([&] { return with_job_patches(*plain, trial); });
  if (!job)
    co_return co_await give_up(ctx, trial, "PatchFailed",
                               job.error().during("patching the trial's Job").what());
  if (selector && !selector->matches(Object::from(*job).metadata()["labels"]))
    co_return co_await give_up(ctx, trial, job_failed,
                               "spec.selector finds no Job, and would not find the trial's own");

  const auto launch = co_await launch_job(ctx, trial, *job);
  if (launch.retry_in) co_return after(*launch.retry_in);
  if (!launch.refusal) co_return again();  // To watch its pods.
  const bool blames_patch = is_invalid(*launch.refusal) && *job != *plain;
  co_return co_await give_up(ctx, trial, blames_patch ? "PatchFailed" : job_failed, launch.refusal->what());
}

Task<Outcome> follow_run(Context& ctx, Trial& trial, const Object& job) {
  // The pods of a Job that someone else made are not watched.
  const bool watched = static_cast<bool>(job["spec"]["template"]["metadata"]["labels"][labels::trial]);
  const bool complete = static_cast<bool>(true_condition(job, "Complete"));
  auto progress = run_progress(job, cached_pods_of(ctx, job), ctx.now());
  // The news of a Job's end may come before that of its pods.
  if (!watched || (complete && !progress.finished))
    progress =
        run_progress(job, co_await ctx.fetch_list(kinds::pod, {.selector = pod_selector(job)}), ctx.now());

  auto& status = trial.status;
  if (complete && !progress.finished && !progress.failure && !progress.fails_at) {
    const auto time_of = [&](const char* field) { return decode<std::optional<Time>>(job["status"][field]); };
    progress.finished = time_of("completionTime").value_or(ctx.now());
    if (!progress.started && !status.start_time)
      progress.started = time_of("startTime").value_or(*progress.finished);
  }
  if (progress.started) {
    const auto start = std::chrono::floor<std::chrono::seconds>(*progress.started +
                                                                trial.spec.start_time_offset.value_or(0s));
    status.start_time = std::max(status.start_time.value_or(start), start);
  }
  if (progress.finished) status.completion_time = progress.finished;

  if (progress.unschedulable && !job.controller()["uid"].is(trial.metadata.uid)) {
    warn(ctx, trial.metadata.origin, "JobNotStopped",
         "the Job " + std::string(job.name()) + " is someone else's");
  } else if (progress.unschedulable) {
    // Otherwise it would start, in the middle of a later trial, when a node has room.
    const auto paused =
        co_await attempt(ctx.patch(job, {{"spec", {{"parallelism", 0}}}}, {.guarded = false}));
    if (!paused) rethrow_if_passing(paused.error());
    if (!paused) warn(ctx, trial.metadata.origin, "JobNotStopped", paused.error().what());
  }
  if (progress.failure)
    co_return co_await give_up(ctx, trial, progress.failure->reason, progress.failure->message);
  co_await save(ctx, trial);
  if (progress.finished) co_return done();
  if (!watched) co_return after(5s);
  co_return progress.fails_at ? after(*progress.fails_at - ctx.now()) : done();
}

bool has_run(const Trial& trial) {
  return failure_of(trial) != nullptr || (trial.status.start_time && trial.status.completion_time);
}

}  // namespace

Task<Outcome> reconcile_run(Context& ctx, Trial trial) {
  if (!is_true(trial, conditions::ready) || has_run(trial)) co_return done();
  const auto selector = result_of([&] { return trial.spec.selector.transform(&LabelSelector::compiled); });
  if (!selector)
    co_return co_await give_up(ctx, trial, job_failed, selector.error().during("spec.selector").what());

  auto jobs = jobs_of(ctx, trial, roles::run, *selector);
  std::erase_if(jobs, [](const Object& job) { return job.label(labels::role) == roles::setup; });
  if (jobs.empty()) co_return co_await start_run(ctx, trial, *selector);

  auto outcome = done();
  for (const auto& job : jobs) {
    const auto wanted = co_await follow_run(ctx, trial, job);
    if (has_run(trial)) co_return done();
    if (wanted.type == Outcome::Type::after) outcome = wanted;
  }
  co_return outcome;
}

}  // namespace troupe::optimize
