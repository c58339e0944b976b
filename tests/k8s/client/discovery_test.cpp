#include <catch2/catch.hpp>

#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::test {
namespace {

const Kind goose{"farm.example/v1", "Goose"};
const Kind barn{"farm.example/v1", "Barn"};
const Kind node_metrics{"metrics.k8s.io/v1beta1", "NodeMetrics"};

constexpr auto no_groups = R"({"kind":"APIGroupDiscoveryList","items":[]})";
constexpr auto aggregated = R"({"kind":"APIGroupDiscoveryList","items":[
  {"metadata":{"name":"metrics.k8s.io"},"versions":[{"version":"v1beta1","freshness":"Stale"}]},
  {"metadata":{"name":"farm.example"},"versions":[{"version":"v1","freshness":"Current","resources":[
    {"resource":"geese","responseKind":{"kind":"Goose"},"scope":"Namespaced","subresources":[{"subresource":"status"}]},
    {"resource":"barns","responseKind":{"kind":"Barn"},"scope":"Cluster"}]}]}]})";

struct Discovering : Scripted {
  Discovering() { server.serves_discovery = false; }
  auto resolve(const Kind& kind) { return start(client->discovery().resolve(kind)); }
};

TEST_CASE_METHOD(Discovering, "One aggregated reply gives the plural, scope and status of every kind") {
  auto first = resolve(goose);
  auto second = resolve(barn);
  auto& request = server.next();
  CHECK(request.path() == "/apis");
  CHECK(find_header(request.request.headers, "Accept").contains("as=APIGroupDiscoveryList"));
  request.ok(aggregated);

  CHECK(first.get()->path({"ns", "a"}, "status") == "/apis/farm.example/v1/namespaces/ns/geese/a/status");
  CHECK(first.get()->has_status);
  CHECK(second.get()->path(Key{"ignored", "a"}) == "/apis/farm.example/v1/barns/a");
  CHECK_FALSE(second.get()->has_status);
  CHECK(server.exchanges.size() == 1);
}

TEST_CASE_METHOD(Discovering, "An older server is asked about just the group version that is needed") {
  const auto [kind, listing, path] = GENERATE(table<Kind, std::string, std::string>({
      {goose, R"({"kind":"APIGroupList","groups":[{"versions":[{"groupVersion":"other/v1"}]},
                  {"versions":[{"groupVersion":"farm.example/v1"}]}]})",
       "/apis/farm.example/v1"},
      {{"v1", "Goose"}, R"({"kind":"APIVersions","versions":["v1"]})", "/api/v1"},
  }));
  auto resolved = resolve(kind);
  server.next().ok(listing);
  auto& request = server.next();
  CHECK(request.path() == path);
  request.ok(
      R"({"kind":"APIResourceList","resources":[{"name":"geese/status","kind":"Goose","namespaced":true},
                              {"name":"geese","kind":"Goose","namespaced":true}]})");
  CHECK(resolved.get()->path("ns") == path + "/namespaces/ns/geese");
  CHECK(resolved.get()->has_status);
}

TEST_CASE_METHOD(Discovering, "A dead aggregated API neither fails nor delays other groups") {
  auto dead = resolve(node_metrics);
  server.next().ok(aggregated);
  auto& hanging = server.next();
  CHECK(hanging.path() == "/apis/metrics.k8s.io/v1beta1");

  auto healthy = resolve(goose);
  executor.run_ready();
  REQUIRE(healthy.done());
  CHECK(healthy.get()->plural == "geese");

  hanging.reject(503, "ServiceUnavailable");
  CHECK(dead.error().status().code == 503);
  CHECK_THAT(dead.error().what(), Catch::Contains("metrics.k8s.io/v1beta1"));
}

TEST_CASE_METHOD(Discovering, "A kind that arrives late is found, and misses ask at most once a second") {
  auto miss = resolve(goose);
  server.next().answer(HttpResponse{200, {{"ETag", "\"1\""}}, no_groups});
  server.next().answer(HttpResponse{404, {}, "404 page not found"});
  CHECK(miss.error().kind() == ErrorKind::unserved);
  CHECK(resolve(goose).error().kind() == ErrorKind::unserved);
  CHECK(server.exchanges.size() == 2);

  executor.advance(1s);
  auto unchanged = resolve(goose);
  auto& conditional = server.next();
  CHECK(find_header(conditional.request.headers, "If-None-Match") == "\"1\"");
  conditional.answer(HttpResponse{.status = 304});
  CHECK(unchanged.error().kind() == ErrorKind::unserved);

  executor.advance(1s);
  auto hit = resolve(goose);
  server.next().ok(aggregated);
  CHECK(hit.get()->plural == "geese");
}

TEST_CASE_METHOD(Discovering,
                 "A server that is still starting, or a gateway before one group, proves no kind missing") {
  const auto [listing, code] =
      GENERATE(table<std::string, int>({{no_groups, 503}, {no_groups, 403}, {aggregated, 404}}));
  auto resolved = resolve(node_metrics);
  server.next().ok(listing);
  server.next().answer(HttpResponse{code, {}, "not now"});
  CHECK(resolved.error().status().code == code);
}

TEST_CASE_METHOD(Discovering, "A server that is not Kubernetes is an error, not a missing kind") {
  auto resolved = resolve(goose);
  server.next().answer(GENERATE(HttpResponse{404, {}, "not found"}, HttpResponse{200, {}, R"({"hello":1})"},
                                HttpResponse{200, {}, "<html>Sign in</html>"}));
  CHECK(resolved.error().kind() != ErrorKind::unserved);
  CHECK_THAT(resolved.error().what(), Catch::Contains("check the server's URL"));
}

TEST_CASE("A name stays one segment of the path") {
  const ApiResource resource{.kind = config_map, .plural = "configmaps"};
  CHECK(resource.path(Key{"ns", "a b?c#d"}) == "/api/v1/namespaces/ns/configmaps/a%20b%3Fc%23d");
  for (const auto* name : {"", ".", "..", "a/b", "a%2Fb"}) {
    CAPTURE(name);
    CHECK_THROWS_AS(resource.path(Key{"ns", name}), Error);
    CHECK_THROWS_AS(resource.path(Key{name, "a"}), Error);
  }
}

}  // namespace
}  // namespace troupe::test
