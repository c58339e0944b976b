// What holds for any job, and under any faults. TROUPE_SEEDS=N changes how many fault seeds are tried.
#include <random>

#include <fmt/format.h>

#include <troupe/actors/kuscia/common/port_pool.hpp>
#include <troupe/actors/kuscia/jobs/graph.hpp>
#include <troupe/testing.hpp>

#include "tests/actors/kuscia/play.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;

namespace {

/// Task IDs differ from aliases, and steps may depend on later ones.
JobSpec random_job(std::mt19937& random, unsigned most_steps) {
  JobSpec job{.initiator = "alice",
              .schedule_mode = random() % 2 == 0 ? "Strict" : "BestEffort",
              .max_parallelism = static_cast<std::int64_t>(1 + random() % 4)};
  for (auto count = 1 + random() % most_steps; count > 0; --count) {
    auto next = step(fmt::format("s{}", count));
    next.task_ID += "-id";
    next.tolerable = random() % 3 == 0;
    next.priority = static_cast<std::int64_t>(random() % 3);
    for (const auto& earlier : job.tasks) {
      if (random() % 4 == 0) next.dependencies.push_back(earlier.alias);
    }
    job.tasks.push_back(next);
  }
  std::ranges::shuffle(job.tasks, random);
  return job;
}

/// `tasks` has the phase of each that has been started.
void check_order(const JobSpec& job, StringMap tasks) {
  REQUIRE(std::ranges::count_if(tasks, [](const auto& task) { return !is_finished(task.second); }) <=
          job.max_parallelism);
  for (const auto& each : job.tasks) {
    if (!tasks.contains(each.task_ID)) continue;
    for (const auto& alias : each.dependencies) REQUIRE(tasks[alias + "-id"] == phase::succeeded);
  }
}

}  // namespace

TEST_CASE("In any graph no task starts before its dependencies or past the parallelism, and the job ends") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto job = random_job(random, 12);
    const bool is_interconn = random() % 4 == 0;
    REQUIRE(flaw_of(job.tasks) == "");
    StringMap tasks;
    auto plan = schedule(job, is_interconn, tasks);
    for (; plan.phase == phase::running; plan = schedule(job, is_interconn, tasks)) {
      for (const auto place : plan.start)
        REQUIRE(tasks.emplace(job.tasks[place].task_ID, phase::running).second);
      check_order(job, tasks);
      Names running;
      for (const auto& [id, now] : tasks) {
        if (now == phase::running) running.push_back(id);
      }
      REQUIRE(!running.empty());
      tasks[running[random() % running.size()]] = random() % 5 == 0 ? phase::failed : phase::succeeded;
    }
    const auto is_fine = [&](const Step& each) {
      return each.tolerable || tasks[each.task_ID] == phase::succeeded;
    };
    if (plan.phase == phase::succeeded) CHECK(std::ranges::all_of(job.tasks, is_fine));
    if (!is_interconn && plan.phase == phase::failed) CHECK(!std::ranges::all_of(job.tasks, is_fine));
  }
}

TEST_CASE("The controllers keep that order too, and end every job") {
  for (unsigned seed = 0; seed < 15; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    testing::Simulation sim(seed);
    const Federation world(sim);
    auto job = job_of("j", {});
    job.spec = random_job(random, 6);
    world.cluster().create(job);
    sim.run(job_family());
    for (int round = 0; round < 100 && !world.job("j").status.completion_time; ++round) {
      world.play_round([&](const auto&) {
        return std::array{"", "Succeeded", "Succeeded", "Succeeded", "Failed"}[random() % 5];
      });
      sim.advance(1s);
      StringMap tasks;
      for (const auto& name : world.task_names()) tasks[name] = world.task(name).status.phase;
      check_order(job.spec, tasks);
    }
    CHECK(world.job("j").status.completion_time);
  }
}

