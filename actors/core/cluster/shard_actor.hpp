#pragma once

#include <optional>

#include <troupe/actors/core/cluster/watch_actor.hpp>

namespace troupe {

struct ShardOptions {
  std::string name;
  ReflectorOptions watches;
  /// A cluster that has said nothing for this long is asked whether it is there.
  Duration probe_interval = 30s;
  Duration probe_timeout = 10s;
  /// Is told when the cluster first answers, and from then on when it stops or starts again.
  std::function<void(const std::optional<Error>& problem)> on_health;
};

/// Looks after one cluster, the hub included: its watch actors and its health.
class ShardActor {
 public:
  struct Watch {
    std::shared_ptr<Cache> cache;
  };
  struct Unwatch {
    const Cache* cache;
  };
  struct WatchCrashed {
    const Cache* cache;
    Error error;
  };
  struct RestartWatch {
    const Cache* cache;
  };
  /// A request got no answer.
  struct Suspect {};
  /// A list was older than what its watch had seen.
  struct WentBack {};

  ShardActor(ActorRef<ShardActor> self, std::shared_ptr<Client> client, ShardOptions options);

  void start();
  void receive(Watch message);
  void receive(Unwatch message);
  void receive(const WatchCrashed& message);
  void receive(RestartWatch message);
  void receive(Suspect message);
  void receive(WentBack message);

 private:
  struct Watched {
    std::shared_ptr<Cache> cache;
    Actor<WatchActor> actor;
    int crashes = 0;
    Handle restart;
  };

  std::vector<Watched>::iterator find(const Cache* cache);
  void spawn(Watched& watched);
  void rewatch_if_due();
  Task<> watch_health();
  Task<std::optional<Error>> probe();
  void set_health(const std::optional<Error>& problem);

  ActorRef<ShardActor> self_;
  std::shared_ptr<Client> client_;
  ShardOptions options_;
  std::vector<Watched> watched_;
  std::optional<bool> healthy_;
  bool probing_ = false;
  /// What killed the connection of a request may have killed those of the watches, which would stay silent.
  bool suspects_watches_ = false;
  Instant next_rewatch_ = Instant::min();
  Fiber health_;
};

}  // namespace troupe
