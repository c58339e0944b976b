#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {

// Reads the raw object, so that an Experiment which cannot be decoded does not cut its trials off.
bool names_namespace(Context& ctx, const Object& experiment, const std::string& ns) {
  const auto spec = experiment["spec"];
  const auto in_use = experiment.metadata()["annotations"][annotations::trial_namespaces].string();
  if (spec["trialTemplate"]["metadata"]["namespace"].is(ns) || std::ranges::count(split(in_use, ','), ns) > 0)
    return true;
  const auto selector = result_of([&] { return Selector::from_label_selector(spec["namespaceSelector"]); });
  const auto space = ctx.get(kinds::namespace_, ns);
  return selector && space && selector->matches(space->metadata()["labels"]);
}

std::string home_of(Context& ctx, const std::string& ns) {
  const auto space = ctx.get(kinds::namespace_, ns).value_or(Object());
  return std::string(space.label(labels::made_for).value_or(ns));
}

std::string not_accepted(Context& ctx, std::string_view host, const std::string& guest) {
  return fmt::format("the namespace {0} has not accepted {1}: its owner can give it the label {2}{1}=true",
                     host, home_of(ctx, guest), labels::accept_prefix);
}

Task<bool> may_have_trials_in(Context& ctx, Object experiment, std::string ns) {
  const std::string home(experiment.ns());
  if (ns == home) co_return true;
  if (!co_await ctx.reaches(home, ns)) co_return false;
  co_return names_namespace(ctx, experiment, ns) || co_await ctx.reaches(ns, home);
}

Task<std::optional<Object>> cached_experiment_of(Context& ctx, const Trial& trial) {
  const auto key = experiment_key(trial);
  const bool is_watched = co_await ctx.reaches(key.ns, key.ns);
  co_return is_watched ? ctx.get(Experiment::kind, key) : std::nullopt;
}

Task<std::string> why_cut_off(Context& ctx, const Trial& trial) {
  const auto key = experiment_key(trial);
  const auto& ns = trial.metadata.ns;
  if (key.ns == ns) co_return "";
  const auto refusal = "refused to run a trial of the Experiment " + key.str() + ": ";
  if (!co_await ctx.reaches(key.ns, ns)) co_return refusal + not_accepted(ctx, ns, key.ns);
  const auto experiment = co_await cached_experiment_of(ctx, trial);
  if (!experiment || co_await may_have_trials_in(ctx, *experiment, ns)) co_return "";
  co_return fmt::format("{}it does not place its trials in {}, and {}", refusal, ns,
                        not_accepted(ctx, key.ns, ns));
}

}  // namespace troupe::optimize
