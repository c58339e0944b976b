// The families' own flags and commands, as processes.
#include <random>

#include <fmt/format.h>

#include <troupe/troupe.hpp>

#include "tests/runtime/cli/api.hpp"

namespace troupe::test {
namespace {

/// All but those whose names start with `except`.
Words kuscia_on(const std::filesystem::path& kubeconfig) {
  return {troupe_program,          "run", "kuscia", "--kubeconfig", kubeconfig, "--health-check-port=0",
          "--admin-bind-address=0"};
}

const std::string domain =
    "{apiVersion: kuscia.secretflow/v1alpha1, kind: Domain, spec: {}, metadata: {name: ";

TEST_CASE("Kuscia does not start without a CRD that it needs, and names it") {
  const Sandbox sandbox;
  Api api(sandbox.kubeconfig());
  install_crds(api, "kuscia", "kusciajobs");
  const auto finished = run(kuscia_on(sandbox.kubeconfig()));
  CHECK(finished.status == 1);
  CHECK_THAT(finished.output + finished.errors,
             Contains("check crd whether exist failed") && Contains("kusciajobs"));
  CHECK(run(kuscia_on(sandbox.kubeconfig()) + Words{"--qps=-1"}).status == 2);
}

TEST_CASE("Of two Kuscia servers both are healthy, and one takes over when the other is killed",
          "[real][slow]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  cluster.install_crds(run({troupe_program, "crds", "kuscia"}).output);
  cluster.kubectl({"delete", "crd", "domainappimages.kuscia.secretflow"});
  const ManagerProcess leader(kuscia_on(cluster.kubeconfig()));
  REQUIRE(leader.logs("started"));
  const ManagerProcess standby(kuscia_on(cluster.kubeconfig()));
  for (const auto* server : {&leader, &standby})
    CHECK(eventually([&] { return server->probe("/healthz/leaderElection").body == "ok"; }));
  CHECK_THAT(leader.metrics(), Contains("kuscia_job_worker_queue_size"));
  CHECK_THAT(standby.output(), !Contains("started"));

  leader.signal(SIGKILL);
  cluster.kubectl({"apply", "-f-"}, domain + "afterwards}}");
  CHECK(eventually([&] { return cluster.kubectl({"get", "namespace", "afterwards"}).status == 0; }));
}

TEST_CASE("Families whose CRDs are missing wait for them, and hold up no other") {
  const Sandbox sandbox;
  Api api(sandbox.kubeconfig());
  install_crds(api, "kuscia");
  const ManagerProcess manager(
      Words{troupe_program, "run", "optimize,modelmesh,kuscia", "--webhook-bind-address=0"} +
      on(sandbox.kubeconfig()));
  REQUIRE(eventually([&] { return manager.probe("/readyz").body.contains("Experiment"); }));
  api.apply(domain + "alice}}");
  CHECK(eventually([&] { return api.get(kinds::namespace_, "alice"); }));
  install_crds(api, "optimize,modelmesh");
  CHECK(manager.logs("started family=optimize"));
  CHECK(manager.logs("started family=modelmesh"));
}

TEST_CASE("ModelMesh's lock for life is held by one pod until that pod goes") {
  const Sandbox sandbox;
  Api api(sandbox.kubeconfig());
  install_crds(api, "modelmesh");
  const auto command = Words{troupe_program,
                             "run",
                             "modelmesh",
                             "--enable-leader-election",
                             "--leader-elect-type=life",
                             "--webhook-bind-address=0"} +
                       on(sandbox.kubeconfig());
  const auto in_pod = [&](const std::string& name) {
    api.apply("{apiVersion: v1, kind: Pod, metadata: {name: " + name +
              "}, spec: {containers: [{name: c, image: c}]}}");
    return ProcessOptions{.environment = {{"NAMESPACE", "default"}, {"POD_NAME", name}}};
  };
  const ManagerProcess first(command, in_pod("first"));
  REQUIRE(first.logs("started"));
  const ManagerProcess second(command, in_pod("second"));
  REQUIRE(second.logs("waiting for the lock"));
  CHECK_THAT(second.output(), !Contains("started"));
  run({control_plane_program("kubectl"), "--kubeconfig", sandbox.kubeconfig(), "delete", "pod", "first"});
  CHECK(second.logs("started"));

  ManagerProcess third(command, in_pod("third"));
  REQUIRE(third.logs("waiting for the lock"));
  third.signal(SIGTERM);
  CHECK(third.wait() == 0);
}

TEST_CASE("ModelMesh asks its first questions of --server too") {
  const Sandbox sandbox(2);
  Api api(sandbox.kubeconfig());
  install_crds(api, "modelmesh");
  // The first cluster's token, with the address of the second, which refuses it.
  auto kubeconfig = parse_yaml(read_file(sandbox.kubeconfig()));
  const std::string server = kubeconfig["clusters"][0]["cluster"]["server"];
  kubeconfig["clusters"][0]["cluster"] =
      parse_yaml(read_file(sandbox.kubeconfig(2)))["clusters"][0]["cluster"];
  const TempDir folder;
  const ManagerProcess manager(
      Words{troupe_program, "run", "modelmesh", "--server", server, "--webhook-bind-address=0"} +
      on(folder.write("kubeconfig", to_yaml(kubeconfig))));
  CHECK(manager.logs("started"));
}

TEST_CASE("Nexus holds none of the content of Secrets that it does not use", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  cluster.install_crds(succeed(run({troupe_program, "crds", "nexus"})));
  Api api(cluster.kubeconfig(), cluster.new_namespace());
  const TempDir shards;
  shards.write("self.kubeconfig", read_file(cluster.kubeconfig()));
  api.apply(R"({apiVersion: science.sneaksanddata.com/v1, kind: NexusAlgorithmWorkgroup, metadata: {name: w},
    spec: {description: d, cluster: self}})");
  const auto resident_bytes = [&] {
    const ManagerProcess manager(
        Words{troupe_program, "run", "nexus", "--namespace", api.ns(), "--shard-config-path", shards.path()} +
        on(cluster.kubeconfig()));
    REQUIRE(eventually([&] {
      return manager.metric(
                 R"(controller_runtime_reconcile_total{controller="nexusalgorithmworkgroup-copy",result="success"})") >
             0;
    }));
    return manager.metric("process_resident_memory_bytes");
  };

