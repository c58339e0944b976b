// What reaches the shards, and how it follows the hub.
#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

bool is_written_by_nexus(const Object& object) {
  const auto entries = object.metadata()["managedFields"].elements();
  return entries.begin() != entries.end() && std::ranges::all_of(entries, [](JsonView entry) {
           return entry["manager"].is("nexus-configuration-controller");
         });
}

void check_first_sync(Scenario& scenario, const Kind& kind, const std::string& synced_message) {
  const Fleet fleet(scenario);
  const std::string hub_only =
      "metadata: {labels: {team: x}, annotations: {note: x}, finalizers: [example.com/keep]}\n";
  create(fleet.hub, kinds::secret, "s", hub_only + "immutable: true\ndata: {one: MQ==}");
  create(fleet.hub, kinds::config_map, "c", hub_only + "immutable: true\ndata: {colour: red}");
  fleet.start();
  scenario.settle();
  const auto original = create(fleet.hub, kind, "t", hub_only + algorithm_using(kind, {"s"}, {"c"}));
  EVENTUALLY(state(fleet.t(kind)) == ready);

  for (auto* shard : fleet.shards) {
    REQUIRE(contents(*shard) == Fleet::all_of_t(kind));
    const auto t = get(*shard, kind, "t");
    const auto s = get(*shard, kinds::secret, "s");
    const auto c = get(*shard, kinds::config_map, "c");
    CHECK(json(t["spec"]) == json(original["spec"]));
    if (kind == legacy_kind) CHECK(json(t["spec"]["mountDatadogSocket"]) == "false");
    CHECK(t["status"].empty());
    CHECK(owners(t).empty());
    CHECK(json(s["data"]) == json("one: MQ=="));
    CHECK(s["type"].string() == "Opaque");
    CHECK(json(c["data"]) == json("colour: red"));
    for (const auto& source : {s, c})
      CHECK(json(source.metadata()["ownerReferences"]) == json("[" + reference_to(t) + "]"));
    for (const auto& copy : {t, s, c}) {
      CHECK(json(copy.metadata()["labels"]) == json(labels_of_hub("hub")));
      CHECK(std::ranges::distance(copy.metadata()["annotations"].members()) == 1);
      CHECK(is_copy(copy));
      CHECK_FALSE(copy.metadata()["finalizers"]);
      CHECK_FALSE(copy["immutable"]);
      CHECK(is_written_by_nexus(copy));
    }
  }

  const auto t = fleet.t(kind);
  CHECK(message(t) == R"(Algorithm "t" ready)");
  CHECK(json(t["status"]["syncedSecrets"]) == json("[s]"));
  CHECK(json(t["status"]["syncedConfigurations"]) == json("[c]"));
  CHECK(json(t["status"]["syncedToClusters"]) == json("[a, b]"));
  CHECK(std::ranges::distance(t["status"]["conditions"].elements()) == 1);
  CHECK(json((*t["status"]["conditions"].elements().begin())["observedGeneration"]) == "1");

  EVENTUALLY(!events(fleet.hub, "t").empty());
  scenario.settle();
  REQUIRE(events(fleet.hub, "t") == Lines{"Normal Synced: " + synced_message});
  const auto event = fleet.hub.list(kinds::event).front();
  CHECK(event["source"]["component"].string() == "nexus-configuration-controller");
  CHECK(event["involvedObject"]["uid"].string() == original.uid());

  const auto status_write = "hub: update " + kind.name + " t status";
  CHECK(scenario.take_write_lines() ==
        Lines{"a: create ConfigMap c", "a: create " + kind.name + " t", "a: create Secret s",
              "b: create ConfigMap c", "b: create " + kind.name + " t", "b: create Secret s",
              "hub: create Event " + std::string(event.name()), status_write, status_write});
}

void check_shared_source(Scenario& scenario, const Kind& kind) {
  const Fleet fleet(scenario);
  fleet.converge(kind);
  create(fleet.hub, kind, "t2", algorithm_using(kind, {"s"}));
  for (auto* shard : fleet.shards) {
    EVENTUALLY(owners(get(*shard, kinds::secret, "s")) == Lines{"t", "t2"});
    CHECK(
        json(get(*shard, kinds::secret, "s").metadata()["ownerReferences"]) ==
        json("[" + reference_to(get(*shard, kind, "t")) + "," + reference_to(get(*shard, kind, "t2")) + "]"));
  }

  edit(fleet.hub, kind, "t", algorithm_using(kind, {}, {"c"}));
  for (auto* shard : fleet.shards) {
    EVENTUALLY(owners(get(*shard, kinds::secret, "s")) == Lines{"t2"});
  }
  EVENTUALLY(!fleet.t(kind)["status"]["syncedSecrets"]);

  edit(fleet.hub, kind, "t2", algorithm_using(kind, {}));
  for (auto* shard : fleet.shards) {
    EVENTUALLY(contents(*shard) == Lines{"ConfigMap c", kind.name + " t", kind.name + " t2"});
  }
  CHECK(get(fleet.hub, kinds::secret, "s"));
}

}  // namespace

