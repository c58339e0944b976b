// Shards from Secrets, and the annotations that place, stage, pause and keep.
#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/plan.hpp>
#include <troupe/actors/nexus/policy.hpp>
#include <troupe/runtime/testing/explore.hpp>

#include "tests/actors/nexus/fleet.hpp"
#include "tests/support/scenario/shard_secret.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

void label_shard(TestCluster& hub, const std::string& shard, const std::string& region) {
  edit(hub, kinds::secret, shard, "metadata: {labels: {region: " + region + "}}");
}

std::string command_on(TestCluster& shard) {
  return get(shard, template_kind, "t")["spec"]["command"].string();
}

/// "a" is in the region eu, and "b" in us.
struct Regions : Fleet {
  explicit Regions(Scenario& scenario) : Fleet(scenario) {
    options.shard_config_path.clear();
    options.shard_secrets = scenario.ns();
    hub.create(shard_secret("a", scenario.kubeconfig("a"), {{"region", "eu"}}));
    hub.create(shard_secret("b", scenario.kubeconfig("b"), {{"region", "us"}}));
  }
  std::string synced() const { return json(t()["status"]["syncedToClusters"]); }
};

nexus::Policy policy_with(const std::string& name, const std::string& value) {
  return nexus::policy_of(
      Object::from({{"metadata", {{"annotations", {{nexus::api_group + "/" + name, value}}}}}}));
}

}  // namespace

CLUSTER_SCENARIO("An algorithm and its Secret are only on the shards that it selects") {
  const Regions fleet(scenario);
  fleet.create_t();
  annotate(fleet.hub, "shard-selector", "region=eu");
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK(fleet.synced() == json("[a]"));
  CHECK(contents(fleet.a) == Fleet::all_of_t());
  CHECK(contents(fleet.b).empty());

  label_shard(fleet.hub, "b", "eu");
  label_shard(fleet.hub, "a", "us");
  EVENTUALLY(fleet.synced() == json("[b]"));
  WITHIN(40s, contents(fleet.a).empty());
  CHECK(contents(fleet.b) == Fleet::all_of_t());

  annotate(fleet.hub, "shard-selector", "region in (eu");
  EVENTUALLY(state(fleet.t()) == "False InvalidAnnotation");
  CHECK_THAT(message(fleet.t()), Contains("shard-selector"));
  scenario.settle();
  CHECK(contents(fleet.b) == Fleet::all_of_t());

  annotate(fleet.hub, "shard-selector", "region=mars");
  EVENTUALLY(state(fleet.t()) == "False NoShardSelected");
  scenario.let_pass(3s);
  CHECK(contents(fleet.b) == Fleet::all_of_t());
  annotate(fleet.hub, "shard-selector", nullptr);
  EVENTUALLY(fleet.synced() == json("[a, b]"));
}

CLUSTER_SCENARIO(
    "A named shard is filled when it joins, survives a rotation, and keeps its copies when it leaves") {
  const Regions fleet(scenario);
  remove(fleet.hub, kinds::secret, "b");
  fleet.create_t();
  annotate(fleet.hub, "shards", "a, b");
  fleet.start();
  EVENTUALLY(message(fleet.t(), shard_condition("b")) == "there is no such shard");

  fleet.hub.create(shard_secret("b", scenario.kubeconfig("b")));
  EVENTUALLY(state(fleet.t()) == ready);
  const auto set_kubeconfig = [&](const std::string& text) {
    fleet.hub.edit<Secret>("b", [&](Secret& secret) { secret.data["kubeconfig"] = Bytes{text}; });
  };
  set_kubeconfig("clusters: [");
  EVENTUALLY(state(fleet.t(), shard_condition("b")) == "False ShardUnreachable");
  CHECK(contents(fleet.b) == Fleet::all_of_t());
  edit(fleet.hub, template_kind, "t", "spec: {command: second}");
  EVENTUALLY(command_on(fleet.a) == "second");
  set_kubeconfig(scenario.kubeconfig("b"));
  EVENTUALLY(command_on(fleet.b) == "second");

  remove(fleet.hub, kinds::secret, "b");
  EVENTUALLY(fleet.synced() == json("[a]"));
  remove(fleet.hub, template_kind, "t");
  EVENTUALLY(command_on(fleet.a).empty());
  CHECK(contents(fleet.b) == Fleet::all_of_t());
}

