#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/runtimes/pod.hpp>
#include <troupe/base/digest.hpp>
#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::modelmesh {
namespace {

constexpr int puller_port = 8086;
constexpr auto tls_folder = "/opt/kserve/mmesh/tls";
constexpr auto constraints_folder = "/etc/watson/mmesh/config";
constexpr auto key_value_store = "etcd:/opt/kserve/mmesh/etcd/etcd_connection";

/// "port:N" or "unix:PATH".
struct Endpoint {
  std::string text;
  std::string port;
  std::string socket;

  bool is_socket() const { return !socket.empty(); }
};

Endpoint parse_endpoint(std::string_view field, const std::string& text) {
  if (text.starts_with("port:") && text.size() > 5 &&
      text.find_first_not_of("0123456789", 5) == std::string::npos)
    return {.text = text, .port = text.substr(5)};
  const std::size_t start = text.starts_with("unix://") ? 7 : 5;
  if (text.starts_with("unix:") && text.size() > start) return {.text = text, .socket = text.substr(start)};
  refuse_runtime(fmt::format("its {} must be port:NUMBER or unix:PATH", field));
}

std::string folder_of(const std::string& socket) {
  auto folder = std::filesystem::path(socket).parent_path().lexically_normal().string();
  if (folder.size() > 1 && folder.back() == '/') folder.pop_back();
  return folder.empty() ? "." : folder;
}

struct Endpoints {
  explicit Endpoints(const RuntimeSpec& spec) {
    if (!spec.grpc_endpoint && !spec.built_in_adapter) refuse_runtime("it needs a grpcEndpoint");
    management = parse_endpoint("grpcEndpoint", spec.grpc_endpoint.value_or("port:8085"));
    if (spec.built_in_adapter && management.is_socket())
      refuse_runtime("with a builtInAdapter, its grpcEndpoint must be a port");
    if (management.is_socket()) socket_folder = folder_of(management.socket);
    if (!spec.grpc_data_endpoint) return;
    data = parse_endpoint("grpcDataEndpoint", *spec.grpc_data_endpoint);
    if (!data->is_socket()) return;
    if (management.is_socket() && socket_folder != folder_of(data->socket))
      refuse_runtime("its two sockets must share a folder");
    socket_folder = folder_of(data->socket);
  }

  Endpoint management;
  std::optional<Endpoint> data;
  std::string socket_folder;  ///< Empty if neither is a socket.
};

/// A list in which a later entry replaces the one with its key, in place. An apply takes no key twice.
class KeyedList {
 public:
  void put(const std::string& key, Json entry) {
    const auto [place, is_new] = places_.try_emplace(key, entries_.size());
    entries_[place->second] = std::move(entry);
  }
  const Json& entries() const { return entries_; }

 private:
  Json entries_ = Json::array();
  std::map<std::string, std::size_t> places_;
};

class Environment : public KeyedList {
 public:
  template <class Value>
  void set(const std::string& name, const Value& value) {
    Json entry{{"name", name}};
    if (auto text = fmt::format("{}", value); !text.empty()) entry["value"] = std::move(text);
    put(name, std::move(entry));
  }
  void set_from(const std::string& name, const char* source, Json reference) {
    put(name, {{"name", name}, {"valueFrom", {{source, std::move(reference)}}}});
  }
  void set_endpoint(const std::string& prefix, const Endpoint& endpoint) {
    set(prefix + (endpoint.is_socket() ? "_SOCKET_PATH" : "_PORT"),
        endpoint.is_socket() ? endpoint.socket : endpoint.port);
  }
  void set_all(const Json& variables) {
    for (const auto& variable : variables) put(variable.at("name"), variable);
  }
};

Json mount(std::string_view volume, std::string_view path) { return {{"name", volume}, {"mountPath", path}}; }
Json read_only(std::string_view volume, std::string_view path) {
  return {{"name", volume}, {"mountPath", path}, {"readOnly", true}};
}
Json port(std::string_view name, int number) { return {{"name", name}, {"containerPort", number}}; }
Json no_capabilities() { return {{"capabilities", {{"drop", Json::array({"ALL"})}}}}; }
/// Keeps a container up until the mesh has moved its models elsewhere.
Json waits_for_mesh() { return {{"preStop", {{"httpGet", {{"path", "/prestop"}, {"port", 8090}}}}}}; }

Json probe(std::string_view path, int delay, int period, int timeout) {
  return {{"httpGet", {{"path", path}, {"port", 8089}}},
          {"initialDelaySeconds", delay},
          {"periodSeconds", period},
          {"timeoutSeconds", timeout}};
}

Json container(std::string_view name, const Sidecar& sidecar, const Environment& environment) {
  const auto& resources = sidecar.resources;
  return {{"name", name},
          {"image", sidecar.image},
          {"env", environment.entries()},
          {"resources",
           {{"requests", {{"cpu", resources.cpu_request}, {"memory", resources.memory_request}}},
            {"limits", {{"cpu", resources.cpu_limit}, {"memory", resources.memory_limit}}}}}};
}

class Builder {
 public:
  explicit Builder(const PodInputs& inputs)
      : inputs_(inputs), spec_(inputs.runtime.spec), config_(inputs.config), endpoints_(spec_) {}

