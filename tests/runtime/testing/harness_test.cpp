#include <catch2/catch.hpp>

#include <troupe/testing.hpp>

#include "examples/widget/widget.hpp"

using namespace troupe;
using Catch::Contains;
using testing::Fault;
using testing::Simulation;

namespace {

using Reconcile = std::function<Task<Outcome>(Context&, const Widget&)>;

void add_widget(Simulation& sim, std::string name) {
  sim.cluster().create(Widget{.metadata = {.name = std::move(name)}, .spec = {.env = {{"k", "v"}}}});
}

Family family_of(Reconcile reconcile) {
  Family family("test");
  family.controller<Widget>("test", std::move(reconcile)).owns(kinds::config_map);
  return family;
}

void run_with_one_widget(Simulation& sim, Family family) {
  sim.cluster().install<Widget>();
  sim.run(std::move(family));
  add_widget(sim, "w");
}

void busy_scenario(Simulation& sim) {
  sim.cluster().install<Widget>();
  sim.run(widget_family(), {.replicas = 2});
  for (int i = 0; i < 6; ++i) {
    add_widget(sim, "w" + std::to_string(i));
    sim.advance(3s);
  }
}

std::string trace_of(std::uint64_t seed) {
  Simulation sim(seed);
  sim.start_faults();
  busy_scenario(sim);
  sim.stop_faults();
  sim.settle({.quiet = 1min});
  return sim.trace();
}

/// Makes a bucket in an outside service for each Widget, and deletes it with the Widget.
struct Buckets {
  static Task<> send(Context& ctx, std::string method) {
    const auto reply =
        co_await ctx.http("https://buckets.example.com/" + ctx.key().name, {.method = std::move(method)});
    if (reply.status != 200) throw Error("the service failed");
  }
  static Task<Outcome> make(Context& ctx, const Widget& /*widget*/) {
    co_await send(ctx, "PUT");
    co_return done();
  }
  static Task<Outcome> clean_up(Context& ctx, const Widget& /*widget*/) {
    co_await send(ctx, "DELETE");
    co_return done();
  }
  static Task<Outcome> make_before_the_finalizer(Context& ctx, const Key& key) {
    auto widget = ctx.get<Widget>(key);
    if (!widget) co_return forget();
    const bool going = widget->metadata.deletion_timestamp.has_value();
    co_await send(ctx, going ? "DELETE" : "PUT");
    widget->metadata.finalizers.assign(going ? 0 : 1, "example.com/bucket");
    co_await ctx.update(*widget);
    co_return done();
  }

  testing::ExplorationReport explore(const Family& family) {
    const auto scenario = [&](Simulation& sim) {
      stored.clear();
      sim.serve("https://buckets.example.com", [this](const HttpRequest& request) {
        if (request.method == "PUT") stored.insert(request.target);
        if (request.method == "DELETE") stored.erase(request.target);
        return HttpResponse();
      });
      run_with_one_widget(sim, family);
      add_widget(sim, "kept");
      sim.advance(1s);
      sim.cluster().remove<Widget>("w");
    };
    return testing::explore(scenario, {.seeds = 60, .invariant = [&](Simulation&) {
                                         return stored == std::set<std::string>{"/kept"};
                                       }});
  }

  std::set<std::string> stored;
};

}  // namespace

TEST_CASE("One seed gives the same trace twice, and another seed another") {
  const auto trace = trace_of(7);
  CHECK_THAT(trace, Contains("FAULT") && Contains("pass widget default/w5"));
  CHECK(trace_of(7) == trace);
  CHECK(trace_of(8) != trace);
}

TEST_CASE("An exploration injects every kind of fault, and reports them") {
  const auto report = testing::explore(busy_scenario, {.seeds = 60, .faults = {.rate = 0.4}});
  INFO(to_string(report.faults));
  // The scenario has neither shards nor settings.
  CHECK(report.faults.size() == static_cast<std::size_t>(Fault::restored_hub) + 1);
}

