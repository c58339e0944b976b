// Mistakes that would empty the shards, and the trace that a delete leaves.
#include <nlohmann/json.hpp>

#include <troupe/actors/core/supervision/host.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

std::size_t copies_on(TestCluster& shard) { return shard.list(template_kind).size(); }

std::size_t held_on(TestCluster& shard) {
  return static_cast<std::size_t>(std::ranges::count_if(shard.list(template_kind), [](const Object& copy) {
    return static_cast<bool>(copy.metadata()["annotations"]["troupe.internal/held"]);
  }));
}

std::string command_on(TestCluster& shard) {
  return get(shard, template_kind, "t")["spec"]["command"].string();
}

/// A canary and two shards of production, which hold "t".
struct Staged : SimFleet {
  Staged() : SimFleet({"canary", "prod-1", "prod-2"}) {
    sim.label_shard("canary", {{"tier", "canary"}, {"env", "test"}});
    for (const auto* name : {"prod-1", "prod-2"}) sim.label_shard(name, {{"env", "prod"}});
    create(hub, template_kind, "t", bare_template);
    start();
    sim.settle();
  }
  Object t() { return get(hub, template_kind, "t"); }
};

}  // namespace

CLUSTER_SCENARIO("Deleting the hub's CRD removes no copy, then or after it is installed again") {
  Fleet fleet(scenario);
  fleet.options.prune_grace = 2s;
  create_templates(fleet.hub, 5);
  fleet.start();
  EVENTUALLY((copies_on(fleet.a) == 5 && copies_on(fleet.b) == 5));
  scenario.uninstall(nexus::crds().front());
  EVENTUALLY((held_on(fleet.a) == 5 && held_on(fleet.b) == 5));

  install_crds(scenario, Scenario::hub_name);
  scenario.restart();
  scenario.let_pass(4s);
  CHECK(deletes(scenario.take_write_lines()).empty());
  create_templates(fleet.hub, 5);
  EVENTUALLY((held_on(fleet.a) == 0 && held_on(fleet.b) == 0));
  CHECK(copies_on(fleet.a) == 5);
}

TEST_CASE_METHOD(SimFleet, "No copy goes while a finalizer keeps the hub's CRD terminating") {
  create_templates(hub, 3);
  create(hub, template_kind, "slow", "metadata: {finalizers: [example.com/slow]}\n" + bare_template);
  start();
  sim.settle();
  remove(hub, kinds::custom_resource_definition, nexus::crds().front()["metadata"]["name"]);
  sim.advance(10min);
  CHECK(held_on(sim.cluster("a")) == 4);
}

CLUSTER_SCENARIO("Deleting the hub's namespace removes no copy") {
  Fleet fleet(scenario);
  fleet.options.prune = false;
  // A Role would go with the namespace.
  scenario.grant_everywhere(
      "[{apiGroups: ['', science.sneaksanddata.com], resources: ['*'], verbs: [get, list, watch]}]");
  create_templates(fleet.hub, 5);
  fleet.converge();
  EVENTUALLY((copies_on(fleet.a) == 6 && copies_on(fleet.b) == 6));
  remove(fleet.hub, kinds::namespace_, scenario.ns());
  WITHIN(15s, (copies_on(fleet.hub) == 0 && held_on(fleet.a) > 0 && held_on(fleet.b) > 0));
  scenario.let_pass(3s);
  CHECK(deletes(scenario.take_write_lines()).empty());
  CHECK(get(fleet.a, kinds::secret, "s"));
}

CLUSTER_SCENARIO(
    "More orphans than the limit trip the brake, which outlasts a restart until it is released") {
  Fleet fleet(scenario);
  fleet.options.prune_limit = 3;
  fleet.options.prune_grace = 2s;
  create_templates(fleet.hub, 4);
  fleet.start();
  EVENTUALLY((copies_on(fleet.a) == 4 && copies_on(fleet.b) == 4));
  scenario.stop();
  remove_templates(fleet.hub, 4);
  fleet.start();
  EVENTUALLY((held_on(fleet.a) == 4 && held_on(fleet.b) == 4));
  EVENTUALLY(!events(fleet.hub, scenario.ns()).empty());

  scenario.stop();
  create_templates(fleet.hub, 3);
  fleet.start();
  EVENTUALLY(held_on(fleet.a) == 1);
  scenario.let_pass(3s);
  CHECK(copies_on(fleet.a) == 4);

  const auto event = events(fleet.hub, scenario.ns()).front();
  CHECK_THAT(event, Catch::StartsWith("Warning BrakeTripped"));
  follow_advice(fleet.hub, event);
  WITHIN(20s, (copies_on(fleet.a) == 3 && copies_on(fleet.b) == 3));
}

