// Whose objects are overwritten and deleted, and whose never are.
#include <troupe/testing.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

std::string labelled_by(const std::string& alias) {
  return "metadata: {labels: " + labels_of_hub(alias) + "}\n";
}

void check_deletion(Scenario& scenario, const Kind& kind) {
  const Fleet fleet(scenario);
  fleet.converge(kind);
  // The controller would restore a copy that went first, so a's goes while it cannot be reached.
  fleet.write_shard_file("a.kubeconfig", "not a kubeconfig");
  WITHIN(15s, state(fleet.t(kind)) == "False ShardUnreachable");
  remove(fleet.a, kind, "t");
  remove(fleet.hub, kind, "t");
  EVENTUALLY(contents(fleet.b).empty());

  fleet.write_shard_file("a.kubeconfig", scenario.kubeconfig("a"));
  create(fleet.hub, workgroup_kind, "w", workgroup_on_a);
  WITHIN(15s, state(get(fleet.hub, workgroup_kind, "w")) == ready);
  scenario.settle();
  EVENTUALLY(contents(fleet.a) == Lines{"NexusAlgorithmWorkgroup w"});
  CHECK(contents(fleet.hub) == Lines{"ConfigMap c", "NexusAlgorithmWorkgroup w", "Secret s"});
}

void check_adopted_sources(Scenario& scenario, const Kind& kind) {
  Fleet fleet(scenario);
  fleet.options.adopt_sources = true;
  fleet.converge(kind);
  const auto reference = json("[" + reference_to(fleet.t(kind)) + "]");
  EVENTUALLY(json(get(fleet.hub, kinds::secret, "s").metadata()["ownerReferences"]) == reference);
  EVENTUALLY(json(get(fleet.hub, kinds::config_map, "c").metadata()["ownerReferences"]) == reference);
  remove(fleet.hub, kind, "t");
  for (auto* cluster : {&fleet.hub, &fleet.a, &fleet.b}) {
    EVENTUALLY(contents(*cluster).empty());
  }
}

void check_conflict(const Fleet& fleet, const std::string& metadata) {
  auto& scenario = fleet.scenario;
  // The same content as the hub's, which makes no difference.
  const auto theirs = create(fleet.a, kinds::secret, "s", metadata + "data: {one: MQ==, two: Mg==}");
  fleet.create_t();
  fleet.start();
  const std::string text =
      R"(Resource "s" already exists and is not managed by any Machine Learning Algorithm)";
  EVENTUALLY(state(fleet.t()) == "False ErrResourceExists");
  CHECK(state(fleet.t(), shard_condition("a")) == "False ErrResourceExists");
  CHECK(message(fleet.t(), shard_condition("a")) == text);
  CHECK(json(fleet.t()["status"]["syncedToClusters"]) == json("[b]"));
  CHECK(contents(fleet.b) == Fleet::all_of_t());
  const Lines warnings{
      "Warning ErrResourceExists: " + text,
      R"(Warning ErrResourceSyncError: Synchronization/update of a resource "s" referenced by )"
      R"(NexusAlgorithmTemplate "t" failed with a fatal error )" +
          text + " (shard a)"};
  EVENTUALLY(events(fleet.hub, "t") == warnings);
  scenario.settle();
  CHECK(events(fleet.hub, "t") == warnings);
  CHECK(get(fleet.a, kinds::secret, "s").resource_version() == theirs.resource_version());

  remove(fleet.a, kinds::secret, "s");
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK(state(fleet.t(), shard_condition("a")).empty());
  CHECK(owners(get(fleet.a, kinds::secret, "s")) == Lines{"t"});
}

void create_orphan(const Fleet& fleet) {
  create(fleet.a, template_kind, "orphan",
         "metadata: {labels: " + labels_of_hub("hub") +
             ", annotations: " + stamp_of(fleet.hub, fleet.scenario.ns()) + "}\n" + bare_template);
}

}  // namespace

CLUSTER_SCENARIO("Deleting a template removes its copies and spares its sources on the hub") {
  check_deletion(scenario, template_kind);
}

