#include <troupe/k8s/http/self_signed.hpp>

#include "tests/actors/modelmesh/serving.hpp"
#include "tests/support/stand_in_crd.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

namespace {

Object service(const Serving& serving, const std::string& ns = "") {
  return serving.cluster.get(kinds::service, {ns, mesh_service});
}

Lines ports(const Object& service) { return names_in(service["spec"]["ports"], "port"); }

}  // namespace

CLUSTER_SCENARIO("A namespace has a mesh only while it is enabled") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  const auto other = serving.add_namespace("other");
  const Key copy{team, default_etcd_secret};
  serving.cluster.apply(
      secret_of({.name = default_etcd_secret},
                {{etcd_secret_key,
                  R"({"root_prefix": "r", "endpoints": "https://127.0.0.1:1", "certificate_file": "ca"})"},
                 {"ca", self_signed_certificate({"etcd"}).certificate_pem},
                 {"unrelated", "x"}}));
  serving.cluster.create(secret_of({other, default_etcd_secret}, {{"theirs", "x"}}));
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  const auto parts = [&] { return serving.parts(team).size(); };
  EVENTUALLY(serving.deployment("mlserver"));
  CHECK(parts() == 0);

  serving.enable(team);
  EVENTUALLY(parts() == 4);
  CHECK(service(serving, team)["spec"]["clusterIP"].is("None"));
  CHECK(ports(service(serving, team)) == Lines{"8033", "8008", "2112"});
  CHECK(service(serving, team).controller()["name"].is(team));
  CHECK(serving.replicas("mlserver", team) == 0);
  auto data = decode<Secret>(serving.cluster.get(kinds::secret, copy)).data;
  CHECK(data[etcd_secret_key].value == R"({"endpoints":"https://127.0.0.1:1","root_prefix":"r/mm_ns/)" +
                                           team + R"(","certificate_file":"ca"})");
  CHECK_THAT(data["ca"].value, Contains("BEGIN CERTIFICATE"));
  CHECK(!data.contains("unrelated"));

  serving.enable(team, false);
  EVENTUALLY(parts() == 0);
  CHECK(serving.cluster.get(kinds::secret, {other, default_etcd_secret}));
}

SIMULATED_SCENARIO("A namespace that goes takes its watches of etcd with it") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.start();
  EVENTUALLY(serving.simulated->watches() == 4);
  serving.cluster.remove(kinds::namespace_, {.name = team});
  EVENTUALLY(serving.simulated->watches() == 2);
}

CLUSTER_SCENARIO(
    "In namespace scope the controller's Deployment owns the Service, and no other namespace is served") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.cluster.create(mlserver(runtime_kind, "metadata: {namespace: " + team + "}"));
  const auto own = serving.cluster.create(idle_deployment({.name = controller_name}));
  serving.options.cluster_scope = serving.options.cluster_runtimes = false;
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));
  CHECK(service(serving).controller()["uid"].is(own.uid()));
  CHECK(!service(serving, team));
  CHECK(!serving.deployment("mlserver", team));

  // As a restore from a backup leaves it.
  serving.edit(kinds::deployment, {.name = mesh_service + "-mlserver"}, "metadata: {ownerReferences: null}");
  EVENTUALLY(serving.deployment("mlserver").controller());
  for (const auto& write : scenario.take_writes()) CHECK(write.code != 403);
}

CLUSTER_SCENARIO("The configuration is followed as it changes, and a bad one changes nothing") {
  Serving serving(scenario);
  serving.start();
  EVENTUALLY(service(serving)["spec"]["clusterIP"].is("None"));
  serving.configure("\xEF\xBB\xBF# As saved on Windows.\r\nHeadlessService: 'false'\r\n");
  EVENTUALLY(service(serving)["spec"]["clusterIP"].string().contains('.'));
  scenario.settle();
  scenario.take_writes();

  serving.configure("podsPerRuntime: many");
  EVENTUALLY(scenario.logs().contains("the last good one stays"));
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{});

  serving.cluster.remove(kinds::config_map, {.name = user_config_name});
  EVENTUALLY(service(serving)["spec"]["clusterIP"].is("None"));
}

CLUSTER_SCENARIO("The ServiceMonitor keeps what a user adds, and goes with the metrics") {
  auto kinds_served = crds();
  kinds_served.push_back(stand_in_crd(modelmesh::service_monitor_kind));
  Serving serving(scenario, kinds_served);
  serving.options.service_monitors = true;
  serving.start();
  const Key key{.name = "modelmesh-metrics-monitor"};
  const auto monitor = [&] { return serving.cluster.get(service_monitor_kind, key); };
  EVENTUALLY(names_in(monitor()["spec"]["endpoints"], "scheme") == Lines{"https"});
  serving.edit(service_monitor_kind, key, "spec: {jobLabel: theirs}");
  serving.configure("metrics: {scheme: http}");
  EVENTUALLY(names_in(monitor()["spec"]["endpoints"], "scheme") == Lines{"http"});
  CHECK(monitor()["spec"]["jobLabel"].is("theirs"));
  serving.edit(service_monitor_kind, key, "metadata: {ownerReferences: null}");
  EVENTUALLY(monitor().controller()["uid"].is(service(serving).uid()));

  serving.configure("metrics: {enabled: false}");
  EVENTUALLY(!monitor());
  CHECK(ports(service(serving)) == Lines{"8033", "8008"});
}
