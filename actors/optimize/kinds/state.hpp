// What the stored fields of a Trial or an Experiment mean.
#pragma once

#include <span>

#include <troupe/actors/optimize/kinds/experiment.hpp>

namespace troupe::optimize {

ConditionStatus status_of(const Trial& trial, std::string_view condition);
bool is_true(const Trial& trial, std::string_view condition);
void set_condition(Trial& trial, std::string_view condition, ConditionStatus status, Time now,
                   std::string_view reason = {}, std::string_view message = {});
void fail(Trial& trial, Time now, std::string_view reason, std::string_view message);
/// Null unless it has failed.
const ProbedCondition* failure_of(const Trial& trial);
/// When the condition took its present status; the trial's creation if it has none.
Time transition_of(const Trial& trial, std::string_view condition);

bool is_finished(const Trial& trial);
/// Unfinished, or not yet torn down: it still occupies its namespace.
bool is_active(const Trial& trial);
bool is_abandoned(const Trial& trial);
/// When it is to be deleted, if ever.
std::optional<Time> expiry_of(const Trial& trial);

/// Any initializer holds back the patches.
bool has_initializer(const Trial& trial);
void set_initializer(Trial& trial, std::string_view name, bool present);

Key experiment_key(const Trial& trial);
/// Whether a patch or a metric with this target means the trial's own Job.
bool means_trial_job(const Trial& trial, const ObjectReference& reference);
std::string run_job_name(const Trial& trial);
bool is_baseline(const Trial& trial, const Experiment& experiment);

/// Its content is kept out of the Trial's status, which more people may read than the Secret.
bool patches_secret(const PatchOperation& operation);
/// Stored in its place: the schema takes no empty string, and this cannot be sent as a patch by mistake.
inline constexpr std::string_view withheld_patch = "withheld";
/// Withholds those that were stored with their content and will not be sent again. Says whether there were
/// any.
bool forget_secret_patches(Trial& trial);

/// Sets the phase and the other strings that `kubectl get` shows.
void summarise(Trial& trial);

/// It has a target, rather than a service to ask.
bool reads_cluster(const Metric& metric);

bool is_finished(const Experiment& experiment);
std::int32_t replicas_of(const Experiment& experiment);
/// Throws Error if it is malformed.
Selector trial_selector(const Experiment& experiment);
/// Sets the phase and the count of active trials.
void summarise(Experiment& experiment, std::span<const Trial> trials);

}  // namespace troupe::optimize
