// A suggestion is recorded before its Trial is created, and the Trial keeps its finalizer until its outcome
// is recorded. So a pending record without a Trial is one whose Trial is still to be made, and no crash loses
// or repeats one.
#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/search/search.hpp>
#include <troupe/actors/optimize/server/definition.hpp>
#include <troupe/actors/optimize/server/history.hpp>
#include <troupe/actors/optimize/server/suggester.hpp>

namespace troupe::optimize {
namespace {

class EmbeddedSuggester final : public Suggester {
 public:
  EmbeddedSuggester(Context& ctx, const Experiment& experiment, const std::vector<Trial>& trials)
      : ctx_(ctx), experiment_(experiment), trials_(trials) {
    auto stored = ctx.get<ConfigMap>(history_name(experiment.metadata.name));
    if (!stored || !stored->metadata.origin.controller()["uid"].is(experiment.metadata.uid)) return;
    try {
      history_ = read_history(*stored);
      stored_ = std::move(stored);
    } catch (const Error&) {
      // A history that is about to go must not keep its experiment from going.
      if (!is_deleting(experiment.metadata)) throw;
    }
  }

  void check_experiment() const override {
    search::check_problem(problem_of(experiment_));
    seed_of(experiment_);
    check_history_fits(experiment_, budget_of(experiment_));
  }

  bool knows_experiment() const override {
    return stored_ && value_of(experiment_.metadata.annotations, annotations::experiment_url) == url();
  }

  Task<Registration> register_experiment() override {
    const auto name = history_name(experiment_.metadata.name);
    auto found = co_await ctx_.fetch<ConfigMap>(name);
    if (found && is_left_by_namesake(*found)) {
      co_await ctx_.remove(*found, {.guarded = true, .reason = "it is an earlier experiment's history"});
      found.reset();
    }
    if (found && !may_resume(*found))
      co_return Registration{
          .refusal = fmt::format("the ConfigMap {} exists, and is not this experiment's history", name)};

    auto history =
        found
            ? read_history(*found)
            : TrialHistory{.seed = seed_of(experiment_).value_or(static_cast<std::uint32_t>(ctx_.random()))};
    absorb_trials(history, suggested_trials(), experiment_);
    co_await ctx_.upsert<ConfigMap>(
        name, [&](ConfigMap& stored) { write_history(stored, history, experiment_); }, Ownership::adopt);

    auto settings = experiment_.spec.optimization;
    if (std::ranges::find(settings, budget_setting, &Optimization::name) == settings.end())
      settings.push_back({budget_setting, std::to_string(budget_of(experiment_))});
    co_return Registration{
        .experiment_url = url(), .next_trial_url = url() + "/nextTrial", .optimization = settings};
  }

  Task<> delete_experiment() override {
    if (stored_)
      co_await ctx_.remove(*stored_, {.reason = "its experiment was deleted, with server-sync: delete"});
  }

  std::optional<NextTrial> foregone_answer() const override {
    for (const auto& record : history_.trials) {
      const auto is_its_trial = [&](const Trial& trial) { return is_pending_for(record, trial); };
      if (record.state == TrialState::pending && std::ranges::none_of(trials_, is_its_trial))
        return suggestion_for(record);
    }
    if (history_.spent() < budget_of(experiment_)) return std::nullopt;
    return once_all_are_in(fmt::format("the budget of {} trials is spent", budget_of(experiment_)));
  }

  Task<NextTrial> next(std::string ns) override {
    TrialRecord record{
        .number = history_.next_number, .ns = std::move(ns), .assignments = baseline_of(experiment_)};
    record.baseline = !record.assignments.empty() && !has_tried(record.assignments);
    if (!record.baseline) {
      auto point = co_await ctx_.blocking(
          [&] { return search::suggest(problem_of(experiment_), history_.observations(), history_.seed); });
      if (!point) co_return once_all_are_in("every point has been tried");
      record.assignments = std::move(*point);
    }
    for (const auto& parameter : experiment_.spec.parameters) {
      if (const auto constant = parameter.constant()) record.assignments[parameter.name] = *constant;
    }
    record.name = trial_name(experiment_, report_url(record));
    ++history_.next_number;
    history_.trials.push_back(record);
    co_await store();
    co_return suggestion_for(record);
  }

  void delivered() override {}

