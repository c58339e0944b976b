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

  for (auto& operation : plan->operations) {
    if (patches_secret(operation)) operation.data.value = withheld_patch;
  }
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

/// The core masks a validation error about a Secret, but a patch that does not apply is quoted in others.
Error without_content(const Error& error, const PatchOperation& operation) {
  const int code = error.status().code;
  if (!patches_secret(operation) || (code != 400 && code != 500)) return error;
  return {error.status(),
          fmt::format("the patch does not apply to Secret {:?}; the cause is withheld, since it "
                      "may quote the Secret",
                      operation.target_ref.name)};
}

/// `source` is set for an operation that was stored without its content.
Task<> send_operation(Context& ctx, const Trial& trial, const PatchOperation& operation,
                      const std::optional<Experiment>& source) {
  auto content = operation.data.value;
  if (source) content = co_await ctx.blocking([&] { return render_again(*source, trial, operation); });
  const auto& target = operation.target_ref;
  const auto object = co_await ctx.fetch(kind_of(target), {target.ns, target.name});
  if (!object) throw Error(fmt::format("{} {:?} not found", target.kind, target.name));
  const auto patched = co_await attempt(
      ctx.patch(*object, parse_json(content), {.type = patch_type_of(operation), .guarded = false}));
  if (!patched) throw without_content(patched.error(), operation);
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

  std::optional<Experiment> source;
  if (patches_secret(*next) && next->data.value == withheld_patch) {
    source = experiment_of(ctx, trial);
    if (!source) co_return done();
  }
  auto& sent = ctx.state<SentPatches>().positions;
  Result<void> result;
  if (!sent.contains(next - operations.begin()))
    result = co_await attempt(send_operation(ctx, trial, *next, source));
  if (result) {
    sent.insert(next - operations.begin());
    next->attempts_remaining = 0;
  } else {
    rethrow_unless_trials_fault(result.error());
    if (--next->attempts_remaining == 0)
      co_return co_await give_up(ctx, trial, "PatchFailed", result.error().what());
  }
  co_await save(ctx, trial);
  co_return again();
}

}  // namespace troupe::optimize
