// The production actors on simulated clusters: one thread, virtual time, and an order drawn from a seed.
// Nothing runs until the test lets time pass, with settle(), advance() or run_until().
#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/k8s/sim/api_server.hpp>
#include <troupe/k8s/sim/virtual_executor.hpp>
#include <troupe/runtime/testing/faults.hpp>
#include <troupe/runtime/testing/test_cluster.hpp>

namespace troupe {
class Manager;
struct Host;
}  // namespace troupe

namespace troupe::testing {

class World;
class Replica;
struct Endpoint;

/// The test's own requests are never faulted, and work while the cluster is down or frozen.
class SimCluster : public TestCluster {
 public:
  SimCluster(World& world, const std::string& name);

  ClusterConfig config() const;
  /// The text of a kubeconfig for it, for a shard's file.
  std::string kubeconfig() const;
  sim::ApiServer& server() const;

  /// Connections break, and new ones are refused.
  void disconnect();
  /// Connections stay open, and nothing is answered.
  void freeze();
  /// Open watches of the kind break, and reads of it get this status with a gateway's plain text.
  void block_reads(const Kind& kind, int status);
  /// Ends all three.
  void recover();

 private:
  Endpoint& endpoint_;
};

struct RunSettings {
  std::string cluster = "hub";
  /// More than one elect a leader.
  int replicas = 1;
  bool leader_elect = false;
  bool dry_run = false;
  bool streaming_lists = false;
  std::vector<std::string> namespaces;
  /// As `--allow-targets` and `--wait-for-crds`.
  std::vector<std::string> allow_targets;
  bool wait_for_crds = false;
};

/// The replicas of one manager. Each start takes a fresh copy of the families.
class SimManager {
 public:
  SimManager(World& world, const std::vector<Family>& families, const RunSettings& settings);

  /// SIGTERM. Lets time pass until every replica has ended.
  void stop();
  /// SIGKILL.
  void crash();
  /// Starts the replicas that are not running.
  void start();
  void restart() {
    stop();
    start();
  }

  /// For Troupe's own tests: of the first replica, or another. Each throws Error if it is not running.
  Manager& manager(int replica = 0) const;
  Host& host(int replica = 0) const;

 private:
  World& world_;
  std::vector<std::shared_ptr<Replica>> replicas_;
};

/// A write by a manager. Those of Leases are left out.
struct LoggedWrite : sim::Write {
  std::string cluster;

  /// Such as "create ConfigMap default/w", or "update Widget default/w status (409)".
  std::string str() const;
};

struct Settling {
  /// It has settled once nothing has been written for this long.
  Duration quiet = 2s;
  /// Then every reconciler that is not failing runs once more, and must write nothing: if it does, it had
  /// missed a wake-up. Turn this off for one that polls something outside.
  bool check_wake_ups = true;
};

class Simulation {
 public:
  explicit Simulation(std::uint64_t seed = 1);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  /// Made when it is first named.
  SimCluster& cluster(const std::string& name = "hub");
  /// For FamilyOptions::shards.
  ShardSource shards(const std::vector<std::string>& cluster_names);
  /// Gives one of those shards its labels, at any time. Until then it has none.
  void label_shard(const std::string& cluster_name, StringMap labels);
  SimManager& run(Family family, const RunSettings& settings = {});
  SimManager& run(const std::vector<Family>& families, const RunSettings& settings = {});

  /// Answers `ctx.http()` for an origin such as "https://example.com".
  void serve(const std::string& origin, std::function<HttpResponse(const HttpRequest&)> handler);
  /// The IP addresses that a host's name has from now on, for a confined controller's `ctx.http()`.
  void resolve(const std::string& host, std::vector<std::string> addresses);
  /// Answers `ctx.blocking({name}, ...)` in place of the real call. Give fakes before run().
  void fake(const std::string& name, std::function<std::any(const Key&)> answer);

  /// Throws Error, with the seed and the end of the trace, if writes never cease, a wake-up was lost, or a
  /// family has failed.
  void settle(Settling settling = {});
  void advance(Duration duration);
  /// Whether `condition` came to hold within `limit`. It is asked whenever nothing more can run without time
  /// passing.
  bool run_until(const std::function<bool()>& condition, Duration limit = 1min);

  void start_faults(Faults faults = {});
  /// Also ends the outages that faults began.
  void stop_faults();
  const FaultCounts& faults_injected() const;

  /// The managers' writes since the last call, or the start.
  std::vector<LoggedWrite> take_writes();
  /// Their str().
  std::vector<std::string> take_write_lines();
  /// Requests, passes and faults, a line each. One seed always gives the same text.
  std::string trace() const;
  /// What the managers logged, which is kept off standard output.
  const std::string& logs() const;
  /// Every object but Events, Leases and CRDs, by "CLUSTER KIND NAMESPACE/NAME", without UIDs, versions and
  /// times.
  StringMap snapshot();

  std::uint64_t seed() const;
  sim::VirtualExecutor& executor() const;
  World& world() const { return *world_; }

 private:
  std::unique_ptr<World> world_;
  std::map<std::string, SimCluster> clusters_;
  std::deque<SimManager> managers_;
};

}  // namespace troupe::testing