  const double without = resident_bytes();
  constexpr int count = 40;
  constexpr std::size_t bytes = 500'000;
  std::mt19937 random(1);
  for (int number = 0; number < count; ++number) {
    std::string content(bytes, 0);
    std::ranges::generate(content, [&] { return static_cast<char>(random()); });
    api.apply(fmt::format(
        R"({{"apiVersion":"v1","kind":"Secret","metadata":{{"name":"s-{}"}},"data":{{"k":"{}"}}}})", number,
        base64_encode(content)));
  }
  CHECK(resident_bytes() - without < count * bytes / 4.0);
}

TEST_CASE("An experiment's report is printed in each format") {
  const Sandbox sandbox;
  Api api(sandbox.kubeconfig());
  install_crds(api, "optimize");
  api.apply(R"({apiVersion: optimize.stormforge.io/v1beta2, kind: Experiment, metadata: {name: e},
    spec: {parameters: [{name: x, max: 9, baseline: 7}], metrics: [{name: m, query: "1"}]}})");
  const ManagerProcess manager(Words{troupe_program, "run", "optimize"} + on(sandbox.kubeconfig()));
  REQUIRE(eventually([&] { return api.get(kinds::job, "e-001"); }));
  const auto report = [&](const std::string& name, const std::string& format) {
    return run(
        {troupe_program, "optimize", "report", name, "-o", format, "--kubeconfig", sandbox.kubeconfig()});
  };
  CHECK_THAT(report("e", "csv").output, Contains("\n1,pending,true,false,7,"));
  CHECK(Json::parse(report("e", "json").output)["budget"] == 20);
  CHECK_THAT(report("e", "table").output, Contains("Experiment default/e"));
  CHECK_THAT(report("e", "html").output, Contains("<html"));
  CHECK(report("absent", "table").status == 1);
}

}  // namespace
}  // namespace troupe::test
