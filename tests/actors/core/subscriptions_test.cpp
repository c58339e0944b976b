#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

Task<Outcome> read_named_config(Context& ctx, const Gadget& gadget) {
  const auto config = ctx.get<ConfigMap>(gadget.spec.text);
  if (config && config->data.contains("poison")) throw Error(ErrorKind::terminal, "poisoned");
  co_return done();
}

}  // namespace

TEST_CASE_METHOD(Rig, "Reading a key wakes that reader alone, when it appears, changes or goes") {
  control(read_named_config).reads(kinds::config_map);
  add_gadget("reader", {.text = "c"});
  add_gadget("other", {.text = "elsewhere"});
  start();
  take_passes();

  put_config("c", {{"k", "1"}});
  calm();
  put_config("c", {{"k", "2"}});
  calm();
  hub.remove<ConfigMap>("c");
  calm();
  put_config("unrelated", {});
  calm();
  CHECK(take_passes() == Lines(3, "reader"));
}

TEST_CASE_METHOD(Rig, "A subscription ends with the first good pass that does not read it") {
  control(read_named_config).reads(kinds::config_map);
  add_gadget("g", {.text = "old"});
  put_config("bad", {{"poison", ""}});
  start();
  const bool failed = GENERATE(false, true);
  set_text("g", failed ? "bad" : "new");
  calm();
  take_passes();
  put_config("old", {});
  calm();
  CHECK(take_passes().size() == (failed ? 1 : 0));
}

TEST_CASE_METHOD(Rig, "What a failed pass read still wakes it") {
  control(read_named_config).reads(kinds::config_map);
  put_config("c", {{"poison", ""}});
  add_gadget("g", {.text = "c"});
  start();
  put_config("c", {});
  calm();
  CHECK(passes.size() == 2);
}

TEST_CASE_METHOD(Rig, "A change between a read and the end of its pass is not missed") {
  Lines seen;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    seen.push_back(ctx.get<ConfigMap>("c").value_or(ConfigMap()).data["k"]);
    co_await sleep_for(10s);
    co_return done();
  }).reads(kinds::config_map);
  put_config("c", {{"k", "old"}});
  add_gadget("g");
  start();
  put_config("c", {{"k", "new"}});
  sim.advance(1min);
  CHECK(seen == Lines{"old", "new"});
}

TEST_CASE_METHOD(Rig, "A selector wakes its reader for objects that match before or after a change") {
  const std::string selector = GENERATE("app=web,tier=front", "tier in (front,edge)", "tier,tier!=back");
  std::vector<std::size_t> counts;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    counts.push_back(ctx.list(kinds::config_map, {.selector = Selector::parse(selector)}).size());
    co_return done();
  }).reads(kinds::config_map);
  add_gadget("g");
  start();
  for (const auto* tier : {"back", "front", "back"}) {
    put_config("c", {}, {{"app", "web"}, {"tier", tier}});
    calm();
  }
  put_config("c", {{"k", "unseen"}}, {{"app", "web"}, {"tier", "back"}});
  hub.use_namespace("elsewhere");
  put_config("c", {}, {{"app", "web"}, {"tier", "front"}});
  calm();
  CHECK(counts == std::vector<std::size_t>{0, 1, 0});
}

TEST_CASE_METHOD(Rig, "A sweep can read without subscribing") {
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    ctx.list(kinds::config_map, {.subscribe = false});
    co_return done();
  }).reads(kinds::config_map);
  add_gadget("g");
  start();
  put_config("c", {});
  calm();
  CHECK(passes.size() == 1);
}

TEST_CASE_METHOD(Rig, "The target of a skipped write is subscribed to") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.apply(ConfigMap{.metadata = {.name = "c"}, .data = {{"k", "wanted"}}});
    co_return done();
  })
      .reads(kinds::config_map)
      .writes(kinds::config_map);
  add_gadget("g");
  start().restart();
  calm();
  sim.take_writes();
  put_config("c", {{"k", "drifted"}});
  calm();
  CHECK(config("c")["data"]["k"].string() == "wanted");
}

TEST_CASE_METHOD(Rig, "A stray child wakes its owner, which can list its children") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    for (const auto& child : ctx.children<ConfigMap>()) co_await ctx.remove(child);
    co_return done();
  }).owns(kinds::config_map);
  add_gadget("g");
  put_config("bystander", {});
  start();
  const OwnerReference owner{Gadget::kind.api_version, "Gadget", "g", gadget("g").metadata.uid, true};
  hub.create(ConfigMap{.metadata = {.name = "stray", .owner_references = {owner}}});
  calm();
  CHECK(!config("stray"));
  CHECK(config("bystander"));
}

TEST_CASE_METHOD(Rig, "Every pass is recorded with its cause, its writes and its outcome") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (!ctx.get<ConfigMap>("c")) throw Error("no settings yet");
    co_await ctx.set_status(gadget, {.phase = "Ready"});
    co_return after(1min);
  }).reads(kinds::config_map);
  add_gadget("g");
  start();
  sim.advance(5ms);
  put_config("c", {});
  sim.advance(1min);

  const auto history = manager->host().history.recent();
  REQUIRE(history.size() == 4);
  CHECK(history[0].cause.str() == "start");
  CHECK(history[0].error == "no settings yet");
  CHECK(history[1].cause.str() == "retry");
  CHECK(history[2].cause.str() == "ConfigMap default/c appeared");
  CHECK(history[2].writes == Lines{"update Gadget default/g status"});
  CHECK(history[2].result == PassResult::after);
  CHECK(history[3].cause.str() == "requeue");

  sim.advance(24h);
  CHECK(manager->host().history.recent().size() == History::capacity);
}
