// What a replica finds out before it leads.
#include <future>

#include <troupe/k8s/http/self_signed.hpp>

#include "tests/actors/modelmesh/serving.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

namespace {

/// What the preflight throws, with the manager's rights; empty if it passes. No controller runs.
std::string objection(const Serving& serving) {
  auto& scenario = serving.scenario;
  auto family = make_family(serving.options);
  REQUIRE(family.options().preflight);
  const auto verdict = std::make_shared<std::promise<std::string>>();
  auto heard = verdict->get_future();
  family.options().prepare = [preflight = family.options().preflight, verdict](
                                 Client& hub, std::function<void()>) -> Task<Family> {
    const auto fit = co_await attempt(preflight(hub));
    verdict->set_value(fit ? "" : fit.error().what());
    co_return Family("modelmesh");
  };
  scenario.start({family});
  EVENTUALLY(heard.wait_for(0s) == std::future_status::ready);
  scenario.stop();
  return heard.get();
}

}  // namespace

CLUSTER_SCENARIO("A standby names the configuration, Secret or Deployment that it could not lead with") {
  Serving serving(scenario);
  serving.options.cluster_scope = serving.options.cluster_runtimes = false;
  CHECK_THAT(objection(serving), Contains("no Deployment " + serving.ns + "/modelmesh-controller"));
  serving.cluster.create(idle_deployment({.name = controller_name}));
  serving.configure("podsPerRuntime: many");
  CHECK_THAT(objection(serving), Contains("podsPerRuntime"));
  serving.configure("etcdSecretName: misspelt");
  CHECK_THAT(objection(serving), Contains("no Secret " + serving.ns + "/misspelt"));
  serving.configure("{}");
  CHECK(objection(serving) == "");
  CHECK(scenario.take_write_lines() == Lines{});
}

SIMULATED_SCENARIO("A standby objects to Secrets that cannot be used, and repeats none of their values") {
  Serving serving(scenario);
  const auto connect = [&](const std::string& text) {
    serving.cluster.apply(secret_of({.name = default_etcd_secret}, {{etcd_secret_key, text}}));
  };
  for (const auto* text : {R"({"password": "hunter2")", R"({"endpoints": "", "password": "hunter2"})",
                           R"({"endpoints": "https://etcd.test:2379", "certificate": "hunter2"})"}) {
    connect(text);
    CHECK_THAT(objection(serving), Contains(default_etcd_secret) && !Contains("hunter2"));
  }
  connect(R"({"endpoints": "etcd.test:2379"})");
  serving.configure("tls: {secretName: tls}");
  CHECK_THAT(objection(serving), Contains("no Secret " + serving.ns + "/tls"));
  const auto own = self_signed_certificate({"controller"});
  const auto use_key = [&](const std::string& key) {
    serving.cluster.apply(secret_of({.name = "tls"}, {{"tls.crt", own.certificate_pem}, {"tls.key", key}}));
  };
  use_key("hunter2");
  CHECK_THAT(objection(serving), Contains(serving.ns + "/tls") && !Contains("hunter2"));
  use_key(own.key_pem);
  CHECK(objection(serving) == "");
}

SIMULATED_SCENARIO("A standby objects to lacking the configuration that its mesh was built from") {
  Serving serving(scenario);
  serving.configure("podsPerRuntime: 3");
  serving.start();
  EVENTUALLY(serving.parts().contains("Service"));
  CHECK(objection(serving) == "");
  serving.cluster.remove(kinds::config_map, {.name = user_config_name});
  CHECK_THAT(objection(serving), Contains("was configured by model-serving-config"));
}
