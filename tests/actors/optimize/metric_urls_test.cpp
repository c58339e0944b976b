// Simulated only: the resolver and the transport are stand-ins, so no packet is sent even if the guard fails.
#include <troupe/actors/core/supervision/host.hpp>
#include <troupe/testing.hpp>

#include "tests/actors/optimize/lab.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

/// An experiment with one metric at a URL, among servers that count their calls.
struct UrlRig {
  UrlRig() {
    for (const auto& crd : optimize::crds()) cluster.create(crd);
    for (const auto* origin : {"http://169.254.169.254", "http://[fe80::1]",
                               "http://[::ffff:169.254.169.254]", "http://hidden.test"}) {
      sim.serve(origin, [this](const HttpRequest&) {
        ++forbidden_calls;
        return answer();
      });
    }
    sim.resolve("hidden.test", {"192.0.2.1", "169.254.169.254"});
    sim.serve("http://moved.test", [](const HttpRequest&) {
      return HttpResponse{.status = 302, .headers = {{"Location", "http://169.254.169.254/"}}};
    });
  }

  /// Suits both types.
  static HttpResponse answer() {
    return json_reply("{total: 1, data: {resultType: scalar, result: [1, '1']}}");
  }

  void add_experiment(const std::string& type, const std::string& url) {
    cluster.create(experiment_manifest(fmt::format(
        "spec: {{metrics: [{{name: m, type: {}, url: '{}', query: '{{.total}}'}}]}}", type, url)));
  }
  void run_for(Duration duration) {
    for (; duration > 0s; duration -= 10s) {
      kubelet.end_all({"default"});
      sim.advance(10s);
    }
  }
  Object experiment() { return cluster.get(Experiment::kind, {.name = "exp"}); }
  Trial first_trial() { return decode<Trial>(cluster.get(Trial::kind, {.name = "exp-001"})); }

  int forbidden_calls = 0;
  testing::Simulation sim;
  testing::SimCluster& cluster = sim.cluster();
  Kubelet kubelet{cluster, true};
};

}  // namespace

TEST_CASE("A metric at a link-local address blocks its experiment before any trial") {
  const std::string type = GENERATE("prometheus", "jsonpath");
  const std::string url =
      GENERATE("http://169.254.169.254/latest", "http://[fe80::1]", "http://[::ffff:169.254.169.254]");
  UrlRig rig;
  rig.add_experiment(type, url);
  rig.sim.run(optimize::make_family({}));
  rig.run_for(1min);
  CHECK_THAT(blockage_in(rig.experiment()), Contains("link-local"));
  CHECK(rig.cluster.list(Trial::kind).empty());
  CHECK(rig.forbidden_calls == 0);
}

TEST_CASE("A metric whose name resolves to a link-local address holds its trial until the name is mended") {
  UrlRig rig;
  rig.add_experiment(GENERATE("prometheus", "jsonpath"), "http://hidden.test");
  rig.sim.run(optimize::make_family({}));
  rig.run_for(3min);
  CHECK(rig.experiment()["status"]["phase"].is("Blocked"));
  CHECK_THAT(blockage_in(rig.first_trial().metadata.origin), Contains("link-local"));
  CHECK(rig.first_trial().spec.values.at(0).attempts_remaining == 3);
  CHECK(rig.cluster.list(Trial::kind).size() == 1);
  CHECK(rig.forbidden_calls == 0);

  rig.sim.resolve("hidden.test", {"192.0.2.1"});
  rig.run_for(20s);
  CHECK(rig.first_trial().status.values == "m=1");
}

TEST_CASE("A dry run lists a metric whose name resolves to a link-local address") {
  UrlRig rig;
  rig.add_experiment("prometheus", "http://hidden.test");
  std::string listed;
  rig.sim.run(optimize::make_family({}), {.dry_run = true}).host().on_dry_run =
      [&](const RehearsedWrite& write) { listed += write.refusal; };
  rig.sim.advance(10s);
  CHECK_THAT(listed, Contains("169.254.169.254 is a link-local"));
  CHECK(rig.forbidden_calls == 0);
}

TEST_CASE("No metric follows a redirect to a link-local address") {
  const std::string type = GENERATE("prometheus", "jsonpath", "datadog", "newrelic");
  UrlRig rig;
  rig.add_experiment(type, "http://moved.test");
  rig.sim.run(
      optimize::make_family({.datadog = {.host = "http://moved.test", .api_key = "a", .application_key = "b"},
                             .new_relic = {.url = "http://moved.test", .api_key = "a", .account_id = "1"}}));
  rig.run_for(30s);
  CHECK_THAT(rig.first_trial().status.values.value_or(""), Contains("answered 302"));
  CHECK(rig.forbidden_calls == 0);
}
