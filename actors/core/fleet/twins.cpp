#include <algorithm>

#include <troupe/actors/core/fleet/twins.hpp>
#include <troupe/base/log.hpp>

namespace troupe {
namespace {

// A shard that is slow to list must not hold up the others' withdrawals for longer.
constexpr Duration longest_wait_for_a_shard = 15s;

}  // namespace

void Twins::join(const std::string& shard, const ClusterConfig& config, std::weak_ptr<Cluster> cluster) {
  const std::scoped_lock lock(mutex_);
  leave_locked(shard);
  members_[shard] = {config, std::move(cluster), executor_.now() + longest_wait_for_a_shard};
  for (const auto& [name, member] : members_) {
    if (name != shard && member.config == config) record(shard, name, true);
  }
}

void Twins::settle(const std::string& shard) {
  const std::scoped_lock lock(mutex_);
  if (const auto member = members_.find(shard); member != members_.end())
    member->second.settled_at = Instant::min();
}

void Twins::leave(const std::string& shard) {
  const std::scoped_lock lock(mutex_);
  leave_locked(shard);
}

void Twins::leave_locked(const std::string& shard) {
  const auto member = members_.extract(shard);
  if (!member) return;
  for (const auto& [other, same] : member.mapped().is_same) members_.at(other).is_same.erase(shard);
}

void Twins::compared(const std::string& shard, const std::string& other, bool same) {
  const std::scoped_lock lock(mutex_);
  if (members_.contains(shard) && members_.contains(other)) record(shard, other, same);
}

void Twins::record(const std::string& shard, const std::string& other, bool same) {
  members_.at(other).is_same[shard] = same;
  if (!std::exchange(members_.at(shard).is_same[other], same) && same)
    log::error("two shards are the same cluster: remove the duplicate",
               {{"cluster", shard}, {"other", other}});
}

std::vector<std::string> Twins::of(const std::string& shard) const {
  std::vector<std::string> twins;
  const std::scoped_lock lock(mutex_);
  if (const auto member = members_.find(shard); member != members_.end()) {
    for (const auto& [other, same] : member->second.is_same) {
      if (same) twins.push_back(other);
    }
  }
  return twins;
}

std::optional<std::vector<Twins::Suspect>> Twins::suspects(const std::string& shard,
                                                           const Object& object) const {
  std::vector<Suspect> others;
  bool is_early = false;
  {
    const auto now = executor_.now();
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, member] : members_) {
      if (name == shard || member.is_same.contains(shard)) continue;
      is_early = is_early || now < member.settled_at;
      others.push_back({name, member.cluster.lock()});
    }
  }
  if (is_early) return std::nullopt;
  const auto kind = object.kind();
  const auto key = object.key();
  std::erase_if(others, [&](const Suspect& other) {
    return !other.cluster || std::ranges::none_of(other.cluster->caches_of(kind), [&](const auto& cache) {
      return cache->peek(key).uid() == object.uid();
    });
  });
  return others;
}

}  // namespace troupe
