// From a plan and the shards' results to a status and its Events. No cluster is involved.
#pragma once

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/spread.hpp>
#include <troupe/k8s/client/event_types.hpp>

namespace troupe::nexus {

struct Notice {
  EventType type;
  std::string reason;
  std::string message;
};

struct Verdict {
  SyncStatus status;
  std::vector<Notice> notices;  ///< For what differs from the earlier status.
};

bool had_a_copy(const std::string& shard, const SyncStatus& earlier);
/// If the status says that a rollout is halted, its failing shards, as label values.
std::vector<std::string> halted_by(const SyncStatus& earlier);
SyncStatus initial_status(const Object& object, SyncStatus earlier, Time now);
/// No shard that matters is still at work. Of deselected ones, only those that had a copy do.
bool is_conclusive(const Spread& spread, const SyncStatus& earlier);
Verdict judge(const Plan& plan, const Spread& spread, const SyncStatus& earlier, Time now);
/// For an object that is, or uses, a copy that some hub made.
Verdict judge_copy(const Object& object, const Object& copy, const SyncStatus& earlier, Time now);
/// For an object that is paused, or whose annotations are wrong.
Verdict judge_held(const Object& object, const Result<Policy>& policy, const SyncStatus& earlier, Time now);
/// The original's statuses have unsorted lists and no observedGeneration, which is taken to be
/// `first_generation`.
bool says_the_same(SyncStatus stored, const SyncStatus& wanted, std::int64_t first_generation);

}  // namespace troupe::nexus
