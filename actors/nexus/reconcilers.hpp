#pragma once

#include <troupe/actors/nexus/options.hpp>
#include <troupe/actors/nexus/plan.hpp>

namespace troupe::nexus {

/// On the hub: hands the shards a plan for one object, and writes what they report into its status.
Task<Outcome> fan_out(Context& ctx, const Kind& kind, const Options& options);
/// On a shard: carries out one plan.
Task<Outcome> copy_to_shard(Context& ctx, const Plan& plan, const Options& options);
/// On a shard: deletes our copies of objects that went from the hub while nobody was looking.
Task<Outcome> prune_shard(Context& ctx, const Options& options);

}  // namespace troupe::nexus