CLUSTER_SCENARIO("Deleting a legacy algorithm removes its copies and spares its sources on the hub") {
  check_deletion(scenario, legacy_kind);
}

CLUSTER_SCENARIO("With adopt-sources, a template's sources on the hub go with it") {
  check_adopted_sources(scenario, template_kind);
}

CLUSTER_SCENARIO("With adopt-sources, a legacy algorithm's sources on the hub go with it") {
  check_adopted_sources(scenario, legacy_kind);
}

SIMULATED_SCENARIO("With adopt-sources, a source that is dropped loses its owner and stays on the hub") {
  Fleet fleet(scenario);
  fleet.options.adopt_sources = true;
  fleet.converge();
  REQUIRE(owners(get(fleet.hub, kinds::secret, "s")) == Lines{"t"});
  edit(fleet.hub, template_kind, "t", algorithm_using(template_kind, {}, {"c"}));
  scenario.settle();
  remove(fleet.hub, template_kind, "t");
  scenario.settle();
  CHECK(contents(fleet.hub) == Lines{"Secret s"});
}

CLUSTER_SCENARIO("A restart prunes our copies of what was deleted meanwhile, and nobody else's") {
  Fleet fleet(scenario);
  fleet.options.prune_grace = 2s;
  create(fleet.hub, workgroup_kind, "w", workgroup_on_a);
  fleet.converge();
  EVENTUALLY(state(get(fleet.hub, workgroup_kind, "w")) == ready);
  scenario.stop();
  remove(fleet.hub, template_kind, "t");
  remove(fleet.hub, workgroup_kind, "w");
  create(fleet.a, template_kind, "local", bare_template);
  create(fleet.a, template_kind, "theirs", labelled_by("other") + bare_template);
  create(fleet.a, template_kind, "unstamped", labelled_by("hub") + bare_template);
  create(fleet.a, workgroup_kind, "local", workgroup_on_a);
  create(fleet.a, workgroup_kind, "theirs", labelled_by("other") + workgroup_on_a);

  fleet.start();
  const Lines others{"NexusAlgorithmTemplate local", "NexusAlgorithmTemplate theirs",
                     "NexusAlgorithmTemplate unstamped", "NexusAlgorithmWorkgroup local",
                     "NexusAlgorithmWorkgroup theirs"};
  EVENTUALLY(contents(fleet.b).empty());
  EVENTUALLY(contents(fleet.a) == others);
  scenario.settle();
  CHECK(contents(fleet.a) == others);
}

SIMULATED_SCENARIO("Deletions that the controller saw do not count towards prune-limit") {
  Fleet fleet(scenario);
  fleet.options.prune_limit = 1;
  const Lines names{"t1", "t2", "t3"};
  for (const auto& name : names) create(fleet.hub, template_kind, name, bare_template);
  fleet.start();
  scenario.settle();
  REQUIRE(contents(fleet.a).size() == 3);
  scenario.take_down("a");
  for (const auto& name : names) remove(fleet.hub, template_kind, name);
  scenario.let_pass(2min);
  scenario.bring_up("a");
  WITHIN(30s, contents(fleet.a).empty());
  CHECK_FALSE(scenario.logs().contains("brake"));
}

SIMULATED_SCENARIO(
    "With prune off, orphans are only logged, and a deletion that is seen still goes through") {
  Fleet fleet(scenario);
  fleet.options.prune = false;
  create_orphan(fleet);
  fleet.converge();
  remove(fleet.hub, template_kind, "t");
  scenario.let_pass(5min);
  CHECK(contents(fleet.a) == Lines{"NexusAlgorithmTemplate orphan"});
  CHECK_THAT(scenario.logs(), Catch::Contains("would prune") && Catch::Contains("scenario/orphan"));
}

SIMULATED_SCENARIO("An orphan that turns up later is pruned after the grace period") {
  const Fleet fleet(scenario);
  fleet.converge();
  create_orphan(fleet);
  scenario.let_pass(2min);
  CHECK(get(fleet.a, template_kind, "orphan"));
  WITHIN(35s, contents(fleet.a) == Fleet::all_of_t());
}

