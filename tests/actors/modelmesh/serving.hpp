// What the scenarios of ModelMesh share. The tests play the kubelet and the mesh.
#pragma once

#include <fmt/format.h>

#include <troupe/actors/modelmesh/modelmesh.hpp>
#include <troupe/actors/modelmesh/models/predictor.hpp>
#include <troupe/testing.hpp>

#include "tests/actors/modelmesh/stand_in/network.hpp"
#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

using modelmesh::cluster_runtime_kind;
using modelmesh::inference_service_kind;
using modelmesh::LoadStatus;
using modelmesh::predictor_kind;
using modelmesh::runtime_kind;
using modelmesh::service_monitor_kind;

inline const std::string mesh_service = "modelmesh-serving";
inline const std::string sklearn_spec = "{modelType: {name: sklearn}, storage: {key: minio, path: m.joblib}}";

/// `body` is YAML, such as "spec: {disabled: true}".
Json object_of(const Kind& kind, const Key& key, std::string_view body = "{}");
/// A runtime with the built-in adapter, for sklearn. `changes` is a merge patch.
Json mlserver(const Kind& kind = runtime_kind, std::string_view changes = "{}");
/// One with a puller, for the format "custom".
Json custom_runtime(std::string_view changes = "{}");
/// Annotated for the mesh.
Json inference_service(const std::string& name, const std::string& predictor);
Json secret_of(const Key& key, const StringMap& data);
/// One of a user's, with no pods.
Json idle_deployment(const Key& key);
Json endpoints_of(const std::string& ns, const std::string& ready_ip);
Lines names_in(JsonView list, std::string_view field = "name");

/// The controller's namespace is the scenario's. On real clusters the mesh is reached over gRPC and etcd is
/// real. The manager does not run until start().
class Serving {
 public:
  explicit Serving(Scenario& scenario, const std::vector<Json>& crds = modelmesh::crds());

  void start() const { scenario.start({modelmesh::make_family(options)}); }
  /// Starts with the runtime mlserver, and a ready pod.
  void start_serving();
  void configure(const std::string& yaml) const;
  /// Makes a further namespace for the controller to watch. Call it before start().
  std::string add_namespace(const std::string& suffix);
  void enable(const std::string& space, bool enabled = true) const;
  /// Waits for the Service first.
  void set_pod_ready(bool ready, const std::string& ip = "10.0.0.1", std::string space = "") const;
  /// `key` is under the prefix of the controller's namespace, such as "vmodels/m".
  void put_in_etcd(const std::string& key, const std::string& value = "{}") const;
  /// Real clusters only.
  void serve_mesh(const std::optional<modelmesh::RpcTls>& tls);

  void add_predictor(const std::string& name, const std::string& spec = sklearn_spec) const {
    cluster.create(object_of(predictor_kind, {.name = name}, "spec: " + spec));
  }
  /// A merge patch, as YAML.
  Object edit(const Kind& kind, const Key& key, std::string_view changes) const {
    return cluster.patch(kind, key, parse_yaml(changes));
  }
  modelmesh::PredictorStatus status(const std::string& predictor) const;
  bool loaded(const std::string& predictor) const;
  Object isvc(const std::string& name) const { return cluster.get(inference_service_kind, {.name = name}); }
  Object deployment(const std::string& runtime, const std::string& space = "") const {
    return cluster.get(kinds::deployment, {space, mesh_service + "-" + runtime});
  }
  /// -1 if there is no Deployment.
  std::int64_t replicas(const std::string& runtime, const std::string& space = "") const {
    return deployment(runtime, space)["spec"]["replicas"].integer().value_or(-1);
  }
  /// The `field` of each entry of the pod's `list`.
  Lines in_pod(const std::string& runtime, std::string_view list, std::string_view field = "name") const {
    return names_in(deployment(runtime)["spec"]["template"]["spec"][list], field);
  }
  /// By kind, the UID and content of the Service, tc-config, the etcd Secret and mlserver's Deployment.
  StringMap parts(const std::string& space = "") const;
  /// The types in tc-config.
  std::string constraints() const;
  Object container(const std::string& runtime, std::string_view name) const;
  StringMap environment(const std::string& runtime, std::string_view name) const;
  Lines mounts(const std::string& runtime, std::string_view name) const {
    return names_in(container(runtime, name)["volumeMounts"], "mountPath");
  }

  Scenario& scenario;
  testing::TestCluster& cluster;
  const std::string ns = scenario.ns();
  const std::shared_ptr<StandInMesh> mesh = std::make_shared<StandInMesh>();
  std::shared_ptr<SimulatedRpc> simulated;
  std::shared_ptr<MeshServer> server;
  modelmesh::Options options{.ns = ns, .namespaces = {ns}, .service_monitors = false};
};

}  // namespace troupe::test
