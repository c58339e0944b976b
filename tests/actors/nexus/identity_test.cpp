// Which hub a copy is from, and which cluster a shard is.
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

void add_t(TestCluster& hub) {
  create(hub, kinds::secret, "s", "data: {one: MQ==}");
  create(hub, template_kind, "t", algorithm_using(template_kind, {"s"}));
}

void check_duplicate(Scenario& scenario, const std::string& second_kubeconfig) {
  const Fleet fleet(scenario);
  fleet.create_t();
  annotate(fleet.hub, "shards", "a");
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  const auto copy = get(fleet.a, template_kind, "t");

  fleet.write_shard_file("also-a.kubeconfig", second_kubeconfig);
  WITHIN(15s, message(fleet.t(), shard_condition("also-a")).contains("also-a and a are the same cluster"));
  CHECK_THAT(scenario.logs(), Contains("two shards are the same cluster"));
  scenario.restart();
  scenario.let_pass(4s);
  CHECK(get(fleet.a, template_kind, "t").uid() == copy.uid());
  CHECK(deletes(scenario.take_write_lines()).empty());

  remove(fleet.hub, template_kind, "t");
  EVENTUALLY(!get(fleet.a, template_kind, "t"));
}

}  // namespace

TEST_CASE_METHOD(SimFleet, "Another hub prunes nothing, and takes the copies over only when it is told to") {
  add_t(hub);
  create_templates(hub, 3);
  auto& first = start();
  sim.settle();
  first.stop();
  const auto copy = get(sim.cluster("a"), template_kind, "t");
  sim.take_writes();

  auto& rebuilt = with_crds("rebuilt");
  start("rebuilt");
  sim.advance(10min);
  CHECK(sim.take_write_lines().empty());
  CHECK_THAT(sim.logs(), Contains("if this hub replaces that one"));

  add_t(rebuilt);
  edit(rebuilt, template_kind, "t", "spec: {command: second}");
  sim.settle();
  REQUIRE(state(get(rebuilt, template_kind, "t")) == "False ErrResourceExists");
  CHECK(get(sim.cluster("a"), template_kind, "t").resource_version() == copy.resource_version());

  follow_advice(rebuilt, message(get(rebuilt, template_kind, "t"), shard_condition("a")));
  sim.advance(20s);
  CHECK(state(get(rebuilt, template_kind, "t")) == ready);
  CHECK(get(sim.cluster("a"), template_kind, "t").uid() == copy.uid());
  CHECK(get(sim.cluster("a"), template_kind, "t")["spec"]["command"].is("second"));
  CHECK(copies() == 4);
  sim.advance(3min);
  CHECK(copies() == 1);
}

TEST_CASE_METHOD(SimFleet, "Two hubs with one alias leave each other's copies alone") {
  auto& other = with_crds("other");
  create(hub, template_kind, "ours", bare_template);
  create(other, template_kind, "theirs", bare_template);
  add_t(hub);
  start();
  sim.settle();
  add_t(other);
  start("other");
  sim.advance(10min);
  CHECK(state(get(hub, template_kind, "t")) == ready);
  CHECK(state(get(other, template_kind, "t")) == "False ErrResourceExists");

  remove(other, template_kind, "t");
  sim.advance(10min);
  CHECK(copies() == 3);
  CHECK(deletes(sim.take_write_lines()).empty());
}

TEST_CASE("A shard that is taken for the hub sends nothing on and prunes nothing") {
  const bool stamped = GENERATE(true, false);
  SimFleet fleet({"eu", "us"});
  add_t(fleet.hub);
  annotate(fleet.hub, "shards", "eu");
  create(fleet.hub, template_kind, "for-us",
         "metadata: {annotations: {science.sneaksanddata.com/shards: us}}\n" + bare_template);
  auto& manager = fleet.start();
  fleet.sim.settle();
  manager.stop();
  auto& eu = fleet.sim.cluster("eu");
  if (!stamped) edit(eu, template_kind, "t", "metadata: {annotations: null}");
  create(eu, template_kind, "local", algorithm_using(template_kind, {"s"}));

  fleet.start("eu");
  fleet.sim.advance(10min);
  CHECK(contents(fleet.sim.cluster("us")) == Lines{"NexusAlgorithmTemplate for-us"});
  CHECK_THAT(events(eu, "t").at(0), Contains("Warning NotAnOriginal"));
  CHECK(state(get(eu, template_kind, "local")) == "False SourceIsACopy");
}

