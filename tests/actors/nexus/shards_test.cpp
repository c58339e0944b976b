// Shards that come, go, fail or lag behind.
#include <nlohmann/json.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

std::string shards_of(const Object& algorithm) { return json(algorithm["status"]["syncedToClusters"]); }

void create_template_with_newer_fields(const Fleet& fleet) {
  fleet.create_sources();
  create(fleet.hub, template_kind, "t", R"(spec:
  container: {image: i, registry: r, versionTag: v1}
  command: run
  computeResources: {cpuLimit: '1', memoryLimit: 1Gi, requests: {cpu: 500m}, limits: {cpu: '1'}, defaultResourceQuota: '0.1'}
  payloadConfiguration: {payloadValidFor: 24h}
  runtimeEnvironment:
    secretFileMounts: {s: {name: keys, mountPath: /keys}}
    configurationFileMounts: {c: {name: settings, mountPath: /settings}}
    storageMounts: {volume: {name: data, mountPath: /data}})");
}

}  // namespace

CLUSTER_SCENARIO("A shard that is down at start is named in the status and holds up no other") {
  const Fleet fleet(scenario);
  fleet.create_t();
  scenario.take_down("a");
  fleet.start();
  EVENTUALLY(contents(fleet.b) == Fleet::all_of_t());
  WITHIN(30s, state(fleet.t()) == "False ShardUnreachable");
  CHECK(message(fleet.t()) == R"(Algorithm "t" is not synced to: a)");
  CHECK(state(fleet.t(), shard_condition("a")) == "False ShardUnreachable");
  CHECK_FALSE(message(fleet.t(), shard_condition("a")).empty());
  CHECK(state(fleet.t(), shard_condition("b")).empty());
  CHECK(shards_of(fleet.t()) == json("[b]"));

  scenario.bring_up("a");
  WITHIN(30s, state(fleet.t()) == ready);
  CHECK(state(fleet.t(), shard_condition("a")).empty());
  CHECK(shards_of(fleet.t()) == json("[a, b]"));
  CHECK(contents(fleet.a) == Fleet::all_of_t());
}

CLUSTER_SCENARIO("Edits and deletions pass a shard that never answers, and it catches up on both") {
  const Fleet fleet(scenario);
  create(fleet.hub, template_kind, "doomed", bare_template);
  fleet.converge();
  EVENTUALLY(state(get(fleet.hub, template_kind, "doomed")) == ready);

  scenario.freeze("a");
  edit(fleet.hub, template_kind, "t", "spec: {command: other}");
  remove(fleet.hub, template_kind, "doomed");
  CHECK_FALSE(get(fleet.hub, template_kind, "doomed"));
  EVENTUALLY(get(fleet.b, template_kind, "t")["spec"]["command"].string() == "other");
  EVENTUALLY(contents(fleet.b) == Fleet::all_of_t());
  WITHIN(30s, state(fleet.t(), shard_condition("a")) == "False ShardUnreachable");
  // A request that timed out may still be carried out, so this edit is one that a was never sent.
  edit(fleet.hub, kinds::config_map, "c", "data: {colour: blue}");
  EVENTUALLY(get(fleet.b, kinds::config_map, "c")["data"]["colour"].string() == "blue");

  scenario.thaw("a");
  WITHIN(30s, state(fleet.t()) == ready);
  CHECK(get(fleet.a, template_kind, "t")["spec"]["command"].string() == "other");
  CHECK(get(fleet.a, kinds::config_map, "c")["data"]["colour"].string() == "blue");
  EVENTUALLY(contents(fleet.a) == Fleet::all_of_t());
}

SIMULATED_SCENARIO("An idle shard that falls silent is noticed, and its outage is one event") {
  const Fleet fleet(scenario);
  fleet.converge();
  scenario.freeze("a");
  WITHIN(30s, state(fleet.t(), shard_condition("a")) == "False ShardUnreachable");
  scenario.let_pass(5min);
  CHECK(events(fleet.hub, "t").size() == 2);
}

SIMULATED_SCENARIO("After a restart, the status stands until a slow shard has answered") {
  const Fleet fleet(scenario);
  fleet.converge();
  scenario.stop();
  scenario.freeze("a");
  fleet.start();
  scenario.let_pass(8s);
  scenario.thaw("a");
  scenario.let_pass(1min);
  CHECK(scenario.take_write_lines() == Lines{});
}

CLUSTER_SCENARIO("Newer fields and mounted sources reach a shard with the newer CRD, and fail an older one") {
  const Fleet fleet(scenario);
  install_older_crds(scenario, "a");
  create_template_with_newer_fields(fleet);
  fleet.start();
  EVENTUALLY(state(fleet.t()) == "False ErrResourceSyncError");
  CHECK(state(fleet.t(), shard_condition("a")) == "False ErrResourceSyncError");
  CHECK_THAT(message(fleet.t(), shard_condition("a")), Catch::Contains("CRD"));
  CHECK(shards_of(fleet.t()) == json("[b]"));
  CHECK(contents(fleet.b) == Fleet::all_of_t());
  const auto copy = get(fleet.b, template_kind, "t");
  CHECK(json(copy["spec"]) == json(fleet.t()["spec"]));
  CHECK(copy["spec"]["payloadConfiguration"]["payloadValidFor"].string() == "24h");
  EVENTUALLY(events(fleet.hub, "t").size() == 1);
  CHECK_THAT(events(fleet.hub, "t").front(), Catch::StartsWith("Warning ErrResourceSyncError"));

  install_crds(scenario, "a");
  edit(fleet.hub, template_kind, "t", "spec: {command: other}");
  WITHIN(40s, state(fleet.t()) == ready);
}

