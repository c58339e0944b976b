#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

Task<Outcome> nothing(Context& /*ctx*/, const Gadget& /*gadget*/) { co_return done(); }

Task<Outcome> take_a_second(Context& /*ctx*/, const Gadget& /*gadget*/) {
  co_await sleep_for(1s);
  co_return done();
}

}  // namespace

TEST_CASE_METHOD(Rig, "A thousand triggers during a pass give one more pass, on the newest state") {
  Lines seen;
  control([&](Context&, const Gadget& gadget) -> Task<Outcome> {
    seen.push_back(gadget.spec.text);
    co_await sleep_for(1min);
    co_return done();
  });
  add_gadget("g", {.text = "first"});
  start();
  for (int edit = 1; edit <= 1000; ++edit) {
    set_text("g", std::to_string(edit));
    sim.advance(1ms);
  }
  sim.advance(1h);
  CHECK(seen == Lines{"first", "1000"});
}

TEST_CASE_METHOD(Rig, "No more passes run at once than there are workers") {
  family.options().scheduling.workers = 3;
  control(take_a_second);
  for (int i = 0; i < 10; ++i) add_gadget("g" + std::to_string(i));
  start();
  CHECK(passes.size() == 3);
  sim.advance(1s);
  CHECK(passes.size() == 6);
}

TEST_CASE_METHOD(Rig, "An edit is served before the backlog of the first list, which is not starved") {
  family.options().scheduling.workers = 1;
  control(take_a_second);
  for (const auto* name : {"a", "b", "c", "d", "z"}) add_gadget(name);
  start();
  set_text("z", "edited");
  sim.advance(1500ms);
  CHECK(take_passes() == Lines{"a", "z"});

  for (int i = 0; i < 12; ++i) {
    add_gadget("new" + std::to_string(i));
    sim.advance(1s);
  }
  for (const auto* old : {"b", "c", "d"}) CHECK(std::ranges::count(passes, old) == 1);
}

TEST_CASE_METHOD(Rig, "Failures back off from five milliseconds, doubling, until a success resets them") {
  bool broken = true;
  std::vector<Duration> gaps;
  auto last = sim.executor().now();
  control([&](Context&, const Gadget&) -> Task<Outcome> {
    gaps.push_back(sim.executor().now() - std::exchange(last, sim.executor().now()));
    if (broken) throw Error("no luck");
    co_return done();
  });
  add_gadget("g");
  start();
  sim.advance(100ms);
  CHECK(gaps == std::vector<Duration>{0ms, 5ms, 10ms, 20ms, 40ms});

  SECTION("the wait stops growing") {
    sim.advance(2h);
    CHECK(gaps.back() == 1000s);
  }
  SECTION("an edit does not wait for the back-off") {
    set_text("g", "edited");
    sim.advance(0s);
    CHECK(gaps.back() == 25ms);
  }
  SECTION("a success starts them afresh") {
    broken = false;
    calm();
    broken = true;
    set_text("g", "edited");
    sim.advance(5ms);
    CHECK(gaps.back() == 5ms);
  }
}

TEST_CASE_METHOD(Rig, "A token bucket bounds retries, and never a first attempt") {
  family.options().scheduling.back_off = {
      .base = 1ms, .max = 1ms, .retries_per_second = 10, .retry_burst = 5};
  control([](Context&, const Gadget&) -> Task<Outcome> { throw Error("no luck"); });
  for (int i = 0; i < 30; ++i) add_gadget("g" + std::to_string(i));
  start();
  CHECK(take_passes().size() == 30);
  sim.advance(10s);
  CHECK(passes.size() == 105);
}

TEST_CASE_METHOD(Rig, "A terminal error is not retried until something changes") {
  control([](Context&, const Gadget&) -> Task<Outcome> { throw Error(ErrorKind::terminal, "hopeless"); });
  add_gadget("g");
  start();
  sim.advance(1h);
  CHECK(take_passes() == Lines{"g"});
  set_text("g", "edited");
  calm();
  CHECK(take_passes() == Lines{"g"});
}

TEST_CASE_METHOD(Rig, "A requeue comes when asked for, and a later pass replaces it") {
  control([](Context&, const Gadget& gadget) -> Task<Outcome> {
    co_return gadget.spec.text.empty() ? after(30s) : done();
  });
  add_gadget("g");
  start();
  sim.advance(29s);
  CHECK(passes.size() == 1);
  sim.advance(1s);
  CHECK(passes.size() == 2);
  set_text("g", "enough");
  sim.advance(1h);
  CHECK(passes.size() == 3);
}

TEST_CASE_METHOD(Rig, "A stepwise reconciler goes on at once, and one that only spins is slowed down") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (gadget.status.phase.size() < 3) co_await ctx.set_status(gadget, {.phase = gadget.status.phase + "x"});
    co_return again();
  });
  add_gadget("g");
  start();
  CHECK(gadget("g").status.phase == "xxx");
  sim.advance(1s);
  CHECK(passes.size() == 11);
}

TEST_CASE_METHOD(Rig, "Every object gets a pass each resync period") {
  control(nothing).resync(1h);
  add_gadget("g");
  start();
  sim.advance(53min);
  CHECK(passes.size() == 1);
  sim.advance(14min);
  CHECK(passes.size() == 2);
}

