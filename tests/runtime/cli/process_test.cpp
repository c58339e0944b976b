// A manager process on a sandbox: its logs, probes, metrics and signals.
#include <troupe/k8s/objects/builtin.hpp>

#include "tests/runtime/cli/api.hpp"

namespace troupe::test {
namespace {

struct Stage {
  Stage() { api.install_widget_crd(); }

  Words puppet(const Words& flags = {}) const {
    return Words{puppet_program} + on(sandbox.kubeconfig()) + flags;
  }
  void hold_a_pass(const ManagerProcess& manager, const std::string& order) {
    api.add_widget("held", order, folder.path() / "go");
    REQUIRE(manager.logs("order=" + order));
  }
  void release() const { folder.write("go", ""); }

  Sandbox sandbox;
  Api api{sandbox.kubeconfig()};
  TempDir folder;
};

TEST_CASE("A missing CRD ends the program with its name") {
  const Sandbox sandbox;
  const auto result = run(Words{widget_program} + on(sandbox.kubeconfig()));
  CHECK(result.status == 1);
  CHECK(result.errors ==
        "widget: the cluster does not serve Widget (bench.example.com/v1): install the CRD first\n");
}

TEST_CASE_METHOD(Stage, "A port that is taken ends the program before any work") {
  const ManagerProcess first(puppet({"--watch-namespaces=kube-public"}));
  const auto address = "127.0.0.1:" + std::to_string(first.port("metrics"));
  api.add_widget("a");
  const auto second = run({puppet_program, "--kubeconfig", sandbox.kubeconfig(),
                           "--health-probe-bind-address=0", "--metrics-bind-address", address});
  CHECK(second.status == 1);
  CHECK_THAT(second.errors, Contains("--metrics-bind-address") && Contains(address) && Contains("in use"));
  CHECK_FALSE(api.is_ready("a"));
}

TEST_CASE_METHOD(Stage, "Logs are text, JSON or off") {
  api.add_widget("a");
  SECTION("text") {
    const ManagerProcess manager(puppet());
    REQUIRE(manager.logs("INFO  a pass began controller=puppet namespace=default name=a reconcileID="));
  }
  SECTION("JSON") {
    const ManagerProcess manager(puppet({"--log-format=json", "--log-level=debug"}));
    REQUIRE(manager.logs("a pass ended"));
    manager.signal(SIGTERM);
    REQUIRE(manager.wait() == 0);
    const auto log = manager.output();
    for (const auto line : split(trim(log), '\n')) {
      const auto entry = Object::parse(line);
      for (const auto* key : {"level", "ts", "msg"}) CHECK(entry[key].is_string());
    }
    CHECK_THAT(log, Contains(R"("controller":"puppet","namespace":"default","name":"a","reconcileID":)"));
  }
  SECTION("off") {
    const ManagerProcess manager(puppet({"--log-level=off"}));
    REQUIRE(api.becomes_ready("a"));
    CHECK(manager.output().empty());
  }
}

TEST_CASE_METHOD(Stage, "Metrics have controller-runtime's names, and are zero from the start") {
  sandbox.process().signal(SIGSTOP);
  const ManagerProcess manager(puppet({"--leader-elect"}));
  REQUIRE(eventually([&] { return manager.probe("/readyz").body.contains("the cluster"); }));

  Words zeroes{R"(leader_election_master_status{name="puppet"})",
               R"(leader_election_slowpath_total{name="puppet"})",
               R"(workqueue_depth{controller="puppet",name="puppet",priority=)"};
  for (const std::string result : {"success", "error", "requeue", "requeue_after"})
    zeroes.push_back(R"(controller_runtime_reconcile_total{controller="puppet",result=")" + result + "\"}");
  for (const std::string name :
       {"reconcile_errors_total", "terminal_reconcile_errors_total", "reconcile_panics_total",
        "reconcile_timeouts_total", "reconcile_time_seconds_count", "active_workers"})
    zeroes.push_back("controller_runtime_" + name + R"({controller="puppet"})");
  for (const std::string name :
       {"adds_total", "retries_total", "queue_duration_seconds_count", "work_duration_seconds_count",
        "unfinished_work_seconds", "longest_running_processor_seconds"})
    zeroes.push_back("workqueue_" + name + R"({controller="puppet",name="puppet"})");
  for (const auto& series : zeroes) {
    CAPTURE(series);
    CHECK(manager.metric(series) == 0);
  }
  CHECK(manager.metric(R"(controller_runtime_max_concurrent_reconciles{controller="puppet"})") == 16);

