#include <catch2/catch.hpp>

#include <troupe/k8s/client/events.hpp>
#include <troupe/k8s/objects/names.hpp>

#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::test {
namespace {

Object subject(std::string_view name = "a", int version = 1) {
  return Object::parse(object_json(name, version));
}

template <EventApi Api>
struct Recording : Scripted {
  Recording() {
    server.on_request = [](Exchange& request) { request.ok(); };
  }
  void record(const std::string& note = "it broke", const Object& object = subject()) {
    recorder->record(object, EventType::warning, "Failed", note);
    executor.run_ready();
  }
  void pass_gate() const {
    if (!leading) throw Error(ErrorKind::not_leader, "not the leader");
  }
  const Exchange& last() const { return server.exchanges.back(); }
  std::size_t requests() const { return server.exchanges.size(); }

  bool leading = true;
  std::optional<EventRecorder> recorder{
      std::in_place, client, EventOptions{"example.com/farm", "pod-1", Api, [this] { pass_gate(); }}};
};
using NewEvents = Recording<EventApi::events_v1>;
using CoreEvents = Recording<EventApi::core_v1>;

TEST_CASE_METHOD(NewEvents, "An Event is written in the background, and leaves no timer") {
  recorder->record(subject(), EventType::normal, "Synced", "all well", "Sync");
  CHECK_FALSE(recorder->idle());
  executor.run_ready();
  REQUIRE(requests() == 1);
  CHECK(last().path() == "/apis/events.k8s.io/v1/namespaces/ns/events");
  CHECK(last().body()["eventTime"].is("2030-01-01T00:00:00.000000Z"));
  CHECK(last().body()["regarding"]["uid"].is("u-a"));
  CHECK(last().body()["metadata"]["name"].string().starts_with("a."));
  CHECK(recorder->idle());
  CHECK_FALSE(executor.next_timer());
}

TEST_CASE_METHOD(NewEvents, "Repeats become a series, which is closed after six quiet minutes") {
  for (int repeats = 0; repeats < 50; ++repeats) record("try " + std::to_string(repeats));
  REQUIRE(requests() == 2);
  CHECK(last().request.method == "PATCH");
  CHECK(last().body()["series"]["count"].integer() == 2);

  executor.advance(6min);
  REQUIRE(requests() == 3);
  CHECK(last().body()["series"]["count"].integer() == 50);
  CHECK_FALSE(executor.next_timer());
  record();
  CHECK(last().request.method == "POST");
}

TEST_CASE_METHOD(NewEvents, "A series that goes on is refreshed every half hour") {
  for (int minutes = 0; minutes < 65; ++minutes) {
    record("it broke", subject("a", minutes + 1));
    executor.advance(1min);
  }
  REQUIRE(requests() == 4);
  CHECK(last().at - server.exchanges[2].at == 30min);
}

TEST_CASE_METHOD(NewEvents, "A new note about a changed object is an Event of its own") {
  record("scaled to 2", subject("a", 1));
  record("scaled to 3", subject("a", 2));
  CHECK(last().body()["note"].is("scaled to 3"));
  CHECK(last().body()["metadata"]["name"].string() !=
        server.exchanges[0].body()["metadata"]["name"].string());
}

TEST_CASE_METHOD(NewEvents, "An Event that has expired is created again with its count") {
  record();
  server.on_request = [](Exchange& request) {
    if (request.request.method != "PATCH") return request.ok();
    const auto details = fmt::format(R"({{"name":"{}"}})", split(request.path(), '/').back());
    request.answer(HttpResponse{404, {}, status_json(404, "NotFound", details)});
  };
  record();
  CHECK(last().request.method == "POST");
  CHECK(last().body()["series"]["count"].integer() == 2);
}

TEST_CASE_METHOD(NewEvents, "Notes and names are made to fit") {
  record("x" + std::string(2000, '\xff'), subject("system:odd"));
  const auto note = last().body()["note"].string();
  CHECK(note.size() <= 1024);
  CHECK(note.ends_with("\uFFFD"));
  CHECK(is_dns_subdomain(last().body()["metadata"]["name"].string()));
}

TEST_CASE_METHOD(NewEvents, "An Event is tried twelve times in an outage, and once if it is refused") {
  const auto [code, tries] = GENERATE(table<int, std::size_t>({{503, 12}, {403, 1}}));
  server.on_request = [code](Exchange& request) { request.reject(code, "No"); };
  record();
  executor.advance(1h);
  CHECK(requests() == tries);
  CHECK(last().at - server.exchanges[0].at == (tries - 1) * 10s);
  CHECK(recorder->idle());
}

TEST_CASE_METHOD(NewEvents, "Events past a full queue are dropped") {
  for (int index = 0; index < 1500; ++index) {
    recorder->record(subject("a" + std::to_string(index)), EventType::normal, "Synced", "");
  }
  executor.advance(1h);
  CHECK(requests() == 1000);
}

TEST_CASE_METHOD(NewEvents, "An Event that the gate refuses is dropped") {
  leading = false;
  record();
  leading = true;
  executor.advance(1h);
  CHECK(requests() == 0);
  CHECK(recorder->idle());
}

TEST_CASE_METHOD(NewEvents, "Destroying the recorder drops its request and its timers") {
  for (int repeats = 0; repeats < 3; ++repeats) record();
  server.on_request = nullptr;
  record("it broke", subject("b"));
  record("it broke", subject("c"));
  recorder.reset();
  executor.run_ready();
  CHECK(requests() == 3);
  CHECK(last().dropped);
  CHECK_FALSE(executor.next_timer());
}

TEST_CASE_METHOD(CoreEvents, "Core Events fold only identical messages") {
  record("one");
  CHECK(last().path() == "/api/v1/namespaces/ns/events");
  CHECK(last().body()["source"]["component"].is("example.com/farm"));
  CHECK(last().body()["firstTimestamp"].is("2030-01-01T00:00:00Z"));
  executor.advance(10min);
  record("one");
  CHECK(last().request.body == R"({"count":2,"lastTimestamp":"2030-01-01T00:10:00Z"})");
  record("two");
  CHECK(last().request.method == "POST");
}

TEST_CASE_METHOD(CoreEvents, "One object gets 25 core Events, then one every five minutes") {
  for (int index = 0; index < 40; ++index) record(std::to_string(index));
  CHECK(requests() == 25);
  record("another object", subject("b"));
  CHECK(requests() == 26);
  executor.advance(5min);
  record("allowed");
  record("dropped");
  CHECK(last().body()["message"].is("allowed"));
}

}  // namespace
}  // namespace troupe::test
