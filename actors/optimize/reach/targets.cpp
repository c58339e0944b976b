#include <algorithm>
#include <ranges>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/targets.hpp>
#include <troupe/actors/optimize/trial/patch_plan.hpp>
#include <troupe/actors/optimize/trial/readiness.hpp>

namespace troupe::optimize {
namespace {

class TargetList {
 public:
  explicit TargetList(const Trial& trial) : trial_(trial) {}

  void add(const ObjectReference& reference, Writes writes = Writes::none) {
    if (reference.kind.empty() || reference.api_version.empty()) return;
    Target target{kind_of(reference),
                  {reference.ns.empty() ? trial_.metadata.ns : reference.ns, reference.name},
                  writes};
    const auto is_same = [&](const Target& other) {
      return other.kind == target.kind && other.key == target.key;
    };
    // Patches come first, and whoever may patch an object may read it.
    if (std::ranges::none_of(targets_, is_same)) targets_.push_back(std::move(target));
  }
  std::vector<Target> take() { return std::move(targets_); }

 private:
  const Trial& trial_;
  std::vector<Target> targets_;
};

Task<> add_patches(Context& ctx, TargetList& list, const Experiment* experiment, const Trial& trial) {
  for (const auto& operation : trial.status.patch_operations) {
    if (operation.attempts_remaining > 0) list.add(operation.target_ref, Writes::patch);
  }
  if (experiment == nullptr || experiment->spec.patches.empty() ||
      status_of(trial, conditions::patched) != ConditionStatus::Unknown)
    co_return;
  const auto planned = co_await ctx.blocking([&] { return patch_targets(*experiment, trial); });
  for (const auto& target : planned) list.add(target, Writes::patch);
}

void add_checks(TargetList& list, const Trial& trial) {
  for (const auto& check : trial.status.readiness_checks) {
    if (check.attempts_remaining > 0) list.add(check.target_ref);
  }
  if (status_of(trial, conditions::ready) != ConditionStatus::Unknown) return;
  for (const auto& gate : trial.spec.readiness_gates) list.add(check_for(gate, trial.metadata.ns).target_ref);
}

void add_metrics(TargetList& list, const Experiment& experiment, const Trial& trial) {
  const auto& values = trial.spec.values;
  for (const auto& metric : experiment.spec.metrics) {
    // A hand-written list may name it more than once.
    auto its_values =
        values | std::views::filter([&](const auto& value) { return value.name == metric.name; });
    const bool is_due = its_values.empty() || std::ranges::any_of(its_values, [](const auto& value) {
                          return value.attempts_remaining > 0;
                        });
    if (!reads_cluster(metric) || !is_due) continue;
    if (const auto reference = metric_reference(metric.target, trial)) list.add(*reference);
  }
}

}  // namespace

std::optional<ObjectReference> metric_reference(const MetricTarget& target, const Trial& trial) {
  ObjectReference reference{target.api_version, target.kind,
                            target.ns.empty() ? trial.metadata.ns : target.ns, target.name};
  const bool is_the_trial =
      target.kind == Trial::kind.name && Key{reference.ns, reference.name} == trial.metadata.key();
  if (target.kind.empty() || is_the_trial) return std::nullopt;
  if (means_trial_job(trial, reference))
    reference = {"batch/v1", "Job", trial.metadata.ns, run_job_name(trial)};
  if (reference.api_version.empty()) reference.api_version = "v1";
  return reference;
}

Task<std::vector<Target>> targets_ahead(Context& ctx, const Experiment* experiment, const Trial& trial) {
  TargetList list(trial);
  if (!is_true(trial, conditions::patched)) co_await add_patches(ctx, list, experiment, trial);
  if (!is_true(trial, conditions::ready)) add_checks(list, trial);
  if (experiment != nullptr && !is_true(trial, conditions::observed)) add_metrics(list, *experiment, trial);
  co_return list.take();
}

}  // namespace troupe::optimize
