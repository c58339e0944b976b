#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;

TEST_CASE_METHOD(Rig, "A finalizer on request is added once, and only objects that hold it are cleaned up") {
  Lines cleaned;
  const auto reconcile = [](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    for (int i = 0; i < gadget.spec.size; ++i) co_await ctx.add_finalizer();
    co_await ctx.set_status(gadget, {.phase = "Seen"});
    co_return done();
  };
  const auto clean_up = [&](Context&, const Gadget& gadget) -> Task<Outcome> {
    cleaned.push_back(gadget.metadata.name);
    co_return done();
  };
  control(reconcile).finalizer<Gadget>("example.com/ours", clean_up, AddFinalizer::on_request);
  add_gadget("free");
  start();
  sim.settle();
  add_gadget("held", {.size = 2});
  sim.settle();
  CHECK(sim.take_write_lines() == Lines{"update Gadget default/free status", "patch Gadget default/held",
                                        "update Gadget default/held status"});

  hub.remove<Gadget>("free");
  hub.remove<Gadget>("held");
  sim.settle();
  CHECK(cleaned == Lines{"held"});
  CHECK(hub.list(Gadget::kind).empty());
}

TEST_CASE_METHOD(Rig, "Asking for a finalizer that was not declared names the line to add") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.add_finalizer();
    co_return done();
  });
  add_gadget("g");
  start();
  calm();
  CHECK_THAT(last_error(), Catch::Contains("add .finalizer("));
}
