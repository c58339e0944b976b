#include <troupe/actors/core/cluster/cluster.hpp>
#include <troupe/base/redaction.hpp>

namespace troupe {

std::string host_of(std::string_view url) {
  if (const auto scheme = url.find("://"); scheme != std::string_view::npos) url.remove_prefix(scheme + 3);
  url = without_userinfo(url);
  return std::string(url.substr(0, url.find_first_of("/?#")));
}

Cluster::Cluster(Executor& executor, Network& network, Metrics metrics, const ClusterConfig& config,
                 Options options)
    : name_(options.shard.name) {
  // The client is made before the actor that it reports to.
  struct Address {
    std::mutex mutex;
    std::optional<ActorRef<ShardActor>> shard;
  };
  const auto address = std::make_shared<Address>();
  options.client.host = host_of(config.server);
  options.client.on_no_answer = [address] {
    const std::scoped_lock lock(address->mutex);
    if (address->shard) address->shard->send(ShardActor::Suspect{});
  };
  client_ = std::make_shared<Client>(executor, network.connect(config), std::move(metrics),
                                     std::move(options.client));
  shard_ = Actor<ShardActor>::spawn(executor, std::move(options.on_crash), client_, std::move(options.shard));
  const std::scoped_lock lock(address->mutex);
  address->shard = shard_.ref();
}

std::shared_ptr<Cache> Cluster::cache(const CacheSpec& spec) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(caches_, [](const auto& cache) { return cache.expired(); });
  for (const auto& entry : caches_) {
    if (auto cache = entry.lock(); cache && cache->spec() == spec) return cache;
  }
  const auto cache = std::make_shared<Cache>(spec, timeline_);
  shard_.send(ShardActor::Watch{cache});
  const auto unwatch = std::make_shared<Handle>(
      [shard = shard_.ref(), cache] { shard.send(ShardActor::Unwatch{cache.get()}); });
  std::shared_ptr<Cache> in_use(unwatch, cache.get());
  caches_.push_back(in_use);
  return in_use;
}

std::vector<std::shared_ptr<Cache>> Cluster::caches_of(const Kind& kind) const {
  std::vector<std::shared_ptr<Cache>> found;
  const std::scoped_lock lock(mutex_);
  for (const auto& entry : caches_) {
    if (auto cache = entry.lock(); cache && cache->spec().kind == kind) found.push_back(std::move(cache));
  }
  return found;
}

}  // namespace troupe
