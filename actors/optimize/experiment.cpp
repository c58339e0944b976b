#include <set>

#include <fmt/format.h>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/trials.hpp>

namespace troupe::optimize {
namespace {

struct TrialGauges {
  std::optional<Gauge> total;
  std::optional<Gauge> active;
};

void publish_gauges(Context& ctx, const Experiment& experiment, std::size_t trials) {
  auto& [total, active] = ctx.state<TrialGauges>();
  if (!total) {
    const Metrics::Labels name{{"experiment", experiment.metadata.name}};
    total = ctx.metrics().gauge("optimize_experiment_trials_total", "The trials that an experiment has now.",
                                name);
    active = ctx.metrics().gauge("optimize_experiment_active_trials_total",
                                 "The trials that an experiment is running.", name);
  }
  total->set(static_cast<double>(trials));
  active->set(experiment.status.active_trials.value_or(0));
}

Task<> tend(Context& ctx, Trial& trial, bool experiment_is_going) {
  const bool completes = !is_finished(trial) && is_true(trial, conditions::observed);
  if (completes) set_condition(trial, conditions::complete, ConditionStatus::True, ctx.now());
  // Most trials are long finished, and not worth encoding to learn that nothing has changed.
  const auto shown = [&] {
    return std::tuple(trial.status.phase, trial.status.assignments, trial.status.values);
  };
  const auto before = shown();
  summarise(trial);
  if (completes || shown() != before) co_await save(ctx, trial);

  const auto expiry = expiry_of(trial);
  if (experiment_is_going) {
    co_await ctx.remove(trial, {.reason = "its experiment was deleted"});
  } else if (expiry && *expiry <= ctx.now()) {
    co_await ctx.remove(trial, {.reason = "its time to live is over"});
  }
}

void note_namespaces(Context& ctx, Experiment& experiment, std::span<const Trial> trials) {
  std::set<std::string> others;
  for (const auto& trial : trials) others.insert(trial.metadata.ns);
  others.erase(experiment.metadata.ns);
  // One that is here by a label has to go with that label.
  std::erase_if(others, [&](const auto& ns) {
    return home_of(ctx, ns) != home_of(ctx, experiment.metadata.ns) &&
           !names_namespace(ctx, experiment.metadata.origin, ns);
  });
  auto& stored = experiment.metadata.annotations;
  stored[annotations::trial_namespaces] = fmt::to_string(fmt::join(others, ","));
  if (others.empty()) stored.erase(annotations::trial_namespaces);
}

Outcome until_next_expiry(std::span<const Trial> trials, Time now) {
  std::optional<Time> next;
  for (const auto& trial : trials) {
    const auto expiry = is_deleting(trial.metadata) ? std::nullopt : expiry_of(trial);
    if (expiry && (!next || *expiry < *next)) next = expiry;
  }
  return next ? after(*next - now) : done();
}

}  // namespace

Task<Outcome> reconcile_experiment(Context& ctx) {
  auto experiment = read_reconciled<Experiment>(ctx);
  if (!experiment) co_return forget();

  const bool leaves_trials = co_await is_swept_away(ctx, *experiment);
  std::optional<Error> first_error;
  auto trials = co_await trials_of(ctx, *experiment);
  for (auto& trial : trials.known()) {
    if (leaves_trials) break;
    const auto tended = co_await attempt(tend(ctx, trial, is_deleting(experiment->metadata)));
    if (!tended && !first_error) first_error = tended.error();
  }

  trials = co_await trials_of(ctx, *experiment);
  if (!trials.problem.empty()) warn(ctx, experiment->metadata.origin, "TrialUnreadable", trials.problem);
  if (trials.all.empty() || leaves_trials) {
    release(experiment->metadata, finalizers::has_trial);
  } else {
    hold(experiment->metadata, finalizers::has_trial);
  }
  note_namespaces(ctx, *experiment, trials.all);
  summarise(*experiment, trials.all);
  publish_gauges(ctx, *experiment, trials.all.size());
  co_await ctx.update(*experiment);
  if (first_error) throw Error(*first_error);
  // That write may have let it go, and its gauges go with the state.
  if (is_deleting(experiment->metadata) && experiment->metadata.finalizers.empty()) co_return forget();
  co_return leaves_trials ? done() : until_next_expiry(trials.known(), ctx.now());
}

}  // namespace troupe::optimize
