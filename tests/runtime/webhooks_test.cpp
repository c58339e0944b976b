#include <fmt/format.h>

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/runtime/webhooks/server.hpp>
#include <troupe/troupe.hpp>

#include "tests/support/control_plane.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/http.hpp"
#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {
namespace {

using Catch::Contains;

struct Served {
  Served() {
    webhooks.validate<ConfigMap>("/validate", [](const ConfigMap& config) {
      if (config.data.contains("throw")) throw std::out_of_range("as ordered");
      return config.data.contains("bad") ? deny("it is bad")
                                         : AdmissionResponse{.warnings = {"mind the gap"}};
    });
    webhooks.mutate<ConfigMap>("/mutate", [](ConfigMap& config) { config.data.emplace("added", "yes"); });
    webhooks.add("/needs-key", [](const AdmissionRequest& request) -> Task<AdmissionResponse> {
      co_return co_await request.fetch(kinds::secret, {request.key.ns, "key"})
          ? allow()
          : deny("no key for " + request.user);
    });
  }

  Certificate write_certificate() const {
    auto made = self_signed_certificate({"127.0.0.1"});
    folder.write("tls.key", made.key_pem);
    folder.write("tls.crt", made.certificate_pem);
    return made;
  }
  void start(ClusterConfig cluster = {.server = "https://127.0.0.1:1"}) {
    server.emplace(webhooks, WebhookServerOptions{"127.0.0.1:0", folder.path(), 20ms, std::move(cluster)},
                   metrics);
  }
  std::string url() const { return fmt::format("https://127.0.0.1:{}", server->port()); }
  Result<HttpResponse> post(const std::string& path, std::string body,
                            const std::string& type = "application/json") {
    const auto transport =
        LiveNetwork(executor, {}).connect({.server = url(), .ca_data = trusted.certificate_pem});
    return Pending(*transport, {"POST", path + "?timeout=10s", {{"Content-Type", type}}, std::move(body)})
        .result();
  }
  Json review(const std::string& path, std::string_view object) {
    const Json asked{{"apiVersion", "admission.k8s.io/v1"},
                     {"kind", "AdmissionReview"},
                     {"request", {{"uid", "u-1"}, {"operation", "CREATE"}, {"object", parse_yaml(object)}}}};
    return parse_json(post(path, asked.dump(2)).value().body).at("response");
  }

  TempDir folder;
  Certificate trusted = write_certificate();
  Webhooks webhooks;
  Metrics metrics;
  LiveExecutor executor;
  std::optional<WebhookServer> server;
};

TEST_CASE_METHOD(Served, "A validator allows, denies, and refuses what it cannot decode or fails on") {
  start();
  CHECK(review("/validate", "data: {a: b}") ==
        parse_yaml("{uid: u-1, allowed: true, warnings: [mind the gap]}"));
  CHECK(review("/validate", "data: {bad: b}") ==
        parse_yaml("{uid: u-1, allowed: false, status: {code: 403, message: it is bad}}"));
  CHECK(review("/validate", "data: 7")["status"]["code"] == 400);
  CHECK(review("/validate", "data: {throw: b}")["status"]["code"] == 500);
  CHECK(review("/validate", "null")["allowed"] == true);
  CHECK_THAT(metrics.render(),
             Contains(R"(controller_runtime_webhook_requests_total{code="200",webhook="/validate"} 5)") &&
                 Contains("controller_runtime_webhook_panics_total 1"));
}

TEST_CASE_METHOD(Served, "A mutator patches only what it changed") {
  start();
  const auto answer =
      review("/mutate", "{metadata: {name: c, creationTimestamp: null}, data: {a: b}, unknown: [1]}");
  CHECK(answer["patchType"] == "JSONPatch");
  CHECK(parse_json(base64_decode(answer["patch"].get<std::string>())) ==
        parse_yaml("[{op: add, path: /data/added, value: 'yes'}]"));
  CHECK_FALSE(review("/mutate", "data: {added: before}").contains("patch"));
}

TEST_CASE_METHOD(Served, "What is not an AdmissionReview is refused with its own status") {
  start();
  CHECK(post("/other", "{}").value().status == 404);
  CHECK(post("/validate", "{}", "text/plain").value().status == 415);
  for (const auto& body : Lines{"", "{", "[]", R"({"kind":"AdmissionReview"})", std::string(100'000, '[')})
    CHECK(post("/validate", body).value().status == 400);
  CHECK_THROWS_WITH(webhooks.validate<Secret>("/validate", [](const Secret&) { return allow(); }),
                    Contains("two webhooks"));
}

TEST_CASE_METHOD(
    Served, "Webhooks wait for a certificate, follow its renewal, and keep it while the files are broken") {
  std::filesystem::remove(folder.path() / "tls.crt");
  std::atomic<bool> complained = false;
  const auto logs = log::redirect(
      [&](std::string_view line) { complained = complained || line.contains("cannot be used"); });
  start();
  CHECK(server->port() == 0);
  trusted = write_certificate();
  REQUIRE(eventually([&] { return server->port() != 0; }));
  trusted = write_certificate();
  REQUIRE(eventually([&] { return post("/validate", "").has_value(); }));
  complained = false;
  folder.write("tls.key", "half written");
  REQUIRE(eventually([&] { return complained.load(); }));
  CHECK(post("/validate", "").has_value());
  server.reset();
  CHECK_THROWS_AS(start(), Error);
}

TEST_CASE_METHOD(Served, "A real API server has its objects changed and refused by webhooks", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  const auto ns = cluster.new_namespace();
  start(load_cluster_config({.kubeconfig = cluster.kubeconfig()}));
  const auto configuration = [&](std::string_view type, std::string_view path) {
    return fmt::format(R"(---
apiVersion: admissionregistration.k8s.io/v1
kind: {0}WebhookConfiguration
metadata: {{name: {1}}}
webhooks:
- name: test.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {{url: "{2}{3}", caBundle: {4}}}
  namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {1}}}}}
  rules: [{{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}}]
)",
                       type, ns, url(), path, base64_encode(trusted.certificate_pem));
  };
  REQUIRE(cluster
              .kubectl({"apply", "-f", "-"},
                       configuration("Mutating", "/mutate") + configuration("Validating", "/needs-key"))
              .status == 0);
  const auto create = [&] {
    return cluster.kubectl({"create", "configmap", "c", "-n", ns, "--dry-run=server", "-oyaml"});
  };
  CHECK(eventually([&] { return create().errors.contains("no key for admin"); }));
  REQUIRE(cluster.kubectl({"create", "secret", "generic", "key", "-n", ns}).status == 0);
  CHECK(eventually([&] { return create().output.contains("added: \"yes\""); }));
}

}  // namespace
}  // namespace troupe::test