TEST_CASE_METHOD(Rig, "A pass is cancelled at its deadline, its destructors run, and it is retried") {
  bool unwound = false;
  control([&](Context&, const Gadget&) -> Task<Outcome> {
    const Handle guard([&] { unwound = true; });
    if (passes.size() == 1) co_await sleep_for(1h);
    co_return done();
  }).deadline(10s);
  add_gadget("g");
  start();
  sim.advance(9s);
  CHECK_FALSE(unwound);
  sim.advance(2s);
  CHECK(unwound);
  CHECK(passes.size() == 2);
  CHECK_THAT(last_error(), Contains("deadline of 10s"));
}

TEST_CASE_METHOD(Rig, "An exception of any type costs that object one pass") {
  control([&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (gadget.metadata.name == "bad" && ++ctx.state<int>() == 1) throw std::out_of_range("oops");
    co_await ctx.set_status(gadget, {.phase = "Ready"});
    co_return done();
  });
  add_gadget("bad");
  add_gadget("good");
  start();
  calm();
  CHECK(std::ranges::count(passes, "bad") == 2);
  CHECK(std::ranges::count(passes, "good") == 1);
  CHECK(gadget("bad").status.phase == "Ready");
  CHECK_THAT(manager->host().metrics.render(), Contains(R"(reconcile_panics_total{controller="gadget"} 1)"));
}

TEST_CASE_METHOD(Rig, "An object that cannot be decoded does not stop the others of its kind") {
  Lines listed;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    listed.clear();
    const auto [items, unreadable] = ctx.try_list<Gadget>();
    for (const auto& other : items) listed.push_back(other.metadata.name);
    for (const auto& [object, error] : unreadable)
      listed.push_back("unreadable " + std::string(object.name()));
    co_return done();
  });
  add_gadget("bad");
  add_gadget("good");
  hub.patch(Gadget::kind, {.name = "bad"}, {{"spec", {{"size", "huge"}}}});
  start();
  CHECK(passes == Lines{"good"});
  CHECK(listed == Lines{"good", "unreadable bad"});
  CHECK_THAT(last_error(), Contains("spec.size"));
}

TEST_CASE_METHOD(Rig, "An object's state outlasts its idle actor, and not its UID") {
  std::vector<int> counts;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    counts.push_back(++ctx.state<int>());
    co_return done();
  });
  add_gadget("g");
  start();
  sim.advance(1h);
  set_text("g", "edited");
  calm();

  // The watch misses both, so that a relist shows only a new UID with the same generation.
  hub.disconnect();
  hub.remove<Gadget>("g");
  add_gadget("g");
  set_text("g", "edited");
  hub.server().compact();
  hub.recover();
  sim.advance(1min);
  CHECK(counts == std::vector{1, 2, 1});
}

TEST_CASE_METHOD(Rig, "A delete that a relist reveals reaches an object that was still queued") {
  family.options().scheduling.workers = 1;
  Lines seen;
  family.key_controller("keys", Gadget::kind, [&](Context& ctx, const Key& key) -> Task<Outcome> {
    seen.push_back(key.name + (ctx.get<Gadget>(key) ? " present" : " absent"));
    if (key.name == "a") co_await sleep_for(2min);
    co_return done();
  });
  add_gadget("a");
  add_gadget("b");
  start();
  hub.disconnect();
  hub.remove<Gadget>("b");
  hub.server().compact();
  hub.recover();
  sim.advance(3min);
  CHECK(seen == Lines{"a present", "b absent"});
}

TEST_CASE_METHOD(Rig, "Reconcilers of one kind take turns, and one's error skips no other") {
  Lines steps;
  control(
      [&](Context&, const Gadget&) -> Task<Outcome> {
        steps.emplace_back("first begins");
        co_await sleep_for(1s);
        steps.emplace_back("first ends");
        if (steps.size() == 2) throw Error("no luck");
        co_return done();
      },
      "first");
  control(
      [&](Context&, const Gadget&) -> Task<Outcome> {
        steps.emplace_back("second");
        co_return done();
      },
      "second");
  add_gadget("g");
  start();
  sim.advance(1min);
  CHECK(steps == Lines{"first begins", "first ends", "second", "first begins", "first ends"});
}

TEST_CASE_METHOD(Rig, "A named lock lets one pass through at a time") {
  control([&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (!gadget.status.note.empty()) co_return done();
    const Handle turn = co_await ctx.lock("ports");
    const int port = ctx.shared<int>();
    co_await ctx.set_status(gadget, {.note = std::to_string(port)});
    ctx.shared<int>() = port + 1;
    co_return done();
  });
  for (const auto* name : {"a", "b", "c"}) add_gadget(name);
  start();
  CHECK(std::set{gadget("a").status.note, gadget("b").status.note, gadget("c").status.note} ==
        std::set<std::string>{"0", "1", "2"});
}

TEST_CASE_METHOD(Rig, "Keys can come from another kind and from outside, also at start") {
  WakeKey wake;
  bool stopped = false;
  family
      .key_controller("view",
                      [&](Context&, const Key& key) -> Task<Outcome> {
                        passes.push_back(key.name);
                        co_return done();
                      })
      .keys_from(
          kinds::config_map,
          [](const Object& config) { return std::vector<Key>{{.name = config["data"]["for"].string()}}; })
      .keys_from([&](WakeKey given) {
        wake = std::move(given);
        return Handle([&] { stopped = true; });
      });
  put_config("c", {{"for", "old"}});
  start();
  CHECK(take_passes() == Lines{"old"});

  put_config("c", {{"for", "new"}});
  calm();
  CHECK_THAT(take_passes(), Catch::UnorderedEquals(Lines{"old", "new"}));
  wake({.name = "outside"}, "a stream said so");
  calm();
  CHECK(take_passes() == Lines{"outside"});
  manager->stop();
  CHECK(stopped);
}
