#pragma once

#include <functional>

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/client/client.hpp>

namespace troupe::cli {

using Errand = std::function<Task<>(Client&)>;

/// For a command that runs no manager. Blocks until `errand` has ended, on a thread and a connection of its
/// own, and throws what it throws.
void run_errand(const ClusterConfig& cluster, const StringMap& environment, const Errand& errand);

}  // namespace troupe::cli
