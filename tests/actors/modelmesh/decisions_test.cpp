#include <troupe/actors/modelmesh/host/startup.hpp>
#include <troupe/actors/modelmesh/models/inference_service.hpp>
#include <troupe/actors/modelmesh/runtimes/pod.hpp>
#include <troupe/actors/modelmesh/runtimes/scaling.hpp>
#include <troupe/base/digest.hpp>

#include "tests/actors/modelmesh/serving.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

TEST_CASE("A runtime's autoscaling annotations are refused in the original's words") {
  const auto [annotations, spec, message] = GENERATE(table<std::string, std::string, std::string>({
      {"autoscalerClass: external", "{}", "unknown autoscaler class [external]"},
      {"autoscalerClass: none", "{}", "[none] is not a supported autoscaler class type.\n"},
      {"autoscalerClass: hpa, metrics: rps", "{}", "[rps] is not a supported metric.\n"},
      {"targetUtilizationPercentage: '101'", "{}",
       "The target utilization percentage should be a [1-100] integer."},
      {"autoscalerClass: hpa", "{replicas: 1}",
       "Autoscaler is enabled and also replicas variable set. You can not set both."},
      {"autoscalerClass: hpa, min-scale: x", "{}", "The min replicas should be a integer."},
      {"autoscalerClass: hpa, min-scale: '0'", "{}", "The min replicas should be more than 0"},
      {"autoscalerClass: hpa, max-scale: x", "{}", "The max replicas should be a integer."},
      {"autoscalerClass: hpa, min-scale: '2'", "{}",
       "The max replicas should be same or bigger than min replicas."},
      {"autoscalerClass: hpa, min-scale: '2', max-scale: '2', metrics: memory", "{}", ""},
      {"autoscalerClass: external", "{multiModel: false}", ""},
  }));
  auto runtime = mlserver(runtime_kind, "spec: " + spec);
  const auto given = parse_yaml("{" + annotations + "}");
  for (const auto& [name, value] : given.items())
    runtime["metadata"]["annotations"]["serving.kserve.io/" + name] = value;
  CHECK(objection_to(decode<Runtime>(Object::from(runtime))) == message);
}

TEST_CASE("A storage URI becomes a path and parameters") {
  const auto [uri, path, parameters] = GENERATE(table<std::string, std::string, std::string>({
      {"S3://Bucket/a/b?x#y", "a/b", "{type: s3, bucket: Bucket}"},
      {"gs://b", "", "{type: gcs, bucket: b}"},
      {"pvc://claim//m%2Fn", "/m/n", "{type: pvc, name: claim}"},
      {"https://acct.blob.core.windows.net/box/a/b", "a/b",
       "{type: azure, account_name: acct, container: box}"},
      {"http://u:p@h:81/a?q=1#f", "a", "{type: http, url: 'http://u:p@h:81?q=1#f'}"},
  }));
  const auto model =
      model_of_inference_service(Object::from(inference_service("m", "{onnx: {storageUri: '" + uri + "'}}")));
  REQUIRE(model->problem == "");
  CHECK(model->spec.model_type.name == "onnx");
  CHECK(model->spec.storage->path == path);
  CHECK(Json(*model->spec.storage->parameters) == parse_yaml(parameters));
}

TEST_CASE("The mesh's data plane is configured with the original's bytes") {
  CHECK(sha1_hex(dataplane_config()) == "6935920060e2d86197a947ad852bf43eea6d6356");
}

TEST_CASE("The configuration is read as loosely as the original reads it") {
  const auto config = load_config({}, R"(
PODSPERRUNTIME: "3"
unknown: ignored
modelMeshImage: {tag: 1.0}
restProxy: {enabled: no, image: {digest: "sha256:1"}}
builtInServerTypes: a,b
runtimePodLabels: {Team: true}
modelMeshResources: {limits: {cpu: 0.5}}
modelMeshEndpoint: kube:///mesh.far:grpc
)");
  CHECK(config.pods_per_runtime == 3);
  CHECK(config.mesh_container.image == "kserve/modelmesh:1");
  CHECK(config.proxy_container.image == "kserve/rest-proxy@sha256:1");
  CHECK(!config.rest_proxy);
  CHECK(config.server_types == Lines{"a", "b"});
  CHECK(config.pod_labels == StringMap{{"team", "1"}});
  CHECK(config.mesh_container.resources == Resources{"300m", "448Mi", "500m", "448Mi"});
  CHECK(config.mesh_endpoint == MeshEndpoint{.service = {"far", "mesh"}, .port = "grpc"});
}

TEST_CASE("A bad configuration is refused with its key") {
  const auto [text, key] = GENERATE(table<std::string, std::string>({
      {"podsPerRuntime: [1]", "podsPerRuntime"},
      {"modelMeshResources: {limits: {cpu: lots}}", "modelMeshResources.limits.cpu"},
      {"payloadProcessors: ['http://a http://b']", "payloadProcessors"},
      {"inferenceServiceName: Not_A_Name", "inferenceServiceName"},
      {"a: [", "config.yaml"},
  }));
  CHECK_THROWS_WITH(load_config({}, text), Contains(key));
}

TEST_CASE("The original's variables choose the namespace, the scope and the controller's Deployment") {
  CHECK(options_from({}, "").ns == "model-serving");
  const auto options =
      options_from({{"POD_NAME", "my-controller-5d9c-x7k2p"}, {"NAMESPACE_SCOPE", "true"}}, "of-the-pod\n");
  CHECK(options.ns == "of-the-pod");
  CHECK(options.deployment == "my-controller");
  CHECK(!options.cluster_scope);
  CHECK(!options.cluster_runtimes);
}

TEST_CASE("A claim's volume keeps the name that running pods have") {
  CHECK(volume_of_claim("models", {}) == "models");
  CHECK(volume_of_claim("d.e", {}) == "mm-d-e-e67adc8234");
  CHECK(volume_of_claim("models-dir", {}) == "mm-models-dir-d4d2d1fa48");
}
