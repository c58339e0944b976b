#include "tests/actors/modelmesh/serving.hpp"

#include <troupe/base/digest.hpp>

#include "tests/actors/modelmesh/etcd_server.hpp"
#include "tests/support/scenario/real.hpp"

namespace troupe::test {
namespace {

using namespace modelmesh;

EtcdServer& shared_etcd() {
  static EtcdServer server;
  return server;
}

/// Real gRPC, with every pod's address leading to one server: Endpoints cannot hold a loopback address.
class PodsOnLoopback final : public RpcNetwork {
 public:
  explicit PodsOnLoopback(std::shared_ptr<MeshServer> server) : server_(std::move(server)) {}

  std::shared_ptr<RpcChannel> open(const RpcTarget& target) override {
    auto local = target;
    for (auto& address : local.addresses) {
      if (!address.starts_with("127.0.0.1:")) address = server_->address();
    }
    return grpc_network()->open(local);
  }

 private:
  std::shared_ptr<MeshServer> server_;
};

Json changed(Json object, std::string_view changes) {
  object.merge_patch(parse_yaml(changes));
  return object;
}

}  // namespace

Json object_of(const Kind& kind, const Key& key, std::string_view body) {
  Json object{{"apiVersion", kind.api_version}, {"kind", kind.name}, {"metadata", {{"name", key.name}}}};
  if (!key.ns.empty()) object["metadata"]["namespace"] = key.ns;
  return changed(std::move(object), body);
}

Json mlserver(const Kind& kind, std::string_view changes) {
  return changed(object_of(kind, {.name = "mlserver"}, R"(
spec:
  multiModel: true
  supportedModelFormats: [{name: sklearn, version: "0", autoSelect: true}]
  protocolVersions: [grpc-v2]
  grpcEndpoint: "port:8085"
  grpcDataEndpoint: "port:8001"
  containers: [{name: mlserver, image: "mlserver:1.3", resources: {limits: {memory: 1Gi}}}]
  builtInAdapter: {serverType: mlserver, runtimeManagementPort: 8001}
)"),
                 changes);
}

Json custom_runtime(std::string_view changes) {
  return changed(object_of(runtime_kind, {.name = "custom"}, R"(
spec:
  multiModel: true
  supportedModelFormats: [{name: custom, autoSelect: true}]
  grpcEndpoint: "port:8001"
  grpcDataEndpoint: "port:8001"
  containers: [{name: modelserver, image: "server:6"}]
)"),
                 changes);
}

Json inference_service(const std::string& name, const std::string& predictor) {
  return object_of(inference_service_kind, {.name = name},
                   "metadata: {annotations: {serving.kserve.io/deploymentMode: ModelMesh}}\n"
                   "spec: {predictor: " +
                       predictor + "}");
}

Json secret_of(const Key& key, const StringMap& data) {
  auto secret = object_of(kinds::secret, key);
  for (const auto& [name, value] : data) secret["data"][name] = base64_encode(value);
  return secret;
}

Json idle_deployment(const Key& key) {
  return object_of(kinds::deployment, key, R"(
spec:
  replicas: 0
  selector: {matchLabels: {app: idle}}
  template: {metadata: {labels: {app: idle}}, spec: {containers: [{name: c, image: c}]}})");
}

Json endpoints_of(const std::string& ns, const std::string& ready_ip) {
  return object_of(kinds::endpoints, {ns, mesh_service},
                   ready_ip.empty() ? "{}"
                                    : "subsets: [{addresses: [{ip: " + ready_ip +
                                          "}], ports: [{name: grpc, port: 8033}]}]");
}

Lines names_in(JsonView list, std::string_view field) {
  Lines names;
  for (const auto entry : list.elements())
    names.push_back(entry[field].is_string() ? entry[field].string() : std::string(entry[field].text()));
  return names;
}

Serving::Serving(Scenario& scenario, const std::vector<Json>& crds)
    : scenario(scenario), cluster(scenario.cluster()) {
  scenario.install(crds);
  for (const auto& leftover : cluster.list(cluster_runtime_kind, ""))
    cluster.remove(cluster_runtime_kind, leftover.key());
  std::string etcd = "http://etcd.test:2379";
  if (dynamic_cast<RealScenario*>(&scenario) != nullptr) {
    etcd = shared_etcd().url();
    serve_mesh({});
  } else {
    options.network = simulated = std::make_shared<SimulatedRpc>(mesh);
    cluster.apply(endpoints_of(ns, ""));
  }
  cluster.apply(secret_of({.name = default_etcd_secret},
                          {{etcd_secret_key, to_text({{"endpoints", etcd}, {"root_prefix", ns}})}}));
}

void Serving::serve_mesh(const std::optional<RpcTls>& tls) {
  server = std::make_shared<MeshServer>(mesh, tls);
  options.network = std::make_shared<PodsOnLoopback>(server);
}

void Serving::start_serving() {
  cluster.create(mlserver());
  start();
  set_pod_ready(true);
}

void Serving::configure(const std::string& yaml) const {
  auto map = object_of(kinds::config_map, {.name = user_config_name});
  map["data"]["config.yaml"] = yaml;
  cluster.apply(map);
}

std::string Serving::add_namespace(const std::string& suffix) {
  const auto& name = options.namespaces.emplace_back(ns + "-" + suffix);
  cluster.create(object_of(kinds::namespace_, {.name = name}));
  if (simulated) cluster.apply(endpoints_of(name, ""));
  return name;
}

void Serving::enable(const std::string& space, bool enabled) const {
  edit(kinds::namespace_, {.name = space},
       fmt::format("metadata: {{labels: {{modelmesh-enabled: '{}'}}}}", enabled));
}

void Serving::set_pod_ready(bool ready, const std::string& ip, std::string space) const {
  if (space.empty()) space = ns;
  EVENTUALLY(cluster.get(kinds::service, {space, mesh_service}));
  if (simulated) {
    cluster.apply(endpoints_of(space, ready ? ip : ""));
    return;
  }
  const Key pod{space, "mesh"};
  cluster.apply(object_of(kinds::pod, pod, R"(
metadata: {labels: {modelmesh-service: modelmesh-serving}}
spec: {nodeName: none, containers: [{name: mm, image: mm, ports: [{name: grpc, containerPort: 8033}]}]})"));
  const Json condition{{"type", "Ready"}, {"status", ready ? "True" : "False"}};
  cluster.patch(kinds::pod, pod, {{"status", {{"podIP", ip}, {"conditions", Json::array({condition})}}}},
                "status");
}

void Serving::put_in_etcd(const std::string& key, const std::string& value) const {
  const auto path = fmt::format("{}/mm/{}/{}", ns, mesh_service, key);
  if (simulated) return simulated->put(path, value);
  shared_etcd().ask({"put", path, value});
}

PredictorStatus Serving::status(const std::string& predictor) const {
  return cluster.get<Predictor>(predictor).value().status;
}

bool Serving::loaded(const std::string& predictor) const {
  const auto now = status(predictor);
  return now.available && now.active_model_state == ModelState::Loaded && !now.last_failure_info;
}

StringMap Serving::parts(const std::string& space) const {
  StringMap found;
  for (const auto& part :
       {cluster.get(kinds::service, {space, mesh_service}),
        cluster.get(kinds::config_map, {space, constraints_name}),
        cluster.get(kinds::secret, {space, default_etcd_secret}), deployment("mlserver", space)}) {
    if (!part) continue;
    const auto content =
        fmt::format("{}{}{}", part["spec"].text(), part["data"].text(), part["binaryData"].text());
    found[part.kind().name] = fmt::format("{} {}", part.uid(), sha1_hex(content));
  }
  return found;
}

std::string Serving::constraints() const {
  return base64_decode(
      cluster.get(kinds::config_map, {.name = constraints_name})["binaryData"]["type_constraints"].string());
}

Object Serving::container(const std::string& runtime, std::string_view name) const {
  const auto stored = deployment(runtime);
  for (const auto each : stored["spec"]["template"]["spec"]["containers"].elements()) {
    if (each["name"].is(name)) return Object::parse(each.text());
  }
  return {};
}

StringMap Serving::environment(const std::string& runtime, std::string_view name) const {
  const auto stored = container(runtime, name);
  StringMap variables;
  for (const auto each : stored["env"].elements()) variables[each["name"].string()] = each["value"].string();
  return variables;
}

}  // namespace troupe::test
