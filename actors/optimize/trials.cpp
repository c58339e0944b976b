#include <map>

#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/trials.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

Trial outline_of(const Object& object) {
  Trial trial{.metadata = decode<Metadata>(object.metadata())};
  const auto reference = object["spec"]["experimentRef"];
  trial.spec.experiment_ref = {.ns = reference["namespace"].string(), .name = reference["name"].string()};
  for (const auto condition : object["status"]["conditions"].elements()) {
    trial.status.conditions.push_back({condition["type"].string(), condition["status"].is("True")
                                                                       ? ConditionStatus::True
                                                                       : ConditionStatus::Unknown});
  }
  return trial;
}

}  // namespace

Task<Trials> trials_of(Context& ctx, const Experiment& experiment) {
  PartialList<Trial> listed;
  if (auto selector = result_of([&] { return trial_selector(experiment); })) {
    listed = ctx.try_list<Trial>({.selector = std::move(*selector), .ns = ""});
  } else {
    for (const auto& object : ctx.list(Trial::kind, {.ns = ""}))
      listed.unreadable.emplace_back(object, selector.error().during("spec.selector"));
  }
  std::map<std::string, bool> verdicts;
  const auto is_its_own = [&](const Trial& trial) -> Task<bool> {
    if (experiment_key(trial) != experiment.metadata.key()) co_return false;
    const auto [verdict, is_new] = verdicts.try_emplace(trial.metadata.ns);
    if (is_new)
      verdict->second = co_await may_have_trials_in(ctx, experiment.metadata.origin, trial.metadata.ns);
    co_return verdict->second;
  };
  Trials trials;
  for (auto& trial : listed.items) {
    if (co_await is_its_own(trial)) trials.all.push_back(std::move(trial));
  }
  trials.known_count = trials.all.size();
  for (const auto& [object, error] : listed.unreadable) {
    auto outline = outline_of(object);
    if (!co_await is_its_own(outline)) continue;
    if (trials.problem.empty()) trials.problem = error.what();
    trials.all.push_back(std::move(outline));
  }
  co_return trials;
}

Task<bool> is_swept_away(Context& ctx, const Experiment& experiment) {
  if (!is_deleting(experiment.metadata)) co_return false;
  if (co_await ctx.being_uninstalled(Experiment::kind)) co_return true;
  const auto space = co_await ctx.fetch(kinds::namespace_, experiment.metadata.ns);
  co_return !space || (space->terminating() && decode<Metadata>(space->metadata()).deletion_timestamp <=
                                                   experiment.metadata.deletion_timestamp);
}

}  // namespace troupe::optimize
