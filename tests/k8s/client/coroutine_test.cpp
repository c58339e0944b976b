#include <catch2/catch.hpp>

#include <troupe/base/await.hpp>
#include <troupe/base/semaphore.hpp>
#include <troupe/k8s/sim/virtual_executor.hpp>

#include "tests/support/run_task.hpp"

namespace troupe::test {
namespace {

using Trace = std::vector<std::string>;

Handle note_on_exit(Trace& trace, std::string text) {
  return Handle([&trace, text = std::move(text)] { trace.push_back(text); });
}

Task<> sleep_inside(Trace& trace) {
  const Handle local = note_on_exit(trace, "inner");
  try {
    co_await sleep_for(1s);
  } catch (...) {
    trace.emplace_back("caught");
  }
  trace.emplace_back("woke");
}

Task<> sleep_nested(Trace& trace) {
  const Handle local = note_on_exit(trace, "outer");
  co_await sleep_inside(trace);
}

Task<int> wait_for_number(std::optional<Reply<int>>& reply, Trace& trace) {
  co_return co_await wait_for<int>(
      [&](const Reply<int>& given) {
        reply = given;
        return note_on_exit(trace, "operation dropped");
      },
      5s);
}

Task<> hold_permit(Semaphore& semaphore, Trace& trace, std::string name) {
  const Handle permit = co_await semaphore.acquire();
  trace.push_back(name);
  co_await sleep_for(1s);
}

Task<> block_on_local(Trace& trace) {
  const Handle local = note_on_exit(trace, "frame gone");
  const std::string text = "the blocking call reads a local";
  co_await offload([&] { trace.push_back(text); });
  trace.emplace_back("resumed");
}

Task<int> one() { co_return 1; }

Task<int> count_to(int limit) {
  int sum = 0;
  while (sum < limit) sum += co_await one();
  co_return sum;
}

Task<> throw_foreign() {
  co_await sleep_for(1s);
  throw std::out_of_range("too far");
}

TEST_CASE("Cancelling a fiber runs its destructors from the inside out, and no catch block") {
  sim::VirtualExecutor executor(1);
  Trace trace;
  Fiber fiber(make_strand(executor), sleep_nested(trace));
  REQUIRE(fiber.running());
  fiber.cancel();
  CHECK_FALSE(executor.next_timer());
  executor.advance(2s);
  CHECK(trace == Trace{"inner", "outer"});
}

TEST_CASE("A wait ends with its first answer or its timeout, and drops its operation") {
  sim::VirtualExecutor executor(1);
  Trace trace;
  std::optional<Reply<int>> reply;
  Running waiting(executor, wait_for_number(reply, trace));
  executor.advance(4s);
  REQUIRE_FALSE(waiting.done());

  SECTION("answered twice") {
    (*reply)(1);
    (*reply)(2);
    CHECK(waiting.get() == 1);
    CHECK_FALSE(executor.next_timer());
  }
  SECTION("answered too late") {
    executor.advance(1s);
    (*reply)(1);
    CHECK(waiting.error().kind() == ErrorKind::interrupted);
  }
  executor.run_ready();
  CHECK(trace == Trace{"operation dropped"});
}

TEST_CASE("Permits are given in the order asked for") {
  sim::VirtualExecutor executor(1);
  Semaphore semaphore(2);
  Trace trace;
  const auto strand = make_strand(executor);
  std::vector<Fiber> fibers;
  for (const auto* name : {"a", "b", "c", "d", "e"})
    fibers.emplace_back(strand, hold_permit(semaphore, trace, name));
  executor.run_ready();
  CHECK(trace == Trace{"a", "b"});
  executor.advance(2s);
  CHECK(trace == Trace{"a", "b", "c", "d", "e"});
}

TEST_CASE("A cancelled waiter loses no permit and makes none") {
  sim::VirtualExecutor executor(1);
  Semaphore semaphore(1);
  Trace trace;
  const auto strand = make_strand(executor);
  Fiber holder(strand, hold_permit(semaphore, trace, "holder"));
  Fiber quitter(strand, hold_permit(semaphore, trace, "quitter"));
  const Fiber next(strand, hold_permit(semaphore, trace, "next"));
  const Fiber last(strand, hold_permit(semaphore, trace, "last"));

  const bool permit_on_its_way = GENERATE(false, true);
  if (permit_on_its_way) holder.cancel();
  quitter.cancel();
  holder.cancel();
  executor.run_ready();
  CHECK(trace == Trace{"holder", "next"});
}

TEST_CASE("A blocking call keeps its cancelled caller's frame until it returns") {
  sim::VirtualExecutor executor(1);
  Trace trace;
  Fiber fiber(make_strand(executor), block_on_local(trace));
  fiber.cancel();
  CHECK(trace.empty());
  executor.run_ready();
  CHECK(trace == Trace{"the blocking call reads a local", "frame gone"});
}

TEST_CASE("A blocking call gives its value or its exception") {
  sim::VirtualExecutor executor(1);
  CHECK(run(executor, offload([] { return 7; })) == 7);
  CHECK_THROWS_WITH(run(executor, offload([] { throw Error("no disk"); })), "no disk");
}

TEST_CASE("A long loop of tasks that finish at once does not overflow the stack") {
  sim::VirtualExecutor executor(1);
  CHECK(run(executor, count_to(1'000'000)) == 1'000'000);
}

TEST_CASE("An exception that leaves a fiber is thrown on its strand") {
  sim::VirtualExecutor executor(1);
  const Fiber fiber(make_strand(executor), throw_foreign());
  CHECK_THROWS_AS(executor.advance(1s), std::out_of_range);
  CHECK_FALSE(fiber.running());
}

}  // namespace
}  // namespace troupe::test
