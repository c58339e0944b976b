// What is revoked is taken away, and a Domain gets no namespace that is someone else's.
#include <fmt/format.h>

#include <troupe/actors/kuscia/kuscia.hpp>

#include "tests/actors/kuscia_domains/world.hpp"
#include "tests/support/scenario/crd_mistakes.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const Key kd_key{"cross-domain", "web"};
const Key bob{"", "bob"};
constexpr const char* partner = "{role: partner, interConnProtocols: [kuscia]}";
constexpr const char* joining = "authCenter: {authenticationType: Token, tokenGenMethod: RSA-GEN}";

std::string route_text(World& world, const std::string& name = "alice-bob") {
  return std::string(world.get(ClusterDomainRoute::kind, {"", name}).view().text());
}

std::string bearer_of(World& world, const std::string& route) {
  return world.get(ClusterDomainRoute::kind, {"", route})["spec"]["requestHeadersToAdd"]["Authorization"]
      .string();
}

/// Only a real server can tell. It remembers a yes for ten seconds.
bool is_accepted(World& world, const std::string& bearer) {
  const auto review = world.create({"authentication.k8s.io/v1", "TokenReview"}, {"", "review"},
                                   "spec: {token: " + bearer.substr(bearer.find(' ') + 1) + "}");
  return review["status"]["authenticated"].boolean() == true;
}

/// "KIND/NAME" of what Kuscia has put there.
Lines kuscias_in(World& world, const std::string& ns) {
  Lines found;
  for (const auto& kind : {kinds::role, kinds::role_binding, kinds::service_account, kinds::resource_quota,
                           kinds::secret, kinds::service, kinds::config_map, kinds::deployment,
                           DomainRoute::kind, DomainData::kind, DomainDataGrant::kind}) {
    for (const auto& object : world.hub.list(kind, ns)) {
      if (object.view().text().contains("kuscia.secretflow") && object.name() != "domain-config")
        found.push_back(fmt::format("{}/{}", kind.name, object.name()));
    }
  }
  return found;
}

std::string warnings_of(World& world, const std::string& name) {
  std::string text;
  for (const auto& event : world.hub.list(kinds::event, "")) {
    if (event["involvedObject"]["name"].is(name))
      text += event["reason"].string() + ": " + event["message"].string();
  }
  return text;
}

std::size_t objects_of_web(World& world, const std::string& ns) {
  return std::ranges::count_if(kuscias_in(world, ns), [](const auto& each) { return each.contains("/web"); });
}

std::string access_to_alice(World& world) {
  return annotation_of(world.get(kinds::service, {"alice", "web-public"}), "access-domain");
}

void set_parties(World& world, const Lines& domains) {
  auto parties = Json::array();
  for (const auto& domain : domains) parties.push_back({{"domainID", domain}, {"appImageRef", "app"}});
  world.hub.patch(KusciaDeployment::kind, kd_key, {{"spec", {{"parties", parties}}}});
}

void open_route(World& world) {
  world.admit({"alice", "bob"});
  for (const auto* ns : {"alice", "bob"}) world.beat({ns, "g"});
  world.add_route();
  world.negotiate(1);
  world.calm();
}

bool has_lost_bob(World& world) {
  const auto route = route_text(world);
  return !route.contains(identity("bob").public_key) && !route.contains("route-secret") &&
         world.revisions("alice").empty() && world.revisions("bob").empty();
}

}  // namespace

