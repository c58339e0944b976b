#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

Task<> tick(Waker waker, int& ticks) {
  for (;;) {
    co_await sleep_for(1min);
    waker.wake("ticked", {.name = std::to_string(++ticks)}, "a tick");
  }
}

}  // namespace

TEST_CASE_METHOD(Rig, "A signal wakes those that subscribed to it, and no others") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (gadget.metadata.name == "sender") {
      ctx.waker().raise(gadget.spec.text);
    } else {
      ctx.subscribe(gadget.spec.text);
    }
    co_return done();
  });
  add_gadget("a", {.text = "red"});
  add_gadget("b", {.text = "blue"});
  start();
  calm();
  take_passes();
  add_gadget("sender", {.text = "blue"});
  calm();
  CHECK(take_passes() == Lines{"sender", "b"});
}

TEST_CASE_METHOD(Rig, "A background task wakes keys until its term ends") {
  int ticks = 0;
  Lines woken;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    ctx.state<Handle>() = ctx.background("ticks", tick(ctx.waker(), ticks));
    co_return done();
  });
  family.key_controller("ticked", [&](Context&, const Key& key) -> Task<Outcome> {
    woken.push_back(key.name);
    co_return done();
  });
  add_gadget("g");
  start();
  sim.advance(150s);
  manager->stop();
  sim.advance(10min);
  CHECK(woken == Lines{"1", "2"});
  CHECK(ticks == 2);
}

TEST_CASE_METHOD(Rig, "Waking a controller that is not there fails the pass") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    ctx.waker().wake("nobody", {}, "a mistake");
    co_return done();
  });
  add_gadget("g");
  start();
  calm();
  CHECK_THAT(last_error(), Contains(R"(there is no controller "nobody")"));
}

TEST_CASE_METHOD(Rig, "A dry run skips an asynchronous call that changes something") {
  const bool dry_run = GENERATE(false, true);
  Lines answers;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    const auto answer = [](const Reply<std::string>& reply) {
      reply("answered");
      return Handle();
    };
    answers = {(co_await ctx.call<std::string>({"read", false}, answer)).value_or("skipped"),
               (co_await ctx.call<std::string>({"write"}, answer)).value_or("skipped")};
    co_return done();
  });
  add_gadget("g");
  start({.dry_run = dry_run});
  calm();
  CHECK(answers == Lines{"answered", dry_run ? "skipped" : "answered"});
}

TEST_CASE_METHOD(Rig, "A namespace whose passes hang takes only its share of the workers") {
  int running = 0;
  int most = 0;
  family.options().scheduling.workers = 4;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    if (ctx.key().ns != "default") co_return done();
    most = std::max(most, ++running);
    co_await sleep_for(1min);
    --running;
    co_return done();
  }).per_namespace(2);
  for (int i = 0; i < 10; ++i) add_gadget("slow-" + std::to_string(i));
  start();
  calm();
  take_passes();
  set_text("slow-9", "fresh");
  hub.use_namespace("other");
  add_gadget("quick");
  calm();
  CHECK(take_passes() == Lines{"quick"});

  sim.advance(1min);
  CHECK_THAT(take_passes(), Catch::UnorderedEquals(Lines{"slow-9", "slow-2"}));
  sim.advance(4min);
  CHECK(take_passes().size() == 6);
  CHECK(most == 2);
}
