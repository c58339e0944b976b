// ModelMesh has questions for the cluster before it can run. Nothing else in the process waits for them.
#include <troupe/troupe.hpp>

#include "tests/runtime/cli/api.hpp"

namespace troupe::test {
namespace {

Words running(const std::string& families, const Sandbox& sandbox) {
  return Words{troupe_program, "run", families, "--webhook-bind-address=0"} + on(sandbox.kubeconfig());
}

TEST_CASE("ModelMesh answers probes while its cluster does not answer, and starts when it does") {
  const Sandbox sandbox;
  Api api(sandbox.kubeconfig());
  install_crds(api, "modelmesh");
  sandbox.process().signal(SIGSTOP);
  const ManagerProcess manager(running("modelmesh", sandbox));
  CHECK(manager.probe("/healthz").status == 200);
  CHECK(manager.probe("/readyz").status == 500);
  sandbox.process().signal(SIGCONT);
  CHECK(manager.logs("started family=modelmesh"));
}

TEST_CASE("A replica that waits for ModelMesh's lock for life is ready, and its other families take Leases") {
  const Sandbox sandbox;
  Api api(sandbox.kubeconfig());
  install_crds(api, "modelmesh,optimize");
  api.apply("{apiVersion: v1, kind: Pod, metadata: {name: own}, spec: {containers: [{name: c, image: c}]}}");
  api.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: modelmesh-controller-leader-for-life-lock}}");
  api.apply("{apiVersion: v1, kind: Secret, metadata: {name: model-serving-etcd}, data: {etcd_connection: " +
            base64_encode(R"({"endpoints":"127.0.0.1:1"})") + "}}");
  const ManagerProcess manager(
      running("modelmesh,optimize", sandbox) + Words{"--leader-elect", "--leader-elect-type=life"},
      {.environment = {{"NAMESPACE", "default"}, {"POD_NAME", "own"}}});
  REQUIRE(manager.logs("waiting for the lock"));
  REQUIRE(manager.logs("started family=optimize"));
  CHECK(manager.metric(R"(leader_election_master_status{name="optimize"})") == 1);
  CHECK(eventually([&] { return manager.probe("/readyz").status == 200; }));
  CHECK_THAT(manager.output(), !Contains("started family=modelmesh"));
}

TEST_CASE("A kind that ModelMesh is told to watch and cannot read holds up that family alone") {
  const Sandbox sandbox;
  Api api(sandbox.kubeconfig());
  install_crds(api, "optimize");
  const ProcessOptions demanding{.environment = {{"ENABLE_ISVC_WATCH", "true"}}};
  const ManagerProcess manager(running("modelmesh,optimize", sandbox), demanding);
  CHECK(manager.logs("started family=optimize"));
  CHECK(eventually([&] { return manager.probe("/readyz").body.contains("ENABLE_ISVC_WATCH is true"); }));

  const auto alone = run(running("modelmesh", sandbox), "", demanding);
  CHECK(alone.status == 1);
  CHECK_THAT(alone.errors, Contains("ENABLE_ISVC_WATCH is true"));
}

}  // namespace
}  // namespace troupe::test
