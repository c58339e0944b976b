#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <troupe/actors/optimize/commands/results.hpp>
#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/server/definition.hpp>
#include <troupe/actors/optimize/server/history.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

/// Anyone may write a Trial that names the experiment, so the experiment's side has to have agreed.
Task<bool> has_trials_in(Client& client, const Experiment& experiment, std::string ns) {
  const auto& spec = experiment.spec;
  const auto& home = experiment.metadata.ns;
  const auto noted = value_of(experiment.metadata.annotations, annotations::trial_namespaces);
  if (ns == home || ns == spec.trial_template.metadata.ns || std::ranges::count(split(noted, ','), ns) > 0)
    co_return true;
  const auto there = co_await attempt(client.get(kinds::namespace_, {.name = ns}));
  const auto here = co_await attempt(client.get(kinds::namespace_, {.name = home}));
  // A user who may not read namespaces is better served by too many trials than by too few.
  if (!there || !here || !*there || !*here) co_return spec.namespace_selector || spec.namespace_template;
  // One that was made for it is among those noted.
  co_return (*here)->label(labels::accept_prefix + ns) == "true" ||
      (spec.namespace_selector &&
       spec.namespace_selector->compiled().matches((*there)->metadata()["labels"]));
}

Task<TrialHistory> history_of_trials(Client& client, const Experiment& experiment) {
  Query query{.kind = Trial::kind, .label_selector = trial_selector(experiment).str()};
  const auto& spec = experiment.spec;
  auto objects = co_await attempt(client.list(query));
  // The user may have rights in one namespace only, which is enough unless trials run elsewhere.
  if (!objects && objects.error().status().code == 403 && !spec.namespace_selector &&
      !spec.namespace_template) {
    query.ns =
        spec.trial_template.metadata.ns.empty() ? experiment.metadata.ns : spec.trial_template.metadata.ns;
    objects = co_await client.list(query);
  }
  if (!objects) throw Error(objects.error());

  std::vector<Trial> trials;
  std::map<std::string, bool> verdicts;
  for (const auto& object : *objects) {
    const auto [verdict, is_new] = verdicts.try_emplace(std::string(object.ns()));
    if (is_new) verdict->second = co_await has_trials_in(client, experiment, verdict->first);
    if (!verdict->second) continue;
    auto trial = decode<Trial>(object);
    if (experiment_key(trial) == experiment.metadata.key()) trials.push_back(std::move(trial));
  }
  TrialHistory history;
  absorb_trials(history, trials, experiment);
  co_return history;
}

Task<TrialHistory> fetch_history(Client& client, const Experiment& experiment) {
  if (!value_of(experiment.metadata.annotations, annotations::experiment_url).starts_with("http")) {
    const auto stored = co_await client.get(kinds::config_map,
                                            {experiment.metadata.ns, history_name(experiment.metadata.name)});
    if (stored && stored->controller()["uid"].is(experiment.metadata.uid))
      co_return read_history(decode<ConfigMap>(*stored));
  }
  co_return co_await history_of_trials(client, experiment);
}

std::int64_t known_budget(const Experiment& experiment) try {
  const auto& settings = experiment.spec.optimization;
  return std::ranges::find(settings, budget_setting, &Optimization::name) == settings.end()
             ? 0
             : budget_of(experiment);
} catch (const Error&) {
  return 0;  // What has been measured is still worth showing.
}

}  // namespace

Task<Report> fetch_report(Client& client, Key experiment) {
  const auto object = co_await client.get(Experiment::kind, experiment);
  if (!object)
    throw Error(
        fmt::format("there is no Experiment {:?} in the namespace {:?}", experiment.name, experiment.ns));
  const auto stored = decode<Experiment>(*object);
  Report report{.name = experiment.name,
                .namespace_name = experiment.ns,
                .phase = stored.status.phase.value_or(""),
                .budget = known_budget(stored),
                .problem = problem_of(stored)};
  const auto history = co_await fetch_history(client, stored);
  for (const auto& record : history.trials) {
    report.trials.push_back({.number = record.number,
                             .observation = record.observation(),
                             .baseline = record.baseline,
                             .failure_reason = record.reason,
                             .failure_message = record.message,
                             .start_time = record.start_time,
                             .completion_time = record.completion_time});
  }
  co_return report;
}

}  // namespace troupe::optimize
