#pragma once

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {

/// Whether a copy that a receiver would withdraw must stay, since its cluster is also a shard under another
/// name, and has other work there. If so, or if it is too early to say, the pass is put off.
Task<bool> is_kept_by_a_duplicate(Pass& pass, const Site& site, Object copy);

}  // namespace troupe::detail
