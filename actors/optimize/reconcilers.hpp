#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/experiment.hpp>
#include <troupe/actors/optimize/options.hpp>

namespace troupe::optimize {

// Of an Experiment, which may be going or gone.

/// Keeps its status, completes its trials, and deletes them when their time has come.
Task<Outcome> reconcile_experiment(Context& ctx);
/// Reports its finished trials to the optimiser, and creates those that it suggests.
Task<Outcome> reconcile_server(Context& ctx, const Options& options);

// Of a Trial, in the order in which they act. Only the first two see one that is being deleted.

/// Blocks it while anything ahead of it is out of reach, and ends its Jobs when it is cut off.
Task<Outcome> reconcile_reach(Context& ctx);
Task<Outcome> reconcile_setup(Context& ctx, const Options& options);
Task<Outcome> reconcile_patches(Context& ctx, Trial trial);
Task<Outcome> reconcile_readiness(Context& ctx, Trial trial);
Task<Outcome> reconcile_run(Context& ctx, Trial trial);
Task<Outcome> reconcile_metrics(Context& ctx, Trial trial, const Options& options);

}  // namespace troupe::optimize
