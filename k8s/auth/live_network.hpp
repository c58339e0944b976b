#pragma once

#include <memory>

#include <troupe/base/text.hpp>
#include <troupe/k8s/auth/network.hpp>
#include <troupe/k8s/http/live_executor.hpp>

namespace troupe {

/// Real connections. Each transport has its own pool and credentials, and may outlive the network.
class LiveNetwork final : public Network {
 public:
  /// `environment` gives the proxy settings, and is what exec plugins inherit.
  LiveNetwork(LiveExecutor& executor, StringMap environment);

  std::shared_ptr<Transport> connect(const ClusterConfig& config) override;
  Task<std::vector<std::string>> resolve(ClusterConfig config) override;

 private:
  struct Lookups;

  LiveExecutor& executor_;
  std::shared_ptr<const StringMap> environment_;
  std::shared_ptr<Lookups> lookups_;
};

}  // namespace troupe
