#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using testing::Fault;

namespace {

std::string value_in(Context& ctx, const char* name) {
  const auto config = ctx.get<ConfigMap>(name);
  return config ? config->data.at("k") : "absent";
}

ConfigMap config_with(std::string value, StringMap labels = {}) {
  return {.metadata = {.name = "c", .labels = std::move(labels)}, .data = {{"k", std::move(value)}}};
}

}  // namespace

TEST_CASE("A pass reads its own creates, updates and deletes, however late the watch is") {
  Rig rig(GENERATE(range(1, 21)));
  Lines seen;
  rig.control([&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
       if (gadget.spec.text != "go" || !seen.empty()) co_return done();
       // The pauses let old events arrive between a write and the reads after it.
       const auto look = [&]() -> Task<> {
         const auto first = value_in(ctx, "c");
         for (int i = 0; i < 4; ++i) {
           co_await sleep_for(500ms);
           if (value_in(ctx, "c") != first || ctx.list(kinds::config_map).empty() != (first == "absent"))
             throw Error("went back");
         }
         seen.push_back(first);
       };
       for (int round = 0; round < 2; ++round) {
         auto config = co_await ctx.create(config_with("1"));
         co_await look();
         config.data["k"] = "2";
         config = co_await ctx.update(config);
         co_await look();
         co_await ctx.remove(config);
         co_await look();
       }
       co_return done();
     })
      .reads(kinds::config_map)
      .writes(kinds::config_map);
  rig.add_gadget("g");
  rig.start();
  rig.set_text("g", "go");
  rig.delay_watches();
  rig.sim.advance(2min);
  CHECK(seen == Lines{"1", "2", "absent", "1", "2", "absent"});
  CHECK(rig.last_error().empty());
}

TEST_CASE_METHOD(Rig, "Another family in the process reads a write at once, through its own filtered cache") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    co_await ctx.apply(config_with("1", {{"tier", gadget.spec.text}}));
    co_return after(10s);
  })
      .reads(kinds::config_map)
      .writes(kinds::config_map);
  Lines seen;
  Family other("other");
  other
      .key_controller("look",
                      [&](Context& ctx, const Key&) -> Task<Outcome> {
                        seen.push_back(value_in(ctx, "c"));
                        co_return done();
                      })
      .start_with({"default", "look"})
      .reads(kinds::config_map, {.selector = "tier=front"});
  add_gadget("g", {.text = "front"});
  sim.run({family, other});
  calm();
  REQUIRE(seen.back() == "1");

  delay_watches();
  set_text("g", "back");
  REQUIRE(sim.run_until([&] { return config("c").label("tier") == "back"; }));
  CHECK(seen.back() == "absent");
}

TEST_CASE("The writer is spared the echo of its write, and other readers are not") {
  Rig rig(GENERATE(range(1, 21)));
  rig.control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
       const auto config = ctx.get<ConfigMap>("c");
       if (gadget.metadata.name == "writer") {
         co_await ctx.apply(config_with("1"));
         co_await ctx.set_status(gadget, {.phase = "Ready"});
       }
       co_return done();
     })
      .owns(kinds::config_map);
  rig.add_gadget("reader");
  rig.start();
  rig.add_gadget("writer");
  rig.calm();
  CHECK(rig.passes == Lines{"reader", "writer", "reader"});
}

TEST_CASE("A writer whose reply holds someone else's change runs again") {
  Rig rig(GENERATE(range(1, 21)));
  const bool late_watch = GENERATE(false, true);
  Lines seen;
  rig.control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
       const auto config = ctx.get(kinds::config_map, "c").value_or(Object());
       seen.push_back(config["data"]["theirs"].string());
       if (seen.size() == 1) {
         if (late_watch) rig.delay_watches();
         rig.put_config("c", {{"theirs", "new"}});
         co_await ctx.apply(config_with("1"));
       }
       co_return done();
     })
      .reads(kinds::config_map)
      .writes(kinds::config_map);
  rig.put_config("c", {{"theirs", "old"}});
  rig.add_gadget("g");
  rig.start();
  rig.sim.advance(1min);
  CHECK(seen == Lines{"old", "new"});
}

