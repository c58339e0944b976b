#include <string>

#include <catch2/catch.hpp>

#include <troupe/k8s/sim/virtual_executor.hpp>

namespace troupe::sim {
namespace {

std::string order_for(std::uint64_t seed) {
  std::string order;
  VirtualExecutor executor(seed);
  for (const char name : std::string("abcdefgh")) executor.post([&order, name] { order += name; });
  executor.run_ready();
  return order;
}

TEST_CASE("the seed decides the order of ready jobs") {
  CHECK(order_for(1).size() == 8);
  CHECK(order_for(1) == order_for(1));
  CHECK(order_for(1) != order_for(2));
}

TEST_CASE("timers fire in order, each at its own time") {
  VirtualExecutor executor(1);
  const Instant start = executor.now();
  std::vector<Duration> fired;
  for (const Duration delay : {3h, 1h, 20h, 2h}) {
    executor.after(delay, [&] { fired.push_back(executor.now() - start); }).detach();
  }
  executor.advance(10h);
  CHECK(fired == std::vector<Duration>{1h, 2h, 3h});
  CHECK(executor.next_timer() == start + 20h);
  CHECK(executor.wall_time() == VirtualExecutor::start_time + 10h);
}

TEST_CASE("a timer that is cancelled when already due does not run") {
  VirtualExecutor executor(1);
  int runs = 0;
  Handle first;
  Handle second;
  const auto run = [&] {
    ++runs;
    first.cancel();
    second.cancel();
  };
  first = executor.after(1s, run);
  second = executor.after(1s, run);
  executor.advance(1s);
  CHECK(runs == 1);
}

TEST_CASE("run_until stops when the condition holds, or at its limit") {
  VirtualExecutor executor(1);
  const Instant start = executor.now();
  bool fired = false;
  const Handle timer = executor.after(5s, [&] { fired = true; });
  CHECK_FALSE(executor.run_until([&] { return fired; }, 2s));
  CHECK(executor.run_until([&] { return fired; }, Duration::max()));
  CHECK(executor.now() == start + 5s);
}

TEST_CASE("an endless loop at one instant throws") {
  std::function<void()> again;
  VirtualExecutor executor(1);
  executor.set_job_limit(100);
  again = [&] { executor.post(again); };
  again();
  CHECK_THROWS_WITH(executor.run_ready(), Catch::Contains("endless loop"));
}

TEST_CASE("destroying the executor runs ready jobs and drops timers") {
  std::string ran;
  {
    VirtualExecutor executor(1);
    executor.after(1s, [&] { ran += "timer"; }).detach();
    executor.offload([&] { ran += "job"; });
  }
  CHECK(ran == "job");
}

}  // namespace
}  // namespace troupe::sim
