// Nexus under seeded faults. TROUPE_SEEDS=N changes how many seeds are tried, and TROUPE_SEED=N replays one.
#include <nlohmann/json.hpp>

#include <troupe/runtime/testing/explore.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;
using testing::Fault;
using testing::Simulation;

namespace {

void start(Simulation& sim, const Lines& shards, int replicas) {
  static const auto crds = nexus::crds();
  std::set<std::string> clusters(shards.begin(), shards.end());
  clusters.insert("hub");
  for (const auto& name : clusters) {
    for (const auto& crd : crds) sim.cluster(name).create(crd);
  }
  auto family = nexus::make_family({.alias = "hub", .ns = ""});
  family.options().shards = sim.shards(shards);
  sim.run(family, {.replicas = replicas});
}

void live_through_changes(Simulation& sim, int replicas) {
  sim.label_shard("a", {{"tier", "prod"}});
  sim.label_shard("b", {{"tier", "test"}});
  start(sim, {"a", "b"}, replicas);
  auto& hub = sim.cluster();
  for (const auto* name : {"shared", "dropped", "doomed"})
    create(hub, kinds::secret, name, "data: {one: MQ==}");
  create(hub, kinds::config_map, "c", "data: {colour: red}");
  create(hub, template_kind, "t", algorithm_using(template_kind, {"shared", "dropped"}, {"c"}));
  create(hub, legacy_kind, "old", algorithm_using(legacy_kind, {"shared"}));
  create(hub, template_kind, "doomed", algorithm_using(template_kind, {"shared", "doomed"}));
  create(hub, workgroup_kind, "w", workgroup_on_a);
  create(
      hub, workgroup_kind, "placed",
      "metadata: {annotations: {science.sneaksanddata.com/shard-selector: 'tier!=test'}}\n" + workgroup_on_a);
  sim.advance(5s);

  edit(hub, kinds::secret, "shared", "data: {one: null, two: Mg==}");
  edit(hub, template_kind, "t", algorithm_using(template_kind, {"shared"}, {"c"}));
  edit(hub, workgroup_kind, "w", "spec: {description: second}");
  sim.advance(5s);

  // Faults may have kept a copy from being made yet.
  if (get(sim.cluster("a"), kinds::config_map, "c"))
    edit(sim.cluster("a"), kinds::config_map, "c", "data: {colour: blue}");
  remove(sim.cluster("b"), template_kind, "t");
  remove(hub, template_kind, "doomed");
}

}  // namespace

TEST_CASE("Two replicas bring the shards to the same end whatever goes wrong on the way") {
  // Retries are at most 5 s apart, but a leader that is cut off or a hung cluster takes 30 s, and so may
  // finding an orphan.
  const auto report = testing::explore([](Simulation& sim) { live_through_changes(sim, 2); },
                                       {.faults = {.rate = 0.1}, .settling = {.quiet = 45s}});
  INFO(to_string(report.faults));
  if (report.seeds < 100) return;  // Too few to meet every fault.
  for (const auto fault :
       {Fault::crash, Fault::lost_reply, Fault::conflict, Fault::throttled, Fault::server_error,
        Fault::delayed_watch, Fault::dropped_watch, Fault::compaction, Fault::partition, Fault::hang,
        Fault::leader_change, Fault::gateway_404, Fault::gateway_403, Fault::removed_crd,
        Fault::removed_namespace, Fault::empty_hub, Fault::restored_hub, Fault::unreadable_labels}) {
    CHECK(report.faults.contains(fault));
  }
}

TEST_CASE("Across all namespaces, each algorithm gets the sources of its own namespace") {
  Simulation sim;
  start(sim, {"a"}, 1);
  auto& hub = sim.cluster();
  auto& a = sim.cluster("a");
  for (const std::string ns : {"one", "two"}) {
    hub.use_namespace(ns);
    a.use_namespace(ns);
    create(hub, kinds::config_map, "c", "data: {home: " + ns + "}");
    create(hub, template_kind, "t", algorithm_using(template_kind, {}, {"c"}));
  }
  sim.settle();
  CHECK(get(a, kinds::config_map, "c")["data"]["home"].string() == "two");
  remove(hub, template_kind, "t");
  sim.settle();
  CHECK(contents(a).empty());
  CHECK(a.get(kinds::config_map, {"one", "c"})["data"]["home"].string() == "one");
}

TEST_CASE("A write that meets a conflict is tried again without a warning") {
  int conflicts = 0;
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    Simulation sim(seed);
    sim.start_faults({.only = {Fault::conflict}, .rate = 0.4, .at_most = 30});
    live_through_changes(sim, 1);
    sim.stop_faults();
    sim.settle({.quiet = 10s});
    for (const auto& [fault, count] : sim.faults_injected()) conflicts += count;
    for (const auto* name : {"t", "old", "w"}) {
      for (const auto& event : events(sim.cluster(), name)) CHECK_THAT(event, Catch::StartsWith("Normal "));
    }
  }
  CHECK(conflicts > 10);
}

TEST_CASE("What is deleted on a hub that is also a shard never comes back, however late the watches are") {
  int delays = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Simulation sim(seed);
    INFO("seed " << seed);
    sim.start_faults({.only = {Fault::delayed_watch, Fault::dropped_watch}, .rate = 1, .at_most = 100});
    start(sim, {"hub"}, 1);
    auto& hub = sim.cluster();
    for (int round = 0; round < 4; ++round) {
      create(hub, kinds::secret, "s", "data: {one: MQ==}");
      create(hub, template_kind, "t", algorithm_using(template_kind, {"s"}));
      sim.advance(sim.executor().between(0s, 4s));
      remove(hub, kinds::secret, "s");
      remove(hub, template_kind, "t");
      sim.advance(sim.executor().between(0s, 2s));
    }
    sim.stop_faults();
    sim.settle({.quiet = 35s});
    for (const auto& [fault, count] : sim.faults_injected()) delays += count;
    CHECK(contents(hub).empty());
    for (const auto& write : sim.take_writes()) {
      if (write.kind != kinds::event) CHECK_THAT(write.str(), Catch::Contains(" status"));
    }
  }
  CHECK(delays > 20);
}