TEST_CASE("After a write of unknown outcome, nothing is decided until a live read is in") {
  Rig rig(GENERATE(range(1, 21)));
  rig.control([](Context& ctx, const Gadget&) -> Task<Outcome> {
       if (ctx.children(kinds::config_map).empty())
         co_await ctx.create(ConfigMap{.metadata = {.generate_name = "child-"}});
       co_return done();
     })
      .owns(kinds::config_map);
  rig.start();
  rig.sim.start_faults(
      {.only = {Fault::lost_reply, Fault::delayed_watch, Fault::server_error}, .rate = 4, .at_most = 6});
  rig.add_gadget("g");
  rig.sim.advance(2min);
  rig.sim.stop_faults();
  rig.sim.settle();
  CHECK(rig.hub.list(kinds::config_map).size() == 1);
}

TEST_CASE_METHOD(Rig, "A write that is cancelled in flight is looked up before the next pass decides") {
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    if (!ctx.get<ConfigMap>("c")) {
      hub.freeze();
      co_await ctx.create(config_with("1"));
    }
    co_return done();
  })
      .owns(kinds::config_map)
      .deadline(5s);
  add_gadget("g");
  start();
  sim.advance(6s);
  CHECK(manager->host().history.recent().back().result == PassResult::stale);
  put_config("c", {{"k", "landed"}});
  hub.recover();
  calm();
  CHECK(manager->host().history.recent().back().result == PassResult::done);
}

TEST_CASE_METHOD(Rig, "A conflict is read again and recomputed, without waiting for the watch") {
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    if (passes.size() == 1) {
      delay_watches();
      put_config("c", {{"k", "b"}});
    }
    co_await ctx.upsert<ConfigMap>("c", [](ConfigMap& config) { config.data["seen"] = config.data["k"]; });
    co_return done();
  })
      .reads(kinds::config_map)
      .writes(kinds::config_map);
  put_config("c", {{"k", "a"}});
  add_gadget("g");
  start();
  sim.advance(20ms);
  CHECK(sim.take_write_lines() == Lines{"update ConfigMap default/c (409)", "update ConfigMap default/c"});
  CHECK(config("c")["data"]["seen"].string() == "b");
  CHECK_THAT(sim.logs(), !Catch::Contains("a pass failed"));
}

TEST_CASE_METHOD(Rig, "A pass can write one object twice from what it first read") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (gadget.spec.size == 7) co_return done();
    co_await ctx.set_status(gadget, {.phase = "Working"});
    auto edited = gadget;
    edited.spec.size = 7;
    co_await ctx.update(edited);
    co_await ctx.set_status(gadget, {});
    co_return done();
  }).writes(Gadget::kind, Writes::update);
  add_gadget("g");
  start();
  CHECK(sim.take_write_lines() ==
        Lines{"update Gadget default/g status", "update Gadget default/g", "update Gadget default/g status"});
  CHECK(gadget("g").spec.size == 7);
  CHECK(gadget("g").status.phase.empty());
}

TEST_CASE_METHOD(Rig, "A write of unknown outcome holds up only the lists that it could change") {
  control([&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (gadget.metadata.name == "unlucky" && passes.size() == 1) {
      sim.start_faults({.only = {Fault::server_error}, .rate = 4, .at_most = 1000});
      co_await ctx.create(config_with("1"));
    }
    ctx.children(kinds::config_map);
    co_return after(100ms);
  }).owns(kinds::config_map);
  add_gadget("unlucky");
  add_gadget("whole");
  family.options().scheduling.workers = 1;
  start();
  calm();
  std::map<std::string, PassResult> latest;
  for (const auto& pass : manager->host().history.recent()) latest[pass.key.name] = pass.result;
  CHECK(latest.at("unlucky") == PassResult::stale);
  CHECK(latest.at("whole") == PassResult::after);
}
