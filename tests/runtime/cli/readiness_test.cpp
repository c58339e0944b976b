// What a manager's listeners tell, and to whom.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/k8s/auth/live_network.hpp>

#include "tests/runtime/cli/api.hpp"
#include "tests/support/http.hpp"

namespace troupe::test {
namespace {

HttpResponse get(const std::string& origin, const std::string& path, HttpHeaders headers = {}) {
  LiveExecutor executor;
  const auto transport =
      LiveNetwork(executor, {}).connect({.server = origin, .insecure_skip_tls_verify = true});
  return Pending(*transport, {.target = path, .headers = std::move(headers)}).result().value();
}

/// The account "robot" of a new namespace, with the roles that the widget example prints for these flags.
struct Robot {
  explicit Robot(const Words& more = {})
      : flags(Words{"--watch-namespaces", ns, "--leader-election-namespace", ns} + more) {
    succeed(cluster.kubectl({"create", "serviceaccount", "robot", "-n", ns}));
    grant();
  }
  void grant() const {
    const Words binding{"--service-account", ns + "/robot", "--role-prefix", ns};
    succeed(cluster.kubectl({"apply", "-f-"}, succeed(run(Words{widget_program, "rbac"} + flags + binding))));
  }
  Words command() const {
    return Words{widget_program} + on(folder.write("kubeconfig", kubeconfig_as(cluster, ns, "robot"))) +
           flags;
  }

  const ControlPlane& cluster = widget_cluster();
  std::string ns = cluster.new_namespace();
  Words flags;
  TempDir folder;
};

TEST_CASE("A standby is not ready while it lacks a right, or cannot take the Lease", "[real]") {
  NEEDS_CONTROL_PLANE();
  const Robot robot({"--leader-elect", "--leader-elect-lease-duration=3s",
                     "--leader-elect-renew-deadline=2900ms", "--leader-elect-retry-period=200ms"});
  const auto& cluster = robot.cluster;
  const ManagerProcess leader(Words{widget_program} + on(cluster.kubeconfig()) + robot.flags);
  REQUIRE(leader.logs("started"));

  auto role =
      parse_json(succeed(cluster.kubectl({"get", "role", robot.ns + "-widget", "-n", robot.ns, "-ojson"})));
  for (auto& rule : role["rules"]) {
    if (rule["resources"] == Json{"configmaps"}) rule["verbs"] = {"get", "list", "watch"};
  }
  succeed(cluster.kubectl({"replace", "-f-"}, to_text(role)));
  const ManagerProcess standby(robot.command());
  const auto says = [](const ManagerProcess& replica, const std::string& text) {
    return eventually([&] {
      const auto answer = replica.probe("/readyz");
      CHECK(answer.status == 500);
      return answer.body.contains(text);
    });
  };
  CHECK(says(standby, "may not create configmaps in " + robot.ns));
  CHECK(standby.probe("/healthz").status == 200);

  const ManagerProcess misplaced(
      Words{widget_program, "--leader-elect", "--leader-election-namespace=absent"} +
      on(cluster.kubeconfig()));
  CHECK(says(misplaced, "cannot take the Lease"));

  leader.signal(SIGTERM);
  REQUIRE(leader.wait() == 0);
  REQUIRE(standby.logs("started"));
  CHECK(says(standby, "may not create configmaps"));
  robot.grant();
  CHECK(eventually([&] { return standby.probe("/readyz").status == 200; }));
}

TEST_CASE("A family starts when its CRD comes", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  succeed(cluster.kubectl({"delete", "crd", "efadrivers.efa.fms.io", "--ignore-not-found"}));
  const ManagerProcess manager(Words{troupe_program, "run", "efa", "--wait-for-crds"} +
                               on(cluster.kubeconfig()));
  REQUIRE(eventually([&] { return manager.probe("/readyz").body.contains("install the CRD first"); }));
  CHECK(manager.probe("/healthz").status == 200);
  cluster.install_crds(succeed(run({troupe_program, "crds", "efa"})));
  CHECK(manager.logs("started"));
}

TEST_CASE("Secure metrics are served over TLS, and only to whom the cluster allows", "[real]") {
  NEEDS_CONTROL_PLANE();
  const Robot robot({"--metrics-secure"});
  const ManagerProcess manager(robot.command());
  const auto origin = fmt::format("https://127.0.0.1:{}", manager.port("metrics"));
  const auto scrape = [&](const std::string& token) {
    return get(origin, "/metrics", {{"Authorization", "Bearer " + token}});
  };
  const std::string unentitled(
      trim(succeed(robot.cluster.kubectl({"create", "token", "robot", "-n", robot.ns}))));
  CHECK(get(origin, "/metrics").status == 401);
  CHECK(scrape("a-made-up-token").status == 401);
  CHECK(scrape(unentitled).status == 403);
  CHECK_THAT(scrape(robot.cluster.token()).body, Contains("troupe_build_info{"));
  CHECK_THAT(manager.output(), !Contains("a-made-up-token") && !Contains(unentitled));
}

TEST_CASE("Every listener refuses a request that a confined controller sent") {
  const Sandbox sandbox;
  Api(sandbox.kubeconfig()).install_widget_crd();
  const ManagerProcess manager(Words{widget_program} + on(sandbox.kubeconfig()));
  for (const auto& [listener, path] :
       StringMap{{"metrics", "/metrics"}, {"health-probe", "/healthz"}, {"admin", "/"}}) {
    const auto origin = fmt::format("http://127.0.0.1:{}", manager.port(listener));
    CHECK(get(origin, path).status == 200);
    CHECK(get(origin, path, {{"Troupe-Confined", "1"}}).status == 403);
  }
}

}  // namespace
}  // namespace troupe::test
