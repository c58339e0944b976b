#include <fmt/format.h>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/trial/readiness.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

Time due_time(const ReadinessCheck& check, const Trial& trial) {
  if (check.last_check_time)
    return *check.last_check_time + std::chrono::seconds(std::max(check.period_seconds, 1));
  return transition_of(trial, conditions::patched) + std::chrono::seconds(check.initial_delay_seconds);
}

std::string nothing_found(const ReadinessCheck& check, const Selector& selector) {
  const auto& target = check.target_ref;
  auto detail =
      fmt::format("No matching resources found; apiVersion={}; kind={}", target.api_version, target.kind);
  if (!target.name.empty()) detail += "; name=" + target.name;
  if (check.selector) detail += "; labels=" + (selector.matches_everything() ? "<none>" : selector.str());
  return detail;
}

Task<Readiness> inspect_targets(Context& ctx, const ReadinessCheck& check) {
  if (check.target_ref.kind.empty()) co_return Readiness();  // It is only a delay.
  const auto selector = check.selector.value_or(LabelSelector()).compiled();
  const auto targets = co_await fetch_targets(ctx, check.target_ref, selector);
  if (targets.empty()) co_return Readiness{Readiness::State::waiting, nothing_found(check, selector)};
  for (const auto& target : targets) {
    std::vector<Object> pods;
    if (const auto its_pods = workload_selector(target))
      pods = co_await ctx.fetch_list(kinds::pod, {.selector = *its_pods, .ns = std::string(target.ns())});
    auto readiness = judge_readiness(target, pods, check.condition_types);
    if (readiness.state != Readiness::State::ready) co_return readiness;
  }
  co_return Readiness();
}

Task<> run_check(Context& ctx, Trial& trial, ReadinessCheck& check) {
  using enum Readiness::State;
  const auto inspected = co_await attempt(inspect_targets(ctx, check));
  if (!inspected) rethrow_unless_trials_fault(inspected.error());
  // An API server that stumbles says nothing about the target, so that is only a miss.
  const auto readiness = inspected ? *inspected
                                   : Readiness{inspected.error().status().code >= 500 ? waiting : hopeless,
                                               inspected.error().what()};
  if (readiness.state != waiting) {
    check.attempts_remaining = 0;
    check.last_check_time.reset();
    if (readiness.state == hopeless) fail(trial, ctx.now(), readiness.reason, readiness.detail);
  } else if (--check.attempts_remaining == 0) {
    fail(trial, ctx.now(), "ReadinessFailureThreshold", readiness.detail);
  } else {
    check.last_check_time = ctx.now();
    set_condition(trial, conditions::ready, ConditionStatus::False, ctx.now(), "Waiting", readiness.detail);
  }
}

}  // namespace

Task<Outcome> reconcile_readiness(Context& ctx, Trial trial) {
  if (failure_of(trial) != nullptr || !is_true(trial, conditions::patched) ||
      is_true(trial, conditions::ready))
    co_return done();
  auto& checks = trial.status.readiness_checks;
  if (status_of(trial, conditions::ready) == ConditionStatus::Unknown) {
    for (const auto& gate : trial.spec.readiness_gates) checks.push_back(check_for(gate, trial.metadata.ns));
    set_condition(trial, conditions::ready, ConditionStatus::False, ctx.now());
  }

  std::optional<Time> next_due;
  for (auto& check : checks) {
    if (check.attempts_remaining > 0 && due_time(check, trial) <= ctx.now())
      co_await run_check(ctx, trial, check);
    if (failure_of(trial) != nullptr) break;
    if (check.attempts_remaining > 0)
      next_due = std::min(next_due.value_or(Time::max()), due_time(check, trial));
  }
  const bool failed = failure_of(trial) != nullptr;
  if (!failed && !next_due) set_condition(trial, conditions::ready, ConditionStatus::True, ctx.now());
  co_await save(ctx, trial);
  co_return failed || !next_due ? done() : after(*next_due - ctx.now());
}

}  // namespace troupe::optimize
