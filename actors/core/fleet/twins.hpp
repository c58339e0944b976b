#pragma once

#include <troupe/actors/core/cluster/cluster.hpp>

namespace troupe {

/// Knows which of a family's shards are one cluster under several names. Safe on any thread.
class Twins {
 public:
  /// A shard that holds an object with the same UID: the same cluster, or one restored from its backup.
  struct Suspect {
    std::string name;
    std::shared_ptr<Cluster> cluster;
  };

  explicit Twins(Executor& executor) : executor_(executor) {}

  /// Forgets what was known of any earlier shard of that name.
  void join(const std::string& shard, const ClusterConfig& config, std::weak_ptr<Cluster> cluster);
  /// Its caches are filled, or it has failed.
  void settle(const std::string& shard);
  void leave(const std::string& shard);
  void compared(const std::string& shard, const std::string& other, bool same);

  std::vector<std::string> of(const std::string& shard) const;
  /// Of those not yet compared with `shard`. Empty while it is too early to say.
  std::optional<std::vector<Suspect>> suspects(const std::string& shard, const Object& object) const;

 private:
  struct Member {
    ClusterConfig config;
    std::weak_ptr<Cluster> cluster;
    Instant settled_at;
    std::map<std::string, bool> is_same;
  };

  void leave_locked(const std::string& shard);
  void record(const std::string& shard, const std::string& other, bool same);

  Executor& executor_;
  mutable std::mutex mutex_;
  std::map<std::string, Member> members_;
};

}  // namespace troupe