TEST_CASE_METHOD(Buckets, "A side effect made before its finalizer is caught, and one made after it is not") {
  Family careless("test");
  careless.key_controller("test", Widget::kind, make_before_the_finalizer).writes(Widget::kind);
  CHECK_THROWS_WITH(explore(careless),
                    Contains("The invariant does not hold") && Contains("Replay it with TROUPE_SEED="));

  Family careful("test");
  careful.controller<Widget>("test", make).finalizer<Widget>("example.com/bucket", clean_up);
  CHECK(explore(careful).faults.contains(Fault::crash));
}

TEST_CASE("A create with a generated name that is repeated after a lost reply is caught") {
  const auto careless = family_of([](Context& ctx, const Widget& widget) -> Task<Outcome> {
    if (widget.status.phase.empty()) co_await ctx.create(ConfigMap{.metadata = {.generate_name = "child-"}});
    co_await ctx.set_status(widget, {.phase = "Made"});
    co_return done();
  });
  const testing::Exploration options{
      .faults = {.only = {Fault::lost_reply}},
      .invariant = [](Simulation& sim) { return sim.cluster().list(kinds::config_map).size() == 1; }};
  CHECK_THROWS_WITH(testing::explore([&](Simulation& sim) { run_with_one_widget(sim, careless); }, options),
                    Contains("The invariant does not hold") && Contains("FAULT lost reply"));
}

TEST_CASE("A status that never settles is caught, whether it spins, ticks or changes only when looked at") {
  const auto [outcome, complaint] =
      GENERATE(table<Outcome, std::string>({{again(), "Writes never cease"},
                                            {after(1s), "Writes never cease"},
                                            {done(), "a pass never looks done"}}));
  Simulation sim;
  run_with_one_widget(sim, family_of([outcome](Context& ctx, const Widget& widget) -> Task<Outcome> {
                        co_await ctx.set_status(widget, {.phase = std::to_string(ctx.random())});
                        co_return outcome;
                      }));
  CHECK_THROWS_WITH(sim.settle(),
                    Contains(complaint) && Contains("update Widget default/w status") && Contains("Seed 1"));
}

TEST_CASE("A lost wake-up is caught when the simulation settles") {
  Simulation sim;
  run_with_one_widget(sim, family_of([](Context& ctx, const Widget& widget) -> Task<Outcome> {
                        const auto unsubscribed = co_await ctx.fetch<ConfigMap>("c");
                        co_await ctx.set_status(widget, {.phase = unsubscribed ? "Found" : "Missing"});
                        co_return done();
                      }));
  sim.settle();
  sim.cluster().create(ConfigMap{.metadata = {.name = "c"}});
  sim.settle({.check_wake_ups = false});
  CHECK_THROWS_WITH(sim.settle(), Contains("A wake-up was lost"));
}

TEST_CASE("An end state that faults can change is caught, with the object that differs") {
  const auto forgetful = family_of([](Context& ctx, const Widget& widget) -> Task<Outcome> {
    if (!widget.status.phase.empty()) co_return done();
    co_await ctx.set_status(widget, {.phase = "Made"});
    co_await ctx.create(ConfigMap{.metadata = {.name = "c"}});
    co_return done();
  });
  CHECK_THROWS_WITH(testing::explore([&](Simulation& sim) { run_with_one_widget(sim, forgetful); }),
                    Contains("hub ConfigMap default/c is missing"));
}

