// Operators' mistakes, other people's objects and unreadable ones cost no service and no copy.
#include <troupe/actors/kuscia/kuscia.hpp>

#include "tests/actors/kuscia_domains/world.hpp"
#include "tests/support/scenario/crd_mistakes.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const Key web{"alice", "web"};

void deploy(World& world) {
  auto& scenario = world.scenario;
  world.admit({"alice"});
  world.add_image();
  world.add_deployment("web", "[{domainID: alice}]");
  EVENTUALLY(world.get(kinds::deployment, web));
  world.calm();
}

void grant_table(World& world) {
  auto& scenario = world.scenario;
  world.add_table({"alice", "alice-table"});
  world.add_grant({"alice", "grant"});
  EVENTUALLY(world.verdict({"bob", "grant"}) == "Ready");
  world.calm();
}

Lines deletes(Scenario& scenario) {
  auto lines = scenario.take_write_lines();
  std::erase_if(lines, [](const std::string& line) { return !line.starts_with("hub: delete"); });
  return lines;
}

}  // namespace

CLUSTER_SCENARIO("Deployments outlast the deletion of their CRD, also across a restart") {
  World world(scenario);
  deploy(world);
  delete_and_reapply(scenario, crd_of(KusciaDeployment::kind, kuscia::crds()));
  scenario.restart();
  scenario.let_pass(world.real ? 3s : 1h);
  CHECK(deletes(scenario) == Lines{});
  CHECK_THAT(scenario.logs(), Contains("went with its CRD"));
}

SIMULATED_SCENARIO("Nothing is withdrawn because a CRD or a namespace was deleted") {
  World world(scenario);
  deploy(world);
  world.admit({"bob"});
  grant_table(world);
  const std::string mistake = GENERATE("cross-domain", "alice", "DomainDataGrant", "Domain");
  CAPTURE(mistake);
  if (mistake.starts_with("Domain")) {
    delete_and_reapply(scenario, crd_of({Domain::kind.api_version, mistake}, kuscia::crds()));
  } else {
    world.remove(kinds::namespace_, {"", mistake});
  }
  scenario.let_pass(10min);
  scenario.restart();
  scenario.let_pass(10min);
  CHECK(deletes(scenario) == Lines{});
}

SIMULATED_SCENARIO("In a cluster that is being restored, objects wait for what they were made for") {
  World world(scenario);
  deploy(world);
  world.admit({"bob"});
  grant_table(world);
  scenario.stop();
  const std::vector late{world.kd("web"), world.get(DomainDataGrant::kind, {"alice", "grant"}),
                         world.get(DomainData::kind, {"alice", "alice-table"})};
  for (const auto& object : late) world.remove(object.kind(), object.key());
  scenario.start({kuscia::make_family({.domain_id = "master", .root_dir = "/nonexistent"})});
  for (const auto& object : late) {
    scenario.let_pass(35s);
    auto restored = object.tree();
    for (const auto* field : {"uid", "resourceVersion", "managedFields"}) restored["metadata"].erase(field);
    world.hub.create(restored);
  }
  scenario.let_pass(10min);
  CHECK(deletes(scenario) == Lines{});

  // Now they have been seen.
  for (const auto& object : late) world.remove(object.kind(), object.key());
  WITHIN(1s, (!world.get(kinds::deployment, web) && world.hub.list(DomainData::kind, "").empty()));
}

SIMULATED_SCENARIO("A Service that `kubectl expose` gave a Deployment's labels does not go with it") {
  World world(scenario);
  deploy(world);
  world.create(kinds::service, {"alice", "exposed"},
               "{spec: {ports: [{port: 80}]}, metadata: {labels: " +
                   std::string(world.get(kinds::deployment, web).metadata()["labels"].text()) + "}}");
  world.remove(KusciaDeployment::kind, {"cross-domain", "web"});
  EVENTUALLY(!world.get(kinds::deployment, web));
  CHECK(world.get(kinds::service, {"alice", "exposed"}));
}

SIMULATED_SCENARIO("A container that someone adds to a Deployment keeps its image") {
  World world(scenario);
  deploy(world);
  const auto containers = [&] {
    return tree_of(world.get(kinds::deployment, web)["spec"]["template"]["spec"]["containers"]);
  };
  auto edited = containers();
  edited.push_back({{"name", "proxy"}, {"image", "proxy:1"}});
  world.hub.patch(kinds::deployment, web, {{"spec", {{"template", {{"spec", {{"containers", edited}}}}}}}});
  world.edit(AppImage::kind, {"", "app"}, "spec: {image: {tag: '2'}}");
  EVENTUALLY(containers()[0]["image"] == "example/app:2");
  CHECK(containers()[1]["image"] == "proxy:1");
}

SIMULATED_SCENARIO("A Gateway that cannot be read in full stops no round, and must still load the token") {
  World world(scenario);
  scenario.install({without_schema(crd_of(Gateway::kind, kuscia::crds()))});
  world.admit({"alice", "bob"});
  for (const auto* ns : {"alice", "bob"}) world.beat({ns, "g"});
  world.beat({"alice", "odd"}, 1h, "unheard of");
  world.beat({"bob", "odd"}, -1h, "unheard of");
  world.add_route();
  for (int second = 0; second < 10; ++second, scenario.let_pass(1s)) world.play_gateways();
  CHECK(world.revisions("bob") == "1");
  CHECK(!world.tokens("bob").revision_token.is_ready);
  world.edit_end("bob", [](auto& status) {
    for (auto& token : status.token_status.tokens) token.effective_instances = {"g", "odd"};
  });
  world.negotiate(1);
  EVENTUALLY(world.readiness() == "True");
}
