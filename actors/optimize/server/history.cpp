#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/numbers.hpp>
#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/server/definition.hpp>
#include <troupe/actors/optimize/server/history.hpp>
#include <troupe/actors/optimize/server/new_trial.hpp>
#include <troupe/base/error.hpp>

namespace troupe::optimize {
namespace {

constexpr std::size_t max_kept_reason_bytes = 64;
constexpr std::size_t max_kept_message_bytes = 200;

TrialRecord record_of(const Trial& trial, const Experiment& experiment) {
  TrialRecord record{
      .ns = trial.metadata.ns, .name = trial.metadata.name, .baseline = is_baseline(trial, experiment)};
  for (const auto& [name, value] : trial.spec.assignments) record.assignments[name] = value;
  if (is_finished(trial)) settle_record(record, trial);
  return record;
}

TrialRecord largest_record(const Experiment& experiment) {
  const auto& named = experiment.spec.trial_template.metadata;
  TrialRecord record{.number = 99999,
                     .ns = std::string(63, 'n'),
                     .name = named.name + named.generate_name + experiment.metadata.name + "-99999",
                     .state = TrialState::completed,
                     .reason = std::string(max_kept_reason_bytes, 'r'),
                     .message = std::string(max_kept_message_bytes, 'm'),
                     .start_time = Time(),
                     .completion_time = Time()};
  for (const auto& parameter : experiment.spec.parameters) {
    auto& widest = record.assignments[parameter.name] = std::numeric_limits<std::int32_t>::min();
    if (!parameter.values.empty()) widest = std::ranges::max(parameter.values, {}, &std::string::size);
  }
  for (const auto& metric : experiment.spec.metrics)
    record.values[metric.name] = std::numeric_limits<double>::lowest();
  return record;
}

}  // namespace

void TrialRecord::schema(Schema<TrialRecord>& s) {
  s.field(&TrialRecord::ns).rename("namespace");
  s.field(&TrialRecord::baseline).omit_zero();
}

search::Observation TrialRecord::observation() const {
  using State = search::Observation::State;
  if (state == TrialState::pending) return {assignments, State::pending};
  return {assignments, state == TrialState::completed ? State::completed : State::failed, values};
}

std::vector<search::Observation> TrialHistory::observations() const {
  std::vector<search::Observation> all;
  std::ranges::transform(trials, std::back_inserter(all), &TrialRecord::observation);
  return all;
}

std::string history_name(std::string_view experiment) {
  return fmt::format("optimize-history-{}", experiment);
}

TrialHistory read_history(const ConfigMap& config_map) try {
  const auto stored = Object::parse(value_of(config_map.data, history_key));
  if (stored["version"].integer() != history_version)
    throw Error(fmt::format("its version is not {}, the only one that this program knows", history_version));
  return decode<TrialHistory>(stored.view());
} catch (const Error& error) {
  throw Error(ErrorKind::terminal, fmt::format("cannot read the history in the ConfigMap {}: {}",
                                               config_map.metadata.key().str(), error.what()));
}

void write_history(ConfigMap& config_map, TrialHistory history, const Experiment& experiment) {
  history.best.clear();
  for (const auto position : search::best_trials(problem_of(experiment), history.observations()))
    history.best.push_back(history.trials[position].number);
  config_map.metadata.labels[history_label] = experiment.metadata.name;
  config_map.data[history_key] = encode(history);
}

void check_history_fits(const Experiment& experiment, std::int32_t budget) {
  const auto room = max_history_bytes / (encode(largest_record(experiment)).size() + 1);
  if (std::cmp_greater(budget, room))
    throw Error(fmt::format("{} is {}, but the history has room for only {} of these trials", budget_setting,
                            budget, room));
}

void settle_record(TrialRecord& record, const Trial& trial) {
  const auto* failure = failure_of(trial);
  record.state = failure != nullptr ? TrialState::failed : TrialState::completed;
  record.start_time = trial.status.start_time;
  record.completion_time = trial.status.completion_time;
  if (failure != nullptr) {
    record.reason = truncate_utf8(failure->reason, max_kept_reason_bytes);
    record.message = truncate_utf8(failure->message, max_kept_message_bytes);
    // A trial that only broke a bound was measured in full, and shows where the bound lies.
    if (failure->reason != "MetricBound") return;
  }
  for (const auto& value : trial.spec.values) {
    if (const auto number = parse_measurement(value.value)) record.values[value.name] = *number;
  }
}

void absorb_trials(TrialHistory& history, std::span<const Trial> trials, const Experiment& experiment) {
  const bool is_new = history.next_number == 1;
  std::set<Key> known;
  std::set<std::int64_t> numbers;
  for (const auto& record : history.trials) {
    known.insert({record.ns, record.name});
    numbers.insert(record.number);
  }
  std::int64_t abandoned = 0;
  std::vector<TrialRecord> unnumbered;
  for (const auto& trial : trials) {
    if (known.contains(trial.metadata.key())) continue;
    auto record = record_of(trial, experiment);
    record.number =
        trial_number(value_of(trial.metadata.annotations, annotations::report_trial_url)).value_or(0);
    history.next_number = std::max(history.next_number, record.number + 1);
    if (is_abandoned(trial)) {
      ++abandoned;
    } else {
      const bool numbered = record.number > 0 && numbers.insert(record.number).second;
      (numbered ? history.trials : unnumbered).push_back(std::move(record));
    }
  }
  if (is_new)
    history.forgotten =
        std::max<std::int64_t>(history.next_number - 1 - abandoned - std::ssize(history.trials), 0);
  for (auto& record : unnumbered) {
    record.number = history.next_number++;
    history.trials.push_back(std::move(record));
  }
  std::ranges::sort(history.trials, {}, &TrialRecord::number);
}

}  // namespace troupe::optimize
