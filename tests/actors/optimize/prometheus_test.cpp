// Against a real Prometheus, which scrapes a stand-in for the cluster's exporters.
#include <fstream>
#include <regex>

#include "tests/actors/optimize/lab.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scenario/real.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

HttpResponse exposition(const std::string& ns) {
  return {.headers = {{"Content-Type", "text/plain; version=0.0.4"}},
          .body = fmt::format(R"(latency{{trial="t"}} 12.5
kube_pod_labels{{namespace="{0}",pod="web-1",label_app="web"}} 1
kube_pod_labels{{namespace="{0}",pod="db-1",label_app="db"}} 1
kube_pod_container_resource_requests_cpu_cores{{pod="web-1"}} 0.25
kube_pod_container_resource_requests_cpu_cores{{pod="db-1"}} 2
kube_pod_container_resource_requests_memory_bytes{{pod="web-1"}} 1e9
kube_pod_container_resource_requests_memory_bytes{{pod="db-1"}} 3e9
container_cpu_usage_seconds_total{{pod="web-1"}} 5
container_memory_max_usage_bytes{{pod="web-1"}} 5e8
)",
                              ns)};
}

/// Empty until it is ready for queries.
std::string address_of(const Process& prometheus) {
  const auto log = prometheus.errors();
  std::smatch found;
  const bool ready =
      log.contains("Server is ready") &&
      std::regex_search(log, found, std::regex(R"re("Listening on" address=(127\.0\.0\.1:\d+))re"));
  return ready ? "http://" + found.str(1) : "";
}

}  // namespace

TEST_CASE("A real Prometheus answers scalars, vectors and the built-in queries, and its errors are passed on",
          "[real]") {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  const StandIn exporter(scenario, [ns = scenario.ns()](const HttpRequest&) { return exposition(ns); });
  const TempDir folder;
  const auto config =
      folder.write("prometheus.yaml", fmt::format(R"(
global: {{scrape_interval: 500ms}}
scrape_configs: [{{job_name: lab, static_configs: [{{targets: ["{}"]}}]}}]
)",
                                                  exporter.url().substr(exporter.url().rfind('/') + 1)));
  const Process prometheus({"prometheus", "--config.file=" + config.string(),
                            "--web.listen-address=127.0.0.1:0",
                            "--storage.tsdb.path=" + (folder.path() / "data").string()});
  Lab lab(scenario);
  REQUIRE(eventually([&] {
    return !prometheus.running() || (!address_of(prometheus).empty() && exporter.calls().size() >= 4);
  }));
  INFO(prometheus.errors());
  REQUIRE(prometheus.running());

  auto experiment = parse_yaml(R"yaml(
spec:
  metrics:
  - {name: scalar, query: 'scalar(latency{trial="{{ .Trial.Name }}"})', errorQuery: scalar(latency) / 10}
  - {name: vector, query: latency * 2}
  - {name: cpu, query: '{{ cpuRequests . "app=web" }}'}
  - {name: memory, query: '{{ memoryRequests . "app in (web,db)" | GB }}'}
  - {name: busy, query: '{{ cpuUtilization . "app=web" }}'}
  - {name: full, query: '{{ memoryUtilization . "app=web" }}'}
  - {name: broken, query: "latency{"}
)yaml");
  for (auto& metric : experiment["spec"]["metrics"])
    metric.update({{"type", "prometheus"}, {"url", address_of(prometheus)}});
  lab.add_manual_experiment(to_text(experiment));
  lab.add_trial();
  EVENTUALLY(lab.kubelet.pod_of(lab.job()));
  const auto end = std::chrono::floor<std::chrono::seconds>(scenario.now());
  REQUIRE(lab.kubelet.end(lab.job(), 0, end - 1min, end));

  WITHIN(15s, lab.phase() == "Failed");
  CHECK(scenario.now() >= end + 5s);
  Lines values;
  for (const auto& value : lab.trial().spec.values)
    values.push_back(value.name + "=" + value.value + "±" + value.error);
  CHECK(values == Lines{"scalar=12.5±1.25", "vector=25±0", "cpu=0.25±0", "memory=4±0", "busy=0±0",
                        "full=50±0", "broken=±"});
  CHECK_THAT(lab.failure(), Contains("metric broken: Prometheus answered 400") && Contains("parse error"));
}
