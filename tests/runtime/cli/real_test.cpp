// Manager processes on a real API server, judged by its audit log.
#include <fmt/format.h>

#include <troupe/k8s/objects/builtin.hpp>

#include "tests/runtime/cli/api.hpp"

namespace troupe::test {
namespace {

struct RealStage {
  Words flags(const std::filesystem::path& kubeconfig) const {
    return on(kubeconfig) + Words{"--watch-namespaces", api.ns(), "--leader-election-namespace", api.ns()};
  }
  /// The two kubeconfigs have different users, which tells the replicas apart in the audit log.
  Words first(const Words& more) const {
    return Words{puppet_program} + flags(cluster.certificate_kubeconfig()) + more;
  }
  Words second(const Words& more) const { return Words{puppet_program} + flags(cluster.kubeconfig()) + more; }

  std::vector<AuditEntry> writes_of_first() const {
    auto writes = cluster.audit_since(mark);
    std::erase_if(writes, [](const auto& write) { return write.user != "certificate-admin"; });
    return writes;
  }

  const ControlPlane& cluster = widget_cluster();
  Api api{cluster.kubeconfig(), cluster.new_namespace()};
  std::int64_t mark = cluster.audit_mark();
  TempDir folder;
};

const Words short_lease{"--leader-elect", "--leader-elect-lease-duration=5s",
                        "--leader-elect-renew-deadline=4s", "--leader-elect-retry-period=200ms"};
/// Outlasts the test, so only a release can pass it on.
const Words long_lease{"--leader-elect", "--leader-elect-lease-duration=1h",
                       "--leader-elect-renew-deadline=30m", "--leader-elect-retry-period=200ms"};

TEST_CASE("Of two replicas one works, and the other takes over when it ends", "[real]") {
  NEEDS_CONTROL_PLANE();
  const int signal = GENERATE(SIGTERM, SIGKILL);
  const auto& lease = signal == SIGTERM ? long_lease : short_lease;
  RealStage stage;
  const ManagerProcess leader(stage.first(lease));
  REQUIRE(leader.logs("started"));
  const ManagerProcess standby(stage.second(lease));
  REQUIRE(eventually([&] { return standby.probe("/readyz").status == 200; }));
  stage.api.add_widget("before");
  REQUIRE(stage.api.becomes_ready("before"));
  CHECK_THAT(standby.output(), !Contains("a pass began"));
  CHECK(standby.metric("leader_election_master_status") == 0);
  const auto holder = stage.api.lease_holder();

  leader.signal(signal);
  CHECK(leader.wait() == (signal == SIGTERM ? 0 : 128 + SIGKILL));
  stage.api.add_widget("after");
  REQUIRE(stage.api.becomes_ready("after"));
  CHECK(standby.metric("leader_election_master_status") == 1);
  CHECK(stage.api.lease_holder() != holder);
}

TEST_CASE("A leader that was paused past its deadline writes nothing on waking", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealStage stage;
  const ManagerProcess paused(stage.first(short_lease));
  stage.api.add_widget("held", "wait", stage.folder.path() / "go");
  REQUIRE(paused.logs("order=wait"));
  REQUIRE_FALSE(stage.writes_of_first().empty());
  paused.signal(SIGSTOP);
  const ManagerProcess successor(stage.second(short_lease));
  stage.folder.write("go", "");
  REQUIRE(stage.api.becomes_ready("held"));

  // It wakes in the middle of a pass that has all its writes ahead.
  stage.mark = stage.cluster.audit_mark();
  paused.signal(SIGCONT);
  REQUIRE(paused.logs("lost the Lease"));
  stage.api.add_widget("later");
  REQUIRE(stage.api.becomes_ready("later"));
  paused.signal(SIGTERM);
  CHECK(paused.wait() == 0);
  for (const auto& write : stage.writes_of_first()) {
    CAPTURE(write.verb, write.uri);
    CHECK((write.resource == "leases" && write.code != 200));
  }
}

TEST_CASE("Watching listed namespaces needs only Roles in them", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealStage stage;
  Api other(stage.cluster.kubeconfig(), stage.cluster.new_namespace());
  Api unlisted(stage.cluster.kubeconfig(), stage.cluster.new_namespace());
  const auto& home = stage.api.ns();
  REQUIRE(stage.cluster.kubectl({"create", "serviceaccount", "robot", "-n", home}).status == 0);
  for (auto* api : {&stage.api, &other}) {
    api->apply(fmt::format(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: robot}}
rules:
- apiGroups: ["", bench.example.com, coordination.k8s.io]
  resources: [configmaps, widgets, widgets/status, widgets/finalizers, leases]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: robot}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: robot}}
subjects: [{{kind: ServiceAccount, name: robot, namespace: {}}}])",
                           home));
  }
  auto text = read_file(stage.cluster.kubeconfig());
  text.replace(text.find(stage.cluster.token()), stage.cluster.token().size(),
               trim(stage.cluster.kubectl({"create", "token", "robot", "-n", home}).output));
  const auto robot = Words{widget_program} + on(stage.folder.write("robot.kubeconfig", text));
  for (auto* api : {&unlisted, &stage.api, &other}) api->add_widget("a");

  const ManagerProcess everywhere(robot);
  REQUIRE(everywhere.logs("forbidden"));
  CHECK(eventually([&] { return everywhere.probe("/readyz").body.contains("forbidden"); }));

  const ManagerProcess listed(robot + Words{"--watch-namespaces", home + "," + other.ns(), "--leader-elect",
                                            "--leader-election-namespace", home});
  REQUIRE(stage.api.becomes_ready("a"));
  REQUIRE(other.becomes_ready("a"));
  CHECK_FALSE(unlisted.is_ready("a"));
  CHECK_THAT(listed.output(), !Contains("forbidden"));
}

