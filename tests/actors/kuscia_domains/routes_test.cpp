// ClusterDomainRoutes: their specs, their ends and their status.
#include <fmt/format.h>

#include "tests/actors/kuscia_domains/world.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const Key route_key{"", "alice-bob"};
const Key interop_key{"", "alice-2-bob"};
constexpr const char* kuscia_partner = "{role: partner, interConnProtocols: [kuscia]}";
constexpr const char* no_authentication = "{authenticationType: None, tokenConfig: null}";

void open_route(World& world) {
  world.admit({"alice", "bob"});
  world.beat({"alice", "g"});
  world.beat({"bob", "g"});
  world.add_route();
  world.negotiate(1);
  auto& scenario = world.scenario;
  EVENTUALLY(world.readiness() == "True");
}

Json route_status(World& world) { return tree_of(world.get(ClusterDomainRoute::kind, route_key)["status"]); }

}  // namespace

CLUSTER_SCENARIO("A route waits for its Domains, then gets labels, their keys and two ends") {
  World world(scenario);
  const auto created = world.add_route();
  scenario.settle();
  CHECK(world.get(ClusterDomainRoute::kind, route_key).resource_version() == created.resource_version());

  world.admit({"alice", "bob"});
  EVENTUALLY(world.readiness() == "DestinationIsNotAuthrized");
  const auto route = world.get(ClusterDomainRoute::kind, route_key);
  CHECK(label_of(route, "clusterdomainroute-source") == "alice");
  CHECK(label_of(route, "clusterdomainroute-destination") == "bob");
  CHECK(route["spec"]["tokenConfig"]["sourcePublicKey"].string() == identity("alice").public_key);
  CHECK(route["spec"]["tokenConfig"]["destinationPublicKey"].string() == identity("bob").public_key);
  CHECK(route_status(world)["conditions"][0]["message"] == "TokenNotGenerate");
  for (const auto* ns : {"alice", "bob"}) {
    const auto end = world.end(ns);
    CHECK(owner_of(end) == "ClusterDomainRoute/alice-bob");
    CHECK(end["spec"] == route["spec"]);
    CHECK(end.metadata()["labels"] == route.metadata()["labels"]);
    CHECK(!end["status"]);  // There is no gateway to start a round.
  }
}

CLUSTER_SCENARIO("Each fault of a ready route shows as its reason, and clears when it is undone") {
  World world(scenario);
  open_route(world);
  const auto ready = route_status(world)["conditions"][0];
  CHECK(ready["message"] == "Success");
  CHECK(!ready.contains("reason"));

  world.edit_end("alice", [](auto& status) { status.is_destination_unreachable = true; });
  EVENTUALLY(world.readiness() == "DestinationUnreachable");
  // Another change does not hide it.
  const auto probe = [&](std::chrono::seconds age) {
    world.edit_end("bob",
                   [&](auto& status) { status.token_status.tokens[0].heart_beat_time = world.now() - age; });
  };
  probe(-1h);
  EVENTUALLY(route_status(world)["tokenStatus"]["destinationTokens"][0].contains("heartBeatTime"));
  CHECK(world.readiness() == "DestinationUnreachable");
  world.edit_end("alice", [](auto& status) { status.is_destination_unreachable = false; });
  EVENTUALLY(world.readiness() == "True");

  probe(31s);
  EVENTUALLY(world.readiness() == "HeartBeatTimeout");
  probe(-1h);
  EVENTUALLY(world.readiness() == "True");
  probe(28s);
  EVENTUALLY(world.readiness() == "HeartBeatTimeout");
  probe(-1h);

  const auto renumber = [&](int revision) {
    world.edit_end("bob", [&](auto& status) {
      status.token_status.tokens[0].revision = status.token_status.revision_token.revision = revision;
    });
  };
  renumber(7);
  EVENTUALLY(world.readiness() == "TokenRevisionNotMatch");
  renumber(1);
  EVENTUALLY(world.readiness() == "True");
  world.edit_end("bob", [](auto& status) { status.token_status = {}; });
  EVENTUALLY(world.readiness() == "TokenNotGenerate");
}

