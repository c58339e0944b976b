#include <algorithm>

#include <fmt/format.h>

#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/sim/server/backup.hpp>
#include <troupe/runtime/testing/replica.hpp>

namespace troupe::testing {
namespace {

// What settle() takes for "never".
constexpr Duration longest_settling = 30min;
constexpr int max_writes_to_one_object = 300;

Task<> keep_failure(Task<> task, Result<void>& result) { result = co_await attempt(std::move(task)); }

// The test's requests run on an executor of their own, so that they give the managers no turn.
TestCluster hands_on(const Endpoint& endpoint) {
  const auto executor = std::make_shared<sim::VirtualExecutor>(0);
  const auto client =
      std::make_shared<Client>(*executor, endpoint.server, Metrics(), ClientOptions{.user_agent = "test"});
  return {client, [executor](Task<> task) {
            executor->advance(1s);  // Discovery asks again at most once a second.
            Result<void> result;
            const Fiber fiber(make_strand(*executor), keep_failure(std::move(task), result));
            executor->run_until([&] { return !fiber.running(); }, 1min);
            if (!result) throw Error(result.error());
          }};
}

/// Finds an object that is written without end, which may take no virtual time at all.
class LoopDetector {
 public:
  explicit LoopDetector(const World& world) : world_(world), seen_(world.writes.size()) {}

  void check() {
    for (; seen_ < world_.writes.size(); ++seen_) {
      const auto& write = world_.writes[seen_];
      if (++counts_[{write.cluster, write.kind.name, write.ns, write.name}] <= max_writes_to_one_object)
        continue;
      throw world_.failure(fmt::format("Writes never cease: {} of them to one object, the last: {}.",
                                       max_writes_to_one_object, write.str()));
    }
  }

 private:
  const World& world_;
  std::size_t seen_;
  std::map<std::array<std::string, 4>, int> counts_;
};

void pass_time(World& world, Duration duration, LoopDetector& loops) {
  world.executor.run_until(
      [&] {
        loops.check();
        return false;
      },
      duration);
}

void require_no_failed_family(World& world) {
  for (const auto& replica : world.replicas) {
    if (replica->manager() == nullptr) continue;
    for (const auto& family : replica->manager()->families()) {
      if (family.phase == FamilyStatus::Phase::failed)
        throw world.failure(fmt::format("The family {} has failed: {}.", family.name, family.problem));
    }
  }
}

}  // namespace

SimCluster::SimCluster(World& world, const std::string& name)
    : TestCluster(hands_on(world.endpoint(name))), endpoint_(world.endpoint(name)) {}

ClusterConfig SimCluster::config() const { return {.server = url_of(endpoint_.name)}; }

std::string SimCluster::kubeconfig() const {
  return fmt::format(R"(apiVersion: v1
kind: Config
current-context: sim
contexts: [{{name: sim, context: {{cluster: sim, user: sim}}}}]
clusters: [{{name: sim, cluster: {{server: "{}"}}}}]
users: [{{name: sim, user: {{}}}}]
)",
                     url_of(endpoint_.name));
}

sim::ApiServer& SimCluster::server() const { return *endpoint_.server; }
void SimCluster::disconnect() { endpoint_.set_state(Endpoint::State::down); }
void SimCluster::freeze() { endpoint_.set_state(Endpoint::State::frozen); }

void SimCluster::block_reads(const Kind& kind, int status) {
  const auto resource = server().back_up()->catalog.find(kind);
  if (!resource) throw not_served(kind);
  const auto name =
      kind.group().empty() ? resource->plural : fmt::format("{}.{}", resource->plural, kind.group());
  endpoint_.world.note(fmt::format("{} answers {} to reads of {}", endpoint_.name, status, name));
  endpoint_.gateway.block(name, status);
}

void SimCluster::recover() {
  endpoint_.gateway.unblock_all();
  endpoint_.set_state(Endpoint::State::up);
}

SimManager::SimManager(World& world, const std::vector<Family>& families, const RunSettings& settings)
    : world_(world) {
  for (int i = 0; i < settings.replicas; ++i) {
    const auto name = fmt::format("manager-{}", world.replicas.size() + 1);
    replicas_.push_back(
        world.replicas.emplace_back(std::make_shared<Replica>(world, name, families, settings)));
  }
  start();
}

void SimManager::start() {
  for (const auto& replica : replicas_) replica->start();
}

void SimManager::crash() {
  for (const auto& replica : replicas_) replica->kill();
}

void SimManager::stop() {
  const auto has_ended = [](const auto& replica) {
    return replica->manager() == nullptr || replica->manager()->finished();
  };
  const auto stop_and_look = [&] {
    // Each time, since a fault may have started one afresh.
    for (const auto& replica : replicas_) {
      if (!has_ended(replica)) replica->manager()->stop();
    }
    world_.executor.run_ready();
    return std::ranges::all_of(replicas_, has_ended);
  };
  const auto deadline = world_.executor.now() + longest_settling;
  while (!stop_and_look()) {
    if (world_.executor.now() > deadline) throw world_.failure("A manager did not stop.");
    world_.executor.advance(10ms);
  }
  crash();
}

