#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <troupe/runtime/elector.hpp>

#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::test {
namespace {

/// A server that holds one Lease, which the test may also change directly.
struct Election : Scripted {
  Election() { serve(); }

  void serve() {
    server.on_request = [this](Exchange& exchange) { answer(exchange); };
  }
  void answer(Exchange& exchange) {
    const auto& method = exchange.request.method;
    if (method == "POST" && !lease.is_null()) return exchange.reject(409, "AlreadyExists");
    if (method != "POST" && lease.is_null())
      return exchange.answer(HttpResponse{404, {}, status_json(404, "NotFound", R"({"name":"lock"})")});
    if (method == "PUT" && !exchange.body()["metadata"]["resourceVersion"].is(std::to_string(version))) {
      return exchange.reject(409, "Conflict");
    }
    if (method != "GET") edit(parse_json(exchange.request.body));
    exchange.ok(to_text(lease));
  }
  void edit(const Json& patch) {
    lease.merge_patch(patch);
    lease["metadata"]["resourceVersion"] = std::to_string(++version);
  }
  void renew_as_rival(Duration skew = 0s, int seconds = 15) {
    const auto time = executor.wall_time() + std::chrono::floor<std::chrono::seconds>(skew);
    edit({{"spec",
           {{"holderIdentity", "rival"},
            {"leaseDurationSeconds", seconds},
            {"leaseTransitions", 4},
            {"renewTime", format_micro_time(time)}}}});
  }
  auto lead() {
    valid_until = start(elector.acquire()).get();
    return start(elector.hold([this](Instant until) { valid_until = until; }));
  }
  std::string holder() const { return lease.at("spec").at("holderIdentity"); }
  bool reports(const std::string& metric, int value) const {
    return metrics.render().contains(fmt::format("leader_election_{}{{name=\"lock\"}} {}\n", metric, value));
  }

  Json lease;
  int version = 0;
  Instant valid_until;
  Elector elector{client, {.lease = {"ns", "lock"}, .identity = "us"}, metrics};
};

TEST_CASE_METHOD(Election, "An absent Lease is created, with times of six fraction digits") {
  CHECK(reports("master_status", 0));
  executor.advance(120ms);
  CHECK(start(elector.acquire()).get() == executor.now() + 10s);
  CHECK(lease["spec"] == parse_json(R"({"holderIdentity":"us","leaseDurationSeconds":15,"leaseTransitions":0,
    "acquireTime":"2030-01-01T00:00:00.120000Z","renewTime":"2030-01-01T00:00:00.120000Z"})"));
  CHECK(reports("master_status", 1));
}

TEST_CASE_METHOD(Election, "One that gives way leaves a free Lease to others for a further duration") {
  const bool released = GENERATE(false, true);
  renew_as_rival();
  elector.give_way(true);
  auto acquiring = start(elector.acquire());
  if (released) edit({{"spec", {{"holderIdentity", ""}}}});
  const auto free_at = executor.now() + (released ? 0s : 15s);
  acquiring.get();
  CHECK(executor.now() - free_at >= 15s);
  CHECK(executor.now() - free_at <= 15s + 2 * 2s);
}

TEST_CASE_METHOD(Election,
                 "A Lease is taken once it has stood still for its own duration, whatever its clock says") {
  const Duration skew = GENERATE(-1h, 0h, 1h);
  const int seconds = GENERATE(8, 60);
  renew_as_rival(skew, seconds);
  auto acquiring = start(elector.acquire());
  for (int renewals = 0; renewals < 60; ++renewals) {
    executor.advance(2s);
    REQUIRE(holder() == "rival");
    renew_as_rival(skew, seconds);
  }
  const auto last_renewal = executor.now();
  acquiring.get();
  CHECK(executor.now() - last_renewal >= seconds * 1s);
  CHECK(executor.now() - last_renewal <= seconds * 1s + 2 * 2s);
  CHECK(holder() == "us");
  CHECK(lease["spec"]["leaseTransitions"] == 5);
}

TEST_CASE_METHOD(Election, "A released Lease is taken at once, and its unknown fields are kept") {
  edit({{"metadata", {{"labels", {{"a", "b"}}}}}, {"spec", {{"holderIdentity", ""}, {"strategy", "New"}}}});
  const auto began = executor.now();
  start(elector.acquire()).get();
  CHECK(executor.now() == began);
  const auto sent = server.exchanges.back().body();
  CHECK(sent["metadata"]["labels"]["a"].is("b"));
  CHECK(sent["spec"]["strategy"].is("New"));
}

TEST_CASE_METHOD(Election, "A candidate outlasts errors, and one that loses the race does not lead") {
  server.on_request = nullptr;
  auto acquiring = start(elector.acquire());
  server.next().fail(refused());
  server.next().reject(403, "Forbidden");
  answer(server.next());
  renew_as_rival();
  answer(server.next());
  serve();
  executor.advance(14s);
  CHECK_FALSE(acquiring.done());
  acquiring.get();
  CHECK(holder() == "us");
}

TEST_CASE_METHOD(Election, "A holder renews with one request each period") {
  auto holding = lead();
  const Json acquired = lease["spec"]["acquireTime"];
  const auto before = server.exchanges.size();
  executor.advance(60s);
  CHECK(server.exchanges.size() - before == 30);
  CHECK(valid_until == executor.now() + 10s);
  CHECK(lease["spec"]["acquireTime"] == acquired);
  CHECK(lease["spec"]["leaseTransitions"] == 0);
  CHECK(reports("slowpath_total", 0));
}

TEST_CASE_METHOD(Election, "A holder keeps a Lease that was edited or deleted") {
  auto holding = lead();
  SECTION("edited") { edit({{"metadata", {{"labels", {{"a", "b"}}}}}}); }
  SECTION("deleted") { lease = nullptr; }
  executor.advance(60s);
  CHECK_FALSE(holding.done());
  CHECK(holder() == "us");
  CHECK(reports("slowpath_total", 1));
}

TEST_CASE_METHOD(Election, "A holder stops as soon as it sees another") {
  auto holding = lead();
  renew_as_rival();
  executor.advance(2s);
  REQUIRE(holding.done());
  CHECK_THAT(holding.get(), Catch::Contains("rival"));
  CHECK(reports("master_status", 0));
  start(elector.release()).get();
  CHECK(holder() == "rival");
}

TEST_CASE_METHOD(Election, "The deadline counts from when a renewal was sent, and cuts a request short") {
  auto holding = lead();
  server.on_request = nullptr;
  executor.advance(6s);
  auto& slow = server.exchanges.back();
  answer(slow);
  CHECK_THAT(holding.get(), Catch::Contains("not renewed"));
  CHECK(valid_until == slow.at + 10s);
  CHECK(executor.now() == valid_until);
  CHECK(server.exchanges.back().dropped);
}

TEST_CASE_METHOD(Election, "A renewal that hangs is given up in time to try again") {
  auto holding = lead();
  server.on_request = nullptr;
  executor.advance(3s);
  serve();
  executor.advance(60s);
  CHECK_FALSE(holding.done());
}

/// Keeps its jobs back while paused, as a process that is stopped or starved would.
struct PausableStrand final : Strand {
  explicit PausableStrand(Executor& executor) : inner(make_strand(executor)) {}
  void post(Job job) override { paused ? held.push_back(std::move(job)) : inner->post(std::move(job)); }
  Executor& executor() const override { return inner->executor(); }
  void resume() {
    paused = false;
    for (auto& job : std::exchange(held, {})) inner->post(std::move(job));
  }

