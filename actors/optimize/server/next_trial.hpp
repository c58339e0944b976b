#pragma once

#include <troupe/actors/optimize/server/placement.hpp>
#include <troupe/actors/optimize/server/suggester.hpp>

namespace troupe::optimize {

/// Starts one trial, if there is room for it and the optimiser has one; or ends the experiment.
Task<Outcome> start_next_trial(Context& ctx, Experiment experiment, const std::vector<Trial>& trials,
                               const Placement& placement, Suggester& suggester, const Options& options);

/// Off the scheduler's threads, since showing that constraints can be met may take a search.
Task<Result<void>> validate(Context& ctx, const Experiment& experiment, const Suggester& suggester);
/// Sets the condition, and no more trials start.
Task<Outcome> finish_experiment(Context& ctx, Experiment experiment, std::string condition,
                                std::string reason, std::string message);

}  // namespace troupe::optimize
