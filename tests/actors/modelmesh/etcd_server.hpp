#pragma once

#include <troupe/k8s/http/self_signed.hpp>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

/// A real etcd on a free loopback port. Methods throw Error when they fail.
class EtcdServer {
 public:
  /// With `tls`, it demands a client certificate that this one has signed.
  explicit EtcdServer(const std::optional<Certificate>& tls = {});

  const std::string& url() const { return url_; }
  /// Runs etcdctl, and gives its output.
  std::string ask(std::vector<std::string> arguments) const;
  void require_password(const std::string& of_root);

  void stop() { process_.reset(); }
  /// With the same data. `hidden` serves another port, so that no client is there to see what happens.
  void start(bool hidden = false);

 private:
  TempDir folder_;
  std::string url_;
  std::string serving_;
  std::vector<std::string> server_flags_;
  std::vector<std::string> client_flags_;
  std::unique_ptr<Process> process_;
};

}  // namespace troupe::test
