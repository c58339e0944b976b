#include <troupe/k8s/auth/authenticator.hpp>
#include <troupe/k8s/auth/live_network.hpp>

namespace troupe {

LiveNetwork::LiveNetwork(LiveExecutor& executor, StringMap environment)
    : executor_(executor), environment_(std::make_shared<const StringMap>(std::move(environment))) {}

std::shared_ptr<Transport> LiveNetwork::connect(const ClusterConfig& config) {
  return make_authenticated_client(executor_, executor_, config, environment_);
}

}  // namespace troupe