CLUSTER_SCENARIO("A new endpoint or key discards a route's tokens, and a new header does not") {
  World world(scenario);
  open_route(world);
  const auto uids = [&] {
    return Lines{std::string(world.end("alice").uid()), std::string(world.end("bob").uid())};
  };
  auto before = uids();
  const auto were_replaced = [&] {
    const auto now = uids();
    return !now[0].empty() && !now[1].empty() && now[0] != before[0] && now[1] != before[1];
  };

  world.edit(ClusterDomainRoute::kind, route_key,
             "{metadata: {labels: {team: blue}}, spec: {requestHeadersToAdd: {X-Team: blue}}}");
  EVENTUALLY(world.end("bob")["spec"]["requestHeadersToAdd"]["X-Team"]);
  CHECK(world.end("alice").label("team") == "blue");
  CHECK(uids() == before);
  CHECK(world.revisions("alice") + world.revisions("bob") == "11");

  world.edit(ClusterDomainRoute::kind, route_key, "spec: {endpoint: {host: moved.example}}");
  EVENTUALLY(were_replaced());
  CHECK((world.revisions("alice") + world.revisions("bob")).empty());
  EVENTUALLY(world.readiness() == "DestinationIsNotAuthrized");

  world.negotiate(1);
  before = uids();
  world.edit(Domain::kind, {"", "bob"}, "spec: {cert: " + identity("alice").cert + "}");
  EVENTUALLY(were_replaced());
  CHECK((world.revisions("alice") + world.revisions("bob")).empty());

  world.remove(ClusterDomainRoute::kind, route_key);
  EVENTUALLY((!world.end("alice") && !world.end("bob")));
}

CLUSTER_SCENARIO("A route to a partner has one end, and an InteropConfig once it can be used") {
  World world(scenario);
  world.admit({"alice"});
  world.admit({"bob"}, kuscia_partner);
  world.beat({"alice", "g"});
  world.add_route();
  EVENTUALLY(world.tokens("alice").revision_initializer == "g");
  scenario.settle();
  CHECK(!world.end("bob"));
  CHECK(!world.get(InteropConfig::kind, interop_key));
  CHECK(world.end("alice").label("kuscia.secertflow/domainroute-partner") == "bob");

  world.edit_end("alice", [&](auto& status) {
    status.token_status.revision_token = {"secret", 1, true, world.now(), world.now() + 48h};
  });
  EVENTUALLY(world.get(InteropConfig::kind, interop_key));
  CHECK(tree_of(world.get(InteropConfig::kind, interop_key)["spec"]) ==
        yaml("{host: bob, members: [alice]}"));
  CHECK(owner_of(world.get(InteropConfig::kind, interop_key)) == "ClusterDomainRoute/alice-bob");
  CHECK(world.readiness() == "True");

  world.remove(ClusterDomainRoute::kind, route_key);
  EVENTUALLY((!world.get(InteropConfig::kind, interop_key) && !world.end("alice")));
  world.add_route(no_authentication);
  EVENTUALLY(world.get(InteropConfig::kind, interop_key));
  CHECK(world.readiness() == "True");
  world.edit(ClusterDomainRoute::kind, route_key, "spec: {interConnProtocol: bfia}");
  EVENTUALLY(!world.get(InteropConfig::kind, interop_key));
}

SIMULATED_SCENARIO("A route whose certificates are not base64 gets labels and nothing else") {
  World world(scenario);
  world.admit({"alice", "bob"});
  world.add_route(
      "{authenticationType: MTLS, tokenConfig: null, mTLSConfig: {sourceClientCert: MIICqjCCAZ}}");
  EVENTUALLY(scenario.logs().contains("mTLSConfig.sourceClientCert: not base64"));
  CHECK(label_of(world.get(ClusterDomainRoute::kind, route_key), "clusterdomainroute-source") == "alice");
  CHECK(!world.end("alice"));
  CHECK(route_status(world).is_null());

  world.edit(ClusterDomainRoute::kind, route_key,
             R"(spec: {mTLSConfig: {sourceClientCert: "MIIC\r\nqjCC"}})");
  EVENTUALLY(world.readiness() == "True");
  world.edit(ClusterDomainRoute::kind, route_key,
             "spec: {mTLSConfig: {sourceClientPrivateKey: 'not a private key!'}}");
  EVENTUALLY(world.readiness() == "ValidateFailed");
  CHECK_THAT(scenario.logs() + route_status(world).dump(),
             Contains("sourceClientPrivateKey") && !Contains("not a private key"));
}

SIMULATED_SCENARIO("An endpoint is healthy while a live gateway of the source says so") {
  World world(scenario);
  world.admit({"alice", "bob"});
  world.add_route(no_authentication);
  const auto link = [](const char* name, int healthy) {
    return fmt::format("[{{name: {}, type: DomainRoute, totalEndpointsCount: 1, healthyEndpointsCount: {}}}]",
                       name, healthy);
  };
  world.beat({"alice", "sick"}, 0s, link("alice-to-bob-http", 0));
  world.beat({"alice", "elsewhere"}, 0s, link("alice-to-carol-http", 1));
  world.beat({"alice", "g"}, 0s, link("alice-to-bob-http", 1));
  EVENTUALLY(route_status(world)["endpointStatuses"] == yaml("g-http: {endpointHealthy: true}"));
  world.beat({"alice", "g"}, 178s, link("alice-to-bob-http", 1));
  EVENTUALLY(route_status(world)["endpointStatuses"] == yaml("g-http: {endpointHealthy: false}"));
}