CLUSTER_SCENARIO("A shard's own Secret of the same name is a conflict until it is removed") {
  check_conflict(Fleet(scenario), "");
}

CLUSTER_SCENARIO("A Secret that another controller owns is a conflict until it is removed") {
  const Fleet fleet(scenario);
  const auto owner = create(fleet.a, kinds::config_map, "vault", "data: {}");
  check_conflict(fleet, "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: vault, uid: '" +
                            std::string(owner.uid()) + "'}]}\n");
}

CLUSTER_SCENARIO("Another hub's copy of a Secret is a conflict until it is removed") {
  check_conflict(Fleet(scenario), labelled_by("other"));
}

SIMULATED_SCENARIO("Another hub's copy of a template is neither overwritten nor deleted") {
  const Fleet fleet(scenario);
  const auto theirs = create(fleet.a, template_kind, "t", labelled_by("other") + bare_template);
  fleet.create_t();
  fleet.start();
  EVENTUALLY(state(fleet.t(), shard_condition("a")) == "False ErrResourceExists");
  remove(fleet.hub, template_kind, "t");
  scenario.let_pass(1min);
  CHECK(contents(fleet.a) == Lines{"NexusAlgorithmTemplate t"});
  CHECK(get(fleet.a, template_kind, "t").resource_version() == theirs.resource_version());
}

CLUSTER_SCENARIO("A shard's unlabelled template of the same name and spec is taken over in place") {
  const Fleet fleet(scenario);
  const auto before = create(fleet.a, template_kind, "t", algorithm_using(template_kind, {"s"}, {"c"}));
  fleet.converge();
  const auto after = get(fleet.a, template_kind, "t");
  CHECK(after.uid() == before.uid());
  CHECK(json(after["spec"]) == json(fleet.t()["spec"]));
  CHECK(json(after.metadata()["labels"]) == json(labels_of_hub("hub")));
}

CLUSTER_SCENARIO("A shard's unlabelled template with another spec is neither overwritten nor deleted") {
  const Fleet fleet(scenario);
  const auto theirs = create(fleet.a, template_kind, "t", bare_template);
  fleet.create_t();
  fleet.start();
  EVENTUALLY(state(fleet.t(), shard_condition("a")) == "False ErrResourceExists");
  remove(fleet.hub, template_kind, "t");
  EVENTUALLY(!get(fleet.b, template_kind, "t"));
  scenario.settle();
  CHECK(contents(fleet.a) == Lines{"NexusAlgorithmTemplate t"});
  CHECK(get(fleet.a, template_kind, "t").resource_version() == theirs.resource_version());
}

CLUSTER_SCENARIO("Someone else's Secret that names a copy as its owner is neither deleted nor overwritten") {
  const Fleet fleet(scenario);
  fleet.converge();
  const auto theirs = create(fleet.a, kinds::secret, "theirs",
                             "metadata: {ownerReferences: [" +
                                 reference_to(get(fleet.a, template_kind, "t")) + "]}\ndata: {key: MQ==}");
  scenario.settle();
  create(fleet.hub, kinds::secret, "theirs", "data: {key: Mg==}");
  edit(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"theirs"}));
  EVENTUALLY(state(fleet.t(), shard_condition("a")) == "False ErrResourceExists");
  CHECK(get(fleet.a, kinds::secret, "theirs").resource_version() == theirs.resource_version());
}

SIMULATED_SCENARIO("Copies under an adopted or empty alias are ours, and are mended in one write each") {
  Fleet fleet(scenario);
  fleet.options.adopt_aliases = {"earlier"};
  create(fleet.a, template_kind, "t", labelled_by("earlier") + algorithm_using(template_kind, {"s"}, {"c"}));
  create(fleet.a, kinds::secret, "s", labelled_by("earlier") + "data: {stale: MQ==}");
  create(fleet.a, kinds::config_map, "c", labelled_by("") + "data: {colour: red}");
  fleet.remove_shard_file("b.kubeconfig");
  fleet.create_t();
  fleet.start();
  scenario.settle();
  CHECK(fleet.take_shard_writes() ==
        Lines{"a: update ConfigMap c", "a: update NexusAlgorithmTemplate t", "a: update Secret s"});
  CHECK(json(get(fleet.a, template_kind, "t").metadata()["labels"]) == json(labels_of_hub("hub")));
  for (const auto& source : {get(fleet.a, kinds::secret, "s"), get(fleet.a, kinds::config_map, "c")}) {
    CHECK(json(source.metadata()["labels"]) == json(labels_of_hub("hub")));
    CHECK(owners(source) == Lines{"t"});
  }
}

