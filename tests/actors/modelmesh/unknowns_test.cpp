// What cannot be seen or read is not taken for absent.
#include <troupe/actors/modelmesh/host/startup.hpp>

#include "tests/actors/modelmesh/serving.hpp"
#include "tests/support/stand_in_crd.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

namespace {

const std::string sklearn_model = "{sklearn: {storageUri: 's3://b/m'}}";
const std::string no_grace = "scaleToZero: {gracePeriodSeconds: 0}";

/// With the questions that `troupe run` asks first.
void start_as_the_program(const Serving& serving) {
  auto family = make_family(serving.options);
  family.options().prepare = [options = serving.options](Client& hub, std::function<void()>) -> Task<Family> {
    co_return make_family(co_await fit_to_cluster(hub, options, {}));
  };
  serving.scenario.start({family});
}

Json crd_of(const Kind& kind) {
  const auto all = crds();
  return *std::ranges::find_if(all,
                               [&](const Json& crd) { return crd["spec"]["names"]["kind"] == kind.name; });
}

/// So that the server stores what the controller cannot decode.
std::vector<Json> crds_that_check_nothing() {
  auto all = crds();
  for (auto& crd : all) {
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {
        {"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
  }
  return all;
}

void await_pods(Serving& serving, const std::string& ns = "") {
  auto& scenario = serving.scenario;
  EVENTUALLY((serving.parts(ns).size() == 4 && serving.replicas("mlserver", ns) > 0));
  scenario.settle();
}

}  // namespace

SIMULATED_SCENARIO("A gateway that refuses one kind costs the mesh nothing, at the start or later") {
  Serving serving(scenario);
  auto& hub = static_cast<testing::SimCluster&>(serving.cluster);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.configure(no_grace);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  auto model = inference_service("m", sklearn_model);
  model["metadata"]["namespace"] = team;
  serving.cluster.create(model);
  start_as_the_program(serving);
  serving.set_pod_ready(true, "10.0.0.1", team);
  await_pods(serving, team);
  const auto before = serving.parts(team);

  int number = 0;
  for (const auto& kind : {cluster_runtime_kind, inference_service_kind, kinds::secret, kinds::config_map,
                           kinds::namespace_, kinds::service}) {
    for (const int status : {404, 403}) {
      CAPTURE(kind.name, status);
      hub.block_reads(kind, status);
      scenario.let_pass(2min);
      REQUIRE(serving.parts(team) == before);
      start_as_the_program(serving);
      scenario.let_pass(2min);
      REQUIRE(serving.parts(team) == before);

      hub.recover();
      model["metadata"]["name"] = fmt::format("m{}", ++number);
      serving.cluster.create(model);
      WITHIN(2min, serving.mesh->size() == number + 1UZ);
    }
  }
}

SIMULATED_SCENARIO(
    "In namespace scope a refusal of the cluster's runtimes is waited out only if one is in use") {
  Serving serving(scenario);
  auto& hub = static_cast<testing::SimCluster&>(serving.cluster);
  serving.options.cluster_scope = serving.options.cluster_runtimes = false;
  serving.cluster.create(idle_deployment({.name = controller_name}));
  serving.cluster.create(mlserver(cluster_runtime_kind));
  hub.block_reads(cluster_runtime_kind, 403);
  start_as_the_program(serving);
  EVENTUALLY(serving.parts().contains("Service"));
  hub.recover();
  start_as_the_program(serving);
  EVENTUALLY(serving.parts().size() == 4);
  const auto before = serving.parts();

  hub.block_reads(cluster_runtime_kind, 403);
  start_as_the_program(serving);
  scenario.let_pass(2min);
  REQUIRE(serving.parts() == before);
  hub.recover();
  serving.add_predictor("m");
  WITHIN(2min, serving.replicas("mlserver") == 2);
}

SIMULATED_SCENARIO("A runtime stays up past its grace period while a kind of model cannot be read") {
  Serving serving(scenario);
  auto& hub = static_cast<testing::SimCluster&>(serving.cluster);
  serving.start_serving();
  serving.add_predictor("m");
  await_pods(serving);
  serving.cluster.remove(predictor_kind, {.name = "m"});
  scenario.let_pass(1s);
  hub.block_reads(inference_service_kind, 403);
  scenario.let_pass(5min);
  CHECK(serving.replicas("mlserver") == 2);
  hub.recover();
  WITHIN(2min, serving.replicas("mlserver") == 0);
}

SIMULATED_SCENARIO("InferenceServices whose CRD comes after the start are served") {
  Serving serving(scenario);
  scenario.uninstall(crd_of(inference_service_kind));
  serving.cluster.create(mlserver());
  start_as_the_program(serving);
  EVENTUALLY(serving.replicas("mlserver") == 0);
  scenario.install(crds());
  scenario.let_pass(2s);
  serving.cluster.create(inference_service("m", sklearn_model));
  WITHIN(2min, serving.replicas("mlserver") == 2);
}

SIMULATED_SCENARIO(
    "The cluster's runtimes and ServiceMonitors are used when their CRDs come after the start") {
  Serving serving(scenario);
  serving.options.service_monitors = true;
  serving.cluster.create(idle_deployment({.name = controller_name}));
  for (const bool cluster_scope : {true, false}) {
    CAPTURE(cluster_scope);
    scenario.stop();
    serving.options.cluster_scope = serving.options.cluster_runtimes = cluster_scope;
    scenario.uninstall(crd_of(cluster_runtime_kind));
    scenario.uninstall(stand_in_crd(service_monitor_kind));
    serving.cluster.remove(kinds::deployment, {.name = mesh_service + "-mlserver"});
    start_as_the_program(serving);
    scenario.let_pass(1min);
    scenario.install({crd_of(cluster_runtime_kind), stand_in_crd(service_monitor_kind)});
    scenario.let_pass(2s);
    serving.cluster.create(mlserver(cluster_runtime_kind));
    WITHIN(2min, (serving.deployment("mlserver") && !serving.cluster.list(service_monitor_kind).empty()));
  }
}

CLUSTER_SCENARIO("Models that go with their CRD stay in the mesh, and keep their runtime up") {
  Serving serving(scenario);
  serving.configure(no_grace);
  serving.start_serving();
  serving.cluster.create(inference_service("m", sklearn_model));
  await_pods(serving);
  EVENTUALLY(serving.mesh->size() == 1);
  const auto before = serving.parts();
  scenario.uninstall(crd_of(inference_service_kind));
  scenario.settle();
  scenario.install(crds());
  scenario.settle();
  CHECK(serving.parts() == before);
  CHECK(serving.mesh->size() == 1);
  if (!serving.simulated) return;
  WITHIN(25min, (serving.replicas("mlserver") == 0 && serving.mesh->size() == 0));
}

CLUSTER_SCENARIO("Runtimes that go with their CRD leave tc-config and the etcd Secret") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  EVENTUALLY(serving.parts(team).size() == 4);
  const auto shared = [&] {
    auto parts = serving.parts(team);
    parts.erase("Deployment");
    return parts;
  };
  const auto before = shared();
  scenario.uninstall(crd_of(cluster_runtime_kind));
  scenario.settle();
  CHECK(shared() == before);
  scenario.restart();
  scenario.settle();
  CHECK(shared() == before);
}

CLUSTER_SCENARIO("A namespace loses tc-config and the etcd Secret with its last runtime") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  EVENTUALLY(serving.parts(team).size() == 4);
  serving.cluster.remove(cluster_runtime_kind, {.name = "mlserver"});
  EVENTUALLY(serving.parts(team).size() == 1);
}

