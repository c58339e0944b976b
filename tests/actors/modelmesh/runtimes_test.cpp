#include "tests/actors/modelmesh/serving.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;
using Catch::VectorContains;

namespace {

const Key mlserver_key{.name = "modelmesh-serving-mlserver"};

/// Stores the Deployment anew as the original does: by updates, under its field manager, with its
/// annotations.
void leave_as_the_original(const Serving& serving) {
  auto stored = serving.deployment("mlserver").tree();
  serving.cluster.remove(kinds::deployment, mlserver_key);
  stored.erase("status");
  for (const auto* field : {"uid", "resourceVersion", "managedFields", "annotations"})
    stored["metadata"].erase(field);
  stored["metadata"]["annotations"] = {{"manifestival", "new"},
                                       {"kubectl.kubernetes.io/last-applied-configuration", to_text(stored)}};
  auto managers = serving.cluster.create(stored).tree()["metadata"]["managedFields"];
  managers[0]["manager"] = "manager";
  serving.cluster.patch(kinds::deployment, mlserver_key, {{"metadata", {{"managedFields", managers}}}});
}

void take_over(Scenario& scenario, Variant variant) {
  Serving serving(scenario);
  serving.options.variant = variant;
  serving.options.defaults = R"(
modelMeshImage: {name: mm, tag: v1}
storageHelperImage: {name: helper, tag: v1}
modelMeshResources: &some {requests: {cpu: 50m, memory: 96Mi}, limits: {cpu: 1, memory: 512Mi}}
storageHelperResources: *some
restProxy: {enabled: true, port: 8008, image: {name: proxy, tag: v1}, resources: *some})";
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY((serving.loaded("m") && serving.replicas("mlserver") == 2));
  CHECK(serving.environment("mlserver", "rest-proxy").contains("REST_PROXY_SKIP_VERIFY") ==
        (variant == Variant::main));
  scenario.stop();
  leave_as_the_original(serving);
  const auto state = [&] {
    return Lines{std::to_string(serving.deployment("mlserver").generation()),
                 std::string(serving.cluster.get(kinds::service, {.name = mesh_service}).resource_version()),
                 std::string(serving.cluster.get(predictor_kind, {.name = "m"}).resource_version()),
                 serving.mesh->vmodel("m")->active_id};
  };
  const auto before = state();

  serving.options.variant = Variant::v0_12;
  serving.start();
  scenario.settle();
  scenario.kill();
  scenario.take_writes();
  serving.start();
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{});
  CHECK(state() == before);

  serving.configure("restProxy: {enabled: false}");
  EVENTUALLY(serving.in_pod("mlserver", "containers") == Lines{"mlserver-adapter", "mlserver", "mm"});
}

}  // namespace

CLUSTER_SCENARIO(
    "A runtime without an adapter gets a puller, and sockets are shared by those that use them") {
  Serving serving(scenario);
  serving.cluster.create(custom_runtime());
  serving.start();
  EVENTUALLY(serving.in_pod("custom", "containers") == Lines{"rest-proxy", "modelserver", "mm", "puller"});
  CHECK(serving.environment("custom", "mm")["INTERNAL_GRPC_PORT"] == "8086");
  CHECK(serving.environment("custom", "puller")["MODEL_SERVER_ENDPOINT"] == "port:8001");

  serving.edit(runtime_kind, {.name = "custom"},
               "spec: {grpcEndpoint: 'unix:///s/a.sock', grpcDataEndpoint: 'unix:///s/a.sock'}");
  EVENTUALLY(serving.environment("custom", "mm")["INTERNAL_SERVING_GRPC_SOCKET_PATH"] == "/s/a.sock");
  CHECK(!serving.environment("custom", "mm").contains("INTERNAL_SERVING_GRPC_PORT"));
  for (const auto* name : {"modelserver", "mm", "puller"})
    CHECK_THAT(serving.mounts("custom", name), VectorContains(std::string("/s")));
}