CLUSTER_SCENARIO(
    "A deleted partner, a removed party and an expired grant lose what they had; a forged grant has "
    "nothing") {
  World world(scenario);
  world.admit({"alice", "bob"});
  world.admit({"carol"}, partner);
  world.add_image();
  world.add_deployment("web");
  world.add_table({"alice", "alice-table"});
  world.add_grant({"alice", "grant"});
  world.add_grant({"bob", "forged"}, "author: alice");
  world.add_route("{destination: carol, authenticationType: None}", "alice-carol");
  world.add_route("{source: carol, destination: alice}", "carol-alice");
  world.add_route("{source: carol}", "carol-bob");
  EVENTUALLY((objects_of_web(world, "bob") == 4 && world.verdict({"bob", "grant"}) == "Ready" &&
              world.get(InteropConfig::kind, {"", "alice-2-carol"}) &&
              world.hub.list(DomainRoute::kind, "").size() == 3));
  EVENTUALLY(world.verdict({"bob", "forged"}) == "alice has made no such grant to bob");
  world.edit(DomainDataGrant::kind, {"alice", "grant"},
             "spec: {limit: {expirationTime: '" + world.ago(-2s) + "'}}");

  const auto bearer = bearer_of(world, "carol-bob");
  const auto secrets = world.hub.list(kinds::secret, "carol").size();
  world.remove(ClusterDomainRoute::kind, {"", "carol-bob"});
  EVENTUALLY(world.hub.list(kinds::secret, "carol").size() == secrets - 1);
  scenario.settle();
  if (world.real) CHECK((!is_accepted(world, bearer) && is_accepted(world, bearer_of(world, "carol-alice"))));

  world.remove(Domain::kind, {"", "carol"});
  EVENTUALLY(
      (world.hub.list(DomainRoute::kind, "").empty() && world.hub.list(InteropConfig::kind, "").empty()));
  for (const auto* name : {"alice-carol", "carol-alice"}) {
    EVENTUALLY(!route_text(world, name).contains(identity("bob").public_key));  // Which carol has too.
  }
  if (world.real) CHECK(bearer_of(world, "carol-alice").empty());

  set_parties(world, {"alice"});
  EVENTUALLY((objects_of_web(world, "bob") == 0 && access_to_alice(world) == "alice"));
  CHECK(objects_of_web(world, "alice") == 4);
  EVENTUALLY(!annotation_of(world.kd("web"), "allocated-ports").contains("bob"));

  EVENTUALLY((!world.get(DomainDataGrant::kind, {"bob", "grant"}) &&
              world.hub.list(DomainData::kind, "bob").empty()));
  EVENTUALLY(world.verdict({"alice", "grant"}) == "Expirated");
}

CLUSTER_SCENARIO("A Domain gets nothing in a namespace that is not Kuscia's, and nothing else uses it") {
  World world(scenario);
  world.add_namespace("billing");
  world.admit({"alice"});
  world.admit({"carol"}, "{role: partner, interConnProtocols: [kuscia], master: billing}");
  world.add_image();
  world.add_table({"alice", "alice-table"});
  world.add_grant({"alice", "through-master"}, "grantDomain: carol");
  const Lines taken{"billing", "kube-system"};
  for (const auto& name : taken) {
    world.add_domain(name, fmt::format("{{{}, resourceQuota: {{podMaxCount: 0}}}}", joining));
    world.add_route("{authenticationType: None, destination: " + name + "}", "alice-" + name);
    world.add_grant({"alice", name}, "grantDomain: " + name);
    world.add_deployment(name, "[{domainID: alice}, {domainID: " + name + "}]");
  }
  for (const auto& name : taken) {
    EVENTUALLY(warnings_of(world, name).contains("NamespaceNotAdopted"));
    CHECK_THAT(warnings_of(world, name), Contains("kuscia.secretflow/domain-name=" + name));
    EVENTUALLY(world.phase(name) == "Failed: BuildPartyKitInfoFailed");
  }
  scenario.settle();
  for (const auto& name : taken) {
    CHECK(kuscias_in(world, name) == Lines{});
    CHECK(!world.get(kinds::config_map, {name, "domain-config"}));
    CHECK(!world.get(kinds::cluster_role_binding, {"", name}));
    CHECK(!world.get(ClusterDomainRoute::kind, {"", name + "-master"}));
    CHECK(!world.get(Domain::kind, {"", name})["status"]);
    world.remove(Domain::kind, {"", name});
  }
  scenario.settle();
  for (const auto& name : taken)
    CHECK_THAT(std::string(world.get(kinds::namespace_, {"", name}).metadata()["labels"].text()),
               !Contains("kuscia"));
}

SIMULATED_SCENARIO("The own domain's namespace is adopted without the label") {
  World world(scenario);
  world.calm();
  world.edit(kinds::namespace_, {"", "master"}, "metadata: {labels: {kuscia.secretflow/domain-name: null}}");
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{"hub: patch Namespace master"});
}