  bool awaits(const Trial& trial) const override {
    return std::ranges::any_of(history_.trials,
                               [&](const TrialRecord& record) { return is_pending_for(record, trial); });
  }

  Task<> report(const Trial& trial) override {
    if (!awaits(trial)) co_return;
    for (auto& record : history_.trials) {
      if (is_pending_for(record, trial)) settle_record(record, trial);
    }
    co_await store();
  }

  Task<> abandon(const Trial& trial) override {
    if (std::erase_if(history_.trials,
                      [&](const TrialRecord& record) { return is_pending_for(record, trial); }) > 0)
      co_await store();
  }

 private:
  std::string url() const { return "troupe:experiments/" + experiment_.metadata.key().str(); }
  std::string report_url(const TrialRecord& record) const {
    return fmt::format("{}/trials/{}", url(), record.number);
  }

  /// A trial that was taken over keeps its hosted URL, and is known by its name alone.
  bool is_pending_for(const TrialRecord& record, const Trial& trial) const {
    if (record.state != TrialState::pending || record.name != trial.metadata.name ||
        record.ns != trial.metadata.ns)
      return false;
    const auto given = value_of(trial.metadata.annotations, annotations::report_trial_url);
    return given == report_url(record) || given.starts_with("http");
  }

  /// A hand-made trial has no report URL, and spends no budget.
  std::vector<Trial> suggested_trials() const {
    auto suggested = trials_;
    std::erase_if(suggested, [](const Trial& trial) {
      return value_of(trial.metadata.annotations, annotations::report_trial_url).empty();
    });
    return suggested;
  }

  /// The garbage collector has yet to get to it.
  bool is_left_by_namesake(const ConfigMap& found) const {
    const auto owner = found.metadata.origin.controller();
    return owner["kind"].is(Experiment::kind.name) && owner["name"].is(experiment_.metadata.name) &&
           !owner["uid"].is(experiment_.metadata.uid);
  }

  /// Its own, or one that was orphaned or restored from a backup.
  bool may_resume(const ConfigMap& found) const {
    const auto owner = found.metadata.origin.controller();
    return owner ? owner["uid"].is(experiment_.metadata.uid) : found.data.contains(history_key);
  }

  bool has_tried(const search::Point& baseline) const {
    return std::ranges::any_of(history_.trials, [&](const TrialRecord& record) {
      return record.baseline || std::ranges::includes(record.assignments, baseline);
    });
  }

  NextTrial once_all_are_in(std::string why) const {
    if (std::ranges::find(history_.trials, TrialState::pending, &TrialRecord::state) != history_.trials.end())
      return Unavailable();
    return Stopped{std::move(why)};
  }

  Suggestion suggestion_for(const TrialRecord& record) const {
    Suggestion suggestion{.ns = record.ns, .report_url = report_url(record), .name = record.name};
    for (const auto& parameter : experiment_.spec.parameters) {
      const auto value = record.assignments.find(parameter.name);
      if (value != record.assignments.end() && !parameter.constant())
        suggestion.assignments.push_back({parameter.name, value->second});
    }
    if (record.baseline) suggestion.labels[labels::baseline] = "true";
    return suggestion;
  }

  Task<> store() {
    auto edited = *stored_;
    write_history(edited, history_, experiment_);
    const auto stored = co_await attempt(ctx_.update(edited));
    // Otherwise a later call of this pass would take the change as made.
    if (!stored) history_ = read_history(*stored_);
    if (!stored) throw Error(stored.error());
    stored_ = *stored;
  }

  Context& ctx_;
  const Experiment& experiment_;
  const std::vector<Trial>& trials_;
  std::optional<ConfigMap> stored_;
  TrialHistory history_;
};

}  // namespace

std::unique_ptr<Suggester> embedded_suggester(Context& ctx, const Experiment& experiment,
                                              const std::vector<Trial>& trials) {
  return std::make_unique<EmbeddedSuggester>(ctx, experiment, trials);
}

Task<> orphan_history(Context& ctx, const Experiment& experiment) {
  auto history = co_await ctx.fetch<ConfigMap>(history_name(experiment.metadata.name));
  if (!history) co_return;
  std::erase_if(history->metadata.owner_references,
                [&](const OwnerReference& owner) { return owner.uid == experiment.metadata.uid; });
  co_await ctx.update(*history);
}

}  // namespace troupe::optimize