CLUSTER_SCENARIO("A runtime outlasts its last model by the grace period, unless another comes") {
  Serving serving(scenario);
  serving.configure("scaleToZero: {gracePeriodSeconds: 5}");
  serving.start_serving();
  serving.add_predictor("first");
  EVENTUALLY(serving.replicas("mlserver") == 2);
  const auto generation = serving.deployment("mlserver").generation();
  serving.cluster.remove(predictor_kind, {.name = "first"});
  EVENTUALLY(serving.mesh->size() == 0);
  serving.add_predictor("second");
  EVENTUALLY(serving.loaded("second"));
  if (serving.simulated) scenario.let_pass(1min);
  CHECK(serving.deployment("mlserver").generation() == generation);

  const auto removed = scenario.now();
  serving.cluster.remove(predictor_kind, {.name = "second"});
  WITHIN(6s, serving.replicas("mlserver") == 0);
  CHECK(scenario.now() - removed >= 5s);
}

CLUSTER_SCENARIO(
    "An autoscaled runtime starts at its minimum, and keeps the number that the autoscaler sets") {
  Serving serving(scenario);
  serving.configure("scaleToZero: {gracePeriodSeconds: 0}");
  serving.cluster.create(
      mlserver(runtime_kind, R"(metadata: {annotations: {serving.kserve.io/autoscalerClass: hpa,
    serving.kserve.io/min-scale: "2", serving.kserve.io/max-scale: "4"}})"));
  serving.add_predictor("m");
  serving.start();
  EVENTUALLY(serving.replicas("mlserver") == 2);
  const auto autoscaler = serving.cluster.get(kinds::horizontal_pod_autoscaler, mlserver_key);
  CHECK(autoscaler["spec"]["minReplicas"].integer() == 2);
  CHECK(autoscaler["spec"]["maxReplicas"].integer() == 4);

  serving.edit(kinds::deployment, mlserver_key, "spec: {replicas: 3}");
  serving.edit(runtime_kind, {.name = "mlserver"}, "spec: {nodeSelector: {pool: a}}");
  EVENTUALLY(serving.deployment("mlserver")["spec"]["template"]["spec"]["nodeSelector"]);
  CHECK(serving.replicas("mlserver") == 3);

  auto hiding = serving.cluster.get(runtime_kind, {.name = "mlserver"}).tree();
  hiding["metadata"] = {{"name", "mlserver"}, {"annotations", hiding["metadata"]["annotations"]}};
  auto hidden = hiding;
  hidden["kind"] = cluster_runtime_kind.name;
  hiding["metadata"]["annotations"]["serving.kserve.io/max-scale"] = "5";
  const auto is_owned_by = [&](const Object& runtime) {
    const auto stored = serving.cluster.get(kinds::horizontal_pod_autoscaler, mlserver_key);
    return stored.controller()["uid"].is(runtime.uid());
  };
  const auto of_cluster = serving.cluster.create(hidden);
  serving.cluster.remove(runtime_kind, {.name = "mlserver"});
  EVENTUALLY(is_owned_by(of_cluster));
  const auto own = serving.cluster.create(hiding);
  EVENTUALLY(is_owned_by(own));

  serving.cluster.remove(predictor_kind, {.name = "m"});
  EVENTUALLY(serving.replicas("mlserver") == 0);
  CHECK(!serving.cluster.get(kinds::horizontal_pod_autoscaler, mlserver_key));
}

CLUSTER_SCENARIO("Claims are mounted in order, and one that a model names only once it exists") {
  Serving serving(scenario);
  serving.configure("allowAnyPVC: true");
  serving.cluster.create(secret_of({.name = "storage-config"}, {{"one", R"({"type": "pvc", "name": "b"})"},
                                                                {"two", R"({"type": "pvc", "name": "a"})"},
                                                                {"odd", R"({"type": "s3", "port": 9000})"},
                                                                {"torn", "{hunter2"}}));
  serving.cluster.create(
      inference_service("m", "{model: {modelFormat: {name: sklearn}, storageUri: 'pvc://c/m'}}"));
  serving.start_serving();
  EVENTUALLY(serving.replicas("mlserver") == 2);
  CHECK(serving.mounts("mlserver", "mlserver") == Lines{"/models", "/pvc_mounts/a", "/pvc_mounts/b"});

  serving.cluster.create(
      object_of(kinds::persistent_volume_claim, {.name = "c"},
                "spec: {accessModes: [ReadOnlyMany], resources: {requests: {storage: 1Gi}}}"));
  EVENTUALLY(serving.mounts("mlserver", "mlserver-adapter") ==
             Lines{"/models", "/pvc_mounts/a", "/pvc_mounts/b", "/pvc_mounts/c", "/storage-config"});

  serving.cluster.apply(
      secret_of({.name = "storage-config"}, {{"more", R"({"type": "pvc", "name": "d.e"})"}}));
  EVENTUALLY(serving.mounts("mlserver", "mlserver").back() == "/pvc_mounts/d.e");
  CHECK_THAT(scenario.logs(), !Contains("hunter2"));
}