SIMULATED_SCENARIO("A namespace's owner takes it back by removing the label, and offers it again with it") {
  World world(scenario);
  world.admit({"alice"});
  world.admit({"bob"}, fmt::format("{{{}, resourceQuota: {{podMaxCount: 3}}}}", joining));
  world.add_route();
  world.add_image();
  world.add_deployment("web");
  world.add_table({"alice", "alice-table"});
  world.add_grant({"alice", "grant"});
  scenario.settle();
  const auto before = kuscias_in(world, "bob").size();
  world.edit(kinds::namespace_, bob, "metadata: {labels: {kuscia.secretflow/domain-name: null}}");
  scenario.settle();
  CHECK(kuscias_in(world, "bob") == Lines{});
  CHECK(!world.get(kinds::cluster_role_binding, bob));
  CHECK(world.get(Domain::kind, bob)["status"]["deployTokenStatuses"].empty());
  CHECK(!world.end("alice"));
  world.offer_namespace("bob");
  EVENTUALLY(kuscias_in(world, "bob").size() == before);
}

SIMULATED_SCENARIO(
    "A route loses the key and the tokens of a Domain that is deleted or loses its certificate") {
  World world(scenario);
  open_route(world);
  const bool unseen = GENERATE(false, true);
  const bool deleted = GENERATE(false, true);
  if (unseen) scenario.stop();
  if (deleted) {
    world.remove(Domain::kind, bob);
  } else {
    world.edit(Domain::kind, bob, "spec: {cert: null}");
  }
  if (unseen) world.start();
  scenario.let_pass(500ms);
  CHECK(has_lost_bob(world) == !(unseen && deleted));  // Only that waits for the grace period.
  EVENTUALLY(has_lost_bob(world));
  CHECK(!world.end("alice") == deleted);
}

SIMULATED_SCENARIO("A source that takes its own end over does not keep its old key at the other") {
  World world(scenario);
  open_route(world);
  world.edit(DomainRoute::kind, {"alice", "alice-bob"}, "metadata: {ownerReferences: null}");
  world.edit(Domain::kind, {"", "alice"}, "spec: {cert: null}");
  EVENTUALLY(world.revisions("bob").empty());
}

SIMULATED_SCENARIO("Routes keep their keys and tokens when the Domains go with their CRD") {
  World world(scenario);
  open_route(world);
  delete_and_reapply(scenario, crd_of(Domain::kind, kuscia::crds()));
  scenario.let_pass(10min);
  scenario.restart();
  scenario.let_pass(10min);
  CHECK(world.revisions("alice") + world.revisions("bob") == "11");
  CHECK_THAT(route_text(world), Contains(identity("bob").public_key));
}

SIMULATED_SCENARIO("DomainRoutes made by hand lose a deleted Domain's key, and their tokens, at both ends") {
  World world(scenario);
  open_route(world);
  for (const auto* ns : {"alice", "bob"})
    world.edit(DomainRoute::kind, {ns, "alice-bob"}, "metadata: {ownerReferences: null}");
  world.remove(ClusterDomainRoute::kind, {"", "alice-bob"});
  scenario.settle();
  REQUIRE(world.revisions("alice") + world.revisions("bob") == "11");
  const bool unseen = GENERATE(false, true);
  if (unseen) scenario.stop();
  world.remove(Domain::kind, bob);
  if (unseen) world.start();
  for (const auto* ns : {"alice", "bob"}) {
    EVENTUALLY(!world.end(ns).view().text().contains("route-secret"));
    CHECK(world.end(ns)["spec"]["tokenConfig"]["destinationPublicKey"].empty());
    CHECK(world.end(ns)["spec"]["tokenConfig"]["sourcePublicKey"].is(identity("alice").public_key));
  }
  world.calm();
  scenario.let_pass(10min);
  CHECK(scenario.take_write_lines() == Lines{});
}

