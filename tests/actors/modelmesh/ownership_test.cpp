// What is someone else's stays as it is.
#include "tests/actors/modelmesh/serving.hpp"
#include "tests/support/stand_in_crd.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

namespace {

const std::string own_etcd =
    R"({"endpoints": "127.0.0.1:1", "root_prefix": "by-hand", "password": "hunter2"})";

/// As a controller whose own namespace is `home` leaves it: the original, or one that marked no Service.
void run_mesh_from(Serving& serving, const std::string& home) {
  serving.cluster.create(secret_of({home, default_etcd_secret}, {{etcd_secret_key, own_etcd}}));
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.cluster.create(object_of(predictor_kind, {home, "m"}, "spec: " + sklearn_spec));
  auto theirs = serving.options;
  theirs.ns = home;
  serving.scenario.start({make_family(theirs)});
  auto& scenario = serving.scenario;
  EVENTUALLY((serving.parts(home).size() == 4 && serving.replicas("mlserver", home) == 2));
  scenario.settle();
  scenario.stop();
  serving.edit(kinds::service, {home, mesh_service}, "metadata: {annotations: null}");
}

std::string etcd_in(const Serving& serving, const std::string& ns) {
  return base64_decode(
      serving.cluster.get(kinds::secret, {ns, default_etcd_secret})["data"][etcd_secret_key].string());
}

bool conflict_is_reported(const Serving& serving, const Object& foreign) {
  const Kind event_kind{"events.k8s.io/v1", "Event"};
  return std::ranges::any_of(
      serving.cluster.list(event_kind, std::string(foreign.ns())), [&](const Object& event) {
        return event["reason"].is("Conflict") && event["regarding"]["uid"].is(foreign.uid());
      });
}

bool is_untouched(const Serving& serving, const Object& stored) {
  return serving.cluster.get(stored.kind(), stored.key()).resource_version() == stored.resource_version();
}

}  // namespace

CLUSTER_SCENARIO(
    "A mesh in an unlabelled namespace runs on, and keeps its own etcd Secret once it is labelled") {
  Serving serving(scenario);
  const auto home = serving.add_namespace("original");
  run_mesh_from(serving, home);
  const auto before = serving.parts(home);
  serving.start();
  EVENTUALLY(serving.deployment("mlserver"));
  scenario.settle();
  REQUIRE(serving.parts(home) == before);

  serving.enable(home);
  const auto secret = serving.cluster.get(kinds::secret, {home, default_etcd_secret});
  EVENTUALLY(conflict_is_reported(serving, secret));
  scenario.settle();
  CHECK(serving.parts(home) == before);
  CHECK(etcd_in(serving, home) == own_etcd);
  CHECK_THAT(scenario.logs(), !Contains("hunter2"));

  serving.enable(home, false);
  EVENTUALLY(serving.parts(home).size() == 1);
  CHECK(is_untouched(serving, secret));
}

CLUSTER_SCENARIO(
    "A mesh with its own etcd Secret and configuration is not given those of another namespace") {
  Serving serving(scenario);
  const auto home = serving.add_namespace("original");
  serving.cluster.create(object_of(kinds::config_map, {home, user_config_name},
                                   "data: {config.yaml: 'restProxy: {enabled: false}'}"));
  run_mesh_from(serving, home);
  const auto before = serving.parts(home);
  serving.enable(home);
  serving.start();
  EVENTUALLY(scenario.logs().contains("NAMESPACE=" + home));
  scenario.settle();
  CHECK(serving.parts(home) == before);
}

CLUSTER_SCENARIO("A controller whose namespace has no etcd Secret takes over no mesh until it has one") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.configure("inferenceServiceName: modelmesh-serving\nscaleToZero: {enabled: false}");
  serving.start();
  EVENTUALLY((serving.parts(team).size() == 4 && serving.replicas("mlserver", team) == 2));
  scenario.stop();
  serving.edit(kinds::service, {team, mesh_service}, "metadata: {annotations: null}");
  const auto before = serving.parts(team);

  const auto elsewhere = serving.add_namespace("elsewhere");
  serving.options.ns = elsewhere;
  serving.start();
  EVENTUALLY(serving.deployment("mlserver", elsewhere));
  scenario.settle();
  REQUIRE(serving.parts(team) == before);

  serving.cluster.create(secret_of({elsewhere, default_etcd_secret}, {{etcd_secret_key, own_etcd}}));
  EVENTUALLY(etcd_in(serving, team).contains("by-hand/mm_ns/" + team));
}

CLUSTER_SCENARIO(
    "A namespace that was served loses its mesh with its label, also while the controller is down") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  for (const bool while_down : {false, true}) {
    serving.enable(team);
    EVENTUALLY(serving.parts(team).size() == 4);
    if (while_down) scenario.stop();
    serving.edit(kinds::namespace_, {.name = team}, "metadata: {labels: {modelmesh-enabled: null}}");
    if (while_down) serving.start();
    EVENTUALLY(serving.parts(team).empty());
  }
}

SIMULATED_SCENARIO("A label that is neither true nor false leaves a namespace's mesh as it is") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  EVENTUALLY(serving.parts(team).size() == 4);
  const auto before = serving.parts(team);
  serving.edit(kinds::namespace_, {.name = team}, "metadata: {labels: {modelmesh-enabled: ture}}");
  EVENTUALLY(scenario.logs().contains("neither true nor false"));
  scenario.settle();
  CHECK(serving.parts(team) == before);
}

