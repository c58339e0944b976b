#pragma once

#include <troupe/k8s/http/self_signed.hpp>
#include <troupe/k8s/http/server.hpp>

namespace troupe::cli {

/// A simulated API server on a free loopback port, behind TLS and a token of its own.
class SandboxCluster {
 public:
  SandboxCluster(LiveExecutor& executor, Certificate certificate);

  /// Holds the token.
  std::string kubeconfig(const std::string& name) const;

 private:
  Certificate certificate_;
  std::string token_;
  HttpServer server_;
};

}  // namespace troupe::cli
