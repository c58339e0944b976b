#include <mutex>

#include <troupe/actors/core/cluster/cluster.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/runtime/confined_calls.hpp>
#include <troupe/runtime/webhooks/endpoint.hpp>
#include <troupe/runtime/webhooks/server.hpp>

namespace troupe {

class WebhookServer::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(LiveExecutor& executor, const Webhooks& webhooks, WebhookServerOptions options, Metrics metrics)
      : executor_(executor), options_(std::move(options)), network_(executor, options_.environment) {
    const auto client = std::make_shared<Client>(executor, network_.connect(options_.cluster), metrics,
                                                 ClientOptions{.host = host_of(options_.cluster.server)});
    endpoint_ = refusing_confined_calls(webhook_endpoint(webhooks, client, metrics));
  }

  void start() {
    const std::scoped_lock lock(mutex_);
    load();
    if (!server_) {
      log::warn("webhooks are off until there is a certificate",
                {{"expected", (options_.certificate_folder / "tls.crt").string()}});
    }
    arm();
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    timer_.cancel();
    server_.reset();
  }

  int port() const {
    const std::scoped_lock lock(mutex_);
    return server_ ? server_->port() : 0;
  }

 private:
  void load() {
    const auto& folder = options_.certificate_folder;
    if (std::error_code problem; !std::filesystem::exists(folder / "tls.crt", problem) && !problem) return;
    Certificate found{read_file(folder / "tls.crt"), read_file(folder / "tls.key")};
    if (found.certificate_pem == served_.certificate_pem && found.key_pem == served_.key_pem && server_)
      return;
    if (server_) {
      server_->replace_certificate(found.certificate_pem, found.key_pem);
      log::info("webhooks have a new certificate");
    } else {
      // Empty text would turn TLS off.
      if (found.certificate_pem.empty() || found.key_pem.empty()) throw Error("tls.crt or tls.key is empty");
      server_.emplace(executor_,
                      HttpServerOptions{.address = options_.address,
                                        .certificate_pem = found.certificate_pem,
                                        .key_pem = found.key_pem,
                                        .max_connections = 1024,
                                        .slow_client_timeout = 10s},
                      endpoint_);
      log::info("listening", {{"for", "webhook"}, {"port", std::to_string(server_->port())}});
    }
    served_ = std::move(found);
  }

  void arm() {
    timer_ = executor_.after(options_.reload, [self = shared_from_this()] {
      self->executor_.offload_to(LiveExecutor::Pool::files, [self] { self->reload(); });
    });
  }

  void reload() {
    const std::scoped_lock lock(mutex_);
    if (!timer_) return;
    try {
      load();
      complaint_.clear();
    } catch (const Error& error) {
      if (std::exchange(complaint_, error.what()) != error.what())
        log::error("the webhooks' new certificate cannot be used", {{"error", complaint_}});
    }
    arm();
  }

  LiveExecutor& executor_;
  WebhookServerOptions options_;
  LiveNetwork network_;
  std::shared_ptr<Transport> endpoint_;

  mutable std::mutex mutex_;
  Certificate served_;
  std::string complaint_;
  std::optional<HttpServer> server_;
  Handle timer_;
};

WebhookServer::WebhookServer(const Webhooks& webhooks, WebhookServerOptions options, Metrics metrics)
    : listener_(std::make_shared<Listener>(executor_, webhooks, std::move(options), std::move(metrics))) {
  listener_->start();
}

WebhookServer::~WebhookServer() { listener_->stop(); }

int WebhookServer::port() const { return listener_->port(); }

}  // namespace troupe