  Json containers() const {
    KeyedList servers;
    for (const auto& given : spec_.containers) servers.put(given.at("name"), server(given));
    auto all = servers.entries();
    if (spec_.built_in_adapter) all.push_back(adapter(*spec_.built_in_adapter, servers.entries()));
    if (config_.rest_proxy) all.push_back(rest_proxy());
    // The original starts with the mesh's container, and then swaps it with the last.
    if (!all.empty()) std::rotate(all.begin(), all.end() - 1, all.end());
    all.push_back(mesh());
    if (spec_.uses_puller()) all.push_back(puller());
    return all;
  }

 private:
  bool has_tls() const { return !config_.tls_secret.empty(); }
  bool has_data_socket() const { return endpoints_.data && endpoints_.data->is_socket(); }
  Json socket_mount() const { return mount("domain-socket", endpoints_.socket_folder); }

  void mount_claims(Json& mounts) const {
    for (const auto& claim : inputs_.claims)
      mounts.push_back(read_only(volume_of_claim(claim, spec_), "/pvc_mounts/" + claim));
  }

  Json model_mounts() const {
    auto mounts = Json::array({mount("models-dir", "/models")});
    mount_claims(mounts);
    return mounts;
  }

  void set_tls(Environment& environment) const {
    if (!has_tls()) return;
    environment.set("MM_TLS_KEY_CERT_PATH", fmt::format("{}/tls.crt", tls_folder));
    environment.set("MM_TLS_PRIVATE_KEY_PATH", fmt::format("{}/tls.key", tls_folder));
    if (config_.tls_client_auth.empty()) return;
    environment.set("MM_TLS_CLIENT_AUTH", config_.tls_client_auth);
    const auto authority = inputs_.tls_has_authority ? fmt::format(",{}/ca.crt", tls_folder) : "";
    environment.set("MM_TLS_TRUST_CERT_PATH", fmt::format("{}/tls.crt{}", tls_folder, authority));
  }

  Json server(Json given) const {
    if (given["securityContext"].is_null()) given["securityContext"] = no_capabilities();
    given["lifecycle"] = waits_for_mesh();
    auto mounts = model_mounts();
    for (const auto& own : given["volumeMounts"]) mounts.push_back(own);
    if (!endpoints_.socket_folder.empty()) mounts.push_back(socket_mount());
    given["volumeMounts"] = std::move(mounts);
    if (given.contains("env")) {
      Environment environment;
      environment.set_all(given["env"]);
      given["env"] = environment.entries();
    }
    return given;
  }

