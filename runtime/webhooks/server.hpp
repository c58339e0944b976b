#pragma once

#include <filesystem>

#include <troupe/base/metrics.hpp>
#include <troupe/k8s/auth/cluster_config.hpp>
#include <troupe/k8s/http/self_signed.hpp>
#include <troupe/k8s/http/server.hpp>
#include <troupe/runtime/admission.hpp>

namespace troupe {

struct WebhookServerOptions {
  std::string address;
  /// Holds tls.crt and tls.key.
  std::filesystem::path certificate_folder;
  Duration reload = 10s;
  ClusterConfig cluster;
  StringMap environment;
};

/// Serves webhooks over TLS, on a thread of its own so that a busy reconciler delays no write in the cluster.
/// It listens from when the folder first holds a certificate, and follows changes to it.
class WebhookServer {
 public:
  /// Throws Error if there is a certificate, and it or the address cannot be used.
  WebhookServer(const Webhooks& webhooks, WebhookServerOptions options, Metrics metrics);
  WebhookServer(const WebhookServer&) = delete;
  WebhookServer& operator=(const WebhookServer&) = delete;
  ~WebhookServer();

  /// Zero while it does not listen.
  int port() const;

 private:
  class Listener;

  LiveExecutor executor_;
  std::shared_ptr<Listener> listener_;
};

}  // namespace troupe
