#include <fstream>

#include <catch2/catch.hpp>

#include <troupe/runtime/probes.hpp>

namespace troupe {
namespace {

using Catch::Contains;

std::string get(Transport& server, std::string target) {
  std::string answer;
  const auto exchange = server.send({.target = std::move(target)}, [&](Result<HttpResponse> response) {
    answer = std::to_string(response.value().status) + ' ' + response->body;
  });
  return answer;
}

double sample(const std::string& page, const std::string& name) {
  const auto at = page.find('\n' + name + ' ');
  REQUIRE(at != std::string::npos);
  return std::stod(page.substr(at + name.size() + 2));
}

TEST_CASE("Probes without checks pass, and other paths are not found") {
  Probes probes;
  CHECK(get(probes, "/healthz") == "200 ok");
  CHECK(get(probes, "/readyz/") == "200 ok");
  for (const auto* target : {"", "*", "/", "/healthzz", "/healthz/absent", "/metrics", "?/healthz"}) {
    CHECK(get(probes, target).starts_with("404"));
  }
}

TEST_CASE("A failing check fails its own probe only, until it recovers") {
  Probes probes;
  std::optional<std::string> problem = "still listing";
  probes.add_liveness("scheduler", [] { return std::nullopt; });
  probes.add_readiness("ping", [] { return std::nullopt; });
  probes.add_readiness("nexus/caches", [&] { return problem; });

  CHECK(get(probes, "/healthz?verbose") == "200 [+]scheduler ok\nhealthz check passed\n");
  CHECK(get(probes, "/readyz") ==
        "500 [-]nexus/caches failed: still listing\n[+]ping ok\nreadyz check failed\n");
  CHECK(get(probes, "/readyz/ping") == "200 ok");
  CHECK(get(probes, "/readyz/nexus/caches") == "500 internal server error: still listing\n");
  CHECK(get(probes, "/readyz?exclude=nexus%2Fcaches") == "200 ok");
  CHECK_THAT(get(probes, "/readyz?exclude=nexus/caches&exclude=typo&verbose=1"),
             Contains("[+]nexus/caches excluded: ok") && Contains("no matches for \"typo\""));
  problem.reset();
  CHECK(get(probes, "/readyz") == "200 ok");
}

TEST_CASE("A check that throws has failed") {
  Probes probes;
  probes.add_liveness("odd", []() -> std::optional<std::string> { throw Error("broke"); });
  CHECK(get(probes, "/healthz") == "500 [-]odd failed: broke\nhealthz check failed\n");
}

TEST_CASE("The metrics endpoint serves the registry and measures the process") {
  Metrics metrics;
  const auto passes = metrics.counter("passes_total", "Passes.");
  passes.add(3);
  const auto endpoint = metrics_endpoint(metrics);
  const auto before = get(*endpoint, "/metrics");
  const std::ifstream one_more("/dev/null");
  const auto after = get(*endpoint, "/metrics?x=1");

  CHECK(sample(after, "passes_total") == 3);
  CHECK(sample(after, "process_open_fds") == sample(before, "process_open_fds") + 1);
  CHECK(sample(after, "process_resident_memory_bytes") > 1e6);
  CHECK(sample(after, "process_cpu_seconds_total") > 0);
  CHECK(sample(after, "process_cpu_seconds_total") <= static_cast<double>(std::clock() + 1) / CLOCKS_PER_SEC);
  const double age = static_cast<double>(std::time(nullptr)) - sample(after, "process_start_time_seconds");
  CHECK((age > -2 && age < 86400));
  CHECK(get(*endpoint, "/healthz").starts_with("404"));
}

}  // namespace
}  // namespace troupe