  Json adapter(const Adapter& settings, const Json& servers) const {
    const auto& type = settings.server_type;
    const auto served =
        std::ranges::find_if(servers, [&](const Json& each) { return each.at("name") == type; });
    const auto image = served->value("image", "");
    Environment environment;
    environment.set("ADAPTER_PORT", endpoints_.management.port);
    environment.set("RUNTIME_PORT", settings.runtime_management_port);
    environment.set("RUNTIME_DATA_ENDPOINT", endpoints_.data
                                                 ? endpoints_.data->text
                                                 : fmt::format("port:{}", settings.runtime_management_port));
    environment.set_from("CONTAINER_MEM_REQ_BYTES", "resourceFieldRef",
                         {{"containerName", type}, {"resource", "requests.memory"}});
    environment.set("MEM_BUFFER_BYTES", settings.mem_buffer_bytes);
    environment.set("LOADTIME_TIMEOUT", settings.model_loading_timeout_millis);
    environment.set("USE_EMBEDDED_PULLER", true);
    // From the first colon, as in the original, even if that is a registry's port.
    environment.set("RUNTIME_VERSION", image.contains(':') ? image.substr(image.find(':') + 1) : "");
    if (const auto limit = inputs_.runtime.annotation("maxLoadingConcurrency"))
      environment.set("LOADING_CONCURRENCY", *limit);
    if (const auto limit = inputs_.runtime.annotation("perModelConcurrencyLimit"))
      environment.set("LIMIT_PER_MODEL_CONCURRENCY", *limit);
    environment.set_all(settings.env);

    auto made = container(type + "-adapter", config_.storage_helper, environment);
    made["command"].push_back(fmt::format("/opt/app/{}-adapter", type));
    made["securityContext"] = no_capabilities();
    made["lifecycle"] = waits_for_mesh();
    auto& mounts = made["volumeMounts"] = model_mounts();
    mounts.push_back(read_only("storage-config", "/storage-config"));
    if (has_data_socket()) mounts.push_back(socket_mount());
    return made;
  }

  Json rest_proxy() const {
    Environment environment;
    environment.set("REST_PROXY_LISTEN_PORT", config_.rest_port);
    environment.set("REST_PROXY_GRPC_PORT", config_.port);
    environment.set("REST_PROXY_USE_TLS", has_tls());
    environment.set("REST_PROXY_GRPC_MAX_MSG_SIZE_BYTES", config_.max_message_bytes);
    if (inputs_.has_skip_verify || config_.rest_skip_verify)
      environment.set("REST_PROXY_SKIP_VERIFY", config_.rest_skip_verify);
    set_tls(environment);

    auto made = container("rest-proxy", config_.proxy_container, environment);
    made["ports"].push_back(port("http", config_.rest_port));
    if (has_tls()) made["volumeMounts"].push_back(read_only("tls-certs", tls_folder));
    return made;
  }