SLOW_CLUSTER_SCENARIO("A shard whose CRD prunes the spec gets at most one write for each resync") {
  const Fleet fleet(scenario);
  install_older_crds(scenario, "a");
  create_template_with_newer_fields(fleet);
  fleet.start();
  EVENTUALLY(state(fleet.t(), shard_condition("a")) == "False ErrResourceSyncError");
  EVENTUALLY(events(fleet.hub, "t").size() == 1);
  scenario.take_writes();
  scenario.let_pass(2 * nexus::resync_period + 15s);
  const auto writes = scenario.take_write_lines();
  CHECK((writes.size() == 1 || writes.size() == 2));
  CHECK(writes == Lines(writes.size(), "a: update NexusAlgorithmTemplate t"));

  install_crds(scenario, "a");
  WITHIN(40s, state(fleet.t()) == ready);
}

CLUSTER_SCENARIO("Shards come and go with their files, and a broken file fails only its own") {
  const Fleet fleet(scenario);
  auto& d = fleet.b;
  fleet.remove_shard_file("b.kubeconfig");
  fleet.converge();
  REQUIRE(shards_of(fleet.t()) == json("[a]"));

  fleet.write_shard_file("notes.txt", scenario.kubeconfig("b"));
  fleet.write_shard_file("d.eu.kubeconfig", scenario.kubeconfig("b"));
  WITHIN(15s, contents(d) == Fleet::all_of_t());
  EVENTUALLY(shards_of(fleet.t()) == json("[a, d]"));
  CHECK(state(fleet.t()) == ready);

  fleet.write_shard_file("broken.kubeconfig", "clusters: [");
  WITHIN(15s, state(fleet.t(), shard_condition("broken")) == "False ShardUnreachable");
  CHECK_THAT(message(fleet.t(), shard_condition("broken")), Catch::Contains("broken.kubeconfig"));
  CHECK(shards_of(fleet.t()) == json("[a, d]"));
  edit(fleet.hub, template_kind, "t", "spec: {command: other}");
  EVENTUALLY(get(d, template_kind, "t")["spec"]["command"].string() == "other");

  fleet.remove_shard_file("broken.kubeconfig");
  fleet.remove_shard_file("d.eu.kubeconfig");
  WITHIN(15s, shards_of(fleet.t()) == json("[a]"));
  WITHIN(15s, state(fleet.t()) == ready);
  remove(fleet.hub, template_kind, "t");
  EVENTUALLY(contents(fleet.a).empty());
  scenario.settle();
  CHECK(contents(d) == Fleet::all_of_t());
}

SIMULATED_SCENARIO("With no shards at all, a template is ready") {
  const Fleet fleet(scenario);
  fleet.remove_shard_file("a.kubeconfig");
  fleet.remove_shard_file("b.kubeconfig");
  fleet.converge();
  CHECK(shards_of(fleet.t()) == "null");
}

SIMULATED_SCENARIO("Of two files that name one shard, the first wins and the other is logged") {
  const Fleet fleet(scenario);
  fleet.remove_shard_file("b.kubeconfig");
  fleet.write_shard_file("a.us.kubeconfig", scenario.kubeconfig("b"));
  fleet.converge();
  CHECK(shards_of(fleet.t()) == json("[a]"));
  CHECK(contents(fleet.a) == Fleet::all_of_t());
  CHECK(contents(fleet.b).empty());
  CHECK_THAT(scenario.logs(), Catch::Contains("a.us.kubeconfig is ignored"));
}

SIMULATED_SCENARIO("A changed kubeconfig moves the shard, and leaves the old cluster as it was") {
  const Fleet fleet(scenario);
  fleet.remove_shard_file("b.kubeconfig");
  fleet.converge();
  fleet.write_shard_file("a.kubeconfig", scenario.kubeconfig("b"));
  WITHIN(10s, contents(fleet.b) == Fleet::all_of_t());
  remove(fleet.hub, template_kind, "t");
  scenario.settle();
  CHECK(contents(fleet.b).empty());
  CHECK(contents(fleet.a) == Fleet::all_of_t());
}