CLUSTER_SCENARIO(
    "A dead shard that is deselected does not keep an algorithm from being ready, and is emptied later") {
  const Regions fleet(scenario);
  fleet.converge();
  scenario.take_down("b");
  annotate(fleet.hub, "shards", "a");
  WITHIN(30s, state(fleet.t(), shard_condition("b")) == "False WithdrawalPending");
  CHECK(state(fleet.t()) == ready);
  scenario.bring_up("b");
  WITHIN(30s, state(fleet.t(), shard_condition("b")).empty());
  CHECK(command_on(fleet.b).empty());
}

CLUSTER_SCENARIO("A paused algorithm is left as it is on the shards until it is resumed") {
  const Regions fleet(scenario);
  fleet.converge();
  annotate(fleet.hub, "paused", "true");
  EVENTUALLY(state(fleet.t()) == "Unknown Paused");
  edit(fleet.hub, template_kind, "t", "spec: {command: second}");
  edit(fleet.b, template_kind, "t", "spec: {command: by-hand}");
  scenario.settle();
  CHECK(Lines{command_on(fleet.a), command_on(fleet.b)} == Lines{"run", "by-hand"});
  annotate(fleet.hub, "paused", "false");
  EVENTUALLY((command_on(fleet.a) == "second" && command_on(fleet.b) == "second"));
}

CLUSTER_SCENARIO("A kept algorithm outlasts its original, pruning included") {
  Regions fleet(scenario);
  fleet.options.prune_grace = 2s;
  fleet.converge();
  annotate(fleet.hub, "keep-on-delete", "true");
  EVENTUALLY(
      (nexus::is_kept(get(fleet.a, template_kind, "t")) && nexus::is_kept(get(fleet.b, template_kind, "t"))));
  remove(fleet.hub, template_kind, "t");
  scenario.settle();
  create(fleet.a, template_kind, "orphan",
         "metadata: {labels: " + labels_of_hub("hub") +
             ", annotations: " + stamp_of(fleet.hub, scenario.ns()) + "}\n" + bare_template);
  scenario.restart();
  EVENTUALLY(!get(fleet.a, template_kind, "orphan"));
  scenario.settle();
  for (auto* shard : fleet.shards) CHECK(contents(*shard) == Fleet::all_of_t());
}

SIMULATED_SCENARIO("A plan that is out of date does not fight another over a Secret that they share") {
  const Regions fleet(scenario);
  fleet.create_t();
  create(fleet.hub, template_kind, "u", algorithm_using(template_kind, {"s"}));
  nexus::Plan outdated{.kind = template_kind, .sources = {get(fleet.hub, kinds::secret, "s")}};
  // It stands for a pass over "u" that is held up on the hub, so that its last plan stays with the shards.
  const auto hold_up = [&](Context& ctx, const Key&) -> Task<Outcome> {
    ctx.dispatch(nexus::channel_for(template_kind), outdated);
    co_return done();
  };
  WakeKey wake;
  auto family = nexus::make_family(fleet.options);
  family.key_controller("held-up", hold_up).keys_from([&](WakeKey given) {
    wake = std::move(given);
    return Handle();
  });
  scenario.start({family});
  scenario.settle();
  edit(fleet.hub, template_kind, "u", "metadata: {annotations: {" + nexus::api_group + "/paused: 'true'}}");
  edit(fleet.hub, kinds::secret, "s", "data: {one: bmV3}");
  scenario.settle();
  scenario.take_writes();

  outdated.original = get(fleet.hub, template_kind, "u");
  wake(outdated.original.key(), "the test");
  scenario.let_pass(5s);
  CHECK(fleet.take_shard_writes() == Lines{});
  CHECK(get(fleet.b, kinds::secret, "s")["data"]["one"].is("bmV3"));
  scenario.stop();
}