CLUSTER_SCENARIO("A new template reaches every shard with its sources") {
  check_first_sync(scenario, template_kind, "Resource of type NexusAlgorithmTemplate synced successfully");
}

CLUSTER_SCENARIO("A new legacy algorithm reaches every shard with its sources") {
  check_first_sync(scenario, legacy_kind, "Machine Learning Algorithm synced successfully");
}

CLUSTER_SCENARIO("An algorithm is initializing until every shard has answered") {
  const Fleet fleet(scenario);
  fleet.start();
  scenario.settle();
  scenario.freeze("b");
  fleet.create_t();
  create(fleet.hub, legacy_kind, "old", algorithm_using(legacy_kind, {}));
  create(fleet.hub, workgroup_kind, "w", workgroup_on_a);
  EVENTUALLY(message(fleet.t()) == R"(Algorithm "t" initializing)");
  CHECK(state(fleet.t()) == "False AlgorithmReady");
  EVENTUALLY(message(get(fleet.hub, legacy_kind, "old")) == R"(Algorithm "old" initializing)");
  EVENTUALLY(message(get(fleet.hub, workgroup_kind, "w")) == R"(Workgroup "w" initializing)");
  scenario.thaw("b");
  EVENTUALLY(state(fleet.t()) == ready);
  EVENTUALLY(state(get(fleet.hub, legacy_kind, "old")) == ready);
}

CLUSTER_SCENARIO("Every shard follows a workgroup, whichever cluster it names") {
  const Fleet fleet(scenario);
  fleet.start();
  create(fleet.hub, workgroup_kind, "w", workgroup_on_a);
  EVENTUALLY(state(get(fleet.hub, workgroup_kind, "w")) == ready);
  CHECK(message(get(fleet.hub, workgroup_kind, "w")) == R"(Workgroup "w" ready)");
  EVENTUALLY(events(fleet.hub, "w") ==
             Lines{"Normal Synced: Resource of type NexusAlgorithmWorkgroup synced successfully"});
  for (auto* shard : fleet.shards) {
    const auto copy = get(*shard, workgroup_kind, "w");
    CHECK(json(copy["spec"]) == json("{description: first, cluster: a}"));
    CHECK(json(copy.metadata()["labels"]) == json(labels_of_hub("hub")));
  }

  edit(fleet.hub, workgroup_kind, "w", "spec: {description: second, capabilities: {gpu: false}}");
  for (auto* shard : fleet.shards) {
    EVENTUALLY(json(get(*shard, workgroup_kind, "w")["spec"]) ==
               json("{description: second, cluster: a, capabilities: {gpu: false}}"));
  }

  remove(fleet.hub, workgroup_kind, "w");
  for (auto* shard : fleet.shards) {
    EVENTUALLY(contents(*shard).empty());
  }
}

CLUSTER_SCENARIO("A Secret's copies follow it in place, down to its last key") {
  const Fleet fleet(scenario);
  fleet.converge();
  const std::array before{get(fleet.a, kinds::secret, "s"), get(fleet.b, kinds::secret, "s")};
  for (const auto& [changes, data] : {std::pair{"data: {one: Mw==}", "{one: Mw==, two: Mg==}"},
                                      {"data: {two: null}", "{one: Mw==}"},
                                      {"data: null", "null"}}) {
    edit(fleet.hub, kinds::secret, "s", changes);
    for (std::size_t i = 0; i < fleet.shards.size(); ++i) {
      EVENTUALLY(json(get(*fleet.shards.at(i), kinds::secret, "s")["data"]) == json(data));
      CHECK(get(*fleet.shards.at(i), kinds::secret, "s").uid() == before.at(i).uid());
    }
    CHECK(fleet.take_shard_writes() == Lines{"a: update Secret s", "b: update Secret s"});
  }
}

CLUSTER_SCENARIO("A shared Secret stays on the shards until the last template drops it") {
  check_shared_source(scenario, template_kind);
}

CLUSTER_SCENARIO("A shared Secret stays on the shards until the last legacy algorithm drops it") {
  check_shared_source(scenario, legacy_kind);
}