CLUSTER_SCENARIO("The cluster's runtimes keep their types in tc-config while they are not watched") {
  Serving serving(scenario);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  EVENTUALLY(serving.parts().size() == 4);
  serving.options.cluster_runtimes = false;
  serving.start();
  serving.cluster.create(custom_runtime());
  EVENTUALLY(serving.constraints().contains("mt:custom"));
  CHECK_THAT(serving.constraints(), Contains("mt:sklearn"));
}

SIMULATED_SCENARIO("A runtime that cannot be decoded keeps its Deployment and its types") {
  Serving serving(scenario, crds_that_check_nothing());
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  serving.add_predictor("m");
  await_pods(serving);
  const auto before = serving.parts();
  for (const auto* change : {"spec: {replicas: many}", "spec: {replicas: null, multiModel: 'true'}"}) {
    serving.edit(cluster_runtime_kind, {.name = "mlserver"}, change);
    scenario.settle();
    CHECK(serving.parts() == before);
  }
}

SIMULATED_SCENARIO("A model in the mesh that can no longer be read keeps its runtime's pods and claims") {
  Serving serving(scenario, crds_that_check_nothing());
  serving.configure(no_grace + "\nallowAnyPVC: true");
  serving.cluster.create(
      object_of(kinds::persistent_volume_claim, {.name = "c"},
                "spec: {accessModes: [ReadOnlyMany], resources: {requests: {storage: 1Gi}}}"));
  serving.cluster.create(custom_runtime());
  serving.start_serving();
  serving.cluster.create(inference_service("m", "{sklearn: {storageUri: 'pvc://c/m'}}"));
  await_pods(serving);
  const auto before = serving.parts();
  for (const auto* predictor : {"{sklearn: {storageUri: 'pcv://c/m'}}", "{sklearn: null, sklaern: {}}"}) {
    serving.edit(inference_service_kind, {.name = "m"}, fmt::format("spec: {{predictor: {}}}", predictor));
    scenario.settle();
    CHECK(serving.parts() == before);
    CHECK(serving.replicas("custom") == 0);
  }
  serving.cluster.remove(inference_service_kind, {.name = "m"});
  EVENTUALLY(serving.replicas("mlserver") == 0);

  serving.add_predictor("p");
  await_pods(serving);
  serving.cluster.patch(predictor_kind, {.name = "p"}, parse_yaml("status: {activeModelState: Newer}"),
                        "status");
  scenario.settle();
  CHECK(serving.replicas("mlserver") == 2);
}