CLUSTER_SCENARIO("With namespaced Roles, copies without a stamp get one in place, in one write each") {
  const Fleet fleet(scenario);
  fleet.converge();
  scenario.stop();
  const auto before = edit(fleet.a, template_kind, "t", "metadata: {annotations: null}");
  edit(fleet.a, kinds::secret, "s", "metadata: {annotations: null}");
  scenario.take_writes();
  fleet.start();
  EVENTUALLY((is_copy(get(fleet.a, template_kind, "t")) && is_copy(get(fleet.a, kinds::secret, "s"))));
  scenario.settle();
  CHECK(fleet.take_shard_writes() == Lines{"a: update NexusAlgorithmTemplate t", "a: update Secret s"});
  const auto after = get(fleet.a, template_kind, "t");
  CHECK(after.uid() == before.uid());
  CHECK(after.generation() == before.generation());
}

TEST_CASE_METHOD(SimFleet,
                 "Orphans without a stamp are pruned only once the hub says that they are its own") {
  create_templates(sim.cluster("a"), 2, "{labels: " + labels_of_hub(options.alias) + "}");
  start();
  sim.advance(10min);
  CHECK(copies() == 2);
  CHECK_THAT(sim.logs(), Contains("troupe.internal/replaces=unstamped"));
  edit(hub, kinds::namespace_, "default", "metadata: {annotations: {troupe.internal/replaces: unstamped}}");
  sim.advance(3min);
  CHECK(copies() == 0);
}

CLUSTER_SCENARIO("One kubeconfig under two names is reported, and the copy keeps its UID") {
  scenario.cluster("a");
  check_duplicate(scenario, scenario.kubeconfig("a"));
}

CLUSTER_SCENARIO("Two different kubeconfigs for one cluster are reported, and the copy keeps its UID") {
  auto other = parse_yaml(scenario.kubeconfig("a"));
  other["contexts"][0]["context"]["namespace"] = "elsewhere";
  check_duplicate(scenario, to_text(other));
}

TEST_CASE("A shard that was restored from another's backup is no duplicate") {
  SimFleet fleet({"a", "b"});
  add_t(fleet.hub);
  auto& manager = fleet.start();
  fleet.sim.settle();
  manager.stop();
  fleet.sim.cluster("b").server().restore(*fleet.sim.cluster("a").server().back_up());
  annotate(fleet.hub, "shards", "a");
  manager.start();
  fleet.sim.settle({.quiet = 5s});
  CHECK(fleet.copies("a") == 1);
  CHECK(fleet.copies("b") == 0);
  CHECK_THAT(fleet.sim.logs(), !Contains("same cluster"));
}

TEST_CASE_METHOD(SimFleet, "A shard that was restored from the hub's backup is kept current") {
  add_t(hub);
  auto& manager = start();
  sim.settle();
  manager.stop();
  auto& shard = sim.cluster("a");
  shard.server().restore(*hub.server().back_up());
  manager.start();
  sim.settle();
  REQUIRE(get(shard, template_kind, "t").uid() == get(hub, template_kind, "t").uid());

  SECTION("when the spec changes") {
    edit(hub, template_kind, "t", "spec: {command: second}");
    sim.settle();
    CHECK(get(shard, template_kind, "t")["spec"]["command"].is("second"));
  }
  SECTION("when only a source does") {
    edit(hub, kinds::secret, "s", "data: {one: Mg==}");
    sim.settle();
    CHECK(get(shard, kinds::secret, "s")["data"]["one"].is("Mg=="));
  }
  SECTION("when the original is deleted") {
    remove(hub, template_kind, "t");
    sim.settle();
    CHECK(copies() == 0);
  }
  CHECK_FALSE(is_copy(get(hub, kinds::secret, "s")));
}
