#pragma once

#include <troupe/runtime/probes.hpp>
#include <troupe/runtime/run_options.hpp>
#include <troupe/runtime/tls_listener.hpp>
#include <troupe/runtime/webhooks/server.hpp>

namespace troupe {

/// A manager's listeners for probes, metrics, webhooks and inspection, as its options ask for them.
class Listeners {
 public:
  struct Process {
    const ClusterConfig& hub;
    const StringMap& environment;
    Metrics& metrics;
  };
  struct Handlers {
    std::shared_ptr<Probes> probes;
    std::shared_ptr<Transport> admin;
    const Webhooks& webhooks;
  };

  /// Throws Error, naming the flag, if one cannot listen.
  Listeners(LiveExecutor& executor, const RunOptions& options, const Process& process,
            const Handlers& handlers);

  const std::vector<int>& ports() const { return ports_; }

 private:
  void keep(std::unique_ptr<HttpServer> server);
  void keep_port(int port, const std::string& address);

  std::vector<int> ports_;
  std::unique_ptr<WebhookServer> webhooks_;  ///< It outlasts the probes, which ask it.
  Handle secure_metrics_;
  std::vector<std::unique_ptr<HttpServer>> plain_;
};

}  // namespace troupe
