#include <catch2/catch.hpp>

#include <troupe/runtime/testing/stage.hpp>
#include <troupe/testing.hpp>

#include "examples/widget/widget.hpp"

using namespace troupe;
using testing::Stage;

namespace {

struct OneWidget {
  OneWidget() {
    sim.cluster().install<Widget>();
    sim.cluster().create(Widget{.metadata = {.name = "w"}});
    family
        .controller<Widget>("test",
                            [this](Context&, const Widget&) -> Task<Outcome> {
                              ++passes;
                              co_await sleep_for(pass_takes);
                              co_return after(30s);
                            })
        .deadline(1min);
  }

  int passes = 0;
  Duration pass_takes = 0s;
  testing::Simulation sim;
  Family family{"test"};
};

}  // namespace

TEST_CASE_METHOD(OneWidget, "An object actor answers a turn with what the pass asked for") {
  auto actor = Stage(sim, family).object_actor({"default", "w"});
  actor.deliver(ObjectActor::Run{{detail::Turn()}});
  REQUIRE(actor.replies().size() == 1);
  CHECK(actor.replies()[0][0].result == PassResult::after);
  CHECK(actor.replies()[0][0].delay == 30s);

  pass_takes = 1h;
  actor.deliver(ObjectActor::Run{{detail::Turn()}});
  sim.advance(59s);
  CHECK(actor.replies().size() == 1);
  sim.advance(1s);
  CHECK(actor.replies().at(1)[0].result == PassResult::timed_out);
}

TEST_CASE_METHOD(OneWidget,
                 "A supervisor keeps the timer of a retired actor, and forgets an object that has gone") {
  auto supervisor = Stage(sim, family).supervisor();
  CHECK(supervisor.replies().back().started);
  sim.advance(10s);
  const auto state = Stage::inspect(supervisor).at(0);
  CHECK_FALSE(state.running);
  CHECK(state.timer == 20s);

  supervisor.deliver(Wake{.cause = CauseType::outside, .keys = {{0, {"default", "w"}}}});
  CHECK(passes == 2);
  CHECK(Stage::inspect(supervisor).at(0).timer == 30s);

  sim.cluster().remove<Widget>("w");
  sim.advance(0s);
  CHECK(Stage::inspect(supervisor).empty());
}

TEST_CASE_METHOD(OneWidget, "A supervisor restarts a crashed actor with back-off") {
  family.options().on_pass = [this](const PassRecord&) {
    if (passes <= 2) throw Error("outside any reconciler");
  };
  auto supervisor = Stage(sim, family).supervisor();
  CHECK(Stage::inspect(supervisor).at(0).timer == 5ms);
  sim.advance(5ms);
  CHECK(Stage::inspect(supervisor).at(0).timer == 10ms);
  sim.advance(10ms);
  CHECK(Stage::inspect(supervisor).at(0).failures == 0);
  CHECK(passes == 3);
  CHECK_FALSE(supervisor.crash());
}

TEST_CASE_METHOD(OneWidget, "A shard actor reports a silent loss, and the return") {
  auto shard = Stage(sim, family).shard_actor({.probe_interval = 10s, .probe_timeout = 5s});
  REQUIRE(shard.replies().size() == 1);
  CHECK_FALSE(shard.replies()[0]);
  sim.cluster().freeze();

  SECTION("by itself") { sim.advance(15s); }
  SECTION("sooner if a request got no answer") {
    sim.advance(2s);
    shard.deliver(ShardActor::Suspect{});
    sim.advance(5s);
  }
  REQUIRE(shard.replies().size() == 2);
  CHECK(shard.replies()[1]);
  sim.cluster().recover();
  sim.advance(1s);
  CHECK_FALSE(shard.replies().at(2));
}

TEST_CASE_METHOD(OneWidget, "A shard actor fills a cache, and restarts its watch actor after a crash") {
  auto shard = Stage(sim, family).shard_actor();
  const auto cache = std::make_shared<Cache>(CacheSpec{.kind = Widget::kind});
  shard.deliver(ShardActor::Watch{cache});
  CHECK(cache->size() == 1);

  shard.deliver(ShardActor::WatchCrashed{cache.get(), Error("a bug")});
  sim.cluster().create(Widget{.metadata = {.name = "other"}});
  sim.advance(249ms);
  CHECK(cache->size() == 1);
  sim.advance(1ms);
  CHECK(cache->size() == 2);

  shard.deliver(ShardActor::Unwatch{cache.get()});
  CHECK(sim.cluster().server().open_watches() == 0);
}