SIMULATED_SCENARIO("A DomainRoute made by hand that needs no token goes with its partner, and only then") {
  World world(scenario);
  world.admit({"alice"});
  world.admit({"bob"}, partner);
  for (const std::string peer : {"bob", "elsewhere"})
    world.create(DomainRoute::kind, {"alice", "alice-" + peer},
                 "spec: {source: alice, authenticationType: None, destination: " + peer + "}");
  scenario.settle();
  const std::string way = GENERATE("alone", "with its namespace", "with its CRD");
  const bool unseen = GENERATE(false, true);
  CAPTURE(way, unseen);
  if (unseen) scenario.stop();
  if (way == "with its namespace") world.remove(kinds::namespace_, bob);
  if (way == "with its CRD") {
    delete_and_reapply(scenario, crd_of(Domain::kind, kuscia::crds()));
  } else {
    world.remove(Domain::kind, bob);
  }
  if (unseen) world.start();
  scenario.let_pass(10s);
  CHECK(!world.end("alice") == (way != "with its CRD"));
  CHECK(world.get(DomainRoute::kind, {"alice", "alice-elsewhere"}));
}

SIMULATED_SCENARIO("A key that was written by hand stays until its Domain has a certificate or is deleted") {
  World world(scenario);
  const auto key_at_alice = [&] {
    return world.end("alice")["spec"]["tokenConfig"]["destinationPublicKey"].string();
  };
  world.calm();
  world.add_route("tokenConfig: {destinationPublicKey: QUJD}");
  scenario.let_pass(10min);
  CHECK(scenario.take_write_lines() == Lines{});
  world.admit({"alice"});
  world.admit({"bob"}, "{role: partner, cert: null}");
  scenario.restart();
  scenario.settle();
  CHECK(key_at_alice() == "QUJD");
  if (GENERATE(false, true)) {
    world.edit(Domain::kind, bob, "spec: {cert: " + identity("bob").cert + "}");
    EVENTUALLY(key_at_alice() == identity("bob").public_key);
  } else {
    world.remove(Domain::kind, bob);
    EVENTUALLY((!world.end("alice") && !route_text(world).contains("QUJD")));
  }
}

SIMULATED_SCENARIO("A key that the original copied goes with its certificate") {
  World world(scenario);
  open_route(world);
  world.edit(ClusterDomainRoute::kind, {"", "alice-bob"}, "metadata: {annotations: null}");
  scenario.restart();
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{});
  world.edit(Domain::kind, bob, "spec: {cert: null}");
  EVENTUALLY(has_lost_bob(world));
}

SIMULATED_SCENARIO("A party whose Domain is deleted stops and is shut out, until the Domain is back") {
  World world(scenario);
  world.admit({"alice", "bob"});
  world.admit({"carol"}, partner);
  world.add_image();
  world.add_deployment("web", "[{domainID: alice}, {domainID: bob}, {domainID: carol}]");
  world.calm();
  const auto ports = annotation_of(world.kd("web"), "allocated-ports");
  const bool unseen = GENERATE(false, true);
  if (unseen) scenario.stop();
  for (const auto* name : {"bob", "carol"}) world.remove(Domain::kind, {"", name});
  if (unseen) world.start();
  scenario.let_pass(500ms);
  CHECK(objects_of_web(world, "bob") == (unseen ? 4 : 0));
  WITHIN(2s, (objects_of_web(world, "bob") == 0 && access_to_alice(world) == "alice"));
  CHECK(objects_of_web(world, "alice") == 4);

  world.admit({"bob"});
  world.admit({"carol"}, partner);
  EVENTUALLY((objects_of_web(world, "bob") == 4 && access_to_alice(world) == "alice,bob,carol"));
  CHECK(annotation_of(world.kd("web"), "allocated-ports") == ports);
}

SIMULATED_SCENARIO(
    "A Domain loses what its spec no longer gives, also if that changed while no manager ran") {
  World world(scenario);
  world.admit({"bob"}, joining);
  const auto change = [&](std::string_view spec) {
    scenario.stop();
    world.edit(Domain::kind, bob, fmt::format("spec: {}", spec));
    world.start();
    scenario.settle();
  };
  REQUIRE(world.hub.list(kinds::secret, "bob").size() == 1);
  change("{authCenter: null}");
  CHECK(kuscias_in(world, "bob") == Lines{"Role/bob", "RoleBinding/bob", "ServiceAccount/bob"});
  CHECK(world.get(kinds::cluster_role_binding, bob));
  change(partner);
  CHECK(!world.get(kinds::cluster_role_binding, bob));
  CHECK(world.get(Domain::kind, bob)["status"]["deployTokenStatuses"].empty());
  change("{master: master}");
  CHECK(kuscias_in(world, "bob") == Lines{"Role/bob"});
}

