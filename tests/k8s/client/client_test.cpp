#include <catch2/catch.hpp>

#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::test {
namespace {

std::string names_of(const std::vector<Object>& objects) {
  std::string names;
  for (const auto& object : objects) names += object.name();
  return names;
}

TEST_CASE_METHOD(Scripted, "A list follows its token past short and empty pages") {
  auto listed = start(client->list({.kind = config_map, .ns = "ns", .label_selector = "a=b&c"}));
  auto& first = server.next();
  CHECK(first.request.target == "/api/v1/namespaces/ns/configmaps?labelSelector=a%3Db%26c&limit=50");
  first.ok(list_json(9, object_json("a", 1), "t+1"));
  auto& second = server.next();
  CHECK(second.request.target ==
        "/api/v1/namespaces/ns/configmaps?labelSelector=a%3Db%26c&limit=500&continue=t%2B1");
  second.ok(list_json(9, "", "t2"));
  server.next().ok(list_json(9, object_json("b", 2)));
  CHECK(names_of(listed.get()) == "ab");
  CHECK(listed.get().front().kind() == config_map);
}

TEST_CASE_METHOD(Scripted, "Large objects are listed in pages of about a mebibyte") {
  auto listed = start(client->list({.kind = config_map}));
  const auto large = R"({"metadata":{"name":"a"},"data":{"k":")" + std::string(100'000, 'x') + R"("}})";
  server.next().ok(list_json(9, large, "t"));
  auto& second = server.next();
  CHECK(second.request.target == "/api/v1/configmaps?limit=10&continue=t");
  second.ok(list_json(9, ""));
  CHECK(names_of(listed.get()) == "a");
}

TEST_CASE_METHOD(Scripted, "An expired token discards the pages and restarts the list unpaged") {
  auto listed = start(client->list({.kind = config_map}));
  server.next().ok(list_json(9, object_json("a", 1), "t1"));
  server.next().answer(HttpResponse{
      410, {}, R"({"kind":"Status","code":410,"reason":"Expired","metadata":{"continue":"inconsistent"}})"});
  auto& restart = server.next();
  CHECK(restart.request.target == "/api/v1/configmaps");
  restart.ok(list_json(12, object_json("b", 2)));
  CHECK(names_of(listed.get()) == "b");
}

TEST_CASE_METHOD(Scripted, "A page that is not a whole list is an error, not an empty list") {
  auto listed = start(client->list({.kind = config_map}));
  server.next().ok(GENERATE("<html>Sign in</html>", "", "{}", R"({"items":[{"metadata":{"name":"a"}})",
                            R"({"metadata":{"resourceVersion":"9"},"items":[{"metadata":{"name":"a"}})",
                            R"({"items":[],"ki})", "{x}",
                            R"({"items":[{"metadata":{"name":"a"}}},{"metadata":{"name":"b"}}]})"));
  CHECK_THAT(listed.error().what(), Catch::Contains("not a list"));
}

TEST_CASE_METHOD(Scripted, "A gateway's 404 is neither a missing object nor a missing kind") {
  const std::string body = GENERATE("404 page not found\n",
                                    R"({"kind":"Status","reason":"NotFound","details":{"name":"c-m-x7"}})");
  server.on_request = [&](Exchange& request) { request.answer(HttpResponse{404, {}, body}); };
  const Write removal{
      .verb = Verb::remove, .kind = config_map, .key = {"ns", "a"}, .body = delete_options("u")};
  for (const Error& error :
       {start(client->get(config_map, {"ns", "a"})).error(), start(client->write(removal)).error()}) {
    CHECK(error.status().code == 404);
    CHECK_FALSE(error.not_found());
  }
  CHECK(client->discovery().known(config_map));
}

TEST_CASE_METHOD(Scripted, "A write whose reply cannot be read has an unknown outcome") {
  auto written =
      start(client->write({.verb = Verb::apply, .kind = config_map, .key = {"ns", "a"}, .body = "{}"}));
  server.next().ok(R"({"metadata":)");
  CHECK(written.error().outcome_unknown());
}

TEST_CASE_METHOD(Scripted, "A dry run of a delete says so in its body, whatever else that holds") {
  const std::string body = GENERATE("", "{}", R"({"propagationPolicy":"Orphan"})");
  auto removed = start(client->write(
      {.verb = Verb::remove, .kind = config_map, .key = {"ns", "a"}, .body = body, .dry_run = true}));
  const auto options = Object::parse(server.next().request.body);
  CHECK(options["dryRun"].text() == R"(["All"])");
  CHECK(options["propagationPolicy"] == JsonView(body)["propagationPolicy"]);
}

}  // namespace
}  // namespace troupe::test
