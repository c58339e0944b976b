#pragma once

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe {

/// The cluster that --kubeconfig, --context and --server name. Throws Error.
inline ClusterConfig hub_config(const RunOptions& options, const StringMap& environment) {
  // Credentials that were merely found are not sent to another server.
  if (!options.server.empty() && options.kubeconfig.empty()) return {.server = options.server};
  auto config = load_cluster_config(
      {.kubeconfig = options.kubeconfig, .context = options.context, .environment = environment});
  if (!options.server.empty()) config.server = options.server;
  return config;
}

}  // namespace troupe
