#pragma once

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/http/links.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// A shard may send less than the hub, so that one broken shard cannot use up the memory of all.
inline ClusterConfig parse_shard_kubeconfig(std::string_view text, const KubeconfigOrigin& origin) {
  auto config = parse_kubeconfig(text, origin);
  config.max_reply_bytes = std::size_t{64} << 20;
  return config;
}

/// For comparing the `server` of two kubeconfigs, which need not name a scheme.
inline std::string origin_of_server(const std::string& server) {
  return origin_of(server.contains("://") ? server : "https://" + server);
}

/// As multicluster-runtime or Cluster API mark a kubeconfig, in any namespace.
bool is_labelled_as_shard(const Object& secret);

}  // namespace troupe
