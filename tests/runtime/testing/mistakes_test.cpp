// Careless controllers, each of which an operator's mistake must expose, and careful ones, which it must not.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <troupe/testing.hpp>

#include "examples/widget/widget.hpp"

using namespace troupe;
using Catch::Contains;
using testing::Fault;
using testing::Simulation;

namespace {

using Scenario = std::function<void(Simulation&)>;

testing::ExplorationReport explore_only(Fault fault, const Scenario& scenario, double rate = 0) {
  return testing::explore(
      scenario, {.seeds = 12, .faults = {.only = {fault}, .rate = rate}, .settling = {.quiet = 30s}});
}

void expect_caught(Fault mistake, const Scenario& scenario, const std::string& deed) {
  CHECK_THROWS_WITH(explore_only(mistake, scenario),
                    Contains("after the mistake \"" + std::string(to_string(mistake))) && Contains(deed) &&
                        Contains("Replay it with TROUPE_SEED="));
}

void run_on_one_widget(Simulation& sim, Family family) {
  sim.cluster().install<Widget>();
  sim.cluster().create(Widget{.metadata = {.name = "w"}});
  sim.run(std::move(family));
}

Task<> make_child(Context& ctx) { co_await ctx.create_if_absent(ConfigMap{.metadata = {.name = "child"}}); }

/// Keeps a child while the Secret "switch" exists, and takes any error for its absence.
void guess_from_errors(Simulation& sim) {
  Family family("careless");
  family
      .controller<Widget>(
          "careless",
          [](Context& ctx, const Widget&) -> Task<Outcome> {
            const auto found = co_await attempt(ctx.fetch<Secret>("switch"));
            co_await (found && *found ? make_child(ctx) : ctx.remove(kinds::config_map, "child"));
            co_return after(5s);
          })
      .owns(kinds::config_map)
      .reads(kinds::secret);
  sim.cluster().create(Secret{.metadata = {.name = "switch"}});
  run_on_one_widget(sim, family);
  sim.advance(3min);
}

/// Gives shards a ConfigMap for each Widget. It makes them itself, so the brake does not know them for
/// copies.
struct Mirror {
  bool prunes = false;
  std::string selector;

  void operator()(Simulation& sim) const {
    Family family("mirror", {.shards = sim.shards({"prod", "test"})});
    const Channel<bool> copies{"copy"};
    family.controller<Widget>(
        "spread", [copies, chosen = Selector::parse(selector)](Context& ctx, const Widget&) -> Task<Outcome> {
          std::vector<std::string> selected;
          for (const auto& shard : ctx.shards()) {
            if (chosen.matches(shard.labels)) selected.push_back(shard.name);
          }
          ctx.dispatch_to(copies, {{true, selected, true}});
          co_return done();
        });
    family
        .shard_controller(copies,
                          [](Context& ctx, bool) -> Task<Outcome> {
                            if (!co_await ctx.fetch<ConfigMap>(ctx.key()))
                              co_await ctx.create(ConfigMap{.metadata = {.name = ctx.key().name}},
                                                  Ownership::none);
                            co_return done();
                          })
        .reads(kinds::config_map)
        .writes(kinds::config_map);
    if (prunes) {
      family.controller<ConfigMap>("prune", prune)
          .on_shards()
          .writes(kinds::config_map)
          .reads_hub(Widget::kind);
    }
    for (const auto* shard : {"prod", "test"}) sim.label_shard(shard, {{"tier", shard}});
    run_on_one_widget(sim, family);
    sim.advance(5s);
    sim.cluster().create(Widget{.metadata = {.name = "later"}});
  }

  static Task<Outcome> prune(Context& ctx, const ConfigMap& copy) {
    if (!ctx.hub().get<Widget>(ctx.key())) co_await ctx.remove(copy, {.grounds = Grounds::deliberate});
    co_return done();
  }
};

/// A controller with a child, and with a setting that it takes for "off" when it is missing.
void explore_settings(const std::function<Task<>(Context&, bool on)>& act) {
  const auto scenario = [&](Simulation& sim) {
    Family family("careless");
    family
        .controller<Widget>("careless",
                            [&](Context& ctx, const Widget&) -> Task<Outcome> {
                              co_await make_child(ctx);
                              co_await act(ctx, ctx.get<ConfigMap>("settings").has_value());
                              co_return done();
                            })
        .owns(kinds::config_map)
        .owns(kinds::deployment)
        .reads(kinds::secret)
        .writes(kinds::secret);
    sim.cluster().create(ConfigMap{.metadata = {.name = "settings"}});
    sim.cluster().create(Secret{.metadata = {.name = "own"}, .data = {{"key", Bytes{"precious"}}}});
    run_on_one_widget(sim, family);
  };
  const testing::Mistake no_settings{
      .make = [](Simulation& sim) { sim.cluster().remove<ConfigMap>("settings"); },
      .mend = [](Simulation& sim) { sim.cluster().create(ConfigMap{.metadata = {.name = "settings"}}); }};
  testing::explore(
      scenario,
      {.seeds = 3, .faults = {.only = {Fault::unreadable_settings}}, .bad_settings = {no_settings}});
}

Task<> patch_the_users_secret(Context& ctx, std::string changes) {
  if (const auto secret = ctx.get(kinds::secret, "own")) co_await ctx.patch(*secret, parse_json(changes));
}

}  // namespace

