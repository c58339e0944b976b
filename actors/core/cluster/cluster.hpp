#pragma once

#include <troupe/actors/core/cluster/shard_actor.hpp>
#include <troupe/k8s/auth/network.hpp>

namespace troupe {

/// One cluster as the rest of the process sees it. It owns the shard actor. Safe on any thread.
class Cluster {
 public:
  struct Options {
    ShardOptions shard;
    ClientOptions client;
    OnCrash on_crash;
  };

  /// Throws Error if the configuration cannot work.
  Cluster(Executor& executor, Network& network, Metrics metrics, const ClusterConfig& config,
          Options options);

  const std::string& name() const { return name_; }
  const std::shared_ptr<Client>& client() const { return client_; }
  Timeline::Era era() const { return timeline_->era(); }

  /// Watched for as long as anyone holds it.
  std::shared_ptr<Cache> cache(const CacheSpec& spec);
  std::vector<std::shared_ptr<Cache>> caches_of(const Kind& kind) const;

 private:
  std::string name_;
  std::shared_ptr<Client> client_;
  std::shared_ptr<Timeline> timeline_ = std::make_shared<Timeline>();
  Actor<ShardActor> shard_;

  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Cache>> caches_;
};

/// The host and port of a URL, without what may be a credential.
std::string host_of(std::string_view url);

}  // namespace troupe
