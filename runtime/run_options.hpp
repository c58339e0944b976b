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
  /// Cluster-scoped objects, and others beyond the `edit` role, that any author may name:
  /// `KIND[.GROUP][/NAME]`.
  std::vector<std::string> allow_targets;
  /// Also a lone family waits for a missing CRD, as several do, rather than ending the program.
  bool wait_for_crds = false;

  bool leader_elect = false;
  std::string leader_election_namespace;
  Duration lease_duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;

  std::string log_level = "info";
  std::string log_format = "text";
  /// "0" turns a listener off.
  std::string metrics_bind_address = ":8080";
  /// Metrics are served over TLS, and only to those whom the cluster allows to get /metrics.
  bool metrics_secure = false;
  /// With their tls.crt and tls.key. By default the certificate is self-signed.
  std::string metrics_cert_dir;
  std::string health_probe_bind_address = ":8081";
  std::string webhook_bind_address = ":9443";
  /// By default k8s-webhook-server/serving-certs in the temporary folder.
  std::string webhook_cert_dir;
  /// NAMESPACE/NAME of the webhooks' Service. If set, the manager makes and renews their certificate, keeps
  /// it in the Secret NAME-webhook-tls there, and gives its CA to these webhook configurations.
  std::string webhook_service;
  std::vector<std::string> webhook_configurations;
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
