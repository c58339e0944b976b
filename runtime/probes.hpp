#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <troupe/base/metrics.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// Serves /healthz and /readyz as controller-runtime does: 200 "ok" or 500, with /NAME for one check,
/// ?verbose and ?exclude=NAME. Checks can be added at any time, from any thread.
class Probes final : public Transport {
 public:
  /// Gives the problem, or nothing if all is well. It runs on the caller of send(), and must not block.
  using Check = std::function<std::optional<std::string>()>;

  /// A check replaces an earlier one of that name.
  void add_liveness(std::string name, Check check);
  void add_readiness(std::string name, Check check);

  Handle send(HttpRequest request, OnResponse on_response) override;

 private:
  using Checks = std::map<std::string, Check>;

  std::mutex mutex_;
  Checks liveness_;
  Checks readiness_;
};

/// Serves /metrics, and adds this process's CPU time, resident memory, open files and start time to them.
std::shared_ptr<Transport> metrics_endpoint(Metrics& metrics);

}  // namespace troupe
