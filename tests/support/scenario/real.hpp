// Scenarios on real clusters. Include this for one that has no simulated twin.
#pragma once

#include <list>
#include <mutex>

#include <troupe/k8s/http/live_executor.hpp>
#include <troupe/runtime/manager.hpp>

#include "tests/support/control_plane.hpp"
#include "tests/support/http.hpp"
#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

/// Borrows shared control planes, the hub first and the others as they are named, and gives them back
/// running.
class RealScenario final : public Scenario {
 public:
  RealScenario();
  ~RealScenario() override;

  /// Before start(): the manager gets no generated roles on that cluster, but these `rules` of a Role in the
  /// scenario's namespace, as YAML.
  void limit_rights(const std::string& cluster, std::string_view rules);

  /// The manager's, as NAMESPACE/NAME. It outlasts the scenario's namespace.
  std::string account() const { return "default/" + ns_; }

  std::string ns() const override { return ns_; }
  using Scenario::cluster;
  using Scenario::install;
  testing::TestCluster& cluster(const std::string& name) override { return borrow(name).hands; }
  void install(const std::vector<Json>& crds, const std::string& cluster) override;
  void uninstall(const Json& crd) override;
  void deny(const Denial& denial) override;
  void allow_all() override;
  std::string kubeconfig(const std::string& cluster) override;
  std::string serve(std::function<HttpResponse(const HttpRequest&)> answer) override;
  MicroTime now() const override { return test_thread_.wall_time(); }
  void stop() override;
  void kill() override;
  bool eventually(const std::function<bool()>& condition, Duration limit) override;
  void let_pass(Duration duration) override;
  void settle() override;
  std::vector<ScenarioWrite> take_writes() override;
  std::string logs() const override;
  void freeze(const std::string& cluster) override;
  void thaw(const std::string& cluster) override;
  void take_down(const std::string& cluster) override;
  void bring_up(const std::string& cluster) override;

 private:
  struct Borrowed {
    ControlPlane& plane;
    testing::TestCluster hands;
    std::string token;  ///< The manager's.
    std::int64_t audit_mark = 0;
    std::size_t writes_taken = 0;
    std::vector<Json> roles;
    bool has_hand_made_role = false;
    bool frozen = false;
    bool down = false;

    /// All of the manager's since the scenario began.
    std::vector<AuditEntry> writes() const;
  };

  void launch(const std::vector<Family>& families) override;
  void bind_generated_roles(const std::string& name, Borrowed& borrowed);
  void bind(Borrowed& borrowed, std::vector<Json> roles);
  std::shared_ptr<Client> client_with(const ControlPlane& plane, const std::string& token);
  Borrowed& borrow(const std::string& name);

  std::string ns_;
  Lines policies_;
  std::vector<Family> launched_;
  mutable std::mutex logs_mutex_;
  std::string logs_;
  Handle log_redirect_;
  LiveExecutor test_thread_;
  std::list<RecordingServer> services_;
  std::map<std::string, Borrowed> clusters_;
  LiveExecutor scheduler_{2};
  std::shared_ptr<Host> host_;
  std::unique_ptr<Manager> manager_;
};

}  // namespace troupe::test