TEST_CASE("The seed of a failure replays it") {
  const auto explore_or_fail = [] {
    try {
      testing::explore(busy_scenario, {.invariant = [](Simulation& sim) {
                         return sim.cluster().get<ConfigMap>("w0") &&
                                !sim.faults_injected().contains(Fault::hang);
                       }});
    } catch (const Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  const auto failure = explore_or_fail();
  REQUIRE_THAT(failure, Contains("TROUPE_SEED="));
  const auto seed = std::to_string(std::stoi(failure.substr(failure.rfind('=') + 1)));
  setenv("TROUPE_SEED", seed.c_str(), 1);
  const Handle restore([] { unsetenv("TROUPE_SEED"); });
  CHECK(explore_or_fail() == failure);
}

TEST_CASE("An exploration that could not fail is refused") {
  const auto scenario = [](Simulation& sim) { run_with_one_widget(sim, widget_family()); };
  CHECK_THROWS_WITH(testing::explore(scenario, {.invariant = [](Simulation&) { return true; }}),
                    Contains("does nothing also meets"));
  CHECK_THROWS_WITH(testing::explore(scenario, {.seeds = 2, .faults = {.only = {Fault::crash}, .rate = 0}}),
                    Contains("no fault was injected"));
  const auto idle = family_of([](Context&, const Widget&) -> Task<Outcome> { co_return done(); });
  CHECK_THROWS_WITH(testing::explore([&](Simulation& sim) { run_with_one_widget(sim, idle); }),
                    Contains("does nothing also reaches"));
}

TEST_CASE("Settling fails, with the cause, if a family could not start") {
  Simulation sim;
  sim.run(widget_family());
  CHECK_THROWS_WITH(sim.settle(), Contains("does not serve Widget"));
}

TEST_CASE("Managers on several clusters share one thread and one clock") {
  Simulation sim;
  for (const auto* name : {"east", "west"}) {
    sim.cluster(name).install<Widget>();
    sim.cluster(name).create(Widget{.metadata = {.name = name}});
    sim.run(widget_family(), {.cluster = name, .streaming_lists = true});
  }
  const auto began = sim.executor().now();
  sim.advance(10h);
  CHECK(sim.executor().now() - began == 10h);
  const auto writes = sim.take_writes();
  CHECK(writes.size() == 4);
  for (const auto& write : writes) CHECK(write.cluster == write.name);
}

TEST_CASE("A gateway keeps one kind from the manager, and nothing from the test, until it recovers") {
  const int status = GENERATE(403, 404);
  Simulation sim;
  run_with_one_widget(sim, widget_family());
  sim.settle();
  auto& cluster = sim.cluster();
  cluster.block_reads(Widget::kind, status);
  add_widget(sim, "late");
  sim.advance(20s);
  CHECK(cluster.get<Widget>("late"));
  CHECK_FALSE(cluster.get<ConfigMap>("late"));
  CHECK_THAT(sim.trace(), Contains("widgets " + std::to_string(status) + " from the gateway") &&
                              !Contains("configmaps " + std::to_string(status)));
  cluster.recover();
  CHECK(sim.run_until([&] { return cluster.get<ConfigMap>("late").has_value(); }));
}

TEST_CASE("A shard's labels reach a running manager, and one that starts later") {
  Simulation sim;
  std::string seen;
  auto family = family_of([&](Context& ctx, const Widget&) -> Task<Outcome> {
    for (auto shard : ctx.shards()) seen = shard.labels["tier"];
    co_return done();
  });
  family.options().shards = sim.shards({"a"});
  family.shard_controller(Channel<int>{"unused"}, [](Context&, int) -> Task<Outcome> { co_return done(); });
  sim.cluster().install<Widget>();
  add_widget(sim, "w");
  auto& manager = sim.run(family);
  for (const auto* tier : {"test", "prod"}) {
    sim.label_shard("a", {{"tier", tier}});
    sim.settle();
    CHECK(seen == tier);
  }
  seen.clear();
  manager.restart();
  sim.settle();
  CHECK(seen == "prod");
}

TEST_CASE("A CRD with CEL rules is refused by name, and can be installed without them") {
  Simulation sim;
  auto crd = crd_for<Widget>();
  crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["x-kubernetes-validations"] =
      {{{"rule", "false"}}};
  CHECK_THROWS_WITH(sim.cluster().apply(crd), Contains("does not model"));
  sim.cluster().apply(testing::without_cel_rules(crd));
  add_widget(sim, "w");
  CHECK(sim.cluster().get<Widget>("w"));
}
