#include <troupe/actors/core/cluster/cluster.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/runtime/webhooks/endpoint.hpp>
#include <troupe/runtime/webhooks/server.hpp>

namespace troupe {

WebhookServer::WebhookServer(const Webhooks& webhooks, const WebhookServerOptions& options,
                             const Metrics& metrics) {
  const auto client = std::make_shared<Client>(
      executor_, LiveNetwork(executor_, options.environment).connect(options.cluster), metrics,
      ClientOptions{.host = host_of(options.cluster.server)});
  listener_ = std::make_shared<TlsListener>(
      executor_, "webhook",
      HttpServerOptions{.address = options.address, .max_connections = 1024, .slow_client_timeout = 10s},
      webhook_endpoint(webhooks, client, metrics));
  if (!options.keeping) {
    listener_->follow(options.certificate_folder, options.reload);
    return;
  }
  keeper_.emplace(client, *options.keeping, options.reload, [listener = listener_](Certificate certificate) {
    listener->serve(std::move(certificate));
  });
}

WebhookServer::~WebhookServer() { listener_->stop(); }

int WebhookServer::port() const { return listener_->port(); }

std::optional<std::string> WebhookServer::not_ready() const {
  return keeper_ ? keeper_->not_ready() : std::nullopt;
}

}  // namespace troupe