CLUSTER_SCENARIO("A Secret that was dropped while the controller was stopped leaves the shards") {
  const Fleet fleet(scenario);
  fleet.converge();
  scenario.stop();
  edit(fleet.hub, template_kind, "t", algorithm_using(template_kind, {}, {"c"}));
  fleet.start();
  for (auto* shard : fleet.shards) {
    EVENTUALLY(contents(*shard) == Lines{"ConfigMap c", "NexusAlgorithmTemplate t"});
  }
}

CLUSTER_SCENARIO("Drift on a shard is undone, and what was added to the metadata stays") {
  const Fleet fleet(scenario);
  fleet.converge();
  auto& a = fleet.a;
  const std::string note = "metadata: {annotations: {note: mine}}\n";
  edit(a, template_kind, "t", note + "spec: {command: other, args: [extra]}");
  edit(a, kinds::secret, "s", note + "data: {one: OQ==, extra: OQ==}");
  edit(a, kinds::config_map, "c", note + "data: {colour: null}");
  EVENTUALLY(json(get(a, template_kind, "t")["spec"]) == json(fleet.t()["spec"]));
  EVENTUALLY(json(get(a, kinds::secret, "s")["data"]) == json("{one: MQ==, two: Mg==}"));
  EVENTUALLY(json(get(a, kinds::config_map, "c")["data"]) == json("colour: red"));

  edit(fleet.hub, kinds::config_map, "c", "data: {colour: blue}");
  EVENTUALLY(json(get(a, kinds::config_map, "c")["data"]) == json("colour: blue"));
  for (const auto& copy :
       {get(a, template_kind, "t"), get(a, kinds::secret, "s"), get(a, kinds::config_map, "c")})
    CHECK(copy.metadata()["annotations"]["note"].is("mine"));

  for (const auto& [kind, name] :
       {std::pair{kinds::secret, "s"}, {kinds::config_map, "c"}, {template_kind, "t"}}) {
    const auto deleted = get(a, kind, name);
    remove(a, kind, name);
    const auto is_restored = [&] {
      const auto t = get(a, template_kind, "t");
      if (!t) return false;
      const auto live_owner = json("[" + reference_to(t) + "]");
      return json(get(a, kinds::secret, "s").metadata()["ownerReferences"]) == live_owner &&
             json(get(a, kinds::config_map, "c").metadata()["ownerReferences"]) == live_owner;
    };
    EVENTUALLY(is_restored());
    CHECK(get(a, kind, name).uid() != deleted.uid());
  }
}

CLUSTER_SCENARIO("A template whose Secret is missing reaches no shard until the Secret is created") {
  const Fleet fleet(scenario);
  create(fleet.hub, kinds::config_map, "c", "data: {colour: red}");
  create(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"s"}, {"c"}));
  fleet.start();
  const std::string text =
      R"(Resource "s" referenced by NexusAlgorithmTemplate "t" is missing in the controller cluster)";
  EVENTUALLY(state(fleet.t()) == "False ErrResourceMissing");
  CHECK(message(fleet.t()) == text);
  CHECK_FALSE(fleet.t()["status"]["syncedToClusters"]);
  EVENTUALLY(events(fleet.hub, "t") == Lines{"Warning ErrResourceMissing: " + text});
  scenario.settle();
  CHECK(fleet.take_shard_writes().empty());

  create(fleet.hub, kinds::secret, "s", "data: {one: MQ==}");
  EVENTUALLY(state(fleet.t()) == ready);
  for (auto* shard : fleet.shards) CHECK(contents(*shard) == Fleet::all_of_t());
}

CLUSTER_SCENARIO("A template is ready without an optional Secret, which follows when it exists") {
  const Fleet fleet(scenario);
  create(fleet.hub, template_kind, "t", R"(spec:
  container: {image: i, registry: r, versionTag: v1}
  command: run
  runtimeEnvironment: {mappedEnvironmentVariables: [{secretRef: {name: s, optional: true}}]})");
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK_FALSE(fleet.t()["status"]["syncedSecrets"]);
  for (auto* shard : fleet.shards) CHECK(contents(*shard) == Lines{"NexusAlgorithmTemplate t"});

  create(fleet.hub, kinds::secret, "s", "data: {one: MQ==}");
  EVENTUALLY(get(fleet.a, kinds::secret, "s"));
  remove(fleet.hub, kinds::secret, "s");
  EVENTUALLY(!get(fleet.a, kinds::secret, "s"));
  CHECK(state(fleet.t()) == ready);
}

