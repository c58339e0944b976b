// The objects that a trial has yet to patch or read, for judging them before any is touched.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/experiment.hpp>

namespace troupe::optimize {

struct Target {
  Kind kind;
  /// A list has no name.
  Key key;
  Writes writes = Writes::none;
};

/// Nothing if the target is the Trial itself.
std::optional<ObjectReference> metric_reference(const MetricTarget& target, const Trial& trial);

/// `experiment` may be null. A malformed reference is left out, since it fails the trial in its turn.
Task<std::vector<Target>> targets_ahead(Context& ctx, const Experiment* experiment, const Trial& trial);

}  // namespace troupe::optimize