CLUSTER_SCENARIO("A namespace that is labelled false keeps the mesh of a controller in namespace scope") {
  Serving serving(scenario);
  const auto home = serving.add_namespace("own");
  serving.enable(home, false);
  serving.cluster.create(idle_deployment({home, controller_name}));
  serving.options.cluster_scope = false;
  run_mesh_from(serving, home);
  const auto before = serving.parts(home);
  serving.options.cluster_scope = true;
  serving.start();
  EVENTUALLY(serving.deployment("mlserver"));
  scenario.settle();
  CHECK(serving.parts(home) == before);
}

CLUSTER_SCENARIO("A user's Service with the mesh's labels outlasts the mesh") {
  Serving serving(scenario);
  auto balancer = object_of(kinds::service, {.name = "balancer"}, "spec: {ports: [{port: 80}]}");
  balancer["metadata"]["labels"] = service_labels(mesh_service);
  const auto theirs = serving.cluster.create(balancer);
  serving.start();
  EVENTUALLY(serving.parts().size() == 2);
  serving.enable(serving.ns, false);
  EVENTUALLY(serving.parts().size() == 1);
  scenario.settle();
  CHECK(is_untouched(serving, theirs));
}

CLUSTER_SCENARIO("A user's objects that have the names of the mesh's are reported, and left as they are") {
  Serving serving(scenario);
  const std::vector theirs{
      serving.cluster.create(
          object_of(kinds::service, {.name = mesh_service},
                    "{metadata: {labels: {modelmesh-service: x}}, spec: {ports: [{port: 80}]}}")),
      serving.cluster.create(object_of(kinds::config_map, {.name = constraints_name}, "data: {a: b}")),
      serving.cluster.create(idle_deployment({.name = mesh_service + "-mlserver"}))};
  const auto before = serving.parts();
  serving.cluster.create(mlserver());
  serving.start();
  for (const auto& object : theirs) {
    EVENTUALLY(conflict_is_reported(serving, object));
  }
  CHECK(serving.parts() == before);

  for (const auto& object : theirs) serving.cluster.remove(object.kind(), object.key());
  WITHIN(70s, (serving.parts().size() == 4 && serving.deployment("mlserver").controller()));
}

CLUSTER_SCENARIO("A user's ServiceMonitor of the mesh's name is neither overwritten nor deleted") {
  auto kinds_served = crds();
  kinds_served.push_back(stand_in_crd(service_monitor_kind));
  Serving serving(scenario, kinds_served);
  serving.options.service_monitors = true;
  const auto theirs = serving.cluster.create(
      object_of(service_monitor_kind, {.name = "modelmesh-metrics-monitor"}, "spec: {jobLabel: theirs}"));
  serving.start();
  EVENTUALLY(conflict_is_reported(serving, theirs));
  serving.configure("metrics: {enabled: false}");
  EVENTUALLY(names_in(serving.cluster.get(kinds::service, {.name = mesh_service})["spec"]["ports"]) ==
             Lines{"grpc", "http"});
  scenario.settle();
  CHECK(is_untouched(serving, theirs));
}

CLUSTER_SCENARIO("What KServe writes in the status of an InferenceService stays") {
  Serving serving(scenario);
  serving.start_serving();
  serving.cluster.create(inference_service("m", "{sklearn: {storageUri: 's3://b/m'}}"));
  const auto status = [&] { return serving.isvc("m").tree()["status"]; };
  const auto conditions = [&] { return names_in(serving.isvc("m")["status"]["conditions"], "status"); };
  EVENTUALLY(conditions() == Lines{"True", "True"});
  const auto theirs = parse_yaml(R"(
url: http://m.example.com
address: {url: "http://m.local"}
observedGeneration: 1
components: {transformer: {url: "http://m-transformer"}, predictor: {latestReadyRevision: r}}
modelStatus: {later: field}
conditions:
- {type: TransformerReady, status: "False", reason: Pulling}
- {type: PredictorReady, status: "True", lastTransitionTime: "2024-01-01T00:00:00Z"}
- {type: Ready, status: "False", reason: Pulling, lastTransitionTime: "2024-01-01T00:00:00Z"})");
  scenario.settle();
  const auto shared =
      serving.cluster.patch(inference_service_kind, {.name = "m"}, {{"status", theirs}}, "status");
  scenario.settle();
  REQUIRE(status() == shared.tree()["status"]);

  serving.set_pod_ready(false);
  EVENTUALLY(conditions() == Lines{"False", "False", "False"});
  CHECK(status()["components"] == theirs["components"]);
  for (const auto* field :
       {"/url", "/address", "/observedGeneration", "/modelStatus/later", "/conditions/0", "/conditions/2"})
    CHECK(status()[Json::json_pointer(field)] == theirs[Json::json_pointer(field)]);

  serving.set_pod_ready(true);
  EVENTUALLY(conditions() == Lines{"False", "True", "False"});
  CHECK(status()["url"] == theirs["url"]);
  CHECK(status()["components"]["predictor"].contains("grpcUrl"));
}
