// What a trial's setup Jobs and its run Job have in common.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/trial.hpp>

namespace troupe::optimize {

StringMap job_labels(const Trial& trial, const char* role);
void append_assignment_env(Json& env, const Trial& trial);
/// Turns each number or boolean that is given as a variable's value into the string that a pod needs.
void stringify_env(Json& env);

/// Absent unless it is True.
JsonView true_condition(const Object& object, std::string_view type);
/// The pod's PodScheduled condition, if it says that no node fits.
JsonView unschedulable_condition(const Object& pod);

/// Those in the trial's namespace with its labels for that role, or else that `selector` finds. The
/// leftovers of an earlier trial of the same name are not among them.
std::vector<Object> jobs_of(Context& ctx, const Trial& trial, const char* role,
                            const std::optional<Selector>& selector = {});
Selector pod_selector(const Object& job);
/// From the cache, which has only pods with a trial's label.
std::vector<Object> cached_pods_of(Context& ctx, const Object& job);

/// What came of creating a Job. If both are unset, it is there.
struct Launch {
  std::optional<Duration> retry_in;
  /// It is invalid, or has been refused for two minutes.
  std::optional<Error> refusal;
};
Task<Launch> launch_job(Context& ctx, const Trial& trial, const Json& job, bool forbidden_is_final = false);

}  // namespace troupe::optimize