  sandbox.process().signal(SIGCONT);
  api.add_widget("a");
  REQUIRE(eventually([&] {
    return manager.metric(R"(controller_runtime_reconcile_total{controller="puppet",result="success"})") >= 1;
  }));
  CHECK(manager.metric("leader_election_master_status") == 1);
  CHECK(manager.metric(R"(rest_client_requests_total{code="200",host="127.0.0.1:)") >= 1);
  CHECK_THAT(manager.metrics(), Contains(R"(method="GET"})"));
}

TEST_CASE_METHOD(Stage, "SIGTERM lets a running pass end, and then hands the Lease back") {
  const ManagerProcess manager(puppet({"--leader-elect"}));
  hold_a_pass(manager, "wait");
  manager.signal(GENERATE(SIGTERM, SIGINT));
  REQUIRE(manager.logs("stopping"));
  CHECK_FALSE(api.lease_holder().empty());
  release();
  CHECK(manager.wait() == 0);
  CHECK(api.is_ready("held"));
  CHECK(api.lease_holder().empty());
}

TEST_CASE_METHOD(Stage, "A second signal ends the program at once") {
  const ManagerProcess manager(puppet({"--shutdown-grace=1h"}));
  hold_a_pass(manager, "wait");
  manager.signal(SIGTERM);
  REQUIRE(manager.logs("stopping"));
  manager.signal(SIGTERM);
  CHECK(manager.wait() == 1);
  CHECK(manager.logs("second signal"));
}

TEST_CASE_METHOD(Stage, "A pass that outlasts the grace is cancelled, and the Lease is left to run out") {
  const ManagerProcess manager(puppet({"--leader-elect", "--shutdown-grace=100ms"}));
  hold_a_pass(manager, "wait");
  manager.signal(SIGTERM);
  CHECK(manager.wait() == 0);
  CHECK(manager.logs("outlasted the shutdown grace"));
  CHECK_FALSE(api.lease_holder().empty());
}

TEST_CASE_METHOD(Stage, "A manager stops cleanly while its cluster hangs") {
  sandbox.process().signal(SIGSTOP);
  const ManagerProcess manager(puppet({"--leader-elect"}));
  REQUIRE(manager.probe("/healthz").status == 200);
  manager.signal(SIGTERM);
  CHECK(manager.wait() == 0);
}

TEST_CASE_METHOD(Stage, "A blocked scheduler fails the liveness probe until it runs again") {
  const ManagerProcess manager(puppet({"--stall-limit=200ms"}));
  hold_a_pass(manager, "block");
  REQUIRE(eventually([&] { return manager.probe("/healthz").status == 500; }));
  CHECK_THAT(manager.probe("/healthz/scheduler").body, Contains("stuck"));
  release();
  CHECK(eventually([&] { return manager.probe("/healthz").status == 200; }));
  CHECK(api.becomes_ready("held"));
}

TEST_CASE_METHOD(Stage, "SIGTERM ends the program even if its scheduler is blocked for good") {
  const ManagerProcess manager(puppet({"--shutdown-grace=0s", "--stall-limit=200ms"}));
  hold_a_pass(manager, "block");
  REQUIRE(eventually([&] { return manager.probe("/healthz").status == 500; }));
  manager.signal(SIGTERM);
  CHECK(manager.wait() == 1);
  CHECK(manager.logs("the shutdown is stuck"));
}

TEST_CASE_METHOD(Stage, "A fatal signal in a reconciler prints the object and a backtrace") {
  api.add_widget("culprit", "crash");
  const auto result = run(Words{"sh", "-c", R"(ulimit -c 0; exec "$@")", "sh"} + puppet());
  CHECK(result.status == 128 + SIGSEGV);
  CHECK_THAT(result.errors, Contains("fatal signal SIGSEGV") && Contains("default/culprit") &&
                                Contains("backtrace:\n" + puppet_program));
}

TEST_CASE_METHOD(Stage, "An exception in a reconciler costs only that object") {
  const ManagerProcess manager(puppet());
  api.add_widget("bad", "throw");
  REQUIRE(manager.logs("as ordered"));
  api.add_widget("good");
  CHECK(api.becomes_ready("good"));
  CHECK(eventually([&] { return manager.metric("controller_runtime_reconcile_panics_total") >= 1; }));
  CHECK(manager.probe("/healthz").status == 200);
  api.add_widget("bad", "behave");
  CHECK(api.becomes_ready("bad"));
}

TEST_CASE_METHOD(Stage, "With four threads, work goes on beside a reconciler that blocks") {
  const ManagerProcess manager(puppet({"--threads=4"}));
  hold_a_pass(manager, "block");
  for (int i = 0; i < 100; ++i) api.add_widget("w-" + std::to_string(i));
  REQUIRE(eventually([&] { return api.ready_widgets() == 100; }));
  release();
  REQUIRE(api.becomes_ready("held"));
  CHECK(api.list(kinds::config_map).size() == 101);
  manager.signal(SIGTERM);
  CHECK(manager.wait() == 0);
  CHECK_THAT(manager.output(), !Contains("ERROR"));
}

}  // namespace
}  // namespace troupe::test