SIMULATED_SCENARIO("A bearer token is replaced only if it was for an earlier Domain or another route") {
  World world(scenario);
  world.admit({"alice"}, partner);
  world.admit({"bob"});
  const auto now = world.now().time_since_epoch().count();
  const auto is_replaced = [&](const std::string& account, std::int64_t issued, const std::string& secret) {
    const Json claims{{"sub", "system:serviceaccount:alice:" + account},
                      {"iat", issued},
                      {"kubernetes.io", {{"secret", {{"name", secret}}}}}};
    auto bearer = "Bearer head." + base64_encode(claims.dump()) + ".signature";
    std::erase(bearer, '=');
    world.add_route("requestHeadersToAdd: {Authorization: " + bearer + "}");
    scenario.settle();
    const auto stored = bearer_of(world, "alice-bob");
    world.remove(ClusterDomainRoute::kind, {"", "alice-bob"});
    return stored != bearer && stored.starts_with("Bearer ");
  };
  CHECK(!is_replaced("alice", now, ""));
  CHECK(!is_replaced("users-own", now - 100, ""));
  CHECK(is_replaced("alice", now - 100, ""));
  CHECK(is_replaced("alice", now, "route-token-of-another"));
}

SIMULATED_SCENARIO("A party stops however it leaves a deployment, and gets in again when it comes back") {
  World world(scenario);
  world.admit({"alice", "bob"});
  world.admit({"carol"}, partner);
  world.add_image();
  world.add_deployment("web", "[{domainID: alice}, {domainID: bob}, {domainID: carol}]");
  world.calm();
  scenario.stop();
  set_parties(world, {"alice", "nobody"});
  world.start();
  EVENTUALLY((objects_of_web(world, "bob") == 0 && access_to_alice(world) == "alice"));
  EVENTUALLY(annotation_of(world.kd("web"), "interconn-kuscia-parties") == "(none)");

  set_parties(world, {"alice", "bob"});
  EVENTUALLY((objects_of_web(world, "bob") == 4 && access_to_alice(world) == "alice,bob"));
  world.edit(Domain::kind, bob, "spec: {role: partner}");
  EVENTUALLY(objects_of_web(world, "bob") == 0);
  set_parties(world, {"bob"});  // Which is invalid, since alice is the initiator.
  EVENTUALLY(objects_of_web(world, "alice") == 0);
}

SIMULATED_SCENARIO("A deployment's input may refer to a Secret's variable only where that is accepted") {
  World world(scenario);
  world.admit({"alice"});
  world.create(AppImage::kind, {"", "app"}, R"(
spec:
  image: {name: a, tag: b}
  deployTemplates:
  - name: t
    spec:
      containers:
      - {name: c, workingDir: /, env: [{name: KEY, valueFrom: {secretKeyRef: {name: s, key: k}}}]})");
  world.add_deployment("web", "[{domainID: alice}]");
  world.calm();
  const auto refers = [&] {
    const auto deployment = world.get(kinds::deployment, {"alice", "web"});
    return deployment && deployment.view().text().contains("$(KEY)");
  };
  world.edit(KusciaDeployment::kind, kd_key, "spec: {inputConfig: 'echo $(KEY)'}");
  EVENTUALLY(world.phase("web") == "Failed: BuildPartyKitInfoFailed");
  CHECK((world.get(kinds::deployment, {"alice", "web"}) && !refers()));
  world.edit(kinds::namespace_, {"", "alice"},
             "metadata: {labels: {accept.troupe.internal/cross-domain: 'true'}}");
  EVENTUALLY(refers());
  world.edit(kinds::namespace_, {"", "alice"},
             "metadata: {labels: {accept.troupe.internal/cross-domain: null}}");
  EVENTUALLY((!refers() && world.phase("web") == "Failed: BuildPartyKitInfoFailed"));
}
