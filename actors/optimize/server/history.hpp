// What the embedded optimiser remembers of an experiment, in a ConfigMap. docs/optimize.md gives the format.
#pragma once

#include <span>

#include <troupe/actors/optimize/kinds/experiment.hpp>
#include <troupe/actors/optimize/search/problem.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {

inline constexpr const char* history_label = "stormforge.io/experiment-history";
inline constexpr const char* history_key = "history.json";
inline constexpr int history_version = 1;
/// A ConfigMap holds 1 MiB.
inline constexpr std::size_t max_history_bytes = std::size_t{900} << 10;

enum class TrialState : std::uint8_t { pending, completed, failed };
TROUPE_ENUM(TrialState, pending, completed, failed)

struct TrialRecord {
  std::int64_t number = 0;
  std::string ns;
  std::string name;
  TrialState state = TrialState::pending;
  bool baseline = false;
  search::Point assignments;
  search::Measurements values;
  std::string reason;
  std::string message;
  std::optional<Time> start_time;
  std::optional<Time> completion_time;

  search::Observation observation() const;
  static void schema(Schema<TrialRecord>& s);
};
TROUPE_FIELDS(TrialRecord, number, ns, name, state, baseline, assignments, values, reason, message,
              start_time, completion_time)

struct TrialHistory {
  int version = history_version;
  std::uint32_t seed = 0;
  std::int64_t next_number = 1;
  /// Trials that ran before this history began and have left no trace. They count against the budget.
  std::int64_t forgotten = 0;
  std::vector<std::int64_t> best;
  std::vector<TrialRecord> trials;

  std::int64_t spent() const { return forgotten + std::ssize(trials); }
  std::vector<search::Observation> observations() const;
};
TROUPE_FIELDS(TrialHistory, version, seed, next_number, forgotten, best, trials)

std::string history_name(std::string_view experiment);
/// Throws Error if it is damaged, or of a later version.
TrialHistory read_history(const ConfigMap& config_map);
/// Also works out `best`.
void write_history(ConfigMap& config_map, TrialHistory history, const Experiment& experiment);
/// Throws Error if the history of that many trials might not fit.
void check_history_fits(const Experiment& experiment, std::int32_t budget);

/// Takes the outcome of a finished trial.
void settle_record(TrialRecord& record, const Trial& trial);
/// Adds the trials that it lacks, under the numbers that their report URLs end in where those are free.
void absorb_trials(TrialHistory& history, std::span<const Trial> trials, const Experiment& experiment);

}  // namespace troupe::optimize