TEST_CASE_METHOD(SimFleet,
                 "A hub that is refilled slowly loses no copy, and the brake then lets go by itself") {
  create_templates(hub, 35);
  auto& manager = start();
  sim.settle();
  manager.stop();
  remove_templates(hub, 35);
  manager.start();
  for (int i = 0; i < 35; ++i) {
    sim.advance(20s);
    CHECK_THAT(manager.host().metrics.render(), Contains(R"(troupe_brake_tripped{family="nexus"} 1)"));
    create(hub, template_kind, "t-" + std::to_string(i), bare_template);
  }
  sim.advance(1min);
  CHECK_THAT(manager.host().metrics.render(), Contains(R"(troupe_brake_tripped{family="nexus"} 0)"));
  CHECK(held_on(sim.cluster("a")) == 0);
  CHECK(deletes(sim.take_write_lines()).empty());
}

TEST_CASE_METHOD(SimFleet, "A release covers only what was held when it was given") {
  options.prune_limit = 1;
  edit(hub, kinds::namespace_, "default",
       "metadata: {annotations: {troupe.internal/release-brake: '2999-01-01T00:00:00Z'}}");
  create_templates(hub, 2);
  auto& manager = start();
  sim.settle();
  manager.stop();
  remove_templates(hub, 2);
  manager.start();
  sim.advance(10min);
  CHECK(copies() == 2);
  follow_advice(hub, sim.logs());
  sim.advance(20s);
  CHECK(copies() == 0);
}

TEST_CASE_METHOD(SimFleet, "What a restore of the hub has lost is held, even under the limit") {
  const bool restarts = GENERATE(false, true);
  CAPTURE(restarts);
  auto& manager = start();
  sim.settle();
  const auto backup = hub.server().back_up();
  create_templates(hub, 10);
  sim.settle();
  if (restarts) manager.crash();
  hub.server().restore(*backup);
  manager.start();
  sim.advance(10min);
  CHECK(held_on(sim.cluster("a")) == 10);
}

TEST_CASE_METHOD(SimFleet,
                 "Deliberate deletions go through at once, however many, and while the brake is tripped") {
  create_templates(hub, 60);
  auto& manager = start();
  sim.settle();
  manager.stop();
  remove_templates(hub, 25);
  manager.start();
  sim.advance(1min);
  REQUIRE(held_on(sim.cluster("a")) == 25);
  remove_templates(hub, 60);
  sim.advance(1s);
  CHECK(copies() == 25);
}

TEST_CASE_METHOD(SimFleet,
                 "An optional source that is missing at the start keeps its copy for the grace period") {
  options.prune = GENERATE(true, false);
  create(hub, kinds::secret, "s", "data: {one: MQ==}");
  create(hub, template_kind, "t", bare_template);
  edit(hub, template_kind, "t",
       "spec: {runtimeEnvironment: {mappedEnvironmentVariables: [{secretRef: {name: s, optional: true}}]}}");
  auto& manager = start();
  sim.settle();
  manager.stop();
  remove(hub, kinds::secret, "s");
  manager.start();
  sim.advance(110s);
  CHECK(get(sim.cluster("a"), kinds::secret, "s"));
  CHECK(state(get(hub, template_kind, "t")) == ready);
  sim.advance(20s);
  CHECK(!get(sim.cluster("a"), kinds::secret, "s") == options.prune);
}

TEST_CASE_METHOD(Staged, "A mistyped placement withdraws nothing") {
  const auto [key, value, expected] = GENERATE(table<std::string, std::string, std::string>(
      {{"shard-selector", "env=prd", "False NoShardSelected"},
       {"shards", "prod-1, prdo-2", "False ShardUnreachable"},
       {"shardSelector", "env=prod", "False InvalidAnnotation"}}));
  annotate(hub, key, value);
  sim.advance(10min);
  CHECK(state(t()) == expected);
  CHECK(deletes(sim.take_write_lines()).empty());
}

TEST_CASE_METHOD(SimFleet,
                 "An object with an unknown key under the prefix goes nowhere, and the key is named") {
  const auto [part, key] =
      GENERATE(table<std::string, std::string>({{"annotations", "shardSelector"}, {"labels", "shards"}}));
  create(hub, kinds::secret, "s", "data: {one: MQ==}");
  create(hub, template_kind, "t",
         "metadata: {" + part + ": {science.sneaksanddata.com/" + key + ": eu}}\n" +
             algorithm_using(template_kind, {"s"}));
  start();
  sim.settle();
  CHECK(contents(sim.cluster("a")).empty());
  CHECK_THAT(message(get(hub, template_kind, "t")), Contains("science.sneaksanddata.com/" + key + ": "));
}

TEST_CASE_METHOD(Staged, "A routine selector edit withdraws the copy with no further step") {
  annotate(hub, "shard-selector", "env=prod");
  sim.advance(3s);
  CHECK(copies("canary") == 0);
  CHECK(state(t()) == ready);
}