CLUSTER_SCENARIO("A shard with an odd name is listed by that name, and can have a condition") {
  const Fleet fleet(scenario);
  const std::string odd = "_EU west \"1\" é" + std::string(80, 'x');
  fleet.remove_shard_file("b.kubeconfig");
  fleet.write_shard_file(odd + ".kubeconfig", scenario.kubeconfig("b"));
  create(fleet.b, kinds::secret, "s", "data: {}");
  fleet.create_t();
  fleet.start();
  EVENTUALLY(state(fleet.t()) == "False ErrResourceExists");
  const auto failing = fleet.t();
  CHECK_THAT(message(failing), Catch::EndsWith(odd));
  CHECK(std::ranges::distance(failing["status"]["conditions"].elements()) == 2);
  remove(fleet.b, kinds::secret, "s");
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK(shards_of(fleet.t()) == json("['" + odd + "', a]"));
}

SIMULATED_SCENARIO("Marks and conditions open as they have always been stored") {
  const Fleet fleet(scenario);
  const std::string labels = "labels: " + labels_of_hub("hub");
  edit(fleet.hub, kinds::namespace_, scenario.ns(),
       "metadata: {annotations: {troupe.internal/replaces: unstamped}}");
  create(
      fleet.a, template_kind, "stamped",
      bare_template + "\nmetadata: {" + labels + ", annotations: {troupe.internal/hub: 'scenario/1234@5'}}");
  create(fleet.a, template_kind, "orphan", bare_template + "\nmetadata: {" + labels + "}");
  create(fleet.a, template_kind, "kept",
         bare_template + "\nmetadata: {" + labels +
             ", annotations: {science.sneaksanddata.com/keep-on-delete: 'true'}}");
  fleet.write_shard_file("system:node.kubeconfig", "not: [a kubeconfig");
  fleet.create_t();
  const std::string stored_type = "shard.science.sneaksanddata.com/system-node-95fe5e7357e7594e";
  edit(fleet.hub, template_kind, "t",
       "status: {conditions: [{type: " + stored_type +
           ", status: 'False', reason: ShardUnreachable, message: down, lastTransitionTime: "
           "'2020-01-01T00:00:00Z'}]}",
       "status");
  fleet.start();
  EVENTUALLY(message(fleet.t()).ends_with("system:node"));
  WITHIN(3min, !get(fleet.a, template_kind, "orphan"));
  CHECK(get(fleet.a, template_kind, "stamped"));
  CHECK(get(fleet.a, template_kind, "kept"));
  const auto status = decode<nexus::SyncStatus>(fleet.t()["status"]);
  REQUIRE(status.conditions.size() == 2);
  CHECK(status.conditions[1].type == stored_type);
  CHECK(format_time(status.conditions[1].last_transition_time) == "2020-01-01T00:00:00Z");
}

SIMULATED_SCENARIO("A shard without one CRD fails that kind alone, until the CRD arrives") {
  const Fleet fleet(scenario);
  install_crds_except(workgroup_kind, scenario, "c");
  fleet.write_shard_file("c.kubeconfig", scenario.kubeconfig("c"));
  create(fleet.hub, workgroup_kind, "w", workgroup_on_a);
  fleet.converge();
  CHECK(shards_of(fleet.t()) == json("[a, b, c]"));
  const auto w = [&] { return get(fleet.hub, workgroup_kind, "w"); };
  EVENTUALLY(state(w(), shard_condition("c")) == "False ErrResourceSyncError");
  CHECK_THAT(message(w(), shard_condition("c")), Catch::Contains("install its CRD"));

  install_crds(scenario, "c");
  WITHIN(35s, state(w()) == ready);
  CHECK(get(scenario.cluster("c"), workgroup_kind, "w"));
}

SIMULATED_SCENARIO("A kind that the hub does not serve is not pruned, and is synced once its CRD arrives") {
  install_crds_except(workgroup_kind, scenario, "hub");
  const Fleet fleet(scenario, {});
  for (const auto* shard : {"a", "b"}) install_crds(scenario, shard);
  create(fleet.a, workgroup_kind, "orphan",
         "metadata: {labels: " + labels_of_hub("hub") +
             ", annotations: " + stamp_of(fleet.hub, scenario.ns()) + "}\n" + workgroup_on_a);
  fleet.converge();
  scenario.let_pass(5min);
  CHECK(get(fleet.a, workgroup_kind, "orphan"));

  install_crds(scenario, "hub");
  create(fleet.hub, workgroup_kind, "w", workgroup_on_a);
  WITHIN(35s, state(get(fleet.hub, workgroup_kind, "w")) == ready);
  scenario.let_pass(5min);
  CHECK(get(fleet.a, workgroup_kind, "orphan"));
  follow_advice(fleet.hub, scenario.logs());
  WITHIN(20s, !get(fleet.a, workgroup_kind, "orphan"));
}

SIMULATED_SCENARIO("A shard without the namespace fails, and the namespace is not created") {
  const Fleet fleet(scenario);
  remove(fleet.a, kinds::namespace_, scenario.ns());
  fleet.create_t();
  scenario.let_pass(1s);
  fleet.start();
  EVENTUALLY(state(fleet.t(), shard_condition("a")) == "False ErrResourceSyncError");
  CHECK_FALSE(get(fleet.a, kinds::namespace_, scenario.ns()));
  fleet.a.use_namespace(scenario.ns());
  WITHIN(10s, state(fleet.t()) == ready);
}
