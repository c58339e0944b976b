// Token rounds, with the tests as the gateways.
#include <troupe/actors/kuscia/kuscia.hpp>
#include <troupe/actors/kuscia/routes/controllers.hpp>
#include <troupe/runtime/testing/world.hpp>

#include "tests/actors/kuscia_domains/world.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

void begin_route(World& world, std::string_view changes = "{}") {
  world.admit({"alice", "bob"});
  world.beat({"alice", "g"});
  world.beat({"bob", "g"});
  world.add_route(changes);
  auto& scenario = world.scenario;
  EVENTUALLY((world.tokens("alice").revision_initializer == "g" && world.end("bob")));
}

void age_round(World& world, std::chrono::seconds age) {
  world.edit_end("alice",
                 [&](auto& status) { status.token_status.revision_token.revision_time = world.now() - age; });
}

/// The source holds a token that has not expired, and that the destination accepts.
bool can_call(Hands& hands) {
  const auto accepted = hands.tokens("bob").tokens;
  return std::ranges::any_of(hands.tokens("alice").tokens, [&](const kuscia::RouteToken& sent) {
    const auto match = std::ranges::find(accepted, sent.token, &kuscia::RouteToken::token);
    return sent.is_ready && sent.expiration_time > hands.now() && match != accepted.end() && match->is_ready;
  });
}

}  // namespace

CLUSTER_SCENARIO("A negotiation leaves both ends with the first token, and the route ready") {
  World world(scenario);
  begin_route(world);
  const auto started = world.end("alice");
  CHECK(started["status"]["tokenStatus"]["revisionToken"]["revision"].integer() == 0);
  CHECK(started["status"]["isDestinationAuthorized"].boolean() == false);
  world.negotiate(1);
  EVENTUALLY(world.readiness() == "True");
  CHECK(can_call(world));
  const auto shown =
      decode<ClusterDomainRoute>(world.get(ClusterDomainRoute::kind, {"", "alice-bob"})).status.token_status;
  CHECK(shown.source_tokens == world.tokens("alice").tokens);
  CHECK(shown.destination_tokens == world.tokens("bob").tokens);
  CHECK_THAT(scenario.logs(), !Contains("route-secret"));
  for (const auto& event : world.hub.list(kinds::event, ""))
    CHECK(!event.view().text().contains("route-secret"));
}

CLUSTER_SCENARIO("A token is ready once every live gateway has it, and never if all are dead") {
  World world(scenario);
  begin_route(world);
  const auto load = [&](const Lines& gateways) {
    world.edit_end("bob",
                   [&](auto& status) { status.token_status.tokens.back().effective_instances = gateways; });
  };
  world.beat({"bob", "g"}, 4min);
  world.beat({"bob", "dead"}, 4min);
  scenario.settle();
  REQUIRE(world.play_gateways());
  EVENTUALLY(world.revisions("bob") == "1");
  load({"g", "dead"});
  scenario.settle();
  CHECK(!world.tokens("bob").revision_token.is_ready);

  world.beat({"bob", "second"});
  world.beat({"bob", "g"});
  load({"g"});
  scenario.settle();
  CHECK(!world.tokens("bob").revision_token.is_ready);
  load({"g", "second"});
  EVENTUALLY(world.tokens("bob").revision_token.is_ready);
  CHECK(world.tokens("bob").tokens.back().is_ready);
}

CLUSTER_SCENARIO("Tokens roll each period and the last two are kept, unless the period is zero") {
  World world(scenario);
  begin_route(world);
  world.negotiate(1);
  for (const int revision : {2, 3}) {
    const auto published = world.tokens("alice").tokens;
    age_round(world, 25h);
    EVENTUALLY(world.tokens("alice").revision_token.token.empty());
    CHECK(world.tokens("alice").tokens == published);
    CHECK(world.tokens("alice").revision_token.revision == revision - 1);
    world.negotiate(revision);
  }
  CHECK(world.revisions("alice") == "2 3");
  CHECK(world.revisions("bob") == "2 3");

  world.edit_end(
      "bob", [&](auto& status) { status.token_status.tokens.front().expiration_time = world.now() - 118s; });
  EVENTUALLY(world.revisions("bob") == "3");

  world.edit(ClusterDomainRoute::kind, {"", "alice-bob"}, "spec: {tokenConfig: {rollingUpdatePeriod: 0}}");
  EVENTUALLY(world.end("alice")["spec"]["tokenConfig"]["rollingUpdatePeriod"].integer() == 0);
  world.calm();
  world.edit_end("alice", [&](auto& status) {
    auto& round = status.token_status.revision_token;
    round.revision_time = round.expiration_time = world.now() - 1000h;
  });
  scenario.settle();
  CHECK(scenario.take_write_lines().empty());
}