CLUSTER_SCENARIO("A namespace's own runtime hides the cluster's of that name") {
  Serving serving(scenario);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  const auto owned_by = [&](const Kind& kind, std::string_view image) {
    return serving.deployment("mlserver").controller()["kind"].is(kind.name) &&
           serving.container("mlserver", "mlserver")["image"].is(image);
  };
  EVENTUALLY(owned_by(cluster_runtime_kind, "mlserver:1.3"));
  serving.cluster.create(mlserver(runtime_kind, "spec: {containers: [{name: mlserver, image: own}]}"));
  EVENTUALLY(owned_by(runtime_kind, "own"));
  serving.cluster.remove(runtime_kind, {.name = "mlserver"});
  EVENTUALLY(owned_by(cluster_runtime_kind, "mlserver:1.3"));
  CHECK_THAT(serving.constraints(),
             Contains(R"("mt:sklearn:0|pv:v2":{"required":["mt:sklearn:0","pv:v2"]})"));

  serving.edit(cluster_runtime_kind, {.name = "mlserver"}, "spec: {disabled: true}");
  EVENTUALLY(!serving.deployment("mlserver"));
  EVENTUALLY(serving.constraints() == R"({"_default":{"required":["_no_runtime"]}})");
}

CLUSTER_SCENARIO("A bad runtime gets no Deployment, and keeps no other from getting one") {
  Serving serving(scenario);
  serving.cluster.create(custom_runtime(
      "{metadata: {name: port}, spec: {containers: [{name: s, image: s, ports: [{containerPort: 8080}]}]}}"));
  serving.cluster.create(custom_runtime("spec: {grpcEndpoint: null}"));
  serving.cluster.create(mlserver());
  serving.start();
  EVENTUALLY(serving.deployment("mlserver"));
  EVENTUALLY((scenario.logs().contains("8080") && scenario.logs().contains("needs a grpcEndpoint")));
  CHECK(serving.cluster.list(kinds::deployment).size() == 1);
}

CLUSTER_SCENARIO("Drift in a Deployment is undone, but what others add to it stays") {
  Serving serving(scenario);
  serving.cluster.create(mlserver());
  serving.start();
  EVENTUALLY(serving.deployment("mlserver"));
  serving.edit(kinds::deployment, mlserver_key,
               "spec: {template: {metadata: {annotations: {restartedAt: now}}, spec: "
               "{terminationGracePeriodSeconds: 1}}}");
  EVENTUALLY(
      serving.deployment("mlserver")["spec"]["template"]["spec"]["terminationGracePeriodSeconds"].integer() ==
      90);
  CHECK(serving.deployment("mlserver")["spec"]["template"]["metadata"]["annotations"]["restartedAt"]);

  serving.configure("inferenceServiceName: renamed");
  EVENTUALLY(!serving.deployment("mlserver"));
  CHECK(serving.cluster.get(kinds::deployment, {.name = "renamed-mlserver"}));
  EVENTUALLY(!serving.cluster.get(kinds::service, {.name = mesh_service}));
}

CLUSTER_SCENARIO("What the original's last release left is taken over untouched, and can still be changed") {
  take_over(scenario, Variant::v0_12);
}

CLUSTER_SCENARIO("What the original's last commit left is taken over untouched, and can still be changed") {
  take_over(scenario, Variant::main);
}
