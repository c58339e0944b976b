// The original's configuration: built-in values, under its defaults file, under the user's ConfigMap.
#pragma once

#include <set>
#include <utility>

#include <troupe/actors/modelmesh/options.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe::modelmesh {

/// Quantities in canonical form.
struct Resources {
  std::string cpu_request;
  std::string memory_request;
  std::string cpu_limit;
  std::string memory_limit;

  bool operator==(const Resources&) const = default;
};

struct Sidecar {
  std::string image;
  std::vector<std::string> command;
  Resources resources;

  bool operator==(const Sidecar&) const = default;
};

/// Where the mesh is, instead of behind each namespace's Service.
struct MeshEndpoint {
  /// "host:port"; or empty, and then the rest names a Service.
  std::string address;
  Key service;
  std::string port;  ///< A name or a number.

  bool operator==(const MeshEndpoint&) const = default;
};

struct Config {
  std::string service;
  int port = 0;
  bool headless = false;
  std::optional<MeshEndpoint> mesh_endpoint;
  std::string tls_secret;
  std::string tls_client_auth;
  std::string etcd_secret;
  std::string storage_secret;

  bool metrics = false;
  int metrics_port = 0;
  std::string metrics_scheme;
  bool service_monitor = false;

  bool rest_proxy = false;
  int rest_port = 0;
  bool rest_skip_verify = false;

  int pods_per_runtime = 0;
  bool scale_to_zero = false;
  Duration grace_period{};

  Sidecar mesh_container;
  Sidecar proxy_container;
  Sidecar storage_helper;
  std::int64_t max_message_bytes = 0;
  bool access_logging = false;
  bool allow_any_claim = false;
  std::string service_account;
  std::vector<std::string> server_types;
  std::vector<std::string> payload_processors;
  std::vector<std::string> image_pull_secrets;
  std::vector<std::pair<std::string, std::string>> mesh_variables;
  StringMap pod_labels;
  StringMap pod_annotations;

  /// The defaults and the user's own, by the names of their ConfigMaps: those that it was made from, and
  /// those that are absent or empty though nobody was seen to delete them.
  std::set<std::string> layers;
  std::set<std::string> missing_layers;

  bool operator==(const Config&) const = default;
};

/// The text in the user's ConfigMap, which may be absent. Throws Error if it lacks its key.
std::string user_config_text(const std::optional<Object>& config_map);
/// Throws Error with the key and the cause.
Config load_config(const Options& options, std::string_view user_text);

}  // namespace troupe::modelmesh
