#pragma once

#include <troupe/actors/nexus/options.hpp>
#include <troupe/actors/nexus/plan.hpp>

namespace troupe::nexus {

/// With `adopt_sources`, makes an algorithm an owner of just those sources on the hub that it uses. Without,
/// takes all algorithms off their owners.
Task<> settle_source_owners(Context& ctx, const Plan& plan, const Options& options);

}  // namespace troupe::nexus
