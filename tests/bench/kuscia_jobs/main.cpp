// The CPU that Kuscia's controllers and the simulated API take to run 100 and 1,000 two-party jobs, all at
// once.
#include <ctime>

#include <fmt/format.h>

#include <troupe/testing.hpp>

#include "tests/actors/kuscia/federation.hpp"

using namespace troupe;

namespace {

double cpu_seconds_for(int jobs) {
  testing::Simulation sim;
  const test::Federation world(sim);
  sim.run(test::job_family());
  const auto start = std::clock();
  for (int i = 0; i < jobs; ++i)
    world.cluster().create(test::job_of(fmt::format("job-{}", i), {test::step(fmt::format("task-{}", i))}));
  const auto has_succeeded = [](const Object& job) { return job["status"]["phase"].is("Succeeded"); };
  for (int round = 0; !std::ranges::all_of(world.cluster().list(kuscia::KusciaJob::kind), has_succeeded);
       ++round) {
    if (round == 20) throw Error("the jobs do not end");
    sim.settle({.check_wake_ups = false});
    world.play_round([](const std::string&) { return kuscia::phase::succeeded; });
  }
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

int main() try {
  std::array few{cpu_seconds_for(100), cpu_seconds_for(100), cpu_seconds_for(100)};
  std::ranges::sort(few);
  const auto many = cpu_seconds_for(1000);
  fmt::print("100 jobs: {:.2f} s of CPU (median of 3)\n1,000 jobs: {:.2f} s, {:.1f} times as much\n", few[1],
             many, many / few[1]);
} catch (...) {
  return report_failure("kuscia_jobs");
}