CLUSTER_SCENARIO("A dead initializer is replaced, and a round that stalls starts again") {
  World world(scenario);
  begin_route(world);
  world.beat({"alice", "spare"});
  world.beat({"alice", "g"}, 4min);
  EVENTUALLY(world.tokens("alice").revision_initializer == "spare");

  // Nothing tells of this death but the time that passes.
  world.beat({"alice", "g"});
  world.beat({"alice", "spare"}, 178s);
  EVENTUALLY(world.tokens("alice").revision_initializer == "g");

  for (const std::chrono::seconds age : {180s, 118s}) {
    const auto before = world.now();
    age_round(world, age);
    EVENTUALLY(world.tokens("alice").revision_token.revision_time >= before);
  }
}

SIMULATED_SCENARIO(
    "A gateway that has not reported yet can start a round, and a huge period starts no other") {
  World world(scenario);
  world.admit({"alice", "bob"});
  world.create(Gateway::kind, {"alice", "new"}, "{}");
  world.add_route("tokenConfig: {rollingUpdatePeriod: 9223372036854775807}");
  EVENTUALLY(world.tokens("alice").revision_initializer == "new");
  world.edit_end("alice", [&](auto& status) {
    status.token_status.revision_token = {"secret", 1, true, world.now() + 1h,
                                          std::chrono::sys_days(std::chrono::year(9999) / 1 / 1)};
  });
  world.calm();
  scenario.let_pass(10min);
  CHECK(scenario.take_write_lines().empty());
  CHECK(world.tokens("alice").revision_token.is_ready);
}

TEST_CASE("Thirty days of rolling never leave a healthy route without a usable token") {
  testing::Simulation sim;
  sim.world().periodic_resync = false;  // Timers alone must do.
  Hands hands(sim);
  for (const auto& crd : kuscia::crds()) hands.hub.create(crd);
  Family family("routes");
  kuscia::add_cluster_route_controller(family, options_for_tests());
  kuscia::add_domain_route_controller(family, options_for_tests());
  auto& manager = sim.run(family);
  for (const auto* name : {"alice", "bob"}) {
    hands.offer_namespace(name);
    hands.add_domain(name);
    hands.beat({name, "g"}, -25h);
  }
  hands.add_route("tokenConfig: {rollingUpdatePeriod: 21600}");
  REQUIRE(sim.run_until([&] { return !hands.play_gateways() && can_call(hands); }));

  // Asked after each write and each half hour, and before each move of the gateways: only they can end an
  // outage.
  int checks = 0;
  int outages = 0;
  auto answer_from = hands.now();
  auto next_check = hands.now();
  const auto watch = [&] {
    if (sim.take_writes().empty() && hands.now() < next_check) return false;
    next_check = hands.now() + 30min;
    do {
      ++checks;
      if (!can_call(hands)) ++outages;
    } while (hands.now() >= answer_from && hands.play_gateways());
    return false;
  };
  for (int day = 0; day < 30; ++day) {
    // Each day's heartbeats are stamped ahead. Every day the source has a new gateway, and the old one dies.
    hands.beat({"alice", "g" + std::to_string(day)}, -25h);
    hands.beat({"bob", "g"}, -25h);
    if (day % 3 == 1) answer_from = hands.now() + 5h;  // Rounds stall, for less than a period.
    if (day % 7 == 5) {
      manager.crash();
      sim.run_until(watch, 4h);
      manager.start();
    }
    sim.run_until(watch, day % 7 == 5 ? 20h : 24h);
  }
  CHECK(outages == 0);
  CHECK(checks > 1000);
  CHECK(hands.tokens("alice").revision_token.revision >= 105);
  CHECK(hands.tokens("alice").revision_initializer == "g29");
  CHECK(hands.tokens("bob").tokens.size() <= 2);
  CHECK(hands.readiness() == "True");
}
