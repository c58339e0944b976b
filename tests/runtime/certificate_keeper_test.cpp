#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/rbac.hpp>
#include <troupe/runtime/webhooks/server.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/scenario/real.hpp"

namespace troupe::test {
namespace {

const std::string host = "hooks.ops.svc";

Time in_days(int days) {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) + std::chrono::days(days);
}

TEST_CASE("A new certificate is trusted before it is served, and the old one after") {
  auto first = renewed_certificates({}, host, in_days(0));
  CHECK(renewed_certificates(first, host, in_days(200)) == first);

  auto staged = renewed_certificates(first, host, in_days(300));
  CHECK(staged["tls.crt"] == first["tls.crt"]);
  CHECK(staged["ca.crt"] == staged["next.crt"] + first["tls.crt"]);
  CHECK(renewed_certificates(staged, host, in_days(0)) == staged);

  auto second = renewed_certificates(staged, host, in_days(1));
  CHECK(second == StringMap{{"tls.crt", staged["next.crt"]},
                            {"tls.key", staged["next.key"]},
                            {"ca.crt", staged["ca.crt"]}});
}

TEST_CASE("A certificate that has expired, is damaged or is for another Service is replaced at once") {
  const auto held = renewed_certificates({}, host, in_days(0));
  auto damaged = held;
  damaged["tls.key"] = "not a key";
  for (const auto& renewed : {renewed_certificates(held, host, in_days(400)),
                              renewed_certificates(held, "moved.ops.svc", in_days(0)),
                              renewed_certificates(damaged, host, in_days(0))}) {
    CHECK(renewed.at("tls.crt") != held.at("tls.crt"));
    CHECK(renewed.at("ca.crt") == renewed.at("tls.crt"));
  }
}

TEST_CASE("Replicas share a certificate of their own, and keep its CA in the configuration", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  auto& hub = scenario.cluster();
  const auto ns = scenario.ns();
  const RunOptions run{.webhook_service = ns + "/hooks", .webhook_configurations = {ns}};
  for (const auto& role :
       rbac_for(Family("none"), run, {.service_account = scenario.account(), .prefix = ns}))
    hub.apply(role);
  const Kind configuration{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"};
  const auto install = [&] {
    hub.remove(configuration, {.name = ns});
    const auto webhook = [&](const char* service) {
      return fmt::format(R"({{name: {0}.example.com, sideEffects: None, admissionReviewVersions: [v1],
        clientConfig: {{service: {{namespace: {1}, name: {0}}}}}}})",
                         service, ns);
    };
    hub.apply_yaml(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: {}}}, webhooks: [{}, {}]}}",
                               configuration.api_version, configuration.name, ns, webhook("hooks"),
                               webhook("others")));
  };
  const auto bundle = [&](std::size_t index) {
    const auto stored = hub.get(configuration, {.name = ns}).tree();
    return base64_decode(stored["webhooks"][index]["clientConfig"].value("caBundle", ""));
  };

  Webhooks webhooks;
  webhooks.add("/any", [](const AdmissionRequest&) { return allow(); });
  const WebhookServerOptions options{.address = "127.0.0.1:0",
                                     .reload = 50ms,
                                     .cluster = parse_kubeconfig(scenario.kubeconfig("hub"), {}),
                                     .keeping = CertificateKeeping::of(run)};
  const std::array<WebhookServer, 2> replicas{
      {{webhooks, options, Metrics()}, {webhooks, options, Metrics()}}};
  EVENTUALLY(replicas[0].not_ready().value_or("").contains("there is no webhook configuration"));
  install();
  EVENTUALLY(!replicas[0].not_ready());
  EVENTUALLY(!replicas[1].not_ready());
  const auto trusted = bundle(0);
  CHECK(bundle(1).empty());

  LiveExecutor executor;
  for (const auto& replica : replicas) {
    const auto transport = LiveNetwork(executor, {})
                               .connect({.server = fmt::format("https://hooks.{}.svc:{}", ns, replica.port()),
                                         .ca_data = trusted,
                                         .addresses = {"127.0.0.1"}});
    CHECK(Pending(*transport, {.target = "/other"}).result().value().status == 404);
  }
  install();
  EVENTUALLY(bundle(0) == trusted);
}

}  // namespace
}  // namespace troupe::test
