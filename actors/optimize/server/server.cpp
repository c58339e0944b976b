#include <algorithm>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/server/next_trial.hpp>
#include <troupe/actors/optimize/server/placement.hpp>
#include <troupe/actors/optimize/trials.hpp>

namespace troupe::optimize {
namespace {

bool sync_is(const Experiment& experiment, std::string_view one, std::string_view other) {
  const auto setting = to_lower(value_of(experiment.metadata.annotations, annotations::server_sync));
  return setting == one || setting == other;
}

bool awaits_release(const Trial& trial) {
  return is_deleting(trial.metadata) && holds(trial.metadata, finalizers::server);
}

/// With no optimiser to tell, a finalizer would only keep things from going.
Task<> release_deleted(Context& ctx, std::span<Trial> trials) {
  for (auto& trial : trials) {
    if (!awaits_release(trial)) continue;
    release(trial.metadata, finalizers::server);
    co_await save(ctx, trial);
  }
}

Task<Outcome> release_orphans(Context& ctx) {
  // One that cannot be read keeps its finalizer, and its own reconcilers say why.
  auto trials = ctx.try_list<Trial>({.ns = "", .subscribe = false}).items;
  std::erase_if(trials, [&](const Trial& trial) { return experiment_key(trial) != ctx.key(); });
  // One that is out of reach lets itself go.
  std::vector<Trial> reached;
  for (auto& trial : trials) {
    if (awaits_release(trial) && co_await ctx.reaches(ctx.key().ns, trial.metadata.ns))
      reached.push_back(std::move(trial));
  }
  // A cache that lags must not cost a result.
  if (!reached.empty() && co_await ctx.fetch(Experiment::kind, ctx.key())) co_return after(1s);
  co_await release_deleted(ctx, reached);
  co_return forget();
}

bool was_suggested(const Trial& trial) {
  return !value_of(trial.metadata.annotations, annotations::report_trial_url).empty();
}

/// Lets an experiment that is swept away go, and deletes nothing. Its trials are let go too, since nothing
/// could release them while the CRD is missing.
Task<Outcome> leave_all_behind(Context& ctx, Experiment experiment, std::span<Trial> trials,
                               const Options& options) {
  if (!options.remote) co_await orphan_history(ctx, experiment);
  for (auto& trial : trials) {
    release(trial.metadata, finalizers::server);
    co_await ctx.update(trial);
  }
  warn(
      ctx, experiment.metadata.origin, "Kept",
      "its CRD or namespace is being deleted, so its trials and the optimiser's record are left as they are");
  release(experiment.metadata, finalizers::server);
  co_await ctx.update(experiment);
  co_return done();
}

/// Those that were left behind are to be reported after all. Says whether there were any.
Task<bool> hold_running(Context& ctx, std::span<Trial> trials) {
  bool any = false;
  for (auto& trial : trials) {
    if (!was_suggested(trial) || is_finished(trial) || is_deleting(trial.metadata) ||
        holds(trial.metadata, finalizers::server))
      continue;
    hold(trial.metadata, finalizers::server);
    co_await save(ctx, trial);
    any = true;
  }
  co_return any;
}

bool needs_registration(const Experiment& experiment, const Suggester& suggester, const Options& options) {
  const bool was_registered = holds(experiment.metadata, finalizers::server);
  if (is_deleting(experiment.metadata) || (was_registered && suggester.knows_experiment())) return false;
  // The trials of one that finished elsewhere are still worth keeping as history.
  return !is_finished(experiment) || (was_registered && !options.remote);
}

/// False if nothing was written, because it has finished and cannot be registered.
Task<bool> enrol(Context& ctx, Experiment experiment, Suggester& suggester) {
  const auto valid = co_await validate(ctx, experiment, suggester);
  auto registration =
      valid ? co_await suggester.register_experiment() : Registration{.refusal = valid.error().what()};
  if (!registration.refusal.empty()) {
    if (is_finished(experiment)) co_return false;
    co_await finish_experiment(ctx, experiment, conditions::experiment_failed,
                               valid ? "ServerCreateFailed" : "InvalidExperimentDefinition",
                               registration.refusal);
    co_return true;
  }
  auto& urls = experiment.metadata.annotations;
  urls[annotations::experiment_url] = registration.experiment_url;
  urls[annotations::next_trial_url] = registration.next_trial_url;
  if (is_finished(experiment) || registration.next_trial_url.empty()) urls.erase(annotations::next_trial_url);
  experiment.spec.optimization = std::move(registration.optimization);
  hold(experiment.metadata, finalizers::server);
  co_await ctx.update(experiment);
  co_return true;
}

Task<> hand_in(Context& ctx, Trial trial, Suggester& suggester) {
  if (is_finished(trial)) {
    co_await suggester.report(trial);
  } else {
    co_await suggester.abandon(trial);
  }
  release(trial.metadata, finalizers::server);
  co_await save(ctx, trial);
}

/// Says whether there were any. One that fails does not keep the others waiting.
Task<bool> hand_in_ended(Context& ctx, std::span<const Trial> trials, Suggester& suggester) {
  bool any = false;
  std::optional<Error> first_error;
  for (const auto& trial : trials) {
    if (!is_finished(trial) && !is_abandoned(trial)) continue;
    if (!holds(trial.metadata, finalizers::server) && !suggester.awaits(trial)) continue;
    any = true;
    const auto handed = co_await attempt(hand_in(ctx, trial, suggester));
    if (!handed && !first_error) first_error = handed.error();
  }
  if (first_error) throw Error(*first_error);
  co_return any;
}

Task<Outcome> unlink(Context& ctx, Experiment experiment, Suggester& suggester) {
  if (sync_is(experiment, "delete", "delete-completed")) {
    const auto deleted = co_await attempt(suggester.delete_experiment());
    if (!deleted) warn(ctx, experiment.metadata.origin, "RecordNotDeleted", deleted.error().what());
  }
  apply_condition(experiment.status.conditions, conditions::experiment_complete, ConditionStatus::True,
                  ctx.now());
  experiment.metadata.annotations.erase(annotations::experiment_url);
  experiment.metadata.annotations.erase(annotations::next_trial_url);
  release(experiment.metadata, finalizers::server);
  co_await ctx.update(experiment);
  co_return done();
}

/// Judges its placement, and shows in its status whether that blocks it.
Task<Placement> review(Context& ctx, Experiment& experiment, const Options& options) {
  auto placement = co_await judge_placement(ctx, experiment, options);
  if (set_blocked(experiment.status.conditions, out_of_reach, placement.blockage, ctx.now())) {
    const auto trials = co_await trials_of(ctx, experiment);
    summarise(experiment, trials.all);
    experiment = co_await ctx.update(experiment);
  }
  co_return placement;
}

Task<Outcome> synchronise(Context& ctx, const Experiment& experiment, const Placement& placement,
                          const Options& options) {
  auto trials = co_await trials_of(ctx, experiment);
  const auto suggester = options.remote ? remote_suggester(ctx, experiment, *options.remote)
                                        : embedded_suggester(ctx, experiment, trials.all);
  if (needs_registration(experiment, *suggester, options)) {
    // A history that was begun without it would repeat its point and its number.
    if (std::ranges::any_of(trials.unknown(), was_suggested)) co_return done();
    if (co_await enrol(ctx, experiment, *suggester)) co_return again();
  }
  if (co_await hand_in_ended(ctx, trials.known(), *suggester)) co_return again();
  if (!holds(experiment.metadata, finalizers::server)) co_return done();

  if (!is_deleting(experiment.metadata)) {
    if (!suggester->knows_experiment()) co_return done();
    if (co_await hold_running(ctx, trials.known())) co_return again();
    co_return co_await start_next_trial(ctx, experiment, trials.all, placement, *suggester, options);
  }
  if (co_await is_swept_away(ctx, experiment))
    co_return co_await leave_all_behind(ctx, experiment, trials.known(), options);
  if (std::ranges::any_of(trials.all,
                          [](const Trial& trial) { return holds(trial.metadata, finalizers::server); }))
    co_return done();
  co_return co_await unlink(ctx, experiment, *suggester);
}

}  // namespace

Task<Outcome> reconcile_server(Context& ctx, const Options& options) {
  auto experiment = read_reconciled<Experiment>(ctx);
  if (!experiment) co_return co_await release_orphans(ctx);
  const auto placement = co_await review(ctx, *experiment, options);
  if (sync_is(*experiment, "disabled", "false")) {
    auto trials = co_await trials_of(ctx, *experiment);
    if (co_await is_swept_away(ctx, *experiment))
      co_return co_await leave_all_behind(ctx, *experiment, trials.known(), options);
    co_await release_deleted(ctx, trials.known());
    if (is_deleting(experiment->metadata)) release(experiment->metadata, finalizers::server);
    co_await ctx.update(*experiment);
    co_return done();
  }

  const auto outcome = co_await attempt(synchronise(ctx, *experiment, placement, options));
  if (outcome) co_return *outcome;
  const auto& error = outcome.error();
  if (!is_race(error) && !error.not_found() && error.kind() != ErrorKind::not_leader)
    warn(ctx, experiment->metadata.origin, "SyncFailed", error.what());
  throw Error(error);
}

}  // namespace troupe::optimize
