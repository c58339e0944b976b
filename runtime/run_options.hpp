#pragma once

#include <string>
#include <vector>

#include <troupe/config/settings.hpp>

namespace troupe {

/// The settings of every program that runs families. The values here are the defaults.
struct RunOptions {
  std::string kubeconfig;
  std::string context;
  std::string server;
  double kube_api_qps = 0;
  int kube_api_burst = 100;
  std::vector<std::string> watch_namespaces;
  bool dry_run = false;
  bool once = false;
  bool streaming_lists = false;

  bool leader_elect = false;
  std::string leader_election_namespace;
  Duration lease_duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;

  std::string log_level = "info";
  std::string log_format = "text";
  /// "0" turns a listener off.
  std::string metrics_bind_address = ":8080";
  std::string health_probe_bind_address = ":8081";
  std::string webhook_bind_address = ":9443";
  /// By default k8s-webhook-server/serving-certs in the temporary folder.
  std::string webhook_cert_dir;
  /// While another process has this default, the listener stays off.
  std::string admin_bind_address = "127.0.0.1:8082";

  /// One is enough for most, and costs least: passes only wait, and blocking calls have their own pool.
  int threads = 1;
  Duration stall_limit = 30s;
  Duration shutdown_grace = 30s;

  /// Binds each member to its flag, variable and file key.
  void declare(Settings& settings);
  /// Throws ErrorKind::usage if settings contradict each other.
  void validate() const;
};

}  // namespace troupe