  std::shared_ptr<Strand> inner;
  std::vector<Job> held;
  bool paused = false;
};

Task<> hold_counting(Elector& elector, int& extensions) {
  co_await elector.hold([&](Instant /*until*/) { ++extensions; });
}

TEST_CASE_METHOD(Election, "A holder that was paused past its deadline wakes as a follower") {
  start(elector.acquire()).get();
  const auto strand = std::make_shared<PausableStrand>(executor);
  SECTION("between renewals") { strand->paused = true; }
  SECTION("during a renewal") {
    server.on_request = [&](Exchange& exchange) {
      strand->paused = true;
      answer(exchange);
    };
  }
  int extensions = 0;
  const Fiber holding(strand, hold_counting(elector, extensions));
  executor.advance(11s);
  const auto requests = server.exchanges.size();
  strand->resume();
  executor.run_ready();
  CHECK_FALSE(holding.running());
  CHECK(extensions == 0);
  CHECK(server.exchanges.size() == requests);
}

TEST_CASE_METHOD(Election, "Releasing empties the holder, also after a renewal whose reply was never read") {
  edit({{"spec", {{"leaseTransitions", 4}}}});
  {
    auto holding = lead();
    server.on_request = nullptr;
    executor.advance(2s);
  }
  answer(server.exchanges.back());
  serve();
  start(elector.release()).get();
  CHECK(holder().empty());
  CHECK(lease["spec"]["leaseDurationSeconds"] == 1);
  CHECK(lease["spec"]["leaseTransitions"] == 5);
}

TEST_CASE_METHOD(Election, "A release that gets no answer ends quietly") {
  start(elector.acquire()).get();
  server.on_request = nullptr;
  const auto began = executor.now();
  CHECK_NOTHROW(start(elector.release()).get());
  CHECK(executor.now() - began <= 10s);
}

TEST_CASE("Lease timings that cannot be safe are refused") {
  CHECK_NOTHROW(LeaseOptions().validate());
  CHECK_THROWS_WITH(LeaseOptions{.duration = 10s}.validate(), Catch::Contains("duration (10s)"));
  CHECK_THROWS_WITH(LeaseOptions{.renew_deadline = 2400ms}.validate(), Catch::Contains("1.2 times"));
  CHECK_THROWS_WITH(LeaseOptions{.retry_period = 0s}.validate(), Catch::Contains("above zero"));
}

}  // namespace
}  // namespace troupe::test
