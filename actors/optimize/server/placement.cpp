#include <set>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/reach/refusals.hpp>
#include <troupe/actors/optimize/server/namespace_template.hpp>
#include <troupe/actors/optimize/server/new_trial.hpp>
#include <troupe/actors/optimize/server/placement.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

// A wide selector must not show an author every namespace of the cluster. A dry run is an administrator's.
constexpr int max_refused_namespaces = 5;

std::vector<std::string> wanted_namespaces(Context& ctx, const Experiment& experiment,
                                           const Options& options) {
  const auto& spec = experiment.spec;
  if (const auto& only = spec.trial_template.metadata.ns; !only.empty()) {
    if (spec.namespace_template && !ctx.get(kinds::namespace_, only)) return {};
    return {only};
  }
  if (!spec.namespace_selector && !spec.namespace_template) return {experiment.metadata.ns};
  if (!spec.namespace_selector) return {};
  const auto selector = result_of([&] { return spec.namespace_selector->compiled(); });
  if (!selector) return {};  // Validation says why.
  std::vector<std::string> names;
  for (const auto& found : ctx.list(kinds::namespace_, {.selector = *selector, .ns = ""})) {
    if (options.watches(found.name())) names.emplace_back(found.name());
  }
  return names;
}

/// A patch without a `targetRef` has to be rendered for some point. A target that depends on the point is
/// judged again by each trial.
Trial sample_trial(const Experiment& experiment, const std::string& ns) {
  Suggestion suggestion{.ns = ns, .name = trial_name(experiment, "1")};
  for (const auto& parameter : experiment.spec.parameters) {
    if (parameter.constant()) continue;
    const auto first = parameter.values.empty() ? IntOrString(parameter.min) : parameter.values.front();
    suggestion.assignments.push_back({parameter.name, parameter.baseline.value_or(first)});
  }
  auto trial = new_trial(experiment, suggestion);
  trial.metadata.origin = Object::from(to_tree(trial));
  return trial;
}

Task<bool> judge_trial_in(Context& ctx, const Experiment& experiment, std::string ns, Refusals& refusals) {
  const auto trial = sample_trial(experiment, ns);
  const auto targets = co_await targets_ahead(ctx, &experiment, trial);
  co_return co_await refusals.judge(targets, ns);
}

Task<bool> judge_urls(const Experiment& experiment, Refusals& refusals) {
  bool allowed = true;
  for (const auto& metric : experiment.spec.metrics) {
    const bool calls_url = metric.type == "prometheus" || metric.type == "jsonpath";
    if (calls_url && !co_await refusals.judge_url(metric.url)) allowed = false;
  }
  co_return allowed;
}

Task<std::vector<Object>> judge_namespaces(Context& ctx, const Experiment& experiment, const Options& options,
                                           Refusals& refusals) {
  std::vector<Object> allowed;
  int refused = 0;
  const auto wanted = wanted_namespaces(ctx, experiment, options);
  for (const auto& ns : wanted) {
    const bool is_accepted = co_await ctx.reaches(experiment.metadata.ns, ns);
    if (!is_accepted && ++refused > max_refused_namespaces && !ctx.dry_run()) continue;
    if (!is_accepted) co_await refusals.judge({Trial::kind, {.ns = ns}, Writes::create});
    // What its label would not mend is told at the same time.
    const bool has_its_targets = co_await judge_trial_in(ctx, experiment, ns, refusals);
    if (auto space = ctx.get(kinds::namespace_, ns); space && is_accepted && has_its_targets)
      allowed.push_back(std::move(*space));
  }
  co_return allowed;
}

/// Their own reconciler blocks them. A dry run should also list their namespaces with the other refusals.
Task<> list_cut_off_trials(Context& ctx, const Experiment& experiment) {
  std::set<std::string> namespaces;
  for (const auto& trial : ctx.try_list<Trial>({.ns = "", .subscribe = false}).items) {
    if (experiment_key(trial) == experiment.metadata.key()) namespaces.insert(trial.metadata.ns);
  }
  Refusals refusals(ctx);
  for (const auto& ns : namespaces) co_await refusals.judge({Trial::kind, {.ns = ns}});
}

}  // namespace

Task<Placement> judge_placement(Context& ctx, const Experiment& experiment, const Options& options) {
  if (ctx.dry_run()) co_await list_cut_off_trials(ctx, experiment);
  if (is_finished(experiment) || is_deleting(experiment.metadata)) co_return Placement();
  Refusals refusals(ctx);
  Placement placement;
  placement.namespaces = co_await judge_namespaces(ctx, experiment, options, refusals);
  if (experiment.spec.namespace_template) {
    const bool is_allowed = co_await judge_namespace_template(ctx, experiment, options, refusals);
    // A namespace that is made for the experiment's acts as that one.
    const bool has_its_targets = co_await judge_trial_in(ctx, experiment, experiment.metadata.ns, refusals);
    placement.follows_template = is_allowed && has_its_targets;
  }
  if (!co_await judge_urls(experiment, refusals)) placement = {};
  refusals.announce(experiment.metadata.origin);
  if (placement.namespaces.empty() && !placement.follows_template) placement.blockage = refusals.text();
  co_return placement;
}

}  // namespace troupe::optimize