SIMULATED_SCENARIO("A certificate that cannot be used keeps a route from being ready, and is named") {
  World world(scenario);
  open_route(world);
  const auto before = world.end("bob");
  world.edit(Domain::kind, {"", "bob"}, "spec: {cert: " + base64_encode("no certificate") + "}");
  EVENTUALLY(world.readiness() == "InvalidCertificate");
  CHECK(route_status(world)["conditions"][0]["message"] == "Domain bob: spec.cert is not PEM");
  CHECK(world.end("bob").resource_version() == before.resource_version());
  world.edit(Domain::kind, {"", "bob"}, "spec: {cert: " + identity("bob").cert + "}");
  EVENTUALLY(world.readiness() == "True");
  world.remove(Domain::kind, {"", "bob"});
  EVENTUALLY(world.readiness() == "DomainNotFound");
}

SIMULATED_SCENARIO("No round starts until both Domains have enrolled") {
  World world(scenario);
  world.admit({"alice"});
  world.admit({"bob"}, "cert: null");
  world.beat({"alice", "g"});
  world.add_route();
  world.calm();
  CHECK(world.readiness() == "DestinationIsNotAuthrized");
  CHECK(!world.end("alice")["status"]);
  world.edit(Domain::kind, {"", "bob"}, "spec: {cert: " + identity("bob").cert + "}");
  EVENTUALLY(world.tokens("alice").revision_initializer == "g");
}

SIMULATED_SCENARIO(
    "A route from a partner gets a bearer token once, and no condition until the partner calls") {
  World world(scenario);
  world.admit({"alice"}, kuscia_partner);
  world.admit({"bob"});
  world.beat({"bob", "g"});
  world.remove(kinds::role_binding, {"alice", "alice"});
  world.add_route("{}", "any-name");
  EVENTUALLY(world.end("bob"));
  const auto header = world.end("bob")["spec"]["requestHeadersToAdd"]["Authorization"].string();
  CHECK(header.starts_with("Bearer simulated-"));
  CHECK(owner_of(world.get(kinds::role_binding, {"alice", "alice"})) == "Domain/alice");
  world.calm();
  scenario.restart();
  scenario.settle();
  CHECK(scenario.take_write_lines().empty());
  CHECK(world.readiness("any-name") == "(none)");

  world.edit_end("bob", [&](auto& status) {
    status.token_status.revision_token = {"secret", 1, false, world.now(), world.now() + 48h};
  });
  EVENTUALLY(world.readiness("any-name") == "True");
}

SIMULATED_SCENARIO("A route that is pointed elsewhere withdraws what it made, and nothing that it did not") {
  World world(scenario);
  world.admit({"alice", "dora"});
  world.admit({"bob"}, kuscia_partner);
  world.create(InteropConfig::kind, {"", "alice-2-dora"}, "spec: {host: dora, members: [alice]}");
  world.add_route(no_authentication);
  EVENTUALLY(world.get(InteropConfig::kind, interop_key));

  world.edit(ClusterDomainRoute::kind, route_key, "spec: {destination: nobody}");
  EVENTUALLY((!world.end("alice") && !world.get(InteropConfig::kind, interop_key)));
  world.edit(ClusterDomainRoute::kind, route_key, "spec: {destination: dora}");
  EVENTUALLY(world.get(DomainRoute::kind, {"dora", "alice-dora"}));
  world.edit(Domain::kind, {"", "dora"}, "spec: {role: partner, master: bob}");
  EVENTUALLY(!world.get(DomainRoute::kind, {"dora", "alice-dora"}));
  scenario.settle();
  CHECK(owner_of(world.get(InteropConfig::kind, {"", "alice-2-dora"})) == "(none)");
  CHECK(world.get(InteropConfig::kind, {"", "alice-2-dora"}));
}

SIMULATED_SCENARIO("A DomainRoute made by hand gets labels, and no route takes it over") {
  World world(scenario);
  world.admit({"alice", "bob"});
  world.create(DomainRoute::kind, {"alice", "alice-bob"},
               "spec: {source: alice, destination: bob, authenticationType: None}");
  EVENTUALLY(label_of(world.end("alice"), "clusterdomainroute-destination") == "bob");
  const auto own = world.end("alice");
  world.add_route(no_authentication);
  world.calm();
  CHECK(world.end("alice").resource_version() == own.resource_version());
  CHECK(world.readiness() == "(none)");
  CHECK_THAT(scenario.logs(), Contains("DomainRoute alice/alice-bob belongs to something else"));
  world.remove(DomainRoute::kind, own.key());
  EVENTUALLY(world.readiness() == "True");
}
