#pragma once

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {

/// What the pacer counts a write under. A generated name counts under its prefix if the last object that this
/// reconciler made so has already gone.
std::size_t paced_target(Pass& pass, const Site& site, const Write& write);

/// What the pacer must know of a write by this pass.
Pacer::Content content_of(const Pass& pass, const Write& write, const Object& base);

/// Has the pass run again when the write is due, and tells people once whom it is fighting. Gives the reason.
Task<Error> give_way(Pass& pass, const Site& site, const Write& write, std::size_t target,
                     Pacer::Delay delay);

}  // namespace troupe::detail
