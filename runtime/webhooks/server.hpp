#pragma once

#include <filesystem>

#include <troupe/base/metrics.hpp>
#include <troupe/k8s/auth/cluster_config.hpp>
#include <troupe/runtime/admission.hpp>
#include <troupe/runtime/tls_listener.hpp>
#include <troupe/runtime/webhooks/certificate_keeper.hpp>

namespace troupe {

struct WebhookServerOptions {
  std::string address;
  /// Holds tls.crt and tls.key.
  std::filesystem::path certificate_folder;
  Duration reload = 10s;
  ClusterConfig cluster;
  StringMap environment;
  /// If set, the certificate is its own to make, and the folder is unused.
  std::optional<CertificateKeeping> keeping;
};

/// Serves webhooks over TLS, on a thread of its own so that a busy reconciler delays no write in the cluster.
/// It listens from when it first has a certificate, and follows changes to it.
class WebhookServer {
 public:
  /// Throws Error if there is a certificate, and it or the address cannot be used.
  WebhookServer(const Webhooks& webhooks, const WebhookServerOptions& options, const Metrics& metrics);
  WebhookServer(const WebhookServer&) = delete;
  WebhookServer& operator=(const WebhookServer&) = delete;
  ~WebhookServer();

  /// Zero while it does not listen.
  int port() const;
  /// Why the API server could not call it yet, where the certificate is its own to make.
  std::optional<std::string> not_ready() const;

 private:
  LiveExecutor executor_;
  std::shared_ptr<TlsListener> listener_;
  std::optional<CertificateKeeper> keeper_;
};

}  // namespace troupe
