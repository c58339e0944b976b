#include <catch2/catch.hpp>

#include <troupe/base/log.hpp>

#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::test {
namespace {

constexpr auto guarded = R"({"metadata":{"resourceVersion":"5"}})";

Write write_of(Verb verb, std::string body = "{}", std::string name = "a") {
  return {.verb = verb, .kind = config_map, .key = {"ns", std::move(name)}, .body = std::move(body)};
}

std::vector<Write> repeatable_writes() {
  return {write_of(Verb::create),
          write_of(Verb::apply),
          write_of(Verb::update, guarded),
          write_of(Verb::merge_patch, guarded),
          write_of(Verb::strategic_patch, guarded),
          write_of(Verb::json_patch, R"([{"op":"test","path":"/metadata/resourceVersion","value":"5"}])"),
          write_of(Verb::remove, delete_options("u-a"))};
}

std::vector<Write> unguarded_writes() {
  return {write_of(Verb::create, R"({"metadata":{"generateName":"a-"}})", ""),
          write_of(Verb::update),
          write_of(Verb::merge_patch),
          write_of(Verb::strategic_patch),
          write_of(Verb::json_patch, R"([{"op":"add","path":"/metadata/finalizers/-","value":"a/b"}])"),
          write_of(Verb::remove)};
}

Result<HttpResponse> unknown_outcome(bool answered) {
  if (answered) return HttpResponse{503, {{"Retry-After", "1"}}};
  return std::unexpected(reset());
}

TEST_CASE_METHOD(Scripted, "A named or guarded write is sent again when its outcome is unknown") {
  const auto write = GENERATE(from_range(repeatable_writes()));
  auto written = start(client->write(write));
  server.next().answer(unknown_outcome(GENERATE(false, true)));
  auto& again = server.next();
  CHECK(again.request.body == write.body);
  again.ok();
  CHECK(written.result().has_value());
}

TEST_CASE_METHOD(Scripted, "An unguarded write is never sent again when its outcome is unknown") {
  auto written = start(client->write(GENERATE(from_range(unguarded_writes()))));
  server.next().answer(unknown_outcome(GENERATE(false, true)));
  CHECK(written.error().outcome_unknown());
  CHECK(server.exchanges.size() == 1);
}

TEST_CASE_METHOD(Scripted, "Any write is sent again if it never left or was shed") {
  auto written = start(client->write(GENERATE(from_range(unguarded_writes()))));
  server.next().fail(refused());
  auto& shed = server.next();
  shed.reject(429, "TooManyRequests", {{"Retry-After", "3"}});
  auto& last = server.next();
  CHECK(last.at - shed.at >= 3s);
  last.ok();
  CHECK(written.result().has_value());
}

TEST_CASE("Past its burst, a client with a rate spaces its requests") {
  Scripted limited({.host = "hub", .rate = {.per_second = 2, .burst = 3}});
  std::vector<Instant> sent;
  limited.server.on_request = [&](Exchange& request) {
    sent.push_back(request.at);
    request.ok();
  };
  for (int i = 0; i < 8; ++i) REQUIRE(limited.start(limited.client->write(write_of(Verb::apply))).result());
  // Discovery takes a token too.
  CHECK(sent[1] == sent[0]);
  CHECK(sent[7] - sent[4] == 1500ms);
}

TEST_CASE_METHOD(Scripted, "A request that is always shed is given up after ten retries") {
  server.on_request = [](Exchange& request) { request.reject(429, "TooManyRequests"); };
  const auto error = start(client->write(write_of(Verb::apply))).error();
  CHECK(error.status().code == 429);
  CHECK_FALSE(error.outcome_unknown());
  CHECK(server.exchanges.size() == 11);
}

TEST_CASE_METHOD(Scripted, "Other failures are left to the caller") {
  const int code = GENERATE(400, 401, 403, 409, 413, 415, 422, 500, 503);
  auto read = start(client->get(config_map, {"ns", "a"}));
  server.next().reject(code, "Refused", {{"Retry-After", "Wed, 21 Oct 2026 07:28:00 GMT"}});
  CHECK(read.error().status().code == code);
  CHECK(server.exchanges.size() == 1);
}

TEST_CASE_METHOD(Scripted, "A later refusal does not hide that the first attempt may have been stored") {
  auto written = start(client->write(write_of(Verb::apply)));
  server.next().fail(reset());
  server.next().fail(refused());
  CHECK(written.error().outcome_unknown());
}

TEST_CASE("A request that is never answered times out, and the pool is distrusted") {
  int alarms = 0;
  Scripted test({.request_timeout = 5s, .on_no_answer = [&] { ++alarms; }});
  auto read = test.start(test.client->get(config_map, {"ns", "a"}));
  const auto& request = test.server.next();
  CHECK(read.error().kind() == ErrorKind::interrupted);
  CHECK(test.executor.now() - request.at == 5s);
  CHECK(request.dropped);
  CHECK(test.server.pool_closings == 1);
  CHECK(alarms == 1);
}

TEST_CASE_METHOD(Scripted, "The gate is asked before every attempt") {
  bool leading = true;
  const auto gate = [&] {
    if (!leading) throw Error(ErrorKind::not_leader, "not the leader");
  };
  auto written = start(client->write(write_of(Verb::apply), {.before_send = gate}));
  server.next().reject(429, "TooManyRequests");
  leading = false;
  CHECK(written.error().kind() == ErrorKind::not_leader);
  CHECK(server.exchanges.size() == 1);
}

TEST_CASE("Requests wait for the budget, but an urgent one passes and is tried once") {
  Scripted test({.max_in_flight = 1});
  auto first = test.start(test.client->get(config_map, {"ns", "first"}));
  auto& slow = test.server.next();
  auto second = test.start(test.client->get(config_map, {"ns", "second"}));
  CHECK_FALSE(test.server.sends_within(10s));

  auto urgent = test.start(test.client->get(config_map, {"ns", "urgent"}, {.urgent = true}));
  test.server.next().reject(429, "TooManyRequests");
  CHECK(urgent.error().status().code == 429);

  slow.ok();
  CHECK(test.server.next().path().ends_with("/second"));
}

TEST_CASE_METHOD(Scripted, "Requests are counted by code, method and host") {
  auto read = start(client->get(config_map, {"ns", "a"}));
  server.next().fail(reset());
  server.next().reject(404, "NotFound");
  CHECK_FALSE(read.get());
  CHECK_THAT(metrics.render(),
             Catch::Contains(R"(rest_client_requests_total{code="<error>",host="hub",method="GET"} 1)") &&
                 Catch::Contains(R"(rest_client_requests_total{code="404",host="hub",method="GET"} 1)"));
}

TEST_CASE_METHOD(Scripted, "Each warning is logged once") {
  std::vector<std::string> lines;
  const Handle capture = log::redirect([&](std::string_view line) { lines.emplace_back(line); });
  server.on_request = [](Exchange& request) {
    request.answer(HttpResponse{
        200,
        {{"Warning", R"(299 - "v1 is old, \"really\"", 299 - "second")"}, {"warning", R"(299 - "third")"}},
        "{}"});
  };
  start(client->write(write_of(Verb::apply))).get();
  start(client->write(write_of(Verb::apply))).get();
  REQUIRE(lines.size() == 3);
  CHECK_THAT(lines[0], Catch::Contains("v1 is old, ") && Catch::Contains("really"));
  CHECK_THAT(lines[1], Catch::Contains("second"));
  CHECK_THAT(lines[2], Catch::Contains("third"));
}

TEST_CASE_METHOD(Scripted, "A Secret's values stay out of errors, whoever quotes them") {
  auto written =
      start(client->write({.verb = Verb::update, .kind = secret, .key = {"ns", "a"}, .body = "{}"}));
  const int code = GENERATE(400, 403, 413, 422, 500, 502);
  const auto* body =
      GENERATE("cannot forward aHVudGVyMg==",
               R"({"kind":"Status","message":"a webhook denied the request: bad aHVudGVyMg=="})");
  server.next().answer(HttpResponse{code, {}, body});
  CHECK(written.error().status().code == code);
  CHECK_THAT(written.error().what(), !Catch::Contains("aHVudGVyMg"));
}

TEST_CASE_METHOD(Scripted, "A missing right to write Secrets is still explained") {
  auto written =
      start(client->write({.verb = Verb::update, .kind = secret, .key = {"ns", "a"}, .body = "{}"}));
  server.next().answer(HttpResponse{403, {}, R"({"kind":"Status","reason":"Forbidden",
      "message":"secrets \"a\" is forbidden: User \"u\" cannot update resource \"secrets\""})"});
  CHECK_THAT(written.error().what(), Catch::Contains("cannot update resource"));
}

}  // namespace
}  // namespace troupe::test