TEST_CASE("A port is handed out once, until its holder goes or its promise lapses") {
  PortPool pool;
  const auto near_the_end = [] { return std::uint64_t{PortPool::last - PortPool::first - 1}; };
  const Time start;
  constexpr std::size_t all = PortPool::last - PortPool::first + 1;
  const auto held = pool.allocate("alice", 3, start, near_the_end);
  CHECK(held == Ports{32765, 32766, 20000});
  pool.hold("pod", {{"alice", held}}, true);
  CHECK(pool.allocate("bob", 3, start, near_the_end) == held);
  CHECK_THROWS_AS(pool.allocate("alice", all - 2, start, near_the_end), Error);
  CHECK(pool.allocate("alice", all - 3, start, near_the_end).size() == all - 3);
  CHECK_THROWS_AS(pool.allocate("alice", 1, start + 299s, near_the_end), Error);
  CHECK_THROWS_AS(pool.allocate("alice", all, start + 301s, near_the_end), Error);
  pool.hold("pod", {}, true);
  CHECK(pool.allocate("alice", all, start + 301s, near_the_end).size() == all);
}

TEST_CASE("Jobs run to their end with no pod made twice and no port shared, whatever goes wrong on the way") {
  std::set<std::string> pods;
  bool port_was_shared = false;
  const TempDir folder;
  const auto node_file = folder.write("good.yaml", "garbageCollection: {kusciaJobGC: {durationHours: 9000}}");
  testing::SimManager* manager = nullptr;
  const auto restart_with = [&](const Lines& flags) {
    return [&, flags](testing::Simulation& sim) {
      manager->stop();
      manager = &sim.run(job_family(configured(flags).first), {.replicas = 2});
    };
  };
  const Lines good_flags{"--kuscia-config", node_file};
  // With one thread, a collector sweeps within seconds.
  const std::vector<testing::Mistake> bad_settings{
      {restart_with({"--threads=1"}), restart_with(good_flags)},
      {restart_with({"--threads=1", "--kuscia-config", folder.write("empty.yaml", "")}),
       restart_with(good_flags)}};
  const auto play = [&](testing::Simulation& sim) {
    const Federation world(sim);
    pods.clear();
    port_was_shared = false;
    auto job = job_of("j", {step("a"), step("b")});
    job.spec.max_parallelism = 2;
    for (auto& each : job.spec.tasks) each.schedule_config.lifecycle_seconds = 3600;
    world.cluster().create(job);
    const auto old = world.cluster().create(job_of("old", {step("c")})).metadata;
    world.patch_status(KusciaJob::kind, old.key(),
                       {{"phase", "Succeeded"},
                        {"completionTime", format_time(old.creation_timestamp.value_or(Time()) - 721h)}});
    manager = &sim.run(job_family(configured(good_flags).first), {.replicas = 2});
    for (int round = 0; round < 150 && !world.job("j").status.completion_time; ++round) {
      sim.advance(3s);
      std::set<std::pair<std::string, std::int64_t>> ports;
      for (const auto& pod : world.cluster().list(kinds::pod, "")) {
        pods.emplace(pod.uid());
        for (const auto port : ports_in(pod)) port_was_shared |= !ports.emplace(pod.ns(), port).second;
      }
      world.play_round([](const auto&) { return phase::succeeded; });
    }
  };
  const auto ended_cleanly = [&](testing::Simulation& sim) {
    return sim.cluster().get<KusciaJob>("j")->status.phase == phase::succeeded && pods.size() == 4 &&
           !port_was_shared && sim.cluster().list(kinds::pod, "").empty() &&
           sim.cluster().list(TaskResourceGroup::kind, "").empty();
  };
  const auto report = testing::explore(play, {.faults = {.rate = 0.08},
                                              .invariant = ended_cleanly,
                                              .settling = {.quiet = 70s},
                                              .bad_settings = bad_settings});
  INFO(to_string(report.faults));
  constexpr std::size_t kinds_of_fault = 18;
  if (report.seeds >= 100) CHECK(report.faults.size() == kinds_of_fault);
}
