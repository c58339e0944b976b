#pragma once

#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/http/live_executor.hpp>

#include "tests/runtime/cli/programs.hpp"
#include "tests/support/control_plane.hpp"

namespace troupe::test {

/// Blocking calls on one namespace of the cluster that a kubeconfig names.
class Api {
 public:
  explicit Api(const std::filesystem::path& kubeconfig, std::string ns = "default");

  const std::string& ns() const { return ns_; }
  /// Each document, which need not name its namespace.
  void apply(std::string_view yaml);
  /// Empty if it is absent.
  Object get(const Kind& kind, const std::string& name);
  std::vector<Object> list(const Kind& kind);

  void install_widget_crd();
  /// `order` and `file` are for the puppet program.
  void add_widget(const std::string& name, const std::string& order = "none", const std::string& file = "");
  bool is_ready(const std::string& widget);
  [[nodiscard]] bool becomes_ready(const std::string& widget);
  std::size_t ready_widgets();
  /// Of the puppet program's Lease.
  std::string lease_holder();

 private:
  std::string ns_;
  LiveExecutor executor_;
  std::shared_ptr<Transport> server_;
  std::shared_ptr<Client> client_ = std::make_shared<Client>(executor_, server_, Metrics());
};

/// Those of some of the program's families, but for any whose name begins with `except`.
void install_crds(Api& api, const std::string& families, const std::string& except = "-");

/// The shared real cluster, serving Widgets.
const ControlPlane& widget_cluster();

}  // namespace troupe::test
