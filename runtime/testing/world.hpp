#pragma once

#include <troupe/runtime/manager.hpp>
#include <troupe/runtime/testing/gateway.hpp>
#include <troupe/runtime/testing/shard_labels.hpp>
#include <troupe/runtime/testing/simulation.hpp>

namespace troupe::testing {

class Witness;

/// One simulated cluster, and the state of the way to it.
struct Endpoint {
  enum class State : std::uint8_t { up, down, frozen };

  Endpoint(World& world, std::string name);
  void set_state(State next);

  World& world;
  std::string name;
  std::shared_ptr<sim::ApiServer> server;
  std::shared_ptr<const sim::ApiServer::Backup> when_new = server->back_up();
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
  /// With the seed and the end of the trace, or the part that ends with a given value of `lines_noted`.
  Error failure(std::string_view what, std::optional<std::size_t> up_to = {}) const;
  /// Some manager runs on it.
  bool is_hub(const std::string& cluster) const;
  bool has_family_in(FamilyStatus::Phase phase) const;
  /// As their pods would be: a gateway's error at the start can fail a family.
  void restart_failed_replicas();

  /// One of `candidates`, now and then, while faults are on. The caller injects it and then calls injected().
  std::optional<Fault> draw(std::vector<Fault> candidates, bool is_write);
  void injected(Fault fault, std::string_view where);
  bool coin() { return executor.random() % 2 == 0; }
  template <class Range>
  std::ranges::range_value_t<Range> any_of(const Range& choices) {
    return *std::next(choices.begin(), static_cast<std::ptrdiff_t>(executor.random() % choices.size()));
  }

  const std::uint64_t seed;
  std::string logs;
  Handle log_redirect;
  std::deque<std::string> trace;
  std::size_t lines_noted = 0;
  std::shared_ptr<Witness> witness;  ///< Only in an exploration.
  std::vector<LoggedWrite> writes;
  /// Of the managers' writes, Events apart: when the last was sent, and which it was.
  Instant last_write;
  std::optional<LoggedWrite> last_sent;
  bool manager_is_sending = false;
  std::string hub_listed_at;

  std::optional<Faults> faults;
  FaultCounts fault_counts;
  Instant gateway_trouble_until;
  bool managers_do_nothing = false;
  bool periodic_resync = true;
  std::map<std::string, std::function<HttpResponse(const HttpRequest&)>> services;
  std::map<std::string, std::vector<std::string>> addresses_of_host;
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
