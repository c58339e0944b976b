// What a namespace that is made for trials may be: no freer than its experiment's own, and with no more
// rights for its setup tasks than the `edit` role has.
#pragma once

#include <troupe/actors/optimize/options.hpp>
#include <troupe/actors/optimize/reach/refusals.hpp>

namespace troupe::optimize {

/// Of an experiment that has a `namespaceTemplate`. Says whether it is allowed.
Task<bool> judge_namespace_template(Context& ctx, const Experiment& experiment, const Options& options,
                                    Refusals& refusals);

/// From a template that was allowed.
Json namespace_from_template(Context& ctx, const Experiment& experiment);

}  // namespace troupe::optimize
