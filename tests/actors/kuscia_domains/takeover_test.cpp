// Objects in the form that Kuscia's own controllers leave, and the examples of its manual.
#include <troupe/base/yaml.hpp>

#include "tests/actors/kuscia_domains/world.hpp"
#include "tests/support/control_plane.hpp"
#include "tests/support/upstream_crds.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// As Go's protojson and its maps leave a pod's environment.
void shuffle_environment(World& world, const Key& deployment) {
  auto containers =
      tree_of(world.get(kinds::deployment, deployment)["spec"]["template"]["spec"]["containers"]);
  auto& env = containers[0]["env"];
  std::reverse(env.begin(), env.end());
  for (auto& variable : env) {
    const std::string value = variable["value"];
    if (value.starts_with('{')) variable["value"] = parse_json(value).dump(1);
  }
  world.hub.patch(kinds::deployment, deployment,
                  {{"spec", {{"template", {{"spec", {{"containers", containers}}}}}}}});
}

Json sample(const std::string& name) {
  return parse_yaml(read_file(upstream_data() / "kuscia/samples/domains" / (name + ".yaml")));
}

void install_image_as(World& world, const std::string& name) {
  auto image = sample("appimage-nginx");
  image["metadata"]["name"] = name;
  world.hub.create(image);
}

}  // namespace

SLOW_CLUSTER_SCENARIO("Settled objects in the original's form get no write for a minute") {
  World world(scenario);
  world.admit({"alice", "bob"}, "resourceQuota: {podMaxCount: 1000}");
  world.admit({"carol"},
              "{role: partner, interConnProtocols: [kuscia], authCenter: {authenticationType: Token, "
              "tokenGenMethod: RSA-GEN}}");
  world.beat({"alice", "g"});
  world.beat({"bob", "g"});
  world.add_route("tokenConfig: {rollingUpdatePeriod: null}");
  world.add_table({"alice", "alice-table"});
  world.add_grant({"alice", "grant"}, "limit: {useCount: 0}");
  world.add_image();
  world.add_deployment("web",
                       "[{domainID: alice, template: {replicas: 0, strategy: {type: RollingUpdate}}}]");
  world.negotiate(1);
  EVENTUALLY((world.readiness() == "True" && world.verdict({"bob", "grant"}) == "Ready" &&
              world.get(kinds::deployment, {"alice", "web"})));
  scenario.settle();
  scenario.stop();

  for (const auto* ns : {"alice", "bob"}) {
    world.edit(DomainRoute::kind, {ns, "alice-bob"},
               "spec: {tokenConfig: {rollingUpdatePeriod: 0}, sourceWhiteIPList: [], endpoint: {ports: "
               "[{name: http, port: 1080, protocol: HTTP}]}}");
  }
  world.edit(DomainRoute::kind, {"master", "carol-master"}, "spec: {endpoint: null}");
  world.edit(DomainData::kind, {"bob", "alice-table"},
             "{metadata: {labels: {kuscia.secretflow/copied-for-grant: null}}, spec: {columns: [{name: id, "
             "type: str, comment: ''}]}}");
  world.edit(DomainDataGrant::kind, {"bob", "grant"}, "spec: {limit: {useCount: null}}");
  shuffle_environment(world, {"alice", "web"});
  // The workload controller's answer to that is the only news, so let a manager see it before the count
  // begins.
  const auto rolled = world.get(kinds::deployment, {"alice", "web"}).generation();
  scenario.take_writes();
  world.start();
  scenario.settle();
  for (const auto& write : scenario.take_write_lines())
    CHECK((world.real && write == "hub: update KusciaDeployment web status"));

  scenario.restart();
  scenario.let_pass(60s);
  CHECK(scenario.take_write_lines().empty());
  CHECK(world.get(kinds::deployment, {"alice", "web"}).generation() == rolled);
}

