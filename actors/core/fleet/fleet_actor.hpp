#pragma once

#include <troupe/actors/core/fleet/hub_shards.hpp>
#include <troupe/actors/core/supervision/supervisor.hpp>

namespace troupe {

/// Follows a family's shard source: each shard gets a shard actor and a supervisor of its own, so that one
/// that hangs delays nothing else.
class FleetActor {
 public:
  struct Member {
    std::string name;
    std::uint64_t id;
  };
  struct Health {
    Member member;
    std::optional<Error> problem;
  };
  struct Status {
    Member member;
    SupervisorStatus status;
  };
  struct Crashed {
    Member member;
    Error error;
  };
  struct Rebuild {
    Member member;
  };

  struct HubShardsChanged {
    std::size_t source;
  };

  /// `on_known` is called once the first shards of every source are on the board.
  FleetActor(ActorRef<FleetActor> self, std::shared_ptr<FamilyState> family, std::function<void()> on_known);
  ~FleetActor();

  void start();
  void receive(Health message);
  void receive(Status message);
  void receive(const Crashed& message);
  void receive(const Rebuild& message);
  void receive(HubShardsChanged message);
  void receive(const Supervisor::Resync& message);
  void receive(const Supervisor::Drain& message);

 private:
  struct Shard {
    std::uint64_t id = 0;
    ShardEntry entry;
    Actor<Supervisor> supervisor;
    std::optional<Error> unreachable;
    std::optional<Error> obstacle;
    std::string warning;
    Handle rebuild;
  };

  struct Source {
    std::optional<std::vector<ShardEntry>> entries;
    Fiber following;
    std::optional<HubShards> on_hub;
  };

  void set_entries(std::size_t source, std::vector<ShardEntry> entries);
  std::map<std::string, const ShardEntry*> merge_sources();
  /// With the labels that the shard last had, if its own are unknown.
  ShardEntry with_last_labels(ShardEntry entry) const;
  void warn_of_labels(const ShardEntry& given);
  void connect(ShardEntry entry);
  Actor<Supervisor> spawn_supervisor(const Member& member, const ClusterConfig& config);
  Shard* find(const Member& member);
  void publish(const std::string& name, const Shard& shard);

  ActorRef<FleetActor> self_;
  std::shared_ptr<FamilyState> family_;
  std::function<void()> on_known_;
  std::map<std::string, Shard> shards_;
  std::uint64_t last_id_ = 0;
  std::set<std::string> named_twice_;
  std::deque<Source> sources_;
  Handle inspection_;
  Handle metrics_;
  Handle brake_metrics_;
};

}  // namespace troupe
