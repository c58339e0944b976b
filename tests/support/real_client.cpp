#include "tests/support/real_client.hpp"

#include <troupe/k8s/auth/live_network.hpp>

namespace troupe::test {

std::shared_ptr<Client> real_client(LiveExecutor& executor, const ControlPlane& cluster) {
  const ClusterConfig config{
      .server = cluster.server(), .token = cluster.token(), .ca_file = cluster.ca_file()};
  return std::make_shared<Client>(executor, LiveNetwork(executor, {}).connect(config), Metrics(),
                                  ClientOptions{.host = cluster.server()});
}

}  // namespace troupe::test