SIMULATED_SCENARIO("A storage entry that no longer parses unmounts no claim") {
  Serving serving(scenario);
  const auto store = [&](const std::string& entry) {
    serving.cluster.apply(secret_of({.name = "storage-config"}, {{"one", entry}}));
  };
  store(R"({"type": "pvc", "name": "a"})");
  serving.start_serving();
  EVENTUALLY(serving.mounts("mlserver", "mlserver") == Lines{"/models", "/pvc_mounts/a"});
  store(R"({"type": "pvc", "name": "a")");
  EVENTUALLY(scenario.logs().contains("skipped a storage entry"));
  scenario.settle();
  CHECK(serving.mounts("mlserver", "mlserver") == Lines{"/models", "/pvc_mounts/a"});
  store(R"({"type": "s3"})");
  EVENTUALLY(serving.mounts("mlserver", "mlserver") == Lines{"/models"});
}

SIMULATED_SCENARIO("A bound that is no number leaves the autoscaler as it is") {
  Serving serving(scenario);
  serving.cluster.create(mlserver(
      runtime_kind,
      "metadata: {annotations: {serving.kserve.io/autoscalerClass: hpa, serving.kserve.io/max-scale: '8'}}"));
  serving.add_predictor("m");
  serving.start();
  await_pods(serving);
  serving.edit(runtime_kind, {.name = "mlserver"},
               "metadata: {annotations: {serving.kserve.io/max-scale: 1O}}");
  scenario.settle();
  CHECK(serving.cluster.list(kinds::horizontal_pod_autoscaler).at(0)["spec"]["maxReplicas"].integer() == 8);
}

