#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/nexus/plan.hpp>
#include <troupe/actors/nexus/policy.hpp>

namespace troupe::nexus {

/// How far a plan has come.
struct Spread {
  /// Of the selected shards that have been sent it, by name; and of those that may be selected.
  std::vector<ShardResult> results;
  /// Of the shards that must not hold it.
  std::vector<ShardResult> withdrawals;
  /// How many selected shards wait for an earlier stage.
  std::size_t held_back = 0;
  /// What halts the rollout, if not a failing shard.
  std::string obstacle;
  std::optional<Duration> look_again_in;
  /// Why the hub will not let the sources' owners be set.
  std::string refusal_on_hub;
  bool selects_nothing = false;
};

/// Sends the plan to the shards whose turn has come, and takes it from those that are not selected. `earlier`
/// tells which shards have had a copy.
Spread spread(Context& ctx, const Plan& plan, const Policy& policy, const SyncStatus& earlier);

}  // namespace troupe::nexus
