#include <latch>
#include <optional>

#include <troupe/base/log.hpp>

#include "fixture.hpp"

namespace troupe::test {
namespace {

TEST_CASE("timers run in the order that they are due, and never early") {
  LiveExecutor executor;
  std::vector<int> order;
  std::promise<Instant> last;
  const auto start = executor.now();
  executor.post([&] {
    executor.after(400ms, [&] { last.set_value(executor.now()); }).detach();
    executor.after(200ms, [&] { order.push_back(2); }).detach();
    executor.after(-1s, [&] { order.push_back(1); }).detach();
    executor.after(Duration::max(), [&] { order.push_back(3); }).detach();
  });
  CHECK(await(last.get_future()) - start >= 400ms);
  CHECK(order == std::vector{1, 2});
}

TEST_CASE("a cancelled timer frees its job at once") {
  LiveExecutor executor;
  const auto held = std::make_shared<int>();
  auto timer = executor.after(1h, [held, inner = executor.after(1h, [held] {})] {});
  CHECK(held.use_count() == 3);
  timer.cancel();
  CHECK(held.use_count() == 1);
}

TEST_CASE("a timer can cancel another that is already due") {
  LiveExecutor executor;
  Handle second;
  bool ran = false;
  std::promise<void> done;
  executor.post([&] {
    executor.after(0s, [&] { second.cancel(); }).detach();
    second = executor.after(0s, [&] { ran = true; });
    executor.after(0s, [&] { done.set_value(); }).detach();
  });
  await(done.get_future());
  CHECK_FALSE(ran);
}

TEST_CASE("a job's exception is logged and its thread goes on") {
  std::atomic<int> logged = 0;
  const auto capture = log::redirect([&](std::string_view line) { logged += line.contains("oops") ? 1 : 0; });
  LiveExecutor executor;
  executor.post([] { throw Error("oops"); });
  executor.after(0s, [] { throw Error("oops"); }).detach();
  executor.offload([] { throw Error("oops"); });
  REQUIRE(eventually([&] { return logged == 3; }));
  std::promise<void> done;
  executor.post([&] { done.set_value(); });
  CHECK_NOTHROW(await(done.get_future()));
}

TEST_CASE("jobs that post each other without end keep out neither sockets nor timers") {
  std::atomic<bool> rang = false;
  std::function<void()> spin;
  Live live;
  spin = [&] {
    if (!rang) live.executor.post(spin);
  };
  const Handle stop_spinning([&] { rang = true; });
  live.executor.post(spin);
  const RecordingServer server(live.executor, {});
  CHECK(fetch(*live.client_of("http://127.0.0.1:" + std::to_string(server.port()))).body == "ok");
  live.executor.after(1ms, [&] { rang = true; }).detach();
  CHECK(eventually([&] { return rang.load(); }));
}

TEST_CASE("an executor that takes events in batches answers every request, past its burst too") {
  LiveExecutor executor(1, 1ms);
  Live live;
  const RecordingServer server(executor, {});
  const auto client = live.client_of("http://127.0.0.1:" + std::to_string(server.port()));
  int answered = 0;
  for (int request = 0; request < 200; ++request) answered += fetch(*client).body == "ok" ? 1 : 0;
  CHECK(answered == 200);
}

TEST_CASE("a full blocking pool holds up neither the scheduler nor DNS") {
  std::latch release(1);
  std::atomic<int> started = 0;
  {
    Live live;
    const Handle unblock([&] { release.count_down(); });
    for (int i = 0; i < 20; ++i) {
      live.executor.offload([&] {
        ++started;
        release.wait();
      });
    }
    REQUIRE(eventually([&] { return started >= LiveExecutor::max_blocking_threads; }));
    const RecordingServer server(live.executor, {});
    CHECK(fetch(*live.client_of("http://localhost:" + std::to_string(server.port()))).body == "ok");
    CHECK(started == LiveExecutor::max_blocking_threads);
  }
  CHECK(started == 20);
}

TEST_CASE("a destroyed executor has run its ready jobs and dropped its timers") {
  std::atomic<int> steps = 0;
  const auto held = std::make_shared<int>();
  std::function<void()> step;
  {
    LiveExecutor executor(2);
    step = [&] {
      executor.after(1h, [held] {}).detach();
      if (++steps < 200) executor.offload([&] { executor.post(step); });
    };
    executor.post(step);
  }
  CHECK(steps == 200);
  CHECK(held.use_count() == 1);
}

TEST_CASE("a request that is never answered does not keep the executor from ending") {
  const WireServer server(stay_silent);
  std::optional<ErrorKind> outcome;
  {
    Live live;
    const auto client = live.client_of(server);
    client->send({.target = "/"}, [&](const auto& result) { outcome = result.error().kind(); }).detach();
    REQUIRE(eventually([&] { return server.accepted() == 1; }));
  }
  CHECK(outcome.has_value());
  CHECK(eventually([&] { return server.finished() == 1; }));
}

}  // namespace
}  // namespace troupe::test
