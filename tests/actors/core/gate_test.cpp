#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

struct Outside : Rig {
  Outside() {
    sim.serve("https://example.com", [this](const HttpRequest& request) {
      calls.push_back(request.method + " " + request.target);
      return HttpResponse{.body = "hello"};
    });
  }

  /// Waits for as long as the Gadget's size says, and then changes the world in every way there is.
  void control_everything() {
    control([this](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
      co_await sleep_for(std::chrono::seconds(gadget.spec.size));
      co_await ctx.http("https://example.com?read=1");
      co_await ctx.http("https://example.com/things#part", {.method = "POST"});
      co_await ctx.blocking({"provision"}, [this] { calls.emplace_back("provision"); });
      ctx.event(gadget, EventType::normal, "Done", "All done");
      co_await ctx.create_if_absent(ConfigMap{.metadata = {.name = "c"}});
      co_return ctx.get<ConfigMap>("c") ? done() : again();
    }).owns(kinds::config_map);
  }

  Lines calls;
};

}  // namespace

TEST_CASE_METHOD(Outside, "A leader's outside calls and writes go through") {
  control_everything();
  add_gadget("g");
  start({.leader_elect = true});
  calm();
  CHECK(calls == Lines{"GET /?read=1", "POST /things", "provision"});
  CHECK(config("c"));
  CHECK(hub.list(kinds::event).size() + hub.list({"events.k8s.io/v1", "Event"}).size() > 0);
  CHECK(manager->host().history.recent().back().writes ==
        Lines{"call POST example.com", "call provision", "create ConfigMap default/c"});
}

TEST_CASE_METHOD(Outside,
                 "A dry run changes nothing, takes no Lease, and parks a pass that would repeat itself") {
  control_everything();
  add_gadget("g");
  start({.leader_elect = true, .dry_run = true});
  sim.advance(1h);
  CHECK(calls == Lines(2, "GET /?read=1"));
  CHECK(sim.take_write_lines() == Lines(2, "create ConfigMap default/c (dry run)"));
  CHECK_FALSE(config("c"));
  CHECK(hub.list(kinds::lease).empty());
  CHECK_THAT(sim.logs(), Contains("create ConfigMap default/c"));
}

TEST_CASE_METHOD(Outside, "Losing the Lease cancels running passes at once, and a new term starts afresh") {
  control_everything();
  add_gadget("g", {.size = 12});
  start({.leader_elect = true});
  hub.freeze();
  sim.advance(1min);
  CHECK(calls.empty());
  CHECK(manager->host().history.recent().at(0).result == PassResult::cancelled);
  CHECK(manager->manager().families().front().phase == FamilyStatus::Phase::standing_by);
  hub.recover();
  sim.advance(1min);
  CHECK(passes.size() == 2);
  CHECK(config("c"));
}

TEST_CASE_METHOD(Rig, "Of two replicas one works, and the other takes over when it stops") {
  control([](Context&, const Gadget&) -> Task<Outcome> { co_return done(); });
  add_gadget("g");
  start({.replicas = 2});
  sim.advance(1min);
  CHECK(passes.size() == 1);
  const int leader = manager->manager(0).families().front().phase == FamilyStatus::Phase::running ? 0 : 1;
  CHECK_FALSE(manager->manager(1 - leader).not_ready());
  manager->manager(leader).stop();
  sim.advance(5s);
  CHECK(passes.size() == 2);
}

TEST_CASE_METHOD(Outside, "A shutdown lets a running pass end, within the grace, and starts no other") {
  family.options().scheduling.workers = 1;
  control_everything();
  const int seconds = GENERATE(20, 40);
  add_gadget("a", {.size = seconds});
  add_gadget("b");
  start({.leader_elect = true}).stop();
  CHECK(passes == Lines{"a"});
  CHECK(static_cast<bool>(config("c")) == (seconds == 20));
  // With a pass cut short, the Lease is left to run out.
  CHECK(hub.list(kinds::lease).at(0)["spec"]["holderIdentity"].empty() == (seconds == 20));
}

TEST_CASE_METHOD(Rig, "A blocking call gives its result or its exception, and a test can fake it by name") {
  Lines results;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    results.push_back(co_await ctx.blocking([] { return std::string("real"); }));
    results.push_back(co_await ctx.blocking({"lookup"}, [] { return std::string("real"); }));
    const auto failed = co_await attempt(ctx.blocking([] { throw std::runtime_error("broken"); }));
    results.emplace_back(failed.error().what());
    co_return done();
  });
  sim.fake("lookup", [](const Key& key) { return "faked for " + key.name; });
  add_gadget("g");
  start();
  CHECK(results == Lines{"real", "faked for g", "broken"});
}

TEST_CASE_METHOD(Rig, "A failed outside call names the host and nothing else of its URL") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.http("https://user:hunter2@down.example.com/path?key=hunter2");
    co_return done();
  });
  add_gadget("g");
  start();
  CHECK(last_error() == "GET down.example.com: connection refused");
  CHECK_THAT(sim.logs(), !Contains("hunter2"));
}

TEST_CASE_METHOD(Outside, "An outside reply over the caller's limit is an error") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.http("https://example.com/fits", {}, {.connection = {.max_reply_bytes = 5}});
    co_await ctx.http("https://example.com/does-not", {}, {.connection = {.max_reply_bytes = 4}});
    co_return done();
  });
  add_gadget("g");
  start();
  CHECK(last_error() == "GET example.com: the body is over the limit of 4 bytes");
}

TEST_CASE_METHOD(Rig, "A pass can time itself, ask the cluster's version and publish a series") {
  std::optional<Gauge> waited;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    waited = ctx.metrics().gauge("waited_seconds", "Help.",
                                 {{"on", (co_await ctx.server_version()).substr(0, 5)}});
    const auto began = ctx.instant();
    co_await sleep_for(250ms);
    waited->set(to_seconds(ctx.instant() - began));
    co_return done();
  });
  add_gadget("g");
  start();
  calm();
  CHECK_THAT(manager->host().metrics.render(), Contains(R"(waited_seconds{on="v1.34"} 0.25)"));
}
