#include <catch2/catch.hpp>

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>

#include "tests/support/control_plane.hpp"
#include "tests/support/http.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {
namespace {

using Catch::Contains;

HttpResponse who_am_i(Transport& transport) {
  return fetch(transport,
               {.method = "POST",
                .target = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                .headers = {{"Content-Type", "application/json"}},
                .body = R"({"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"})"});
}

TEST_CASE("a real API server knows us by token, by certificate and by impersonation", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  LiveExecutor executor(2);
  LiveNetwork network(executor, {});
  auto config = load_cluster_config({.kubeconfig = cluster.kubeconfig()});
  CHECK_THAT(who_am_i(*network.connect(config)).body, Contains(R"("username":"admin")"));

  const auto by_certificate = load_cluster_config({.kubeconfig = cluster.certificate_kubeconfig()});
  CHECK_THAT(who_am_i(*network.connect(by_certificate)).body, Contains(R"("username":"certificate-admin")"));

  config.impersonate = {
      .user = "jane", .uid = "7", .groups = {"a", "b"}, .extra = {{"acme.test/team", {"x"}}}};
  CHECK_THAT(
      who_am_i(*network.connect(config)).body,
      Contains(R"("username":"jane","uid":"7","groups":["a","b")") && Contains(R"("acme.test/team":["x"])"));

  config.token = "wrong";
  CHECK(who_am_i(*network.connect(config)).status == 401);
}

TEST_CASE("a real API server's watch and compressed reply are read", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  LiveExecutor executor(2);
  const auto api =
      LiveNetwork(executor, {}).connect(load_cluster_config({.kubeconfig = cluster.kubeconfig()}));
  const auto path = "/api/v1/namespaces/" + cluster.new_namespace() + "/configmaps";
  const auto watch = fetch(*api, {.target = path + "?watch=true&resourceVersion=0", .stream = true});
  REQUIRE(watch.stream);

  const std::string value(500'000, 'v');  // The server compresses replies over 128 KiB.
  REQUIRE(fetch(*api, {.method = "POST",
                       .target = path,
                       .headers = {{"Content-Type", "application/json"}},
                       .body = R"({"metadata":{"name":"big"},"data":{"key":")" + value + R"("}})"})
              .status == 201);
  const auto event = read_until(*watch.stream, "\n");
  INFO(event.substr(0, 400));
  CHECK(event.contains(value));
  CHECK(fetch(*api, {.target = path, .headers = {{"Accept-Encoding", "gzip"}}}).body.contains(value));
}

TEST_CASE("kubectl reads a stream from our server over TLS", "[real]") {
  NEEDS_CONTROL_PLANE();
  LiveExecutor executor;
  const auto certificate = self_signed_certificate({"127.0.0.1"});
  const Feed feed;
  for (const char* piece : {"one ", "two", ""}) feed.push(piece);
  const RecordingServer server(executor, serving(certificate),
                               [feed](const HttpRequest&) { return HttpResponse{.stream = feed.stream()}; });
  const TempDir folder;
  const auto result = ControlPlane::shared().kubectl(
      {"get", "--raw=/stream", "--server=" + server.url(), "--token=sandbox",
       "--certificate-authority=" + folder.write("ca.crt", certificate.certificate_pem).string()});
  INFO(result.errors);
  CHECK(result.output == "one two");
}

}  // namespace
}  // namespace troupe::test
