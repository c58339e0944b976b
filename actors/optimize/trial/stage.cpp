#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/trial/stage.hpp>
#include <troupe/base/result_of.hpp>

namespace troupe::optimize {
namespace {

// Nothing tells of a new right, or of a name's new address.
constexpr Duration retry_after_refusal = 15s;

}  // namespace

Task<std::vector<Target>> targets_ahead(Context& ctx, const Trial& trial) {
  if (is_finished(trial) || is_deleting(trial.metadata)) co_return {};
  const auto stored = co_await cached_experiment_of(ctx, trial);
  const auto experiment = result_of([&] { return stored ? decode<Experiment>(*stored) : Experiment(); });
  co_return co_await targets_ahead(ctx, experiment ? &*experiment : nullptr, trial);
}

Task<bool> may_go_on(Context& ctx, const Trial& trial) {
  if (blocked_by(trial.status.conditions) == out_of_reach) co_return false;
  // That condition may be yet to come, and the core judges only for the trial's own namespace.
  const auto author = experiment_key(trial).ns;
  if (author == trial.metadata.ns) co_return true;
  if (!(co_await why_cut_off(ctx, trial)).empty()) co_return false;
  const auto targets = co_await targets_ahead(ctx, trial);
  for (const auto& target : targets) {
    if (!co_await ctx.reaches(author, target.key.ns)) co_return false;
  }
  co_return true;
}

Task<Outcome> run_stage(Context& ctx, Trial trial, std::string reason, Stage stage) {
  if (is_finished(trial) || !co_await may_go_on(ctx, trial)) co_return done();
  auto unblocked = trial;
  set_blocked(unblocked.status.conditions, reason, "", ctx.now());
  const auto outcome = co_await attempt(stage(ctx, std::move(unblocked)));
  if (outcome) co_return *outcome;
  const auto& error = outcome.error();
  if (!is_refusal(error)) throw Error(error);
  if (error.kind() != ErrorKind::out_of_reach) warn(ctx, trial.metadata.origin, "RightMissing", error.what());
  if (set_blocked(trial.status.conditions, reason, error.what(), ctx.now())) co_await save(ctx, trial);
  co_return after(retry_after_refusal);
}

}  // namespace troupe::optimize
