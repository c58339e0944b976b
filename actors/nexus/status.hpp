// From a plan and the shards' results to a status and its Events. No cluster is involved.
#pragma once

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/plan.hpp>
#include <troupe/k8s/client/events.hpp>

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

SyncStatus initial_status(const Object& object, SyncStatus earlier, Time now);
/// No result may be pending.
Verdict judge(const Plan& plan, const std::vector<ShardResult>& results, const SyncStatus& earlier, Time now);
/// The original's statuses have unsorted lists and no observedGeneration, which is taken to be
/// `first_generation`.
bool says_the_same(SyncStatus stored, const SyncStatus& wanted, std::int64_t first_generation);

}  // namespace troupe::nexus