TEST_CASE("A dry run prints its writes, stores nothing and takes no Lease", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealStage stage;
  stage.api.add_widget("a");
  const ManagerProcess manager(stage.first({"--dry-run", "--leader-elect"}));
  REQUIRE(eventually([&] { return stage.writes_of_first().size() >= 2; }));
  manager.signal(SIGTERM);
  REQUIRE(manager.wait() == 0);
  CHECK_THAT(manager.output(), Contains("would create ConfigMap") && Contains(R"(+ data.NAME: "a")"));
  for (const auto& write : stage.writes_of_first()) CHECK_THAT(write.uri, Contains("dryRun=All"));
  CHECK_FALSE(stage.api.is_ready("a"));
  CHECK(stage.api.list(kinds::config_map).empty());
  CHECK(stage.api.lease_holder().empty());
}

TEST_CASE("The widget example converges 1,000 objects in 2,000 writes, and writes none after a restart",
          "[real]") {
  NEEDS_CONTROL_PLANE();
  constexpr int count = 1000;
  RealStage stage;
  for (int i = 0; i < count; ++i) stage.api.add_widget(fmt::format("w-{}", i));
  const auto writes_of_a_run = [&] {
    stage.mark = stage.cluster.audit_mark();
    const ManagerProcess manager(Words{widget_program} + stage.flags(stage.cluster.certificate_kubeconfig()));
    REQUIRE(eventually(
        [&] {
          return manager.metric(
                     R"(controller_runtime_reconcile_total{controller="widget",result="success"})") >= count;
        },
        5min));
    CHECK(stage.api.ready_widgets() == count);
    CHECK(manager.metric("controller_runtime_reconcile_errors_total") == 0);
    manager.signal(SIGTERM);
    REQUIRE(manager.wait() == 0);
    return stage.writes_of_first();
  };

  const auto writes = writes_of_a_run();
  CHECK(writes.size() == 2000);
  CHECK(std::ranges::count_if(writes, [](const auto& write) { return write.code / 100 != 2; }) == 0);
  CHECK(stage.api.list(kinds::config_map).size() == count);
  CHECK(writes_of_a_run().empty());
}

TEST_CASE("An unreachable hub fails readiness alone, and work starts when it comes", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealStage stage;
  stage.api.add_widget("a");
  stage.cluster.stop();
  Handle restart([&] { stage.cluster.start(); });
  const ManagerProcess manager(stage.first({}));
  REQUIRE(manager.logs("unreachable; retrying"));
  REQUIRE(eventually([&] { return manager.probe("/readyz").body.contains("unreachable"); }));
  CHECK(manager.probe("/readyz").status == 500);
  CHECK(manager.probe("/healthz").status == 200);
  CHECK(manager.metric(R"(rest_client_requests_total{code="<error>")") >= 1);

  restart.cancel();
  REQUIRE(stage.api.becomes_ready("a"));
  CHECK(eventually([&] { return manager.probe("/readyz").status == 200; }));
}

}  // namespace
}  // namespace troupe::test
