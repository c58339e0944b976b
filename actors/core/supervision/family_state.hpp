#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/core/cluster/cluster.hpp>
#include <troupe/actors/core/fleet/board.hpp>
#include <troupe/actors/core/fleet/brake.hpp>
#include <troupe/actors/core/fleet/hub_lookout.hpp>
#include <troupe/actors/core/fleet/twins.hpp>
#include <troupe/actors/core/supervision/controller_metrics.hpp>
#include <troupe/actors/core/supervision/gate.hpp>
#include <troupe/actors/core/supervision/host.hpp>
#include <troupe/k8s/client/events.hpp>

namespace troupe {

/// A family with what lasts as long as the process.
struct HostedFamily {
  HostedFamily(std::shared_ptr<Host> host, Family family, std::vector<std::string> managers);

  std::shared_ptr<Host> host;
  Family family;
  /// Of every family in the process, so that their caches can be shared.
  std::vector<std::string> managers;
  std::map<std::string, std::shared_ptr<ControllerMetrics>> metrics;
};

/// What a family's actors share during one term of leadership. Safe on any thread.
class FamilyState : public std::enable_shared_from_this<FamilyState> {
 public:
  FamilyState(std::shared_ptr<const HostedFamily> hosted, std::shared_ptr<Cluster> hub, Instant open_until);

  const HostedFamily& hosted() const { return *hosted_; }
  Host& host() const { return *hosted_->host; }
  const Family& family() const { return hosted_->family; }
  std::shared_ptr<const Family> shared_family() const { return {hosted_, &hosted_->family}; }
  const FamilyOptions& options() const { return hosted_->family.options(); }
  const std::shared_ptr<Cluster>& hub() const { return hub_; }
  Gate& gate() { return *gate_; }
  Board& board() { return board_; }
  const std::shared_ptr<Brake>& brake() const { return brake_; }
  HubLookout& lookout() { return lookout_; }
  Twins& twins() { return twins_; }
  EventOptions event_options() const;
  /// For passes on shards, whose own Events go to their shard.
  EventRecorder& hub_events() { return hub_events_; }
  /// One for each part of the shard source; null unless that follows objects on the hub.
  const std::vector<std::shared_ptr<Cache>>& shard_caches() const { return shard_caches_; }

  Task<Handle> lock(std::string name);
  /// Keeps the connections of the most recently used outside services.
  std::shared_ptr<Transport> connect(const ClusterConfig& config);

 private:
  struct Lock {
    Semaphore turn{1};
    std::size_t users = 0;
  };

  std::shared_ptr<const HostedFamily> hosted_;
  std::shared_ptr<Cluster> hub_;
  std::shared_ptr<Gate> gate_;
  Board board_;
  std::shared_ptr<Brake> brake_;
  HubLookout lookout_;
  Twins twins_;
  EventRecorder hub_events_;
  std::vector<std::shared_ptr<Cache>> shard_caches_;

  std::mutex mutex_;
  std::map<std::string, Lock> locks_;
  std::vector<std::pair<ClusterConfig, std::shared_ptr<Transport>>> services_;
};

}  // namespace troupe
