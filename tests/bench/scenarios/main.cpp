// Times typical simulated tests. Prints "SCENARIO MILLISECONDS" for each scenario and seed.
#include <charconv>
#include <chrono>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/testing.hpp>

#include "examples/widget/widget.hpp"

namespace {

using namespace troupe;

void expect(bool holds, const char* what) {
  if (!holds) throw Error(fmt::format("expected {}", what));
}

void widget_scenario(testing::Simulation& sim) {
  auto& cluster = sim.cluster();
  const auto settings = [&] { return cluster.get<ConfigMap>("w").value_or(ConfigMap()).data; };
  cluster.install<Widget>();
  cluster.create(Widget{.metadata = {.name = "w"}, .spec = {.env = {{"colour", "red"}, {"size", "9"}}}});
  sim.run(widget_family());
  sim.settle();
  expect(settings().size() == 2, "both settings in the ConfigMap");

  cluster.edit<Widget>("w", [](Widget& edited) { edited.spec.env.erase("size"); });
  sim.settle();
  expect(settings() == StringMap{{"colour", "red"}}, "the removed setting to go");
}

constexpr std::string_view algorithm_with_secret = R"(
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {user: nexus}
---
apiVersion: science.sneaksanddata.com/v1
kind: NexusAlgorithmTemplate
metadata: {name: forecast}
spec:
  command: python
  container: {image: forecast, registry: registry.example.com, versionTag: v1}
  runtimeEnvironment:
    mappedEnvironmentVariables: [{secretRef: {name: login}}]
)";

void nexus_scenario(testing::Simulation& sim) {
  const std::vector<std::string> shards{"a", "b"};
  const Key key{.name = "forecast"};
  const auto copies_run = [&](std::string_view command) {
    return std::ranges::all_of(shards, [&](const auto& shard) {
      const auto copy = sim.cluster(shard).get(nexus::template_kind, key);
      return copy ? copy["spec"]["command"].string() == command : command.empty();
    });
  };
  const auto crds = nexus::crds();
  for (const auto* name : {"hub", "a", "b"}) {
    for (const auto& crd : crds) sim.cluster(name).apply(crd);
    sim.cluster(name).use_namespace("nexus");
  }
  auto family = nexus::make_family({});
  family.options().shards = sim.shards(shards);
  sim.run(std::move(family));

  auto& hub = sim.cluster();
  hub.apply_yaml(algorithm_with_secret);
  sim.settle();
  expect(copies_run("python"), "a copy on each shard");
  hub.patch(nexus::template_kind, key, {{"spec", {{"command", "julia"}}}});
  sim.settle();
  expect(copies_run("julia"), "the edit on each shard");
  hub.remove(nexus::template_kind, key);
  sim.settle();
  expect(copies_run(""), "the copies to go");
}

void time_scenario(std::string_view name, void (*scenario)(testing::Simulation&), std::uint64_t seed) {
  const auto start = std::chrono::steady_clock::now();
  {
    testing::Simulation sim(seed);
    scenario(sim);
  }
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  fmt::print("{} {:.3f}\n", name, taken.count());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view argument = argc == 2 ? argv[1] : "";
  std::uint64_t seeds = 0;
  if (std::from_chars(argument.begin(), argument.end(), seeds).ptr != argument.end() || seeds == 0)
    throw Error("usage: scenarios NUMBER_OF_SEEDS");
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    time_scenario("widget", widget_scenario, seed);
    time_scenario("nexus", nexus_scenario, seed);
  }
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