CLUSTER_SCENARIO("When a required Secret is deleted on the hub, its copies stay and the spec is held back") {
  const Fleet fleet(scenario);
  fleet.converge();
  remove(fleet.hub, kinds::secret, "s");
  EVENTUALLY(state(fleet.t()) == "False ErrResourceMissing");
  edit(fleet.hub, template_kind, "t", "spec: {command: other}");
  edit(fleet.hub, kinds::config_map, "c", "data: {colour: blue}");
  for (auto* shard : fleet.shards) {
    EVENTUALLY(json(get(*shard, kinds::config_map, "c")["data"]) == json("colour: blue"));
  }
  scenario.settle();
  for (auto* shard : fleet.shards) CHECK(contents(*shard) == Fleet::all_of_t());
  CHECK(fleet.take_shard_writes() == Lines{"a: update ConfigMap c", "b: update ConfigMap c"});
}

CLUSTER_SCENARIO("A TLS Secret and a ConfigMap with binary data arrive intact") {
  const Fleet fleet(scenario);
  create(fleet.hub, kinds::secret, "s",
         "{type: kubernetes.io/tls, data: {tls.crt: Y2VydA==, tls.key: a2V5}}");
  create(fleet.hub, kinds::config_map, "c", "{data: {empty: ''}, binaryData: {blob: AP+A}}");
  create(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"s"}, {"c"}));
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  for (auto* shard : fleet.shards) {
    CHECK(get(*shard, kinds::secret, "s")["type"].string() == "kubernetes.io/tls");
    CHECK(json(get(*shard, kinds::secret, "s")["data"]) == json("{tls.crt: Y2VydA==, tls.key: a2V5}"));
    CHECK(json(get(*shard, kinds::config_map, "c")["data"]) == json("empty: ''"));
    CHECK(json(get(*shard, kinds::config_map, "c")["binaryData"]) == json("blob: AP+A"));
  }
}

CLUSTER_SCENARIO("A copy of a Secret is replaced when the type changes, unless it is Opaque") {
  const Fleet fleet(scenario);
  const std::string data = "\ndata: {tls.crt: Y2VydA==, tls.key: a2V5}";
  create(fleet.hub, kinds::secret, "s", "type: kubernetes.io/tls" + data);
  for (const auto* name : {"t", "t2"})
    create(fleet.hub, template_kind, name, algorithm_using(template_kind, {"s"}));
  fleet.start();
  EVENTUALLY(owners(get(fleet.a, kinds::secret, "s")) == Lines{"t", "t2"});

  remove(fleet.hub, kinds::secret, "s");
  create(fleet.hub, kinds::secret, "s", "type: Opaque" + data);
  EVENTUALLY(get(fleet.a, kinds::secret, "s")["type"].string() == "Opaque");
  const auto opaque = get(fleet.a, kinds::secret, "s");
  CHECK(owners(opaque) == Lines{"t", "t2"});

  remove(fleet.hub, kinds::secret, "s");
  create(fleet.hub, kinds::secret, "s", "{type: example.com/custom, data: {one: MQ==}}");
  EVENTUALLY(json(get(fleet.a, kinds::secret, "s")["data"]) == json("one: MQ=="));
  CHECK(get(fleet.a, kinds::secret, "s").uid() == opaque.uid());
}

SIMULATED_SCENARIO("A service account's token is copied as an Opaque Secret") {
  const Fleet fleet(scenario);
  create(fleet.hub, kinds::secret, "s", R"(
metadata: {annotations: {kubernetes.io/service-account.name: robot}}
type: kubernetes.io/service-account-token
data: {token: MQ==})");
  create(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"s"}));
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK(get(fleet.a, kinds::secret, "s")["type"].string() == "Opaque");
  CHECK(json(get(fleet.a, kinds::secret, "s")["data"]) == json("token: MQ=="));
}

CLUSTER_SCENARIO("A template with only a container and a command becomes ready") {
  const Fleet fleet(scenario);
  create(fleet.hub, template_kind, "t", bare_template);
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  for (auto* shard : fleet.shards)
    CHECK(json(get(*shard, template_kind, "t")["spec"]) == json(fleet.t()["spec"]));
}

SLOW_CLUSTER_SCENARIO("Idle time and a restart cause no write and no event anywhere") {
  const Fleet fleet(scenario);
  for (const auto* name : {"z", "m", "k"}) create(fleet.hub, kinds::secret, name, "data: {one: MQ==}");
  create(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"z", "k", "m"}) + "\n  args: []");
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK(json(fleet.t()["status"]["syncedSecrets"]) == json("[k, m, z]"));
  EVENTUALLY(!events(fleet.hub, "t").empty());
  scenario.take_writes();

  scenario.let_pass(70s);
  scenario.restart();
  scenario.let_pass(5s);
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{});
}
