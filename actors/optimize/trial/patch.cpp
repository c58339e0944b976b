#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/trial/patch_plan.hpp>

namespace troupe::optimize {
namespace {

/// A patch such as "append to this list" must not be sent twice just because recording it met a conflict.
struct SentPatches {
  std::set<std::ptrdiff_t> positions;
};

bool awaits_patches(const Trial& trial) {
  if (failure_of(trial) != nullptr || has_initializer(trial) || is_true(trial, conditions::patched))
    return false;
  return trial.spec.setup_tasks.empty() || is_true(trial, conditions::setup_created);
}

Task<Outcome> store_plan(Context& ctx, Trial& trial) {
  const auto experiment = experiment_of(ctx, trial);
  if (!experiment) co_return done();
  auto plan = co_await attempt(ctx.blocking([&] { return plan_patches(*experiment, trial); }));
  if (!plan) co_return co_await give_up(ctx, trial, "PatchFailed", plan.error().what());

  std::ranges::move(plan->operations, std::back_inserter(trial.status.patch_operations));
  auto& checks = trial.status.readiness_checks;
  checks.insert(checks.begin(), plan->checks.begin(), plan->checks.end());
  set_condition(trial, conditions::patched, ConditionStatus::False, ctx.now());
  co_await save(ctx, trial);
  co_return again();
}

Patch::Type patch_type_of(const PatchOperation& operation) {
  if (operation.patch_type == patch_types::strategic) return Patch::Type::strategic;
  if (operation.patch_type == patch_types::merge) return Patch::Type::merge;
  if (operation.patch_type == patch_types::json) return Patch::Type::json;
  throw Error(fmt::format("unknown patch type {:?}", operation.patch_type));
}

Task<> send_operation(Context& ctx, const PatchOperation& operation) {
  const auto& target = operation.target_ref;
  const auto object = co_await ctx.fetch(kind_of(target), {target.ns, target.name});
  if (!object) throw Error(fmt::format("{} {:?} not found", target.kind, target.name));
  co_await ctx.patch(*object, parse_json(operation.data.value),
                     {.type = patch_type_of(operation), .guarded = false});
}

}  // namespace

Task<Outcome> reconcile_patches(Context& ctx, Trial trial) {
  if (!awaits_patches(trial)) co_return done();
  if (status_of(trial, conditions::patched) == ConditionStatus::Unknown)
    co_return co_await store_plan(ctx, trial);

  auto& operations = trial.status.patch_operations;
  const auto next = std::ranges::find_if(
      operations, [](const auto& operation) { return operation.attempts_remaining > 0; });
  if (next == operations.end()) {
    set_condition(trial, conditions::patched, ConditionStatus::True, ctx.now());
    co_await save(ctx, trial);
    co_return done();
  }

  auto& sent = ctx.state<SentPatches>().positions;
  Result<void> result;
  if (!sent.contains(next - operations.begin())) result = co_await attempt(send_operation(ctx, *next));
  if (result) {
    sent.insert(next - operations.begin());
    next->attempts_remaining = 0;
  } else {
    rethrow_if_passing(result.error());
    if (--next->attempts_remaining == 0)
      co_return co_await give_up(ctx, trial, "PatchFailed", result.error().what());
  }
  co_await save(ctx, trial);
  co_return again();
}

}  // namespace troupe::optimize
