#include <catch2/catch.hpp>

#include "tests/k8s/client/recording_sink.hpp"
#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::test {
namespace {

constexpr auto end_of_initial_events =
    R"({"metadata":{"resourceVersion":"10","annotations":{"k8s.io/initial-events-end":"true"}}})";
constexpr auto too_large = R"({"causes":[{"reason":"ResourceVersionTooLarge"}]})";

template <bool StreamingLists>
struct Reflecting : Scripted {
  RecordingSink sink;
  Reflector reflector{
      *client, {.kind = config_map}, Trim(config_map), sink, {.streaming_lists = StreamingLists}};
  std::optional<Running<void, sim::VirtualExecutor>> running{std::in_place, executor, reflector.run()};

  Exchange& expect_list() {
    auto& request = server.next();
    REQUIRE(request.request.target == "/api/v1/configmaps?limit=50");
    return request;
  }
  Exchange& expect_probe() {
    auto& request = server.next();
    REQUIRE(request.request.target == "/api/v1/configmaps?limit=1");
    return request;
  }
  Exchange& expect_watch_from(int version) {
    auto& request = server.next();
    REQUIRE(request.parameter("watch") == "true");
    REQUIRE(request.parameter("resourceVersion") == std::to_string(version));
    return request;
  }
  Exchange& expect_streaming_list() {
    auto& request = server.next();
    REQUIRE(request.parameter("sendInitialEvents") == "true");
    REQUIRE(request.parameter("resourceVersionMatch") == "NotOlderThan");
    return request;
  }
  /// Lists "a" at version 10, and gives the watch that follows, not yet answered.
  Exchange& sync() {
    expect_list().ok(list_json(10, object_json("a", 5)));
    return expect_watch_from(10);
  }
  static Duration length_of(const Exchange& watch) {
    return std::chrono::seconds(std::stoi(watch.parameter("timeoutSeconds")));
  }
  Lines seen() {
    executor.run_ready();
    return sink.lines();
  }
};
using Listing = Reflecting<false>;
using Streaming = Reflecting<true>;

TEST_CASE_METHOD(Listing, "The first list asks for the latest state, never a cached one") {
  CHECK_FALSE(server.next().request.target.contains("resourceVersion"));
}

TEST_CASE_METHOD(Listing, "Only a complete list reaches the sink") {
  expect_list().ok(list_json(10, object_json("old", 5), "more"));
  server.next().reject(500, "InternalError");
  CHECK(seen().empty());
  sync();
  CHECK(seen() == Lines{"listed a"});
}

TEST_CASE_METHOD(Listing, "A watch that runs its time resumes from the last event or bookmark") {
  auto& watch = sync().open();
  CHECK(watch.parameter("allowWatchBookmarks") == "true");
  watch.event("ADDED", object_json("b", 11));
  watch.event("MODIFIED", object_json("a", 12));
  watch.event("DELETED", object_json("b", 13));
  executor.advance(length_of(watch));
  watch.end();

  auto& second = expect_watch_from(13).open();
  second.event("BOOKMARK", R"({"metadata":{"resourceVersion":"40"}})");
  executor.advance(length_of(second));
  second.end();
  expect_watch_from(40);
  CHECK(seen() == Lines{"listed a", "stored b", "stored a", "deleted b"});
}

TEST_CASE_METHOD(Listing, "Events split across chunks are joined, and an unfinished one is dropped") {
  auto& watch = sync().open();
  const auto line = R"({"type":"ADDED","object":)" + object_json("b", 11) + "}\r\n\n";
  for (const char byte : line) watch.feed(std::string(1, byte));
  watch.feed(R"({"type":"ADDED","object":)" + object_json("c", 12));
  watch.feed(std::unexpected(reset()));
  expect_probe().ok(list_json(12));
  expect_watch_from(11);
  CHECK(seen() == Lines{"listed a", "stored b"});
}

TEST_CASE_METHOD(Listing, "An expired version leads to a new list, however the server says it") {
  auto& watch = sync();
  const auto* reason = GENERATE("Expired", "Gone");
  SECTION("as the HTTP status") { watch.reject(410, reason); }
  SECTION("as an event") { watch.open().event("ERROR", status_json(410, reason)); }
  expect_list().ok(list_json(20, object_json("b", 15)));
  CHECK(sink.current_trouble().empty());
  expect_watch_from(20);
  CHECK(seen() == Lines{"listed a", "listed b"});
}

TEST_CASE_METHOD(Listing, "A version that is too large for the server leads to a list without one") {
  auto& watch = sync();
  const auto status = status_json(504, "Timeout", too_large);
  SECTION("as the HTTP status") { watch.answer(HttpResponse{504, {{"Retry-After", "1"}}, status}); }
  SECTION("as an event") { watch.open().event("ERROR", status); }
  expect_list().ok(list_json(7));
  expect_watch_from(7);
}

TEST_CASE_METHOD(Listing, "A watch that closes at once and empty leads to a new list, after a pause") {
  auto& watch = sync().open();
  watch.end();
  CHECK(expect_list().at - watch.at >= 800ms);
}

TEST_CASE_METHOD(Listing, "A cluster that was restored to an older version is listed again") {
  auto& watch = sync().open();
  executor.advance(30s);
  SECTION("after a reset") { watch.feed(std::unexpected(reset())); }
  SECTION("after an early clean end") { watch.end(); }
  expect_probe().ok(list_json(7));
  expect_list().ok(list_json(7, object_json("old", 3)));
  expect_watch_from(7);
  CHECK(seen() == Lines{"listed a", "went back to old"});
}

TEST_CASE_METHOD(Listing, "A watch that hangs past its timeout is dropped and resumed") {
  auto& watch = sync().open();
  executor.advance(length_of(watch));
  CHECK_FALSE(watch.dropped);
  executor.advance(5s);
  CHECK(watch.dropped);
  expect_probe().ok(list_json(10));
  expect_watch_from(10);
}

TEST_CASE_METHOD(Listing, "A watch whose headers never come is dropped and resumed") {
  const auto& watch = sync();
  auto& probe = expect_probe();
  CHECK(watch.dropped);
  CHECK(probe.at - watch.at < 70s);
  probe.ok(list_json(10));
  expect_watch_from(10);
}

TEST_CASE_METHOD(Listing, "An object that cannot be read does not stop the rest of its kind") {
  const auto too_deep = [](std::string_view name, int version) {
    auto text = object_json(name, version);
    return text.insert(text.size() - 1, R"(,"spec":)" + std::string(300, '[') + std::string(300, ']'));
  };
  expect_list().ok(list_json(10, too_deep("bad", 4) + "," + object_json("a", 5)));
  auto& watch = expect_watch_from(10).open();
  watch.event("ADDED", too_deep("worse", 11));
  watch.event("ADDED", object_json("b", 12));
  CHECK(seen() == Lines{"listed bad(partial) a", "stored worse(partial)", "stored b"});
}

TEST_CASE_METHOD(Listing, "Failing lists are retried for ever with a growing pause, and reported") {
  const int code = GENERATE(401, 403, 500);
  std::vector<Duration> pauses;
  for (int failures = 0; failures < 20; ++failures) {
    const auto before = executor.now();
    expect_list().reject(code, "Refused");
    pauses.push_back(executor.now() - before);
  }
  CHECK(pauses[1] >= 800ms);
  CHECK(pauses[1] < 1600ms);
  CHECK(pauses.back() >= 30s);
  CHECK(std::ranges::max(pauses) <= 60s);
  CHECK(sink.current_trouble() == "it is Refused");

  sync().open();
  CHECK(seen() == Lines{"listed a"});
  CHECK(sink.current_trouble().empty());
}

TEST_CASE_METHOD(Listing, "Start-up outlasts a server whose storage is initialising") {
  for (int refusals = 0; refusals < 30; ++refusals) {
    expect_list().reject(429, "TooManyRequests", {{"Retry-After", "1"}});
  }
  sync().open().event("ERROR", status_json(429, "TooManyRequests"));
  expect_probe().ok(list_json(10));
  expect_watch_from(10);
  CHECK(seen() == Lines{"listed a"});
}

TEST_CASE_METHOD(Listing, "A kind that vanishes is reported, and listed again when it is back") {
  auto& watch = sync();
  server.serves_discovery = false;
  watch.answer(HttpResponse{404, {}, "404 page not found"});
  server.next().ok(R"({"kind":"APIGroupDiscoveryList","items":[]})");
  server.next().answer(HttpResponse{404, {}, "404 page not found"});
  CHECK(seen() == Lines{"listed a", "unserved"});
  server.serves_discovery = true;
  expect_list().ok(list_json(30));
  CHECK(seen().back() == "listed");
}

TEST_CASE_METHOD(Listing, "A 404 for a kind that discovery lists is trouble, and empties nothing") {
  sync().answer(HttpResponse{404, {}, "404 page not found"});
  auto& probe = expect_probe();
  CHECK_THAT(sink.current_trouble(), Catch::Contains("404"));
  probe.ok(list_json(10));
  expect_watch_from(10);
  CHECK(seen() == Lines{"listed a"});
}

TEST_CASE_METHOD(Listing, "A cancelled reflector closes its watch, and carries on where it was") {
  auto& watch = sync().open();
  watch.event("ADDED", object_json("b", 11));
  executor.run_ready();
  running.reset();
  CHECK(watch.dropped);
  running.emplace(executor, reflector.run());
  expect_probe().ok(list_json(11));
  expect_watch_from(11);
}

TEST_CASE_METHOD(Streaming, "A streaming list is held back until its end, and goes on as the watch") {
  auto& watch = expect_streaming_list().open();
  for (const auto* name : {"b", "a", "c"}) {
    watch.event("ADDED", object_json(name, 3));
    executor.advance(8s);
  }
  watch.event("BOOKMARK", R"({"metadata":{"resourceVersion":"9"}})");
  CHECK(seen().empty());
  watch.event("BOOKMARK", end_of_initial_events);
  watch.event("DELETED", object_json("a", 11));
  CHECK(seen() == Lines{"listed b a c", "deleted a"});
  CHECK_FALSE(server.sends_within(1min));
}

TEST_CASE_METHOD(Streaming, "A streaming list that does not work gives way to plain lists for good") {
  auto& stream = expect_streaming_list();
  SECTION("refused") { stream.reject(422, "Invalid"); }
  SECTION("failed by an event") { stream.open().event("ERROR", status_json(500, "InternalError")); }
  SECTION("no end bookmark") { stream.open().event("ADDED", object_json("staged", 3)); }
  SECTION("a change before the end") { stream.open().event("MODIFIED", object_json("staged", 3)); }
  SECTION("closed early") { stream.open().end(); }
  auto& watch = sync();
  CHECK(watch.at - stream.at <= 10s);
  CHECK(seen() == Lines{"listed a"});
  watch.reject(410, "Expired");
  expect_list();
}

TEST_CASE_METHOD(Streaming, "An outage does not turn streaming lists off") {
  expect_streaming_list().fail(refused());
  expect_streaming_list().fail(refused());
  expect_list().reject(503, "ServiceUnavailable");
  expect_streaming_list();
}

}  // namespace
}  // namespace troupe::test