Manager& SimManager::manager(int replica) const {
  auto* manager = replicas_.at(static_cast<std::size_t>(replica))->manager();
  if (manager == nullptr) throw Error("the manager is not running");
  return *manager;
}

Host& SimManager::host(int replica) const {
  auto* host = replicas_.at(static_cast<std::size_t>(replica))->host();
  if (host == nullptr) throw Error("the manager is not running");
  return *host;
}

Simulation::Simulation(std::uint64_t seed) : world_(std::make_unique<World>(seed)) {}
Simulation::~Simulation() = default;

SimCluster& Simulation::cluster(const std::string& name) {
  return clusters_.try_emplace(name, *world_, name).first->second;
}

ShardSource Simulation::shards(const std::vector<std::string>& cluster_names) {
  std::vector<ShardEntry> entries;
  entries.reserve(cluster_names.size());
  for (const auto& name : cluster_names) entries.push_back({name, cluster(name).config()});
  return world_->shard_labels->source_of(std::move(entries));
}

void Simulation::label_shard(const std::string& cluster_name, StringMap labels) {
  world_->note("test labels the shard " + cluster_name);
  world_->shard_labels->set(cluster_name, std::move(labels));
}

SimManager& Simulation::run(Family family, const RunSettings& settings) {
  return run(std::vector{std::move(family)}, settings);
}

SimManager& Simulation::run(const std::vector<Family>& families, const RunSettings& settings) {
  cluster(settings.cluster);
  return managers_.emplace_back(*world_, families, settings);
}

void Simulation::serve(const std::string& origin, std::function<HttpResponse(const HttpRequest&)> handler) {
  world_->services[origin] = std::move(handler);
}

void Simulation::resolve(const std::string& host, std::vector<std::string> addresses) {
  world_->addresses_of_host[host] = std::move(addresses);
}

void Simulation::fake(const std::string& name, std::function<std::any(const Key&)> answer) {
  world_->fakes[name] = std::move(answer);
}

void Simulation::settle(Settling settling) {
  World& world = *world_;
  const auto began = world.executor.now();
  LoopDetector loops(world);
  for (auto quiet_at = began + settling.quiet; world.executor.now() < quiet_at;
       quiet_at = std::max(quiet_at, world.last_write + settling.quiet)) {
    if (quiet_at - began > longest_settling + settling.quiet) {
      throw world.failure(
          fmt::format("Writes never cease: they went on for {}.", format_duration(longest_settling)));
    }
    pass_time(world, quiet_at - world.executor.now(), loops);
  }
  // The check for CRDs waits a little for one that is missing.
  run_until([&world] { return !world.has_family_in(FamilyStatus::Phase::checking); }, 5s);
  require_no_failed_family(world);
  // While faults go on, a change may simply still be on its way.
  if (!settling.check_wake_ups || world.faults) return;

  world.note("settled; rerunning every reconciler");
  world.last_sent.reset();
  for (const auto& replica : world.replicas) {
    if (replica->manager() != nullptr) replica->manager()->resync();
  }
  pass_time(world, 0s, loops);
  if (!world.last_sent) return;
  throw world.failure(fmt::format(
      "A wake-up was lost, or a pass never looks done: all had settled, yet one more pass did {} on {}.",
      world.last_sent->str(), world.last_sent->cluster));
}

void Simulation::advance(Duration duration) {
  auto& executor = world_->executor;
  const auto end = executor.now() + duration;
  // A fresh detector for each instant: writes that go on as time passes may be what the test is about.
  for (auto step = 0ns;; step = std::min(executor.next_timer().value_or(end), end) - executor.now()) {
    LoopDetector loops(*world_);
    pass_time(*world_, step, loops);
    if (executor.now() >= end) return;
  }
}

bool Simulation::run_until(const std::function<bool()>& condition, Duration limit) {
  auto& executor = world_->executor;
  const auto end = executor.now() + limit;
  advance(0s);
  while (!condition()) {
    if (executor.now() >= end) return false;
    advance(std::min(executor.next_timer().value_or(end), end) - executor.now());
  }
  return true;
}

void Simulation::start_faults(Faults faults) { world_->faults = std::move(faults); }

void Simulation::stop_faults() {
  world_->faults.reset();
  world_->note("faults stop");
  for (auto& [name, endpoint] : world_->endpoints) {
    if (endpoint.outage) endpoint.set_state(Endpoint::State::up);
    endpoint.gateway.end_faults();
  }
  for (const auto& replica : world_->replicas) replica->recover();
  if (world_->executor.now() < world_->gateway_trouble_until) world_->restart_failed_replicas();
}

const FaultCounts& Simulation::faults_injected() const { return world_->fault_counts; }

std::vector<LoggedWrite> Simulation::take_writes() { return std::exchange(world_->writes, {}); }

std::vector<std::string> Simulation::take_write_lines() {
  std::vector<std::string> lines;
  std::ranges::transform(take_writes(), std::back_inserter(lines), &LoggedWrite::str);
  return lines;
}

std::string Simulation::trace() const { return fmt::to_string(fmt::join(world_->trace, "")); }
const std::string& Simulation::logs() const { return world_->logs; }
std::uint64_t Simulation::seed() const { return world_->seed; }
sim::VirtualExecutor& Simulation::executor() const { return world_->executor; }

}  // namespace troupe::testing
