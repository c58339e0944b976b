#pragma once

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

  /// `on_known` is called once the first set of shards is on the board.
  FleetActor(ActorRef<FleetActor> self, std::shared_ptr<FamilyState> family, std::function<void()> on_known);
  ~FleetActor();

  void start();
  void receive(Health message);
  void receive(Status message);
  void receive(const Crashed& message);
  void receive(const Rebuild& message);
  void receive(const Supervisor::Resync& message);
  void receive(const Supervisor::Drain& message);

 private:
  struct Shard {
    std::uint64_t id = 0;
    Result<ClusterConfig> config;
    Actor<Supervisor> supervisor;
    std::optional<Error> unreachable;
    std::optional<Error> obstacle;
    Handle rebuild;
  };

  void set_shards(std::vector<ShardEntry> entries);
  void connect(const std::string& name, Result<ClusterConfig> config);
  Actor<Supervisor> spawn_supervisor(const Member& member, const ClusterConfig& config);
  Shard* find(const Member& member);
  void publish(const std::string& name, const Shard& shard);

  ActorRef<FleetActor> self_;
  std::shared_ptr<FamilyState> family_;
  std::function<void()> on_known_;
  std::map<std::string, Shard> shards_;
  std::uint64_t last_id_ = 0;
  Fiber source_;
};

}  // namespace troupe
