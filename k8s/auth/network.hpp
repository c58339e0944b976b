#pragma once

#include <memory>

#include <troupe/base/task.hpp>
#include <troupe/k8s/auth/cluster_config.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// Turns a configuration into a Transport, for clusters and outside services alike. Tests give their own.
class Network {
 public:
  virtual ~Network() = default;
  /// The transport adds the path prefix and the credentials, and connects when it is first used.
  /// Never blocks. Throws Error if the configuration cannot work.
  virtual std::shared_ptr<Transport> connect(const ClusterConfig& config) = 0;
  /// The IP addresses of the configuration's server. None if only a proxy can look it up.
  virtual Task<std::vector<std::string>> resolve(ClusterConfig config) = 0;
};

}  // namespace troupe
