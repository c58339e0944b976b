#pragma once

#include <troupe/runtime/testing/gateway.hpp>
#include <troupe/runtime/testing/shard_labels.hpp>
#include <troupe/runtime/testing/simulation.hpp>

namespace troupe::testing {

/// One simulated cluster, and the state of the way to it.
struct Endpoint {
  enum class State : std::uint8_t { up, down, frozen };

  Endpoint(World& world, std::string name);
  void set_state(State next);

  World& world;
  std::string name;
  std::shared_ptr<sim::ApiServer> server;
  State state = State::up;
  std::vector<Job> held;  ///< What happens when it thaws.
  std::set<Kind> kinds;   ///< All that were ever written.
  Handle outage;          ///< Ends one that a fault began.
  Gateway gateway;
  Handle write_log;
};

/// What the parts of a Simulation share.
class World {
 public:
  explicit World(std::uint64_t seed);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  Endpoint& endpoint(const std::string& name);
  void note(std::string_view line);
  void record(Endpoint& endpoint, const sim::Write& write);
  /// With the seed and the end of the trace.
  Error failure(std::string_view what) const;

  /// One of `candidates`, now and then, while faults are on. The caller injects it and then calls injected().
  std::optional<Fault> draw(std::vector<Fault> candidates, bool is_write);
  void injected(Fault fault, std::string_view where);
  bool coin() { return executor.random() % 2 == 0; }

  const std::uint64_t seed;
  std::string logs;
  Handle log_redirect;
  std::deque<std::string> trace;
  std::vector<LoggedWrite> writes;
  /// Of the managers' writes, Events apart: when the last was sent, and which it was.
  Instant last_write;
  std::optional<LoggedWrite> last_sent;
  bool manager_is_sending = false;

  std::optional<Faults> faults;
  FaultCounts fault_counts;
  bool managers_do_nothing = false;
  bool periodic_resync = true;
  std::map<std::string, std::function<HttpResponse(const HttpRequest&)>> services;
  std::map<std::string, std::function<std::any(const Key&)>> fakes;
  std::shared_ptr<ShardLabels> shard_labels = std::make_shared<ShardLabels>();

  // Last but for what it runs, so that all the above outlasts the jobs that end with it.
  sim::VirtualExecutor executor;
  std::map<std::string, Endpoint> endpoints;
  std::vector<std::shared_ptr<Replica>> replicas;
};

/// The URL under which managers reach a simulated cluster.
std::string url_of(const std::string& cluster);

}  // namespace troupe::testing
