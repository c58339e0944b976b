#include <limits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/config.hpp>
#include <troupe/actors/modelmesh/host/loose_yaml.hpp>
#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe::modelmesh {
namespace {

constexpr int max_uint16 = 65535;

constexpr std::string_view built_in = R"(
inferenceServiceName: modelmesh-serving
inferenceServicePort: 8033
podsPerRuntime: 2
grpcMaxMessageSizeBytes: 16777216
storageSecretName: storage-config
builtInServerTypes: [triton, mlserver, ovms, torchserve]
metrics: {port: 2112, scheme: https}
scaleToZero: {enabled: true, gracePeriodSeconds: 60}
)";

/// Stands in for the defaults file. A real one replaces all of it, since its silence means "off".
std::string usual_defaults(Variant variant) {
  return fmt::format(R"(
headlessService: true
metrics: {{enabled: true}}
modelMeshImage: {{name: kserve/modelmesh, tag: {0}}}
modelMeshResources: {{requests: {{cpu: 300m, memory: 448Mi}}, limits: {{cpu: 3, memory: 448Mi}}}}
storageHelperImage: {{name: kserve/modelmesh-runtime-adapter, tag: {0}, command: [/opt/app/puller]}}
storageHelperResources: {{requests: {{cpu: 50m, memory: 96Mi}}, limits: {{cpu: 2, memory: 512Mi}}}}
restProxy:
  enabled: true
  port: 8008
  image: {{name: kserve/rest-proxy, tag: {0}}}
  resources: {{requests: {{cpu: 50m, memory: 96Mi}}, limits: {{cpu: 1, memory: 512Mi}}}}
)",
                     variant == Variant::main ? "latest" : "v0.12.0");
}

Json layer(std::string_view name, std::string_view text) {
  try {
    return parse_loose_yaml(text);
  } catch (const Error& error) {
    throw error.during(name);
  }
}

int small_number(const Loose& value, int least = 0) {
  return static_cast<int>(value.integer(least, max_uint16));
}

std::string quantity(const Loose& value) {
  const auto text = value.text();
  try {
    return Quantity::parse(text).str();
  } catch (const Error&) {
    value.refuse("expected a quantity, such as 500m or 1Gi");
  }
}

Sidecar sidecar(const Loose& image, const Loose& resources) {
  auto reference = image["name"].text();
  if (const auto digest = image["digest"].text(); !digest.empty()) {
    reference += "@" + digest;
  } else if (const auto tag = image["tag"].text(); !tag.empty()) {
    reference += ":" + tag;
  }
  return {reference,
          image["command"].texts(),
          {quantity(resources["requests"]["cpu"]), quantity(resources["requests"]["memory"]),
           quantity(resources["limits"]["cpu"]), quantity(resources["limits"]["memory"])}};
}

std::optional<MeshEndpoint> mesh_endpoint(const Loose& value, const std::string& own_namespace) {
  constexpr std::string_view scheme = "kube:";
  const auto text = value.text();
  if (text.empty()) return std::nullopt;
  if (!text.starts_with(scheme)) return MeshEndpoint{.address = text};
  const auto start = std::min(text.find_first_not_of('/', scheme.size()), text.size());
  const auto parts = split(std::string_view(text).substr(start), ':');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
    value.refuse("expected HOST:PORT or kube:///SERVICE[.NAMESPACE]:PORT");
  const auto names = split(parts[0], '.');
  return MeshEndpoint{
      .service = {names.size() > 1 ? std::string(names[1]) : own_namespace, std::string(names[0])},
      .port = std::string(parts[1])};
}

void read_service(const Loose& root, const Options& options, Config& config) {
  config.service = root["inferenceServiceName"].text();
  // Checked here, since the Service of the last name is deleted before the server sees this one.
  if (!is_dns_label(config.service) || config.service.front() < 'a')
    root["inferenceServiceName"].refuse("not the name of a Service");
  config.port = small_number(root["inferenceServicePort"], 1);
  config.headless = root["headlessService"].flag();
  config.mesh_endpoint = mesh_endpoint(root["modelMeshEndpoint"], options.ns);
  config.tls_secret = root["tls"]["secretName"].text();
  config.tls_client_auth = trim(root["tls"]["clientAuth"].text());
  config.etcd_secret = root["etcdSecretName"].text();
  if (config.etcd_secret.empty() || options.etcd_secret != default_etcd_secret)
    config.etcd_secret = options.etcd_secret;

  const auto metrics = root["metrics"];
  config.metrics = metrics["enabled"].flag();
  config.metrics_port = small_number(metrics["port"], config.metrics ? 1 : 0);
  config.metrics_scheme = metrics["scheme"].text();
  config.service_monitor = !metrics["disablePrometheusOperatorSupport"].flag() && config.metrics;

  const auto proxy = root["restProxy"];
  config.rest_proxy = proxy["enabled"].flag();
  config.rest_port = small_number(proxy["port"], config.rest_proxy ? 1 : 0);
  config.rest_skip_verify = proxy["skipVerify"].flag();
}

void read_pods(const Loose& root, Config& config) {
  using Limits = std::numeric_limits<std::int64_t>;
  config.pods_per_runtime = small_number(root["podsPerRuntime"]);
  config.scale_to_zero = root["scaleToZero"]["enabled"].flag();
  config.grace_period = std::chrono::seconds(small_number(root["scaleToZero"]["gracePeriodSeconds"]));
  config.mesh_container = sidecar(root["modelMeshImage"], root["modelMeshResources"]);
  config.proxy_container = sidecar(root["restProxy"]["image"], root["restProxy"]["resources"]);
  config.storage_helper = sidecar(root["storageHelperImage"], root["storageHelperResources"]);
  config.storage_secret = root["storageSecretName"].text();
  config.max_message_bytes = root["grpcMaxMessageSizeBytes"].integer(Limits::min(), Limits::max());
  config.access_logging = root["enableAccessLogging"].flag();
  config.allow_any_claim = root["allowAnyPVC"].flag();
  config.service_account = root["serviceAccountName"].text();
  config.server_types = root["builtInServerTypes"].texts();
  config.pod_labels = root["runtimePodLabels"].text_map();
  config.pod_annotations = root["runtimePodAnnotations"].text_map();

  config.payload_processors = root["payloadProcessors"].texts();
  for (const auto& processor : config.payload_processors) {
    if (processor.contains(' ')) root["payloadProcessors"].refuse("an endpoint must not contain a space");
  }
  for (const auto& secret : root["imagePullSecrets"].items())
    config.image_pull_secrets.push_back(secret["name"].text());
  for (const auto& variable : root["internalModelMeshEnvVars"].items())
    config.mesh_variables.emplace_back(variable["name"].text(), variable["value"].text());
}

}  // namespace

std::string user_config_text(const std::optional<Object>& config_map) {
  if (!config_map) return "";
  const auto text = (*config_map)["data"]["config.yaml"];
  if (!text) throw Error(fmt::format("the ConfigMap {} has no key config.yaml", user_config_name));
  return text.string();
}

Config load_config(const Options& options, std::string_view user_text) {
  auto merged = parse_loose_yaml(built_in);
  merge_layer(merged, layer("the defaults file", options.defaults.value_or(usual_defaults(options.variant))));
  merge_layer(merged, layer("config.yaml", user_text));
  Config config;
  read_service(Loose(merged), options, config);
  read_pods(Loose(merged), config);
  (options.defaults ? config.layers : config.missing_layers).insert(defaults_name);
  (trim(user_text).empty() ? config.missing_layers : config.layers).insert(user_config_name);
  return config;
}

}  // namespace troupe::modelmesh