  Environment mesh_environment() const {
    Environment environment;
    environment.set("MM_SERVICE_NAME", config_.service);
    environment.set("MM_SVC_GRPC_PORT", config_.port);
    environment.set_from("WKUBE_POD_NAME", "fieldRef", {{"fieldPath", "metadata.name"}});
    environment.set_from("WKUBE_POD_IPADDR", "fieldRef", {{"fieldPath", "status.podIP"}});
    environment.set_from("MM_LOCATION", "fieldRef", {{"fieldPath", "status.hostIP"}});
    environment.set("KV_STORE", key_value_store);
    environment.set("MM_METRICS", config_.metrics ? fmt::format("prometheus:port={};scheme={}",
                                                                config_.metrics_port, config_.metrics_scheme)
                                                  : "disabled");
    environment.set("SHUTDOWN_TIMEOUT_MS", 90'000);
    for (const auto& [name, value] : config_.mesh_variables) {
      if (name != "KV_STORE") environment.set(name, value);
    }
    if (endpoints_.data) environment.set_endpoint("INTERNAL_SERVING_GRPC", *endpoints_.data);
    environment.set_endpoint("INTERNAL_GRPC", spec_.uses_puller()
                                                  ? Endpoint{.port = std::to_string(puller_port)}
                                                  : endpoints_.management);
    if (config_.access_logging) environment.set("MM_LOG_EACH_INVOKE", true);
    if (config_.max_message_bytes > 0) environment.set("MM_SVC_GRPC_MAX_MSG_SIZE", config_.max_message_bytes);
    environment.set("MM_KVSTORE_PREFIX", "mm");
    environment.set("MM_DEFAULT_VMODEL_OWNER", predictor_source_id);
    if (const auto processors = fmt::to_string(fmt::join(config_.payload_processors, " "));
        !processors.empty())
      environment.set("MM_PAYLOAD_PROCESSORS", processors);
    environment.set("MM_LABELS",
                    fmt::to_string(fmt::join(labels_of(inputs_.runtime, config_.rest_proxy), ",")));
    environment.set("MM_TYPE_CONSTRAINTS_PATH", fmt::format("{}/type_constraints", constraints_folder));
    environment.set("MM_DATAPLANE_CONFIG_PATH", fmt::format("{}/dataplane_api_config", constraints_folder));
    set_tls(environment);
    return environment;
  }

  Json mesh() const {
    auto made = container("mm", config_.mesh_container, mesh_environment());
    made["securityContext"] = no_capabilities();
    made["ports"].push_back(port("grpc", config_.port));
    if (config_.metrics) made["ports"].push_back(port("prometheus", config_.metrics_port));
    made["lifecycle"]["preStop"]["exec"]["command"] = Json::array({"/opt/kserve/mmesh/stop.sh", "wait"});
    made["readinessProbe"] = probe("/ready", 5, 5, 1);
    made["livenessProbe"] = probe("/live", 90, 30, 5);
    made["livenessProbe"]["failureThreshold"] = 2;

    // Behind a puller, the mesh uses the management socket only if data goes there too.
    const bool uses_management = !endpoints_.data || !spec_.uses_puller();
    auto& mounts = made["volumeMounts"];
    if (has_data_socket() || (uses_management && endpoints_.management.is_socket()))
      mounts.push_back(socket_mount());
    mounts.push_back(mount(constraints_name, constraints_folder));
    mounts.push_back(read_only("etcd-config", "/opt/kserve/mmesh/etcd"));
    if (has_tls()) mounts.push_back(read_only("tls-certs", tls_folder));
    return made;
  }

  Json puller() const {
    Environment environment;
    environment.set("PORT", puller_port);
    environment.set("MODEL_SERVER_ENDPOINT", endpoints_.management.text);
    environment.set("ROOT_MODEL_DIR", "/models");
    environment.set("STORAGE_CONFIG_DIR", "/storage-config");
    environment.set("PVC_MOUNTS_DIR", "/pvc_mounts");

    auto made = container("puller", config_.storage_helper, environment);
    if (!config_.storage_helper.command.empty()) made["command"] = config_.storage_helper.command;
    made["ports"].push_back(port("grpc", puller_port));
    auto& mounts = made["volumeMounts"];
    mounts.push_back(mount("models-dir", "/models"));
    mounts.push_back(read_only("storage-config", "/storage-config"));
    if (endpoints_.management.is_socket()) mounts.push_back(socket_mount());
    mount_claims(mounts);
    return made;
  }

  const PodInputs& inputs_;
  const RuntimeSpec& spec_;
  const Config& config_;
  Endpoints endpoints_;
};

}  // namespace

std::string volume_of_claim(const std::string& claim, const RuntimeSpec& spec) {
  static const Labels ours{"models-dir",     "domain-socket", "storage-config",
                           constraints_name, "etcd-config",   "tls-certs"};
  const auto has_its_name = [&](const Json& volume) { return volume.value("name", "") == claim; };
  if (is_dns_label(claim) && !ours.contains(claim) && std::ranges::none_of(spec.volumes, has_its_name))
    return claim;
  // No volume of the runtime's own can start with "mm-".
  auto name = "mm-" + claim.substr(0, 48);
  std::ranges::replace(name, '.', '-');
  return name + "-" + sha256_hex(claim).substr(0, 10);
}

bool uses_sockets(const RuntimeSpec& spec) { return !Endpoints(spec).socket_folder.empty(); }

Json pod_containers(const PodInputs& inputs) { return Builder(inputs).containers(); }

}  // namespace troupe::modelmesh