SIMULATED_SCENARIO("An etcd Secret that is missing, empty or misnamed changes no copy and no pod") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  EVENTUALLY(serving.parts(team).size() == 4);
  const auto before = serving.parts(team);
  for (const auto* text : {R"({"endpoints": ""})", "{"}) {
    serving.cluster.apply(secret_of({.name = default_etcd_secret}, {{etcd_secret_key, text}}));
    scenario.settle();
    CHECK(serving.parts(team) == before);
  }
  serving.cluster.remove(kinds::secret, {.name = default_etcd_secret});
  serving.configure("etcdSecretName: misspelt");
  EVENTUALLY(scenario.logs().contains("misspelt"));
  scenario.settle();
  CHECK(serving.parts(team) == before);
}

SIMULATED_SCENARIO("A configuration that is emptied, or is missing at a start, does not bring the defaults") {
  Serving serving(scenario);
  serving.configure("podsPerRuntime: 3\nheadlessService: false");
  serving.cluster.create(mlserver());
  serving.add_predictor("m");
  serving.start();
  await_pods(serving);
  const auto before = serving.parts();

  serving.configure("\n");
  scenario.settle();
  REQUIRE(serving.parts() == before);
  scenario.restart();
  scenario.settle();
  REQUIRE(serving.parts() == before);
  scenario.stop();
  serving.cluster.remove(kinds::config_map, {.name = user_config_name});
  serving.start();
  scenario.settle();
  REQUIRE(serving.parts() == before);
  CHECK_THAT(scenario.logs(), Contains("was configured by model-serving-config"));

  serving.configure("{}");
  EVENTUALLY(serving.replicas("mlserver") == 2);
}

CLUSTER_SCENARIO("A configuration that goes with the controller's namespace stays in force in the others") {
  Serving serving(scenario);
  const auto home = serving.options.ns = serving.add_namespace("home");
  serving.cluster.create(
      secret_of({home, default_etcd_secret}, {{etcd_secret_key, R"({"endpoints": "127.0.0.1:1"})"}}));
  serving.cluster.create(
      object_of(kinds::config_map, {home, user_config_name}, "data: {config.yaml: 'podsPerRuntime: 3'}"));
  serving.enable(serving.ns);
  serving.cluster.remove(kinds::secret, {.name = default_etcd_secret});
  serving.cluster.create(mlserver());
  serving.add_predictor("m");
  serving.start();
  await_pods(serving);
  const auto before = serving.parts();
  serving.cluster.remove(kinds::namespace_, {.name = home});
  WITHIN(30s, !serving.cluster.get(kinds::config_map, {home, user_config_name}));
  scenario.let_pass(1s);
  CHECK(serving.parts() == before);
  scenario.stop();
}

CLUSTER_SCENARIO("Defaults that are not mounted are read from their ConfigMap, and missed if that goes") {
  Serving serving(scenario);
  const Key defaults{.name = "model-serving-config-defaults"};
  serving.cluster.create(object_of(kinds::config_map, defaults, R"(
data:
  config-defaults.yaml: |
    modelMeshImage: {name: mm, tag: v1}
    storageHelperImage: {name: helper, tag: v1}
    modelMeshResources: &some {requests: {cpu: 50m, memory: 96Mi}, limits: {cpu: 1, memory: 512Mi}}
    storageHelperResources: *some
    restProxy: {resources: *some})"));
  serving.cluster.create(mlserver());
  start_as_the_program(serving);
  EVENTUALLY(serving.container("mlserver", "mm")["image"].is("mm:v1"));
  scenario.settle();
  const auto before = serving.parts();

  serving.cluster.remove(kinds::config_map, defaults);
  start_as_the_program(serving);
  EVENTUALLY(scenario.logs().contains("was configured by model-serving-config-defaults"));
  scenario.settle();
  REQUIRE(serving.parts() == before);

  serving.edit(kinds::service, {.name = mesh_service},
               "metadata: {annotations: {modelmesh-controller/configured-by: null}}");
  EVENTUALLY(serving.container("mlserver", "mm")["image"].is("kserve/modelmesh:v0.12.0"));
}