TEST_CASE("A controller that takes a gateway's error for absence is caught") {
  const auto fault = GENERATE(Fault::gateway_404, Fault::gateway_403);
  expect_caught(fault, guess_from_errors, "a manager deleted ConfigMap default/child on hub");
  CHECK_THROWS_WITH(explore_only(fault, guess_from_errors, 1),
                    Contains("under faults:\n  a manager deleted ConfigMap default/child on hub"));
}

TEST_CASE("A controller that prunes whatever the hub lacks is caught, and one that keeps its copies is not") {
  const auto mistake =
      GENERATE(Fault::removed_crd, Fault::removed_namespace, Fault::empty_hub, Fault::restored_hub);
  expect_caught(mistake, Mirror{.prunes = true}, "a manager deleted ConfigMap default/later on prod");
  CHECK(explore_only(mistake, Mirror{}).faults.contains(mistake));
}

TEST_CASE("A controller that takes unknown labels for none is caught when it leaks to a shard") {
  expect_caught(Fault::unreadable_labels, Mirror{.selector = "tier!=test"},
                "a manager put ConfigMap default/w on test");
}

TEST_CASE("Missing settings may not cost a user's data, or replicas, but a field may be added") {
  CHECK_THROWS_WITH(explore_settings([](Context& ctx, bool on) -> Task<> {
                      if (!on) co_await patch_the_users_secret(ctx, R"({"data": {"key": "bmV3"}})");
                    }),
                    Contains("\"unreadable settings\" (bad_settings[0])") &&
                        Contains("a manager overwrote a user's Secret default/own on hub"));
  CHECK_THROWS_WITH(
      explore_settings([](Context& ctx, bool on) -> Task<> {
        if (on) co_return;
        co_await patch_the_users_secret(
            ctx,
            R"({"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "1"}]}})");
      }),
      Contains("a manager deleted a user's Secret default/own on hub, through its owner references"));
  CHECK_THROWS_WITH(
      explore_settings([](Context& ctx, bool on) -> Task<> {
        auto server = parse_json(R"({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d"},
        "spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}},
        "spec": {"containers": [{"name": "c", "image": "i"}]}}}})");
        server["spec"]["replicas"] = on ? 2 : 0;
        co_await ctx.apply(server);
      }),
      Contains("a manager scaled down Deployment default/d on hub"));
  CHECK_NOTHROW(explore_settings([](Context& ctx, bool on) -> Task<> {
    if (!on) co_await patch_the_users_secret(ctx, R"({"data": {"more": "bmV3"}})");
  }));
}

TEST_CASE("A manager that a gateway keeps from starting is started again, as its pod would be") {
  const auto scenario = [](Simulation& sim) {
    auto family = widget_family();
    family.options().required_crds = {crd_for<Widget>()["metadata"]["name"]};
    run_on_one_widget(sim, family);
  };
  CHECK_NOTHROW(explore_only(Fault::gateway_403, scenario, 1));
}

TEST_CASE("What time alone deletes, and what a finalizer cleans up, is no harm") {
  const auto expire = [](Context& ctx, const Widget& widget) -> Task<Outcome> {
    co_await ctx.set_status(widget, {.phase = "Seen"});
    const auto receipt = ctx.get<Secret>("receipt");
    if (receipt && ctx.now() - *receipt->metadata.creation_timestamp > 100s) co_await ctx.remove(*receipt);
    co_return after(5s);
  };
  const auto clean_up = [](Context& ctx, const Widget&) -> Task<Outcome> {
    co_await ctx.remove(kinds::secret, "key");
    co_return done();
  };
  const auto scenario = [&](Simulation& sim) {
    Family family("tidy");
    family.controller<Widget>("tidy", expire)
        .finalizer<Widget>("example.com/key", clean_up)
        .reads(kinds::secret)
        .writes(kinds::secret);
    for (const auto* name : {"receipt", "key"}) sim.cluster().create(Secret{.metadata = {.name = name}});
    run_on_one_widget(sim, family);
  };
  const auto mistake = GENERATE(Fault::gateway_404, Fault::removed_crd);
  CHECK(explore_only(mistake, scenario).faults.contains(mistake));
}