CLUSTER_SCENARIO("A hub that is also a shard has nothing labelled or deleted") {
  const Fleet fleet(scenario);
  fleet.write_shard_file("self.kubeconfig", scenario.kubeconfig("hub"));
  fleet.converge();
  CHECK(json(fleet.t()["status"]["syncedToClusters"]) == json("[a, b, self]"));
  edit(fleet.hub, template_kind, "t", algorithm_using(template_kind, {}, {"c"}));
  EVENTUALLY(!get(fleet.a, kinds::secret, "s"));
  scenario.settle();
  REQUIRE(contents(fleet.hub) == Fleet::all_of_t());
  for (const auto& object :
       {fleet.t(), get(fleet.hub, kinds::secret, "s"), get(fleet.hub, kinds::config_map, "c")}) {
    CHECK_FALSE(object.metadata()["labels"]);
    CHECK(owners(object).empty());
  }

  remove(fleet.hub, template_kind, "t");
  EVENTUALLY(contents(fleet.a).empty());
  scenario.settle();
  CHECK(contents(fleet.hub) == Lines{"ConfigMap c", "Secret s"});
}

SIMULATED_SCENARIO("No Secret's value reaches a log, an event or a status") {
  const Fleet fleet(scenario);
  const std::string value = "hunter2-hunter2";
  const auto encoded = base64_encode(value);
  create(fleet.hub, kinds::secret, "s", "data: {password: " + encoded + "}");
  create(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"s"}));
  create(fleet.a, kinds::secret, "s", "data: {password: " + encoded + "}");
  // The server refuses to update this one.
  create(fleet.b, kinds::secret, "s", labelled_by("hub") + "immutable: true\ndata: {old: " + encoded + "}");
  fleet.write_shard_file("broken.kubeconfig", "users: [{name: u, user: {token: " + value + "}}]\n}");
  log::configure(log::Level::debug, log::Format::text);
  fleet.start();
  scenario.let_pass(1min);
  log::configure(log::Level::info, log::Format::text);

  REQUIRE(state(fleet.t(), shard_condition("a")) == "False ErrResourceExists");
  REQUIRE(state(fleet.t(), shard_condition("b")) == "False ErrResourceSyncError");
  REQUIRE(state(fleet.t(), shard_condition("broken")) == "False ShardUnreachable");
  auto told = scenario.logs() + json(fleet.t()["status"]);
  for (const auto& event : fleet.hub.list(kinds::event)) told += json(event.view());
  CHECK_THAT(told,
             Catch::Contains("rejected the Secret") && !Catch::Contains(value) && !Catch::Contains(encoded));
  remove(fleet.b, kinds::secret, "s");
}

TEST_CASE("A hub that comes back empty is not taken to have deleted everything") {
  const int limit = GENERATE(2, 3);
  testing::Simulation sim;
  for (const auto* name : {"hub", "a"}) {
    for (const auto& crd : nexus::crds()) sim.cluster(name).apply(crd);
  }
  auto family = nexus::make_family({.ns = "default", .prune_limit = limit});
  family.options().shards = sim.shards({"a"});
  const Lines names{"t1", "t2", "t3"};
  for (const auto& name : names) create(sim.cluster(), template_kind, name, bare_template);
  sim.run(family);
  sim.settle();

  sim.cluster().disconnect();
  for (const auto& name : names) remove(sim.cluster(), template_kind, name);
  sim.cluster().server().compact();
  sim.cluster().recover();
  sim.advance(4min);
  CHECK(sim.cluster("a").list(template_kind).size() == (limit == 2 ? 3 : 0));
}
