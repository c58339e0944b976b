// Tests of the widget controller on the simulated API. They take milliseconds; copy them for your own.
#include "widget.hpp"

#include <catch2/catch.hpp>

#include <troupe/testing.hpp>

using namespace troupe;
using Lines = std::vector<std::string>;

namespace {

Widget widget(std::string name, StringMap env) {
  return {.metadata = {.name = std::move(name)}, .spec = {.env = std::move(env)}};
}

StringMap settings_of(testing::TestCluster& cluster, std::string name) {
  return cluster.get<ConfigMap>(std::move(name)).value_or(ConfigMap()).data;
}

}  // namespace

TEST_CASE("A Widget's settings are kept in a ConfigMap") {
  testing::Simulation sim;
  auto& cluster = sim.cluster();
  cluster.install<Widget>();
  cluster.create(widget("w", {{"colour", "red"}, {"size", "9"}}));
  auto& manager = sim.run(widget_family());
  sim.settle();

  CHECK(settings_of(cluster, "w") == StringMap{{"colour", "red"}, {"size", "9"}});
  CHECK(cluster.get<Widget>("w").value_or(Widget()).status.phase == "Ready");
  CHECK(sim.take_write_lines() == Lines{"create ConfigMap default/w", "update Widget default/w status"});

  SECTION("a key that leaves the Widget leaves the ConfigMap") {
    cluster.edit<Widget>("w", [](Widget& edited) { edited.spec.env.erase("size"); });
    sim.settle();
    CHECK(settings_of(cluster, "w") == StringMap{{"colour", "red"}});
    CHECK(cluster.get<Widget>("w").value_or(Widget()).status.observed_generation == 2);
  }
  SECTION("someone else's edit is undone") {
    cluster.edit<ConfigMap>("w",
                            [](ConfigMap& edited) { edited.data = {{"colour", "blue"}, {"extra", "1"}}; });
    sim.settle();
    CHECK(settings_of(cluster, "w") == StringMap{{"colour", "red"}, {"size", "9"}});
  }
  SECTION("a deleted ConfigMap comes back") {
    cluster.remove<ConfigMap>("w");
    sim.settle();
    CHECK(sim.take_write_lines() == Lines{"create ConfigMap default/w"});
  }
  SECTION("the ConfigMap goes with its Widget") {
    cluster.remove<Widget>("w");
    sim.settle();
    CHECK_FALSE(cluster.get<ConfigMap>("w"));
  }
  SECTION("a restart and an idle day write nothing") {
    manager.restart();
    sim.advance(24h);
    CHECK(sim.take_write_lines().empty());
  }
}

TEST_CASE("Widgets come right whatever goes wrong on the way") {
  const auto report = testing::explore([](testing::Simulation& sim) {
    auto& cluster = sim.cluster();
    cluster.install<Widget>();
    sim.run(widget_family(), {.replicas = 2});
    for (const auto* name : {"a", "b", "c"}) cluster.create(widget(name, {{"colour", "red"}}));
    sim.advance(5s);
    cluster.edit<Widget>("a", [](Widget& edited) { edited.spec.env = {{"size", "9"}}; });
    cluster.remove<ConfigMap>("b");
    cluster.remove<Widget>("c");
  });
  CHECK(report.faults.contains(testing::Fault::crash));
}
