#include <catch2/catch.hpp>
#include <fmt/format.h>

#include <troupe/k8s/http/self_signed.hpp>
#include <troupe/k8s/http/server.hpp>
#include <troupe/k8s/sim/api_server.hpp>

#include "tests/support/control_plane.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::sim {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

constexpr const char* definition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {plural: lamps, kind: Lamp}
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: Lit, type: string, jsonPath: '.states[?(@.type=="Lit")].status'}]
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
)";

std::string deployment(std::string_view containers) {
  return fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec: {{containers: [{}]}}
)",
                     containers);
}

class ServedSimulator {
 public:
  ServedSimulator()
      : certificate_(self_signed_certificate({"127.0.0.1"})),
        server_(executor_, {.certificate_pem = certificate_.certificate_pem, .key_pem = certificate_.key_pem},
                api_) {}

  Words command(const Words& arguments) const {
    Words words{test::ControlPlane::shared().kubectl_program(),
                "--kubeconfig=" + folder_.write("kubeconfig", "").string(),
                "--cache-dir=" + folder_.path().string(),
                "--token=any",
                fmt::format("--server=https://127.0.0.1:{}", server_.port()),
                "--certificate-authority=" + folder_.write("ca.crt", certificate_.certificate_pem).string()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
  }

  std::string kubectl(const Words& arguments, std::string_view input = {}) const {
    const test::Finished finished = test::run(command(arguments), input);
    CHECK(finished.errors == "");
    CHECK(finished.status == 0);
    return finished.output;
  }

 private:
  test::TempDir folder_;
  LiveExecutor executor_;
  std::shared_ptr<ApiServer> api_ = std::make_shared<ApiServer>(executor_);
  Certificate certificate_;
  HttpServer server_;
};

TEST_CASE("kubectl applies, patches, scales and deletes a built-in kind", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ServedSimulator sim;
  const Words apply{"apply", "-f", "-"};
  const std::string first = deployment("{name: a, image: a}, {name: b, image: b}");
  CHECK_THAT(sim.kubectl(apply, first), Contains("created"));
  CHECK_THAT(sim.kubectl(apply, first), Contains("unchanged"));
  sim.kubectl({"patch", "deploy/web", "-p",
               R"({"spec":{"template":{"spec":{"containers":[{"name":"c","image":"c"}]}}}})"});
  CHECK_THAT(sim.kubectl(apply, deployment("{name: b, image: newer}")), Contains("configured"));
  CHECK(sim.kubectl({"get", "deploy/web", "-o", "jsonpath={..image}"}) == "c newer");
  sim.kubectl({"apply", "--server-side", "-f", "-"}, deployment("{name: b, image: newer}"));
  sim.kubectl({"scale", "deploy/web", "--replicas=3"});
  CHECK_THAT(sim.kubectl({"get", "deploy/web", "-o", "yaml"}), Contains("replicas: 3"));
  CHECK_THAT(test::run(sim.command(apply), deployment("{name: b, imagee: b}")).errors,
             Contains("unknown field"));
  sim.kubectl({"delete", "deploy/web", "--cascade=foreground"});
  CHECK(sim.kubectl({"get", "all", "-o", "name"}).empty());
}

TEST_CASE("what kubectl creates in protobuf is stored as on a real server", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ServedSimulator sim;
  Words create = GENERATE(Words{"create", "secret", "generic", "a", "--from-literal=k=v"},
                          Words{"create", "deployment", "a", "--image=i", "--port=80", "--replicas=0"},
                          Words{"create", "service", "clusterip", "a", "--clusterip=None", "--tcp=80:web"},
                          Words{"create", "quota", "a", "--hard=cpu=0.5"});
  create.insert(create.end(), {"--dry-run=server", "-o", "jsonpath={.metadata.labels}{.spec}{.data}"});
  const std::string stored = sim.kubectl(create);
  CHECK_FALSE(stored.empty());
  CHECK(stored == test::ControlPlane::shared().kubectl(create).output);
}

TEST_CASE("kubectl watches and waits for a custom kind", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ServedSimulator sim;
  sim.kubectl({"apply", "-f", "-"}, definition);
  sim.kubectl({"wait", "--for=condition=Established", "crd/lamps.example.test"});
  sim.kubectl({"create", "namespace", "hall"});
  sim.kubectl({"apply", "-n", "hall", "-f", "-"},
              "apiVersion: example.test/v1\nkind: Lamp\nmetadata: {name: desk}");
  const test::Process watcher(sim.command({"get", "lamps", "-n", "hall", "-w"}));
  const test::Process waiter(sim.command(
      {"wait", "-n", "hall", "lamp/desk", "--for=jsonpath={.states[0].status}=Brightly", "--timeout=2m"}));
  REQUIRE(test::eventually([&] { return watcher.output().contains("desk"); }));
  sim.kubectl({"patch", "-n", "hall", "lamp/desk", "--type=merge", "-p",
               R"({"states":[{"type":"Lit","status":"Brightly"}]})"});
  CHECK(test::eventually([&] { return watcher.output().contains("Brightly"); }));
  CHECK_THAT(watcher.output(), Contains("LIT"));
  CHECK(waiter.wait() == 0);
  sim.kubectl({"delete", "namespace", "hall"});
  CHECK(sim.kubectl({"get", "lamps", "-A", "-o", "name"}).empty());
}

}  // namespace
}  // namespace troupe::sim
