#pragma once

#include <troupe/k8s/auth/kubeconfig.hpp>

namespace troupe {

/// A shard may send less than the hub, so that one broken shard cannot use up the memory of all.
inline ClusterConfig parse_shard_kubeconfig(std::string_view text, const KubeconfigOrigin& origin) {
  auto config = parse_kubeconfig(text, origin);
  config.max_reply_bytes = std::size_t{64} << 20;
  return config;
}

}  // namespace troupe
