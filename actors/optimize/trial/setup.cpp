// A setup condition is Unknown until its Job exists, False while that runs, and True once it has ended in any
// way. One that is True without a Job has a reason.
#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/trial/jobs.hpp>
#include <troupe/actors/optimize/trial/setup_job.hpp>
#include <troupe/actors/optimize/trial/stage.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

using enum ConditionStatus;

constexpr const char* setup_initializer = "setupInitializer.stormforge.io";
constexpr const char* setup_failed = "SetupJobFailed";

bool is_over(const Trial& trial) { return is_finished(trial) || is_deleting(trial.metadata); }

void end_mode(Context& ctx, Trial& trial, const SetupMode& mode, const std::string& failure,
              std::string_view reason = {}) {
  set_condition(trial, mode.condition, True, ctx.now(), reason, reason.empty() ? "" : failure);
  if (failure.empty()) return;
  if (!is_finished(trial)) fail(trial, ctx.now(), setup_failed, failure);
  if (mode.name == tear_down.name) warn(ctx, trial.metadata.origin, "TeardownFailed", failure);
}

void follow_job(Context& ctx, Trial& trial, const SetupMode& mode, const std::vector<Object>& jobs) {
  const auto stored = *condition_in(trial.status.conditions, mode.condition);
  const auto job = std::ranges::find(jobs, mode.name, mode_of);
  if (job != jobs.end()) {
    if (stored.status == True) return;
    const auto progress = setup_progress(*job, cached_pods_of(ctx, *job));
    if (progress.ended) return end_mode(ctx, trial, mode, progress.failure);
    if (stored.status == Unknown) set_condition(trial, mode.condition, False, ctx.now());
  } else if (is_deleting(trial.metadata)) {
    if (mode.name == tear_down.name && stored.status == False) end_mode(ctx, trial, mode, "", "MissingJob");
  } else if (stored.status == False ||
             (stored.status == True && stored.reason.empty() && jobs.empty() && !is_over(trial))) {
    set_condition(trial, mode.condition, Unknown, ctx.now());
  }
}

Task<Outcome> start_mode(Context& ctx, Trial& trial, const SetupMode& mode, const Options& options) {
  const auto job =
      co_await attempt(ctx.blocking([&] { return setup_job(trial, mode, options.setup_image); }));
  if (!job || job->is_null()) {
    end_mode(ctx, trial, mode, job ? "" : job.error().what(), job ? "Skipped" : setup_failed);
    co_return done();
  }
  const auto launch = co_await launch_job(ctx, trial, *job, mode.name == tear_down.name);
  if (launch.retry_in) co_return after(*launch.retry_in);
  if (launch.refusal) {
    end_mode(ctx, trial, mode, launch.refusal->what(),
             launch.refusal->status().code == 403 ? "Forbidden" : setup_failed);
    co_return done();
  }
  set_condition(trial, mode.condition, False, ctx.now());
  co_return again();  // To watch its pods.
}

/// `kubectl delete -f` takes the ServiceAccount away just after the Experiment, and the Job then never gets a
/// pod.
Task<Outcome> watch_service_account(Context& ctx, const Trial& trial, const std::vector<Object>& jobs) {
  const auto& account = trial.spec.setup_service_account_name;
  const auto job = std::ranges::find(jobs, tear_down.name, mode_of);
  if (account.empty() || job == jobs.end() || !cached_pods_of(ctx, *job).empty()) co_return done();
  const auto found = co_await attempt(ctx.fetch(kinds::service_account, account));
  if (found && !*found) {
    warn(ctx, trial.metadata.origin, "TeardownBlocked",
         fmt::format(
             "the Job {} cannot start without the ServiceAccount {}: create that again, or delete the Job",
             job->name(), account));
  }
  co_return after(15s);
}

void let_go(Trial& trial) {
  const auto created = status_of(trial, set_up.condition);
  const auto deleted = status_of(trial, tear_down.condition);
  if (created == True || deleted == True) set_initializer(trial, setup_initializer, false);
  if (deleted == True || (is_deleting(trial.metadata) && created == False && deleted == False))
    release(trial.metadata, finalizers::setup);
}

}  // namespace

Task<Outcome> reconcile_setup(Context& ctx, const Options& options) {
  auto trial = read_reconciled<Trial>(ctx);
  if (!trial) co_return forget();
  auto& stored = trial->status.conditions;
  if (trial->spec.setup_tasks.empty() && condition_in(stored, tear_down.condition) == nullptr)
    co_return done();
  if (!is_true(*trial, tear_down.condition) && !co_await may_go_on(ctx, *trial)) co_return done();
  for (const auto& mode : {set_up, tear_down}) {
    if (condition_in(stored, mode.condition) == nullptr)
      set_condition(*trial, mode.condition, Unknown, ctx.now());
  }

  // Once it is torn down, Jobs that go must not bring the setup back under a later trial.
  std::vector<Object> jobs;
  if (!is_true(*trial, tear_down.condition)) {
    jobs = jobs_of(ctx, *trial, roles::setup);
    for (const auto& mode : {set_up, tear_down}) follow_job(ctx, *trial, mode, jobs);
  }

  auto outcome = done();
  if (!is_over(*trial) && status_of(*trial, set_up.condition) == Unknown) {
    set_initializer(*trial, setup_initializer, true);
    hold(trial->metadata, finalizers::setup);
    co_await save(ctx, *trial);
    outcome = co_await start_mode(ctx, *trial, set_up, options);
  }
  if (is_over(*trial) && status_of(*trial, tear_down.condition) == Unknown) {
    outcome = co_await start_mode(ctx, *trial, tear_down, options);
  } else if (status_of(*trial, tear_down.condition) == False) {
    outcome = co_await watch_service_account(ctx, *trial, jobs);
  }
  let_go(*trial);
  co_await save(ctx, *trial);
  co_return outcome;
}

}  // namespace troupe::optimize
