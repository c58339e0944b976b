// What an algorithm's author cannot get through Nexus, and what Nexus has no need to hold.
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>

#include "tests/actors/nexus/fleet.hpp"
#include "tests/support/scenario/shard_secret.hpp"

namespace troupe::test {
namespace {

using Catch::Contains;

const std::string refused = "False SourceIsAShardKubeconfig";

Secret secret_with(const std::string& name, const std::string& key, std::string text, StringMap labels = {}) {
  return {.metadata = {.name = name, .labels = std::move(labels)}, .data = {{key, Bytes{std::move(text)}}}};
}

CLUSTER_SCENARIO("A shard's kubeconfig is never copied, and a copy from before is taken back") {
  Fleet fleet(scenario);
  fleet.remove_shard_file("b.kubeconfig");
  fleet.options.shard_secrets = scenario.ns();
  fleet.hub.create(shard_secret("b", scenario.kubeconfig("b")));
  create(fleet.hub, template_kind, "thief", algorithm_using(template_kind, {"b"}));
  fleet.a.create(decode<Secret>(make(kinds::secret, "leaked",
                                     "metadata: {labels: " + labels_of_hub("hub") +
                                         "}\ndata: {k: " + base64_encode(scenario.kubeconfig("b")) + "}")));
  fleet.converge();
  EVENTUALLY(state(get(fleet.hub, template_kind, "thief")) == refused);
  EVENTUALLY(contents(fleet.a) == Fleet::all_of_t());
  CHECK(contents(fleet.b) == Fleet::all_of_t());

  edit(fleet.hub, kinds::secret, "s", "data: {any-name: " + base64_encode(scenario.kubeconfig("a")) + "}");
  EVENTUALLY(state(fleet.t()) == refused);
  EVENTUALLY(!get(fleet.a, kinds::secret, "s"));
  EVENTUALLY(!get(fleet.b, kinds::secret, "s"));
  for (const auto& write : scenario.take_writes()) CHECK((write.kind != "Secret" || write.verb == "delete"));
}

SIMULATED_SCENARIO("A kubeconfig is a shard's by its label or its server, and another is copied") {
  Fleet fleet(scenario);
  const auto elsewhere = scenario.kubeconfig("elsewhere");
  const std::string server = parse_yaml(scenario.kubeconfig("b"))["clusters"][0]["cluster"]["server"];
  const std::vector<Secret> secrets{
      secret_with("labelled", "kubeconfig", "{", {{"sigs.k8s.io/multicluster-runtime-kubeconfig", "true"}}),
      secret_with("eu-kubeconfig", "value", elsewhere, {{"cluster.x-k8s.io/cluster-name", "eu"}}),
      secret_with("folded", "b.kubeconfig",
                  "users: []\nclusters:\n- cluster:\n    server: >-\n      " + server + "/\n"),
      secret_with("as-json", "config", to_text(parse_yaml(scenario.kubeconfig("b")))),
      secret_with("renamed", "config", "\xEF\xBB\xBF# saved by hand\r\n" + scenario.kubeconfig("a")),
      secret_with("own", "own.kubeconfig", elsewhere)};
  for (const auto& secret : secrets) {
    fleet.hub.create(secret);
    create(fleet.hub, template_kind, secret.metadata.name,
           algorithm_using(template_kind, {secret.metadata.name}));
  }
  fleet.start();
  scenario.settle();
  for (const auto& secret : secrets) {
    const auto& name = secret.metadata.name;
    CHECK(state(get(fleet.hub, template_kind, name)) == (name == "own" ? ready : refused));
  }
  CHECK(contents(fleet.a) == Lines{"NexusAlgorithmTemplate own", "Secret own"});
}

TEST_CASE("Only a Secret that an algorithm uses is fetched") {
  SimFleet fleet;
  for (auto* cluster : {&fleet.hub, &fleet.sim.cluster("a")})
    cluster->create(secret_with("unrelated", "key", std::string(100'000, 'x')));
  fleet.hub.create(secret_with("s", "key", "used"));
  create(fleet.hub, template_kind, "t", algorithm_using(template_kind, {"s"}));
  fleet.start();
  fleet.sim.settle();
  CHECK(state(get(fleet.hub, template_kind, "t")) == ready);
  CHECK_THAT(fleet.sim.trace(), Contains("/secrets/s ") && !Contains("/secrets/unrelated"));
}

CLUSTER_SCENARIO("An algorithm is not ready while the hub refuses to change its sources' owners") {
  Fleet fleet(scenario);
  fleet.options.adopt_sources = true;
  fleet.create_t();
  scenario.deny({kinds::secret, "update"});
  fleet.start();
  EVENTUALLY(state(fleet.t()) == "False ErrResourceSyncError");
  CHECK_THAT(message(fleet.t()), Contains("403"));
  scenario.allow_all();
  WITHIN(10s, state(fleet.t()) == ready);
  CHECK(owners(get(fleet.hub, kinds::secret, "s")) == Lines{"t"});
}

}  // namespace
}  // namespace troupe::test
