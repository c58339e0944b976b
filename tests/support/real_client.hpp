#pragma once

#include <memory>

#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/http/live_executor.hpp>

#include "tests/support/control_plane.hpp"

namespace troupe::test {

/// Connected as the cluster's admin.
std::shared_ptr<Client> real_client(LiveExecutor& executor, const ControlPlane& cluster);

}  // namespace troupe::test
