#include <algorithm>
#include <mutex>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/server/definition.hpp>
#include <troupe/actors/optimize/server/namespaces.hpp>
#include <troupe/actors/optimize/server/next_trial.hpp>

namespace troupe::optimize {
namespace {

/// One for all experiments.
class CreationPace {
 public:
  /// Zero if the caller may go now, which uses up the turn.
  Duration wait(Instant now, Duration interval) {
    const std::scoped_lock lock(mutex_);
    if (now < next_) return next_ - now;
    next_ = now + interval;
    return 0s;
  }

 private:
  std::mutex mutex_;
  Instant next_ = Instant::min();
};

/// The core's back-off would not do: a pass that only waits for its turn counts as a success, and resets it.
struct Holdoff {
  Instant until = Instant::min();
  Duration length{};

  Outcome extend(Instant now) {
    length = std::clamp<Duration>(length * 2, 1s, 1min);
    until = now + length;
    return after(length);
  }
};

struct CreationMemory {
  Holdoff trials;
  Holdoff namespaces;
  std::string spare_namespace;
};

Task<bool> already_exists(Context& ctx, const Trial& wanted) {
  const auto found = co_await ctx.fetch(Trial::kind, wanted.metadata.key());
  co_return found && found->metadata()["annotations"][annotations::report_trial_url].is(
                         value_of(wanted.metadata.annotations, annotations::report_trial_url));
}

Task<Outcome> deliver(Context& ctx, const Experiment& experiment, const Suggestion& suggestion,
                      Suggester& suggester) {
  const auto trial = new_trial(experiment, suggestion);
  // It was suggested for a namespace that has since been withdrawn, and may be run in another.
  if (!co_await may_have_trials_in(ctx, experiment.metadata.origin, suggestion.ns)) {
    co_await suggester.abandon(trial);
    co_return again();
  }
  const auto created = co_await attempt(ctx.create(trial));
  // An earlier try may have made it, and lost the reply.
  if (created ||
      (created.error().already_exists() && !suggestion.name.empty() && co_await already_exists(ctx, trial))) {
    suggester.delivered();
    ctx.state<CreationMemory>().trials = {};
    ctx.state<CreationMemory>().spare_namespace.clear();
    co_return again();
  }
  const auto& error = created.error();
  // It may yet turn up, so the suggestion stands.
  if (is_passing(error) || error.outcome_unknown()) throw Error(error);
  co_await suggester.abandon(trial);
  if (!is_invalid(error)) throw Error(error);
  co_return co_await finish_experiment(ctx, experiment, conditions::experiment_failed,
                                       "InvalidExperimentDefinition", error.what());
}

Task<Outcome> act_on(Context& ctx, Experiment experiment, NextTrial answer, Suggester& suggester) {
  if (const auto* suggestion = std::get_if<Suggestion>(&answer))
    co_return co_await deliver(ctx, experiment, *suggestion, suggester);
  if (const auto* unavailable = std::get_if<Unavailable>(&answer))
    co_return unavailable->retry_in ? after(*unavailable->retry_in) : done();
  experiment.metadata.annotations.erase(annotations::next_trial_url);
  co_return co_await finish_experiment(ctx, experiment, conditions::experiment_complete, "Stopped",
                                       std::get<Stopped>(answer).why);
}

Task<Outcome> place_and_ask(Context& ctx, const Experiment& experiment, const std::vector<Trial>& trials,
                            const Placement& placement, Suggester& suggester, const Options& options) {
  auto& memory = ctx.state<CreationMemory>();
  auto vacancy = find_vacancy(ctx, experiment, trials, placement, options, memory.spare_namespace);
  if (!vacancy) {
    if (std::ranges::none_of(trials, is_active))
      warn(ctx, experiment.metadata.origin, "NoNamespace",
           "no watched namespace is free for a trial, and none can be made");
    co_return done();
  }
  if (vacancy->ns.empty() && memory.namespaces.until > ctx.instant())
    co_return after(memory.namespaces.until - ctx.instant());
  if (const auto wait = ctx.shared<CreationPace>().wait(ctx.instant(), options.trial_creation_interval);
      wait > 0s)
    co_return after(wait);

  if (vacancy->ns.empty()) {
    const auto made = co_await attempt(create_namespace(ctx, experiment));
    if (!made) {
      rethrow_if_passing(made.error());
      warn(ctx, experiment.metadata.origin, "NamespaceRefused", made.error().what());
      co_return memory.namespaces.extend(ctx.instant());
    }
    if (ctx.dry_run()) co_return done();  // It does not exist, so all that follows would be refused.
    memory.namespaces = {};
    memory.spare_namespace = vacancy->ns = *made;
  }
  if (vacancy->needs_furnishing)
    co_await furnish_namespace(ctx, experiment.spec.trial_template.spec, vacancy->ns);
  co_return co_await act_on(ctx, experiment, co_await suggester.next(vacancy->ns), suggester);
}

}  // namespace

Task<Result<void>> validate(Context& ctx, const Experiment& experiment, const Suggester& suggester) {
  co_return co_await attempt(ctx.blocking([&] {
    suggester.check_experiment();
    check_definition(experiment);
  }));
}

Task<Outcome> finish_experiment(Context& ctx, Experiment experiment, std::string condition,
                                std::string reason, std::string message) {
  experiment.spec.replicas = 0;
  apply_condition(experiment.status.conditions, condition, ConditionStatus::True, ctx.now(), reason, message);
  co_await ctx.update(experiment);
  co_return again();
}

Task<Outcome> start_next_trial(Context& ctx, Experiment experiment, const std::vector<Trial>& trials,
                               const Placement& placement, Suggester& suggester, const Options& options) {
  const auto active = std::ranges::count_if(trials, is_active);
  if (value_of(experiment.metadata.annotations, annotations::next_trial_url).empty()) co_return done();
  if (active >= replicas_of(experiment) || active != experiment.status.active_trials.value_or(0))
    co_return done();
  auto& holdoff = ctx.state<CreationMemory>().trials;
  if (holdoff.until > ctx.instant()) co_return after(holdoff.until - ctx.instant());

  // An edit has spoilt it, and another can mend it.
  if (const auto valid = co_await validate(ctx, experiment, suggester); !valid) {
    warn(ctx, experiment.metadata.origin, "InvalidExperimentDefinition", valid.error().what());
    co_return done();
  }
  const auto foregone = suggester.foregone_answer();
  if (!placement.blockage.empty() && !(foregone && std::holds_alternative<Stopped>(*foregone)))
    co_return done();
  const auto outcome =
      foregone ? co_await attempt(act_on(ctx, experiment, *foregone, suggester))
               : co_await attempt(place_and_ask(ctx, experiment, trials, placement, suggester, options));
  if (outcome) co_return *outcome;
  const auto& error = outcome.error();
  if (error.kind() == ErrorKind::stale || error.kind() == ErrorKind::not_leader || error.conflict())
    throw Error(error);
  warn(ctx, experiment.metadata.origin, "TrialNotCreated", error.what());
  co_return holdoff.extend(ctx.instant());
}

}  // namespace troupe::optimize
