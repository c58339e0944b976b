// Runs the controller on the simulated API. Failures are exceptions, so any test framework will do.
#include "starter.hpp"

#include <cstdio>

#include <troupe/testing.hpp>

namespace testing = troupe::testing;

namespace {

void expect_text(testing::Simulation& sim, const std::string& wanted) {
  sim.settle();
  const auto found =
      sim.cluster().get(troupe::kinds::config_map, {.name = "sample"})["data"]["text"].string();
  if (found != wanted) throw troupe::Error("expected '" + wanted + "', and found '" + found + "'");
}

void start(testing::Simulation& sim) {
  sim.cluster().install<Starter>();
  sim.cluster().create(Starter{.metadata = {.name = "sample"}, .spec = {.who = "world"}});
  sim.run(make_family(), {.replicas = 2});
}

}  // namespace

int main() try {
  testing::Simulation sim;
  start(sim);
  expect_text(sim, "Hello, world");
  sim.cluster().create(troupe::ConfigMap{.metadata = {.name = "greeting"}, .data = {{"word", "Ahoy"}}});
  expect_text(sim, "Ahoy, world");

  // The same end, despite crashes, lost replies and changes of leader.
  testing::explore(start, {.seeds = 20});
  std::puts("passed");
} catch (...) {
  return troupe::report_failure("starter_test");
}
