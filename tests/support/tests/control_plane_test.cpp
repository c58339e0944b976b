#include "tests/support/control_plane.hpp"

#include <csignal>

#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {
namespace {

using Catch::Contains;

constexpr std::string_view gadget_crd = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: gadgets, kind: Gadget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
)";

bool answers(const ControlPlane& cluster, const std::string& timeout) {
  return cluster.kubectl({"get", "--raw=/version", "--request-timeout=" + timeout}).status == 0;
}

int processes_mentioning(const std::string& text) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    try {
      count += read_file(entry.path() / "cmdline").contains(text) ? 1 : 0;
    } catch (const Error&) {
      continue;  // Not a process, or one that has just ended.
    }
  }
  return count;
}

TEST_CASE("A child gets its input, variables and folder, and gives its output and status") {
  const TempDir folder;
  const auto done = run({"sh", "-c", "cat; echo $GREETING; pwd >&2; exit 3"}, "in ",
                        {.environment = {{"GREETING", "hello"}}, .directory = folder.path()});
  CHECK(done.status == 3);
  CHECK(done.output == "in hello\n");
  CHECK_THAT(done.errors, Contains(folder.path().filename()));
  CHECK(run({folder.path() / "absent"}).status == 127);
}

TEST_CASE("A running child can be read and signalled") {
  const Process child({"cat"});
  child.write("line\n");
  REQUIRE(eventually([&] { return child.output() == "line\n"; }));
  CHECK(child.running());
  child.signal(SIGTERM);
  CHECK(child.wait() == 128 + SIGTERM);
}

TEST_CASE("The audit log holds each write with its user and outcome, and no read", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  const auto space = cluster.new_namespace();
  const auto mark = cluster.audit_mark();
  CHECK(cluster.kubectl({"create", "configmap", "a", "-n", space}).status == 0);
  CHECK(cluster.kubectl({"get", "configmap", "a", "-n", space}).status == 0);
  const auto certificate = "--kubeconfig=" + cluster.certificate_kubeconfig().string();
  CHECK(cluster.kubectl({"create", "configmap", "a", "-n", space, certificate}).status == 1);
  CHECK(cluster.kubectl({"create", "configmap", "b", "-n", space, "--as=nobody"}).status == 1);

  const auto writes = cluster.audit_since(mark);
  REQUIRE(writes.size() == 3);
  CHECK(writes[0].user == "admin");
  CHECK_THAT(writes[0].user_agent, Contains("kubectl"));
  CHECK(writes[0].verb == "create");
  CHECK(writes[0].resource == "configmaps");
  CHECK(writes[0].namespace_name == space);
  CHECK(writes[0].name == "a");
  CHECK(writes[0].code == 201);
  CHECK(writes[1].user == "certificate-admin");
  CHECK(writes[1].code == 409);
  CHECK(writes[2].code == 403);
}

TEST_CASE("The controllers collect the children of a new custom kind", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  cluster.install_crds(gadget_crd);
  cluster.start_controllers();
  const auto space = cluster.new_namespace();
  REQUIRE(cluster
              .kubectl({"create", "-n", space, "-f-"}, R"(
apiVersion: v1
kind: ConfigMap
metadata:
  name: orphan
  ownerReferences: [{apiVersion: example.com/v1, kind: Gadget, name: gone, uid: "1"}]
)")
              .status == 0);
  CHECK(eventually([&] {
    return cluster.kubectl({"get", "configmap", "orphan", "-n", space}).errors.contains("NotFound");
  }));
}

TEST_CASE("A cluster keeps its own data through a freeze and a restart", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const auto space = cluster.new_namespace();
  CHECK_THAT(ControlPlane::shared().kubectl({"get", "namespace", space}).errors, Contains("NotFound"));
  cluster.freeze();
  CHECK_FALSE(answers(cluster, "500ms"));
  cluster.thaw();
  CHECK(answers(cluster, "60s"));
  cluster.stop();
  CHECK_THAT(cluster.kubectl({"get", "--raw=/version"}).errors, Contains("refused"));
  cluster.start();
  CHECK(cluster.kubectl({"get", "namespace", space}).status == 0);
}

TEST_CASE("An API server that cannot start says why", "[real]") {
  NEEDS_CONTROL_PLANE();
  CHECK_THROWS_WITH(ControlPlane({"--no-such-flag"}), Contains("unknown flag: --no-such-flag"));
}

TEST_CASE("A killed control plane leaves no process and no file, even when frozen", "[real]") {
  NEEDS_CONTROL_PLANE();
  const TempDir folder;
  const Process script({"python3", TROUPE_SOURCE_DIR "/scripts/control_plane.py"},
                       {.environment = {{"TMPDIR", folder.path()}}});
  script.write("freeze 1\n");
  REQUIRE(eventually([&] { return script.output().contains("result"); }, 5min));
  REQUIRE(processes_mentioning(folder.path()) >= 2);
  script.signal(SIGKILL);
  CHECK(eventually([&] { return processes_mentioning(folder.path()) == 0; }));
  CHECK(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace troupe::test