CLUSTER_SCENARIO("A staged rollout halts at the first shard that fails, and goes on when that is mended") {
  const Regions fleet(scenario);
  fleet.create_t();
  annotate(fleet.hub, "rollout", "region=us; 1");
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);

  create(fleet.b, kinds::secret, "new", "data: {theirs: MQ==}");
  create(fleet.hub, kinds::secret, "new", "data: {ours: MQ==}");
  edit(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"new"}));
  EVENTUALLY(state(fleet.t()) == "False RolloutHalted");
  CHECK_THAT(message(fleet.t()), Contains("not synced to: b; 1 more"));
  scenario.restart();
  scenario.settle();
  CHECK(contents(fleet.a) == Fleet::all_of_t());

  remove(fleet.b, kinds::secret, "new");
  WITHIN(10s, state(fleet.t()) == ready);
  CHECK(contents(fleet.a) == Lines{"NexusAlgorithmTemplate t", "Secret new"});
}

TEST_CASE("Stages take the shards that they match or count, and a last count repeats") {
  const std::vector<ShardInfo> shards{{"a"}, {"b"}, {"c", {{"canary", "yes"}}}, {"d"}, {"e"}, {"f"}, {"g"}};
  using Stages = std::vector<Lines>;
  const auto stages = [&](const std::string& rollout) {
    Stages all;
    for (const auto& wave : policy_with("rollout", rollout).waves(shards)) all.push_back(wave.selected);
    return all;
  };
  CHECK(stages("canary") == Stages{{"c"}, {"a", "b", "d", "e", "f", "g"}});
  CHECK(stages("canary=yes;\r\n 1; 3;") == Stages{{"c"}, {"a"}, {"b", "d", "e"}, {"f", "g"}});
}

TEST_CASE("An annotation that cannot be meant is refused by name") {
  const auto [name, value] =
      GENERATE(table<std::string, std::string>({{"shards", " , "},
                                                {"shards", "a b"},
                                                {"shards", "region=eu"},
                                                {"shards", "[a]"},
                                                {"shard-selector", ""},
                                                {"shard-selector", std::string(20'000, 'a')},
                                                {"rollout", "0"},
                                                {"rollout", "25%"},
                                                {"rollout", "99999999999999999999"},
                                                {"paused", "yes"},
                                                {"shardSelector", "region=eu"},
                                                {"shard", "a"},
                                                {"keep-on-delete", "True"}}));
  CHECK_THROWS_WITH(policy_with(name, value), Contains("/" + name + ": "));
}

TEST_CASE("Placement, joining, rotation and leaving reach the same end whatever goes wrong on the way") {
  const auto crds = nexus::crds();
  const auto play = [&](testing::Simulation& sim) {
    auto& hub = sim.cluster();
    for (const auto* name : {"hub", "a", "b", "c"}) sim.cluster(name).create(crds.front());
    const auto join = [&](const std::string& name, const std::string& region) {
      hub.create(shard_secret(name, sim.cluster(name).kubeconfig(), {{"region", region}}));
    };
    join("a", "eu");
    join("b", "eu");
    hub.create(shard_secret("leaving", "not a kubeconfig", {{"region", "eu"}}));
    create(hub, kinds::secret, "s", "data: {one: MQ==}");
    create(hub, template_kind, "t", algorithm_using(template_kind, {"s"}));
    annotate(hub, "shard-selector", "region=eu");
    annotate(hub, "rollout", "1");
    sim.run(nexus::make_family({.shard_config_path = "", .shard_secrets = "default", .ns = "default"}),
            {.replicas = 2});
    sim.advance(5s);

    join("c", "eu");
    label_shard(hub, "a", "us");
    hub.edit<Secret>("b", [](Secret& secret) { secret.data["kubeconfig"] = Bytes{"expired"}; });
    edit(hub, kinds::secret, "s", "data: {one: Mg==}");
    sim.advance(5s);
    hub.edit<Secret>(
        "b", [&](Secret& secret) { secret.data["kubeconfig"] = Bytes{sim.cluster("b").kubeconfig()}; });
    remove(hub, kinds::secret, "leaving");
  };
  // A shard that leaves while it halts the rollout goes on halting it for two minutes.
  CHECK(testing::explore(play, {.faults = {.rate = 0.1}, .settling = {.quiet = 125s}}).seeds > 0);

  testing::Simulation sim;
  play(sim);
  sim.settle({.quiet = 5s});
  CHECK(!get(sim.cluster("a"), template_kind, "t"));
  CHECK(!get(sim.cluster("a"), kinds::secret, "s"));
  for (const auto* name : {"b", "c"})
    CHECK(get(sim.cluster(name), kinds::secret, "s")["data"]["one"].is("Mg=="));
}
