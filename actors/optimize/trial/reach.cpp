// A trial that is cut off from its experiment is left as it is, but for its Jobs. Their stages make them anew
// once it is accepted again, so nothing fails and no budget is spent.
#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/refusals.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/trial/jobs.hpp>
#include <troupe/actors/optimize/trial/stage.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

std::vector<Object> running_jobs(Context& ctx) {
  auto jobs = ctx.children(kinds::job);
  std::erase_if(jobs, [](const Object& job) {
    return job.terminating() || true_condition(job, "Complete") || true_condition(job, "Failed");
  });
  return jobs;
}

/// Most trials are long finished, and should not wake with each change to their experiment.
bool is_at_rest(Context& ctx, const Trial& trial) {
  if (is_active(trial) || is_deleting(trial.metadata)) return false;
  return experiment_key(trial).ns == trial.metadata.ns || running_jobs(ctx).empty();
}

/// A namespace that the cache has yet to show, or shows with old labels, has revoked nothing.
Task<bool> is_revocation_certain(Context& ctx, const Trial& trial) {
  const auto experiment = co_await cached_experiment_of(ctx, trial);
  if (experiment && !ctx.get(kinds::namespace_, std::string(experiment->ns()))) co_return false;
  const auto seen = ctx.get(kinds::namespace_, trial.metadata.ns);
  if (!seen) co_return false;
  const auto live = co_await ctx.fetch(kinds::namespace_, trial.metadata.ns);
  co_return live.has_value() &&
      decode<StringMap>(live->metadata()["labels"]) == decode<StringMap>(seen->metadata()["labels"]);
}

/// Says whether it changed the trial.
Task<bool> withdraw(Context& ctx, Trial& trial) {
  const auto jobs = running_jobs(ctx);
  for (const auto& job : jobs)
    co_await ctx.remove(job, {.reason = "its trial is cut off from its experiment's namespace"});
  bool changed = false;
  if (!jobs.empty() && !is_finished(trial) && !trial.status.completion_time)
    changed = std::exchange(trial.status.start_time, std::nullopt).has_value();
  if (!is_deleting(trial.metadata)) co_return changed;

  if (holds(trial.metadata, finalizers::setup) && !is_true(trial, conditions::setup_deleted))
    warn(ctx, trial.metadata.origin, "TeardownSkipped",
         "it is cut off from its experiment's namespace, so what its setup tasks made is left");
  release(trial.metadata, finalizers::setup);
  release(trial.metadata, finalizers::server);
  co_return true;
}

}  // namespace

Task<Outcome> reconcile_reach(Context& ctx) {
  const auto stored = ctx.get(Trial::kind, ctx.key());
  if (!stored) co_return forget();
  auto trial = result_of([&] { return decode<Trial>(*stored); });
  if (!trial) co_return done();  // The Setup reconciler says why.

  bool changed = forget_secret_patches(*trial);
  Refusals refusals(ctx);
  if (!is_at_rest(ctx, *trial)) {
    if (auto why = co_await why_cut_off(ctx, *trial); !why.empty()) {
      const bool has_something_to_lose = is_deleting(trial->metadata) || !running_jobs(ctx).empty();
      if (has_something_to_lose && !co_await is_revocation_certain(ctx, *trial)) co_return after(5s);
      refusals.add(std::move(why));
      if (co_await withdraw(ctx, *trial)) changed = true;
    } else {
      const auto targets = co_await targets_ahead(ctx, *trial);
      co_await refusals.judge(targets, experiment_key(*trial).ns);
    }
  }
  refusals.announce(*stored);
  if (set_blocked(trial->status.conditions, out_of_reach, refusals.text(), ctx.now())) changed = true;
  if (changed) co_await save(ctx, *trial);
  co_return done();
}

}  // namespace troupe::optimize