CLUSTER_SCENARIO("The manual's routes and Domains behave as it says, under the original's CRDs") {
  NEEDS_UPSTREAM_DATA();
  World world(scenario, upstream_crds("kuscia"));
  world.hub.create(sample("domain-template"));
  world.hub.create(sample("domain-alice-partner"));
  EVENTUALLY((world.get(Domain::kind, {"", "domain-template"})["spec"]["master"] &&
              world.get(Domain::kind, {"", "alice"})["spec"]["master"]));
  for (const auto* name : {"alice", "domain-template"}) {
    CHECK(!world.get(Domain::kind, {"", name})["status"]);
    CHECK(world.hub.list(kinds::resource_quota, name).empty());
  }
  CHECK(world.get(kinds::cluster_role_binding, {"", "alice"}));
  CHECK(!world.get(kinds::cluster_role_binding, {"", "domain-template"}));
  world.edit(Domain::kind, {"", "alice"},
             "spec: {role: null, master: null, cert: " + identity("alice").cert + "}");
  world.admit({"bob"}, "{role: partner, interConnProtocols: [kuscia]}");
  world.admit({"carol"});

  const auto by_hand = world.hub.create(sample("dr-alice-master-mtls"));
  const auto stubs = world.hub.create(sample("cdr-alice-bob-mtls"));
  EVENTUALLY(label_of(world.get(DomainRoute::kind, by_hand.key()), "clusterdomainroute-source") == "alice");
  EVENTUALLY(label_of(world.get(ClusterDomainRoute::kind, stubs.key()), "clusterdomainroute-source") ==
             "alice");
  scenario.settle();
  CHECK(!world.get(DomainRoute::kind, by_hand.key())["status"]);
  CHECK(!world.get(ClusterDomainRoute::kind, stubs.key())["status"]);
  CHECK(!world.end("alice"));
  world.remove(ClusterDomainRoute::kind, stubs.key());

  world.beat({"alice", "g"});
  world.hub.create(sample("cdr-alice-carol-transit"));
  world.hub.create(sample("cdr-alice-bob-reverse-tunnel"));
  EVENTUALLY(
      world.get(DomainRoute::kind, {"carol", "alice-carol"})["spec"]["transit"]["domain"]["domainID"].is(
          "bob"));
  EVENTUALLY(world.tokens("alice").revision_initializer == "g");
  CHECK(world.end("alice")["spec"]["transit"]["transitMethod"].string() == "REVERSE-TUNNEL");
  world.edit_end("alice", [&](auto& status) {
    status.token_status.revision_token = {"secret", 1, true, world.now(), world.now() + 48h};
  });
  EVENTUALLY(tree_of(world.get(InteropConfig::kind, {"", "alice-2-bob"})["spec"]) ==
             sample("interopconfig-alice-2-bob")["spec"]);
}

CLUSTER_SCENARIO("The manual's grants and deployments behave as it says, under the original's CRDs") {
  NEEDS_UPSTREAM_DATA();
  World world(scenario, upstream_crds("kuscia"));
  world.admit({"alice", "bob"});
  world.hub.apply(sample("domaindata-alice-table"));
  world.hub.apply(sample("grant-alice-bob"));
  EVENTUALLY(
      (world.verdict({"alice", "alice-bob"}) == "Ready" && world.verdict({"bob", "alice-bob"}) == "Ready"));
  world.hub.apply(sample("domaindata-alice-table-edited"));
  world.hub.apply(sample("grant-alice-bob-edited"));
  EVENTUALLY(world.get(DomainData::kind, {"bob", "alice-table"})["spec"]["name"].is("alice-test.csv"));
  EVENTUALLY(
      world.get(DomainDataGrant::kind, {"bob", "alice-bob"})["spec"]["description"]["name"].is("test2"));

  const std::string name = "secretflow-serving";
  world.hub.apply(sample("kd-serving"));
  EVENTUALLY(world.phase(name) == "Failed: BuildPartyKitInfoFailed");
  install_image_as(world, "secretflow-serving-image");
  EVENTUALLY(world.phase(name).starts_with("Progressing"));
  const auto parties = parse_json(annotation_of(world.kd(name), "allocated-ports"));
  REQUIRE(parties.size() == 2);
  for (const auto& party : parties) {
    const std::string domain = party["domainID"];
    CHECK(tree_of(world.get(kinds::service, {domain, name + "-test"})["spec"]["ports"])[0]["port"] ==
          party["namedPort"]["test"]);
    CHECK(world.get(kinds::config_map, {domain, name + "-configtemplate"})["data"]["default.conf"]);
    world.run_pods({domain, name}, 1);
  }
  EVENTUALLY(world.phase(name) == "Available");

  auto overrides = sample("kd-serving-overrides");
  CHECK_THROWS_WITH(world.hub.apply(overrides), Catch::Contains("workingDir"));
  overrides["spec"]["parties"][0]["template"]["spec"]["containers"][0]["workingDir"] = "/";
  world.hub.apply(overrides);
  EVENTUALLY(
      world.get(kinds::deployment, {"alice", name})["spec"]["strategy"]["rollingUpdate"]["maxSurge"].is(
          "30%"));

  // The image has no template for the role "broker", but one for any role.
  install_image_as(world, "scql");
  world.hub.apply(sample("kd-scql-alice"));
  EVENTUALLY(label_of(world.get(kinds::deployment, {"alice", "scql-broker"}), "app-type") == "scql");
  CHECK(annotation_of(world.get(kinds::service, {"alice", "scql-broker-test"}), "access-domain").empty());
}
