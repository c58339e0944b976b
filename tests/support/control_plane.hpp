// Real clusters for tests, run by scripts/control_plane.py. Tag such tests [real], and also [slow] if they
// wait over 20 s.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/process.hpp"

/// Ends the test as skipped if the control plane is not installed; with CI=true, as failed.
#define NEEDS_CONTROL_PLANE() \
  if (!::troupe::test::control_plane_or_skip()) return

/// Ends the test as skipped unless TROUPE_UPSTREAM_DATA is set.
#define NEEDS_UPSTREAM_DATA() \
  if (!::troupe::test::upstream_data_or_skip()) return

namespace troupe::test {

bool control_plane_or_skip();
bool upstream_data_or_skip();
/// The path of "etcd", "etcdctl" or "kubectl".
std::string control_plane_program(const std::string& name);
/// The folder with the original operators' CRDs and manifests, a subfolder for each family.
std::filesystem::path upstream_data();

/// A write that the API server received from anyone but the control plane itself.
struct AuditEntry {
  std::string user;
  std::string user_agent;
  std::string verb;      ///< create, update, patch, delete or deletecollection.
  std::string resource;  ///< The plural, such as "configmaps".
  std::string subresource;
  std::string namespace_name;
  std::string name;
  std::string uri;
  int code = 0;  ///< Zero if it was never answered.
};

/// One cluster with RBAC on and no nodes. Methods throw Error when they fail.
class ControlPlane {
 public:
  /// Started on first use and shared by the whole test program: work in a new_namespace(), and leave it
  /// running and thawed.
  static ControlPlane& shared(int index = 0);

  /// A cluster of the test's own.
  explicit ControlPlane(const std::vector<std::string>& api_server_flags = {});
  ControlPlane(const ControlPlane&) = delete;
  ControlPlane& operator=(const ControlPlane&) = delete;
  ~ControlPlane();

  /// For the user "admin", with the CA and the token inside it.
  const std::filesystem::path& kubeconfig() const { return kubeconfig_; }
  /// For the user "certificate-admin", with a client certificate inside it.
  const std::filesystem::path& certificate_kubeconfig() const { return certificate_kubeconfig_; }
  /// "https://127.0.0.1:PORT".
  const std::string& server() const { return server_; }
  const std::string& token() const { return token_; }
  const std::filesystem::path& ca_file() const { return ca_file_; }

  /// Runs as "admin". A failure is in the status, not thrown.
  Finished kubectl(const std::vector<std::string>& arguments, std::string_view input = {}) const;
  const std::string& kubectl_program() const { return kubectl_command_.front(); }
  /// Creates a namespace that no other test has, and returns its name.
  std::string new_namespace() const;
  /// Applies them and waits until they are served.
  void install_crds(std::string_view yaml) const;
  /// Starts or restarts the garbage collector and the controllers of namespaces and workloads. Call it after
  /// install_crds: a running collector looks for new kinds only every 30 s.
  void start_controllers() const;

  /// Suspends the API server: connections stay open and nothing is answered.
  void freeze() const;
  void thaw() const;
  /// Kills the API server: connections break and new ones are refused.
  void stop() const;
  /// Starts it on the same port with the same data, and waits until it is ready.
  void start() const;

  std::int64_t audit_mark() const;
  /// In the order received.
  std::vector<AuditEntry> audit_since(std::int64_t mark) const;

 private:
  std::string number_;
  std::string server_;
  std::string token_;
  std::filesystem::path kubeconfig_;
  std::filesystem::path certificate_kubeconfig_;
  std::filesystem::path ca_file_;
  std::vector<std::string> kubectl_command_;
};

}  // namespace troupe::test
