#pragma once

#include <troupe/actors/core/actor/actor.hpp>
#include <troupe/actors/core/cache/cache.hpp>
#include <troupe/k8s/client/reflector.hpp>

namespace troupe {

/// Feeds one cache: a list and watch for each of its namespaces, and the live reads that settle its doubts.
class WatchActor {
 public:
  /// The cluster is back: stop backing off, and leave connections that may be dead.
  struct Reconnect {};
  /// Leave open watches, whose connections may be dead. Lists and back-offs go on.
  struct Rewatch {};
  /// The cluster has gone back: no version means anything, so list anew.
  struct Relist {};
  struct Doubted {};
  struct FirstListed {};

  WatchActor(ActorRef<WatchActor> self, std::shared_ptr<Client> client, std::shared_ptr<Cache> cache,
             ReflectorOptions options, std::function<void()> on_went_back);
  ~WatchActor();

  void start();
  void receive(Reconnect message);
  void receive(Rewatch message);
  void receive(Relist message);
  void receive(Doubted message);
  void receive(FirstListed message);

 private:
  class Feed;

  Query query(std::string ns, std::string_view name) const;
  Task<> settle_doubts();

  ActorRef<WatchActor> self_;
  std::shared_ptr<Client> client_;
  std::shared_ptr<Cache> cache_;
  ReflectorOptions options_;
  std::function<void()> on_went_back_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  Fiber settling_;
};

}  // namespace troupe
