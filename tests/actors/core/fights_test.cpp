// Writes that keep being undone are slowed down, and no others.
#include "tests/actors/core/rig.hpp"
#include "tests/support/scenario/scenario.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

Family insisting_on(const std::string& name, const std::string& colour) {
  Family family(name);
  family
      .controller<Gadget>(
          name,
          [colour](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
            if (colour == "none") {
              co_await ctx.remove(kinds::config_map, "shared");
              co_return done();
            }
            co_await ctx.apply(ConfigMap{.metadata = {.name = "shared"}, .data = {{"colour", colour}}});
            co_await ctx.apply(ConfigMap{.metadata = {.name = colour}, .data = {{"text", gadget.spec.text}}});
            co_return done();
          })
      .reads(kinds::config_map)
      .writes(kinds::config_map);
  return family;
}

std::ptrdiff_t writes_to(const std::vector<ScenarioWrite>& writes, const std::string& name) {
  return std::ranges::count_if(
      writes, [&](const ScenarioWrite& write) { return write.name == name && write.code < 300; });
}

}  // namespace

CLUSTER_SCENARIO("A fight is slowed and names the rival, while real edits go through") {
  scenario.install({crd_for<Gadget>()});
  auto& hub = scenario.cluster();
  hub.create(Gadget{.metadata = {.name = "g"}});
  scenario.start({insisting_on("painter", "red"), insisting_on("rival", "blue")});
  const auto warning = [&] {
    for (const auto& event : hub.list(kinds::event)) {
      if (event["reason"].is("Contested")) return event["message"].string();
    }
    return std::string();
  };
  EVENTUALLY(!warning().empty());
  CHECK_THAT(warning(),
             Contains(R"(the field manager "rival")") || Contains(R"(the field manager "painter")"));
  CHECK_THAT(warning(), !Contains("another process"));
  scenario.let_pass(3s);
  hub.edit<Gadget>("g", [](Gadget& gadget) { gadget.spec.text = "edited"; });
  EVENTUALLY(hub.get(kinds::config_map, {.name = "red"})["data"]["text"].is("edited"));
  scenario.stop();
  CHECK(writes_to(scenario.take_writes(), "shared") < 40);
}

TEST_CASE_METHOD(Rig, "A lasting fight costs each side two writes a minute, and never counts as settled") {
  const std::string theirs = GENERATE("blue", "none");
  add_gadget("g");
  auto& both = sim.run({insisting_on("painter", "red"), insisting_on("rival", theirs)});
  sim.advance(1min);
  sim.take_writes();
  sim.advance(5min);
  const auto writes = std::ranges::count(sim.take_writes(), "shared", &testing::LoggedWrite::name);
  CHECK(writes >= 10);
  CHECK(writes <= 22);
  CHECK_THAT(both.host().metrics.render(), Contains("troupe_contested_writes_total{"));
  CHECK_THROWS_WITH(sim.settle(), Contains("Writes never cease"));
}

TEST_CASE_METHOD(Rig, "A fight is slowed however it is dressed") {
  int rounds = 0;
  Job undo;
  SECTION("each pass writes its status twice") {
    control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
      if (gadget.status.phase.empty()) co_await ctx.set_status(gadget, {.phase = "Starting"});
      co_await ctx.set_status(gadget, {.phase = "Ready"});
      co_return done();
    });
    undo = [&] { hub.patch(Gadget::kind, {.name = "g"}, {{"status", nullptr}}, "status"); };
  }
  SECTION("each child has a new name") {
    control([](Context& ctx, const Gadget&) -> Task<Outcome> {
      if (ctx.children(kinds::config_map).empty())
        co_await ctx.create(ConfigMap{.metadata = {.generate_name = "child-"}});
      co_return done();
    }).owns(kinds::config_map);
    undo = [&] {
      for (const auto& child : hub.list(kinds::config_map)) hub.remove(kinds::config_map, child.key());
    };
  }
  SECTION("the rival also annotates the reconciled object") {
    control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
      co_await ctx.set_status(gadget, {.phase = "Ready"});
      co_return done();
    });
    undo = [&] {
      hub.patch(Gadget::kind, {.name = "g"},
                {{"metadata", {{"annotations", {{"round", std::to_string(rounds)}}}}}});
      hub.patch(Gadget::kind, {.name = "g"}, {{"status", nullptr}}, "status");
    };
  }
  add_gadget("g");
  start();
  for (; rounds < 1200; ++rounds) {
    if (rounds == 600) sim.take_writes();
    undo();
    sim.advance(100ms);
  }
  CHECK(sim.take_writes().size() <= 6);
  CHECK_THAT(sim.logs(), Contains("a write is contested"));
}

TEST_CASE_METHOD(Rig, "Many children with generated names are no fight") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    if (ctx.children(kinds::config_map).size() == 100) co_return done();
    co_await ctx.create(ConfigMap{.metadata = {.generate_name = "child-"}});
    co_return again();
  }).owns(kinds::config_map);
  add_gadget("g");
  start();
  CHECK(hub.list(kinds::config_map).size() == 100);
}

TEST_CASE_METHOD(Rig, "Edits that go back and forth are never slowed") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (gadget.spec.text == "off") {
      co_await ctx.remove(kinds::config_map, "switch");
    } else {
      co_await ctx.apply(ConfigMap{.metadata = {.name = "switch"}});
    }
    co_await ctx.set_status(gadget, {.phase = gadget.spec.text});
    co_return done();
  }).owns(kinds::config_map);
  add_gadget("g");
  start();
  for (int i = 0; i < 50; ++i) {
    const std::string text = i % 2 == 0 ? "off" : "on";
    set_text("g", text);
    sim.advance(10ms);
    REQUIRE(gadget("g").status.phase == text);
    REQUIRE(static_cast<bool>(config("switch")) == (text == "on"));
  }
}

TEST_CASE_METHOD(Rig, "A heartbeat is no fight") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    co_await ctx.set_status(gadget, {.phase = "Alive", .note = format_time(ctx.now())});
    co_return after(1s);
  });
  add_gadget("g");
  start();
  sim.advance(100s);
  CHECK(sim.take_writes().size() >= 100);
}
