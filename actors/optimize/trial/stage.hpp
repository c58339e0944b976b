// What each stage of a trial does about reach: it waits, at no cost in attempts, and never fails the trial.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/reach/targets.hpp>

namespace troupe::optimize {

using Stage = std::function<Task<Outcome>(Context&, Trial)>;

/// False while something is out of reach. The pass runs again when that changes.
Task<bool> may_go_on(Context& ctx, const Trial& trial);

/// Runs it for an unfinished trial that may go on. If it throws a refusal, the trial is blocked with `reason`
/// until the stage next saves it.
Task<Outcome> run_stage(Context& ctx, Trial trial, std::string reason, Stage stage);

/// What the trial has yet to touch, as far as its Experiment can be read.
Task<std::vector<Target>> targets_ahead(Context& ctx, const Trial& trial);

}  // namespace troupe::optimize