TEST_CASE_METHOD(Staged, "Withdrawals follow the rollout's stages, and halt with one that fails") {
  sim.label_shard("prod-2", {{"env", "spare"}});
  auto denial = sim.cluster("canary").server().deny(
      [](const sim::Write& write) { return write.verb == "delete" ? "not now" : ""; });
  annotate(hub, "rollout", "tier=canary");
  annotate(hub, "shard-selector", "env=spare");
  sim.advance(1min);
  CHECK(copies("prod-1") == 1);
  CHECK(state(t()) == "False WithdrawalPending");
  denial.cancel();
  sim.advance(20s);
  CHECK(copies("canary") + copies("prod-1") == 0);
}

TEST_CASE("A label that takes more than the limit from a shard trips the brake, until it is put right") {
  SimFleet fleet({"a", "b"});
  for (const auto* name : {"a", "b"}) fleet.sim.label_shard(name, {{"env", "prod"}});
  create_templates(fleet.hub, 21, "{annotations: {science.sneaksanddata.com/shard-selector: env=prod}}");
  fleet.start();
  fleet.sim.settle();
  fleet.sim.label_shard("a", {{"env", "prd"}});
  fleet.sim.advance(10min);
  CHECK(held_on(fleet.sim.cluster("a")) == 21);
  CHECK_THAT(message(get(fleet.hub, template_kind, "t-0")), Contains("the brake holds"));
  fleet.sim.label_shard("a", {{"env", "prod"}});
  fleet.sim.settle();
  CHECK(held_on(fleet.sim.cluster("a")) == 0);
  CHECK(deletes(fleet.sim.take_write_lines()).empty());
}

TEST_CASE("A brake that is tripped for one namespace holds nothing of another") {
  SimFleet fleet({"a", "b"});
  fleet.options.ns = "";
  fleet.options.prune_limit = 2;
  const auto use = [&](const std::string& ns) {
    for (const auto* name : {"hub", "a", "b"}) fleet.sim.cluster(name).use_namespace(ns);
  };
  use("doomed");
  create_templates(fleet.hub, 3);
  use("other");
  create(fleet.hub, template_kind, "t", bare_template);
  fleet.start();
  fleet.sim.settle();
  remove(fleet.hub, kinds::namespace_, "doomed");
  fleet.sim.advance(1min);
  annotate(fleet.hub, "shards", "b");
  fleet.sim.advance(3s);
  CHECK(deletes(fleet.sim.take_write_lines()) == Lines{"delete NexusAlgorithmTemplate other/t"});
}

TEST_CASE("Withdrawing one object from more shards than the limit trips the brake") {
  SimFleet fleet({"a", "b", "c", "d"});
  fleet.options.prune_limit = 2;
  create(fleet.hub, template_kind, "t", bare_template);
  fleet.start();
  fleet.sim.settle();
  annotate(fleet.hub, "shards", "a");
  fleet.sim.advance(10min);
  CHECK(deletes(fleet.sim.take_write_lines()).empty());
  follow_advice(fleet.hub, message(get(fleet.hub, template_kind, "t")));
  fleet.sim.advance(20s);
  CHECK(deletes(fleet.sim.take_write_lines()).size() == 3);
}

TEST_CASE_METHOD(Staged, "A stage that matches no shard halts the change") {
  annotate(hub, "rollout", "tier=canery");
  edit(hub, template_kind, "t", "spec: {command: second}");
  sim.advance(10min);
  CHECK(state(t()) == "False RolloutHalted");
  CHECK_THAT(message(t()), Contains("tier=canery"));
  CHECK(command_on(sim.cluster("prod-1")) == "run");
  annotate(hub, "rollout", "tier=canary");
  sim.settle();
  CHECK(command_on(sim.cluster("prod-1")) == "second");
}

SIMULATED_SCENARIO("A halted change stays halted while the canary's file is away") {
  const std::string rollout = GENERATE("tier=canary", "1");
  const Fleet fleet(scenario);
  fleet.write_shard_file("a.labels", "tier: canary");
  fleet.converge();
  annotate(fleet.hub, "rollout", rollout);
  create(fleet.a, kinds::secret, "new", "data: {theirs: MQ==}");
  create(fleet.hub, kinds::secret, "new", "data: {ours: MQ==}");
  edit(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"new"}));
  EVENTUALLY(state(fleet.t()) == "False RolloutHalted");
  fleet.remove_shard_file("a.kubeconfig");
  scenario.let_pass(30s);
  if (GENERATE(false, true)) scenario.restart();
  scenario.let_pass(30s);
  fleet.write_shard_file("a.kubeconfig", scenario.kubeconfig("a"));
  scenario.let_pass(10min);
  CHECK(contents(fleet.b) == Fleet::all_of_t());
}

CLUSTER_SCENARIO("A copy's deletion is logged with its cause, and recorded on the original") {
  const Fleet fleet(scenario);
  fleet.converge();
  remove(fleet.hub, template_kind, "t");
  const auto expected = "Normal Deleted: Deleted NexusAlgorithmTemplate " + scenario.ns() +
                        "/t on the shard a: its original was deleted";
  EVENTUALLY(std::ranges::count(events(fleet.hub, "t"), expected) == 1);
  CHECK_THAT(scenario.logs(), Contains("deleted") && Contains("its original was deleted"));
}
