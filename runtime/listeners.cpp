#include <fmt/format.h>

#include <troupe/actors/core/cluster/cluster.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/http/url.hpp>
#include <troupe/runtime/confined_calls.hpp>
#include <troupe/runtime/listeners.hpp>
#include <troupe/runtime/token_review.hpp>

namespace troupe {
namespace {

constexpr Duration certificate_reload = 10s;
// Anyone who can connect can ask for a review, so they must not flood the API server.
constexpr RequestRate review_rate{.per_second = 10, .burst = 20};

HttpServerOptions for_small_requests(const std::string& address) {
  return {.address = address, .max_body_bytes = 4096, .max_connections = 256};
}

std::unique_ptr<HttpServer> listen(LiveExecutor& executor, const std::string& what,
                                   const std::string& address, std::shared_ptr<Transport> handler) {
  if (address == "0") return nullptr;
  try {
    auto server = std::make_unique<HttpServer>(executor, for_small_requests(address),
                                               refusing_confined_calls(std::move(handler)));
    log::info("listening", {{"for", what}, {"port", std::to_string(server->port())}});
    return server;
  } catch (const Error& error) {
    throw error.during(fmt::format("--{}-bind-address", what));
  }
}

class ProbesAndMetrics final : public Transport {
 public:
  ProbesAndMetrics(std::shared_ptr<Transport> probes, std::shared_ptr<Transport> metrics)
      : probes_(std::move(probes)), metrics_(std::move(metrics)) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    auto& handler = request.target.starts_with("/metrics") ? *metrics_ : *probes_;
    return handler.send(std::move(request), std::move(on_response));
  }

 private:
  std::shared_ptr<Transport> probes_;
  std::shared_ptr<Transport> metrics_;
};

std::unique_ptr<HttpServer> listen_for_admin(LiveExecutor& executor, const std::string& address,
                                             std::shared_ptr<Transport> handler) {
  try {
    return listen(executor, "admin", address, std::move(handler));
  } catch (const Error& error) {
    if (address != RunOptions().admin_bind_address) throw;
    log::warn("there is no admin listener", {{"error", error.what()}});
    return nullptr;
  }
}

std::unique_ptr<WebhookServer> serve_webhooks(const Webhooks& webhooks, const RunOptions& options,
                                              const Listeners::Process& process) {
  const auto& [hub, environment, metrics] = process;
  // A dry run must not answer for the operator that it runs beside.
  if (webhooks.handlers().empty() || options.webhook_bind_address == "0" || options.dry_run) return nullptr;
  WebhookServerOptions server{.address = options.webhook_bind_address,
                              .certificate_folder = options.webhook_cert_dir,
                              .cluster = hub,
                              .environment = environment};
  if (!options.webhook_service.empty()) server.keeping = CertificateKeeping::of(options);
  if (server.certificate_folder.empty()) {
    const auto temporary = environment.find("TMPDIR");
    const bool is_set = temporary != environment.end() && !temporary->second.empty();
    server.certificate_folder = (is_set ? temporary->second : "/tmp") + "/k8s-webhook-server/serving-certs";
  }
  try {
    return std::make_unique<WebhookServer>(webhooks, server, metrics);
  } catch (const Error& error) {
    throw error.during(fmt::format("webhooks on {} with the certificate in {}", server.address,
                                   server.certificate_folder.string()));
  }
}

std::shared_ptr<TlsListener> serve_secure_metrics(LiveExecutor& executor, const RunOptions& options,
                                                  const Listeners::Process& process) {
  const auto& [hub, environment, metrics] = process;
  auto client = std::make_shared<Client>(executor, LiveNetwork(executor, environment).connect(hub), metrics,
                                         ClientOptions{.host = host_of(hub.server), .rate = review_rate});
  auto listener = std::make_shared<TlsListener>(
      executor, "metrics", for_small_requests(options.metrics_bind_address),
      behind_token_review(std::move(client), "/metrics", metrics_endpoint(metrics)));
  try {
    if (options.metrics_cert_dir.empty()) {
      listener->serve(self_signed_certificate({"localhost", "127.0.0.1"}));
    } else {
      listener->follow(options.metrics_cert_dir, certificate_reload);
    }
  } catch (const Error& error) {
    throw error.during("metrics over TLS on " + options.metrics_bind_address);
  }
  return listener;
}

}  // namespace

Listeners::Listeners(LiveExecutor& executor, const RunOptions& options, const Process& process,
                     const Handlers& handlers) {
  const auto& for_probes = options.health_probe_bind_address;
  const auto& for_metrics = options.metrics_bind_address;
  if (for_probes == for_metrics && !for_probes.ends_with(":0")) {
    keep(listen(executor, "health-probe", for_probes,
                std::make_shared<ProbesAndMetrics>(handlers.probes, metrics_endpoint(process.metrics))));
  } else if (options.metrics_secure && for_metrics != "0") {
    keep(listen(executor, "health-probe", for_probes, handlers.probes));
    const auto listener = serve_secure_metrics(executor, options, process);
    secure_metrics_ = Handle([listener] { listener->stop(); });
    keep_port(listener->port(), for_metrics);
  } else {
    keep(listen(executor, "health-probe", for_probes, handlers.probes));
    keep(listen(executor, "metrics", for_metrics, metrics_endpoint(process.metrics)));
  }

  webhooks_ = serve_webhooks(handlers.webhooks, options, process);
  if (webhooks_) keep_port(webhooks_->port(), options.webhook_bind_address);
  if (webhooks_ && !options.webhook_service.empty())
    handlers.probes->add_readiness("webhooks", [server = webhooks_.get()] { return server->not_ready(); });
  keep(listen_for_admin(executor, options.admin_bind_address, handlers.admin));
}

void Listeners::keep(std::unique_ptr<HttpServer> server) {
  if (!server) return;
  ports_.push_back(server->port());
  plain_.push_back(std::move(server));
}

// One that waits for its certificate has no port yet.
void Listeners::keep_port(int port, const std::string& address) {
  ports_.push_back(port != 0 ? port : parse_host_port(address).value_or(HostPort()).port);
}

}  // namespace troupe
