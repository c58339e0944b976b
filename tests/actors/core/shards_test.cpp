#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

/// The text to store; none to remove the copy.
const Channel<std::optional<std::string>> copies{"copy"};

struct Fleet : Rig {
  Fleet() {
    family.options().shards = sim.shards({"a", "b"});
    family.key_controller("hub", Gadget::kind,
                          [this](Context& ctx, const Key& key) { return hand_out(ctx, key); });
    family.shard_controller(copies, [this](Context& ctx, const auto& text) { return copy(ctx, text); })
        .reads(kinds::config_map)
        .writes(kinds::config_map);
  }

  Task<Outcome> hand_out(Context& ctx, const Key& key) {
    const auto gadget = ctx.get<Gadget>(key);
    if (!gadget) {
      ctx.dispatch_last(copies, std::nullopt);
      co_return forget();
    }
    results.clear();
    for (const auto& result : ctx.dispatch(copies, gadget->spec.text)) {
      const auto* state = result.state == ShardResult::State::done ? "done" : "pending";
      results.push_back(result.shard + " " + (result.error ? result.error->what() : state));
    }
    co_return done();
  }

  Task<Outcome> copy(Context& ctx, const std::optional<std::string>& text) {
    passes.push_back(ctx.cluster_name() + " " + text.value_or("gone"));
    if (text == "refused by " + ctx.cluster_name()) throw Error("refused");
    if (text) {
      co_await ctx.upsert<ConfigMap>(ctx.key(), [&](ConfigMap& config) { config.data = {{"k", *text}}; });
    } else {
      co_await ctx.remove(kinds::config_map, ctx.key());
    }
    co_return done();
  }

  std::string on(const std::string& shard) {
    return sim.cluster(shard).get(kinds::config_map, {.name = "g"})["data"]["k"].string();
  }

  Lines results;
};

}  // namespace

TEST_CASE_METHOD(Fleet, "Work reaches every shard, and each one's result wakes the hub") {
  add_gadget("g", {.text = "1"});
  start();
  CHECK(results == Lines{"a done", "b done"});
  set_text("g", "refused by a");
  calm();
  CHECK(results == Lines{"a refused", "b done"});
  CHECK(on("a") == "1");
  CHECK(on("b") == "refused by a");
}

TEST_CASE_METHOD(Fleet, "A shard repairs its own drift without the hub") {
  add_gadget("g", {.text = "1"});
  start();
  take_passes();
  hub.freeze();
  sim.cluster("a").remove<ConfigMap>("g");
  calm();
  CHECK(on("a") == "1");
  CHECK(passes == Lines{"a 1"});
}

TEST_CASE_METHOD(Fleet,
                 "A shard that never answers delays only itself, and later does only the latest work") {
  add_gadget("g", {.text = "0"});
  const bool from_the_start = GENERATE(true, false);
  if (!from_the_start) start();
  sim.cluster("a").freeze();
  if (from_the_start) start();
  sim.advance(21s);
  for (int edit = 1; edit <= 20; ++edit) {
    set_text("g", std::to_string(edit));
    sim.advance(0s);
    REQUIRE(on("b") == std::to_string(edit));
  }
  CHECK(results == Lines{"a no answer in 10s", "b done"});

  take_passes();
  sim.cluster("a").recover();
  sim.advance(15s);
  CHECK(passes == Lines{"a 20"});
  CHECK(results == Lines{"a done", "b done"});
}

TEST_CASE_METHOD(Fleet, "A key's last work waits for a shard that is down, and is then forgotten") {
  add_gadget("g", {.text = "1"});
  start();
  sim.cluster("a").disconnect();
  hub.remove<Gadget>("g");
  sim.advance(1h);
  CHECK(on("a") == "1");
  CHECK(on("b").empty());
  sim.cluster("a").recover();
  sim.advance(15s);
  CHECK(on("a").empty());

  sim.cluster("b").create(ConfigMap{.metadata = {.name = "g"}, .data = {{"k", "a user's"}}});
  sim.settle();
  CHECK(on("b") == "a user's");
}

TEST_CASE_METHOD(Fleet, "Shards join and leave while the family runs, and a bad one fails alone") {
  std::vector<ShardEntry> entries{{"a", sim.cluster("a").config()}};
  family.options().shards = [&](ShardSource::Publish publish) -> Task<> {
    for (;; co_await sleep_for(1s)) publish(entries);
  };
  add_gadget("g", {.text = "1"});
  start();
  CHECK(results == Lines{"a done"});
  entries = {{"b", sim.cluster("b").config()}, {"broken", std::unexpected(Error("no server"))}};
  sim.advance(2s);
  CHECK(results == Lines{"b done", "broken no server"});
  CHECK(on("a") == "1");
  CHECK(sim.cluster("a").server().open_watches() == 0);
}

TEST_CASE_METHOD(Rig, "Dispatching to a channel that nothing receives from says what to add") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    ctx.dispatch(copies, "text");
    co_return done();
  });
  add_gadget("g");
  start();
  CHECK_THAT(last_error(), Contains("shard_controller"));
}
