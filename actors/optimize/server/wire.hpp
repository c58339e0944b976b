// The bodies of the Experiments API.
#pragma once

#include <troupe/actors/optimize/server/new_trial.hpp>

namespace troupe::optimize::wire {

/// The server is not told of constants, so they are worked into the constraints.
Json experiment_body(const Experiment& experiment);
/// Null if there is no baseline.
Json baseline_body(const Experiment& experiment);
Json report_body(const Trial& trial);

/// Throws Error unless the server's record has the same parameters and metrics.
void check_same_definition(const Experiment& experiment, JsonView record);
/// Fills in the assignments and the labels. Throws Error if it is malformed.
void read_suggestion(Suggestion& suggestion, JsonView body);

}  // namespace troupe::optimize::wire
