#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>

namespace troupe::optimize {
namespace {

std::vector<std::string> initializers_of(const Trial& trial) {
  const auto list = value_of(trial.metadata.annotations, annotations::initializer);
  std::vector<std::string> names;
  for (const auto name : split(list, ',')) {
    if (!trim(name).empty()) names.emplace_back(trim(name));
  }
  return names;
}

std::string_view phase_of(const Trial& trial) {
  using namespace conditions;
  const auto stored = [&](const char* type) {
    return condition_in(trial.status.conditions, type) != nullptr;
  };
  if (stored(blocked) && !is_finished(trial)) return "Blocked";
  if (has_initializer(trial)) return "Setting up";
  if (is_true(trial, complete)) return "Completed";
  if (is_true(trial, failed)) return "Failed";
  if (stored(observed)) return is_true(trial, observed) ? "Captured" : "Capturing";
  if (is_true(trial, ready)) return trial.status.start_time ? "Running" : "Stabilized";
  if (stored(ready)) return "Waiting";
  if (stored(patched)) return is_true(trial, patched) ? "Patched" : "Patching";
  if (is_true(trial, setup_deleted)) return "Setup Deleted";
  if (status_of(trial, setup_deleted) == ConditionStatus::False) return "Tearing Down";
  if (stored(setup_created)) return is_true(trial, setup_created) ? "Setup Created" : "Setting up";
  return "Created";
}

bool is_blocked(const Experiment& experiment, std::span<const Trial> trials) {
  if (experiment.status.active_trials == 0)
    return replicas_of(experiment) > 0 && !blocked_by(experiment.status.conditions).empty();
  return std::ranges::all_of(trials, [](const Trial& trial) {
    return !is_active(trial) || !blocked_by(trial.status.conditions).empty();
  });
}

std::string_view phase_of(const Experiment& experiment, std::span<const Trial> trials) {
  if (is_deleting(experiment.metadata)) return "Deleted";
  for (const auto& condition : experiment.status.conditions) {
    if (condition.status != ConditionStatus::True) continue;
    if (condition.type == conditions::experiment_complete) return "Completed";
    if (condition.type == conditions::experiment_failed) return "Failed";
  }
  if (is_blocked(experiment, trials)) return "Blocked";
  if (experiment.status.active_trials > 0) return "Running";
  if (replicas_of(experiment) == 0) return "Paused";
  if (!trials.empty()) return "Idle";
  return value_of(experiment.metadata.annotations, annotations::experiment_url).empty() ? "Never run"
                                                                                        : "Created";
}

}  // namespace

std::optional<IntOrString> Parameter::constant() const {
  if (values.size() == 1) return values.front();
  if (values.empty() && min == max) return min;
  return std::nullopt;
}

bool Parameter::admits(const IntOrString& value) const {
  if (const auto* text = std::get_if<std::string>(&value))
    return std::ranges::find(values, *text) != values.end();
  return values.empty() && min <= std::get<std::int32_t>(value) && std::get<std::int32_t>(value) <= max;
}

ConditionStatus status_of(const Trial& trial, std::string_view condition) {
  return status_in(trial.status.conditions, condition);
}

bool is_true(const Trial& trial, std::string_view condition) {
  return status_of(trial, condition) == ConditionStatus::True;
}

void set_condition(Trial& trial, std::string_view condition, ConditionStatus status, Time now,
                   std::string_view reason, std::string_view message) {
  apply_condition(trial.status.conditions, condition, status, now, reason, message);
}

void fail(Trial& trial, Time now, std::string_view reason, std::string_view message) {
  set_condition(trial, conditions::failed, ConditionStatus::True, now, reason, message);
}

const ProbedCondition* failure_of(const Trial& trial) {
  return is_true(trial, conditions::failed) ? condition_in(trial.status.conditions, conditions::failed)
                                            : nullptr;
}

Time transition_of(const Trial& trial, std::string_view condition) {
  const auto* stored = condition_in(trial.status.conditions, condition);
  return stored != nullptr ? stored->last_transition_time
                           : trial.metadata.creation_timestamp.value_or(Time());
}

bool is_finished(const Trial& trial) {
  return is_true(trial, conditions::complete) || is_true(trial, conditions::failed);
}

bool is_active(const Trial& trial) {
  const auto* teardown = condition_in(trial.status.conditions, conditions::setup_deleted);
  return !is_finished(trial) || (teardown != nullptr && teardown->status != ConditionStatus::True);
}

bool is_abandoned(const Trial& trial) { return is_deleting(trial.metadata) && !is_finished(trial); }

std::optional<Time> expiry_of(const Trial& trial) {
  const auto& after_failure = trial.spec.ttl_seconds_after_failure;
  const auto ttl =
      failure_of(trial) != nullptr && after_failure ? after_failure : trial.spec.ttl_seconds_after_finished;
  if (is_active(trial) || !ttl || *ttl < 0) return std::nullopt;
  Time finished;
  for (const auto* type : {conditions::complete, conditions::failed, conditions::setup_deleted}) {
    if (is_true(trial, type)) finished = std::max(finished, transition_of(trial, type));
  }
  return finished + std::chrono::seconds(*ttl);
}

bool has_initializer(const Trial& trial) { return !initializers_of(trial).empty(); }

void set_initializer(Trial& trial, std::string_view name, bool present) {
  auto names = initializers_of(trial);
  if ((std::erase(names, name) > 0) == present) return;
  if (present) names.emplace_back(name);
  trial.metadata.annotations[annotations::initializer] = fmt::to_string(fmt::join(names, ","));
  if (names.empty()) trial.metadata.annotations.erase(annotations::initializer);
}

Key experiment_key(const Trial& trial) {
  const auto reference = trial.spec.experiment_ref.value_or(ObjectReference());
  Key key{reference.ns, reference.name};
  if (key.ns.empty()) key.ns = trial.metadata.ns;
  if (key.name.empty()) key.name = value_of(trial.metadata.labels, labels::experiment);
  if (key.name.empty()) key.name = trial.metadata.name;
  return key;
}

bool means_trial_job(const Trial& trial, const ObjectReference& reference) {
  if (reference.kind != "Job") return false;
  if (!reference.api_version.empty() && reference.api_version != "batch/v1") return false;
  if (!reference.ns.empty() && reference.ns != trial.metadata.ns) return false;
  const auto& fixed_name = trial.spec.job_template.metadata.name;
  if (fixed_name.empty()) return trial.metadata.name.starts_with(reference.name);
  return reference.name.empty() || reference.name == fixed_name;
}

std::string run_job_name(const Trial& trial) {
  const auto& fixed_name = trial.spec.job_template.metadata.name;
  return fixed_name.empty() ? trial.metadata.name : fixed_name;
}

bool is_baseline(const Trial& trial, const Experiment& experiment) {
  if (value_of(trial.metadata.labels, labels::baseline) == "true") return true;
  return std::ranges::all_of(experiment.spec.parameters, [&](const Parameter& parameter) {
    const auto assigned = std::ranges::find(trial.spec.assignments, parameter.name, &Assignment::name);
    return assigned != trial.spec.assignments.end() && assigned->value == parameter.baseline;
  });
}

bool patches_secret(const PatchOperation& operation) { return operation.target_ref.kind == "Secret"; }

bool forget_secret_patches(Trial& trial) {
  const bool sends_no_more =
      is_finished(trial) || is_deleting(trial.metadata) || is_true(trial, conditions::patched);
  bool any = false;
  for (auto& operation : trial.status.patch_operations) {
    if (!patches_secret(operation) || (operation.attempts_remaining > 0 && !sends_no_more)) continue;
    if (std::exchange(operation.data.value, withheld_patch) != withheld_patch) any = true;
  }
  return any;
}

void summarise(Trial& trial) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : trial.spec.assignments) assignments.push_back(name + "=" + text_of(value));
  std::vector<std::string> values;
  for (const auto& value : trial.spec.values) {
    if (value.attempts_remaining <= 0) values.push_back(value.name + "=" + value.value);
  }
  const auto* failure = failure_of(trial);
  trial.status.phase = phase_of(trial);
  trial.status.assignments = fmt::to_string(fmt::join(assignments, ", "));
  trial.status.values = failure != nullptr ? failure->message : fmt::to_string(fmt::join(values, ", "));
}

bool reads_cluster(const Metric& metric) { return metric.type.empty() || metric.type == "kubernetes"; }

bool is_finished(const Experiment& experiment) {
  return status_in(experiment.status.conditions, conditions::experiment_complete) == ConditionStatus::True ||
         status_in(experiment.status.conditions, conditions::experiment_failed) == ConditionStatus::True;
}

std::int32_t replicas_of(const Experiment& experiment) {
  return is_deleting(experiment.metadata) ? 0 : experiment.spec.replicas.value_or(1);
}

Selector trial_selector(const Experiment& experiment) {
  return experiment.spec.selector ? experiment.spec.selector->compiled()
                                  : Selector::matching({{labels::experiment, experiment.metadata.name}});
}

void summarise(Experiment& experiment, std::span<const Trial> trials) {
  experiment.status.active_trials = static_cast<std::int32_t>(std::ranges::count_if(
      trials, [](const Trial& trial) { return is_active(trial) && !is_abandoned(trial); }));
  experiment.status.phase = phase_of(experiment, trials);
}

}  // namespace troupe::optimize
