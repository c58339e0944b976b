// Conversion of old manifests, and the original's own.
#include <troupe/actors/optimize/commands/convert.hpp>
#include <troupe/actors/optimize/server/definition.hpp>
#include <troupe/actors/optimize/template/template.hpp>
#include <troupe/actors/optimize/trial/patch_plan.hpp>

#include "tests/actors/optimize/lab.hpp"
#include "tests/support/scenario/real.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;
using optimize::convert_manifests;

namespace {

void render_all(const Experiment& experiment) {
  Trial trial{.metadata = {.name = "t", .ns = experiment.metadata.ns},
              .spec = experiment.spec.trial_template.spec};
  for (const auto& parameter : experiment.spec.parameters) {
    trial.spec.assignments.push_back(
        {parameter.name, parameter.values.empty() ? IntOrString(parameter.max) : parameter.values[0]});
  }
  trial.status.start_time = Time(1000s);
  trial.status.completion_time = Time(1300s);
  const auto stored = Object::from(to_tree(trial));
  optimize::plan_patches(experiment, decode<Trial>(stored));
  const auto no_pods = Object::parse(R"({"items":[]})");
  for (const auto& metric : experiment.spec.metrics)
    optimize::render_metric_template(metric.query, stored.view(),
                                     {optimize::TemplateTarget::Form::list, no_pods.view()});
}

}  // namespace

TEST_CASE("An old manifest is converted to today's names and metric types") {
  const auto documents = parse_yaml_documents(convert_manifests(R"(
apiVersion: redskyops.dev/v1alpha1
kind: Experiment
metadata: {name: old, labels: {redskyops.dev/application: shop}, finalizers: [serverFinalizer.redskyops.dev]}
spec:
  parameters: [{name: gc, min: 0, max: 0, values: [G1]}]
  metrics:
  - {name: a, type: local, query: "1"}
  - {name: b, type: pods, query: "1", selector: {matchLabels: {app: web}}}
  - {name: c, type: datadog, query: q, scheme: max}
  - {name: d, type: prometheus, query: q, selector: {matchLabels: {app: prometheus}}, port: 9090}
  template: {spec: {template: {spec: {backoffLimit: 1}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}
)"));
  REQUIRE(documents.size() == 2);
  CHECK(to_text(documents[0]) == yaml_as_text(R"(
apiVersion: optimize.stormforge.io/v1beta2
kind: Experiment
metadata: {name: old, labels: {stormforge.io/application: shop}, finalizers: [serverFinalizer.stormforge.io]}
spec:
  parameters: [{name: gc, values: [G1]}]
  metrics:
  - {name: a, type: kubernetes, query: "1"}
  - {name: b, query: "1", target: {kind: PodList, matchLabels: {app: web}}}
  - {name: c, type: datadog, query: q, url: "?aggregator=max"}
  - {name: d, type: prometheus, query: q}
  trialTemplate: {spec: {jobTemplate: {spec: {backoffLimit: 1}}}})"));
}

TEST_CASE("What cannot be converted is named") {
  CHECK_THROWS_WITH(
      convert_manifests(R"({apiVersion: redskyops.dev/v1beta1, kind: Experiment, metadata: {name: old},
    spec: {metrics: [{name: rate, type: jsonpath, selector: {matchLabels: {app: web}}}]}})"),
      Contains("old") && Contains("rate") && Contains("`url`"));
}

CLUSTER_SCENARIO("The manual's example runs on the generated roles alone") {
  const auto manual = read_file(TROUPE_SOURCE_DIR "/docs/optimize.md");
  const auto start = manual.find("apiVersion:");
  Lab lab(scenario);
  auto web = parse_yaml("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}");
  web["spec"] = parse_yaml(R"(
selector: {matchLabels: {app: web}}
template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}})");
  lab.cluster.create(web);
  lab.cluster.apply_yaml(manual.substr(start, manual.find("```", start) - start));

  // Each trial waits seconds for its rollout, and the first uses every right that the others do.
  const int trials = dynamic_cast<RealScenario*>(&scenario) != nullptr ? 1 : 20;
  for (int number = 1; number <= trials; ++number) {
    const auto name = fmt::format("web-{:03}", number);
    EVENTUALLY(optimize::is_true(lab.trial(name), optimize::conditions::patched));
    EVENTUALLY(lab.kubelet.roll_out({.name = "web"}));
    lab.end_job(name, 0, 30s);
    EVENTUALLY(lab.phase(name) == "Completed");
  }
  CHECK(lab.trial("web-001").status.values == "millicores=2000, seconds=30");
  lab.cluster.remove<Experiment>("web");
  EVENTUALLY(!lab.cluster.get<Experiment>("web"));
}

TEST_CASE("The original's experiments are accepted by our CRDs, and their templates render", "[real]") {
  NEEDS_UPSTREAM_DATA();
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  scenario.install(optimize::crds());
  int accepted = 0;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(upstream_data() / "optimize/samples")) {
    const auto path = file.path().string();
    CAPTURE(path);
    // One of these has placeholders, and the other a map for a list.
    if (!path.ends_with("experiment.yaml") || path.contains("neoload")) continue;
    const auto text = read_file(path);
    for (auto document : parse_yaml_documents(path.contains("recipes") ? convert_manifests(text) : text)) {
      if (document["kind"] != "Experiment") continue;
      document["metadata"]["namespace"] = scenario.ns();
      const auto stored = scenario.cluster().create(document);
      for (const auto& change : Json::diff(document["spec"], stored.tree()["spec"])) {
        // Some have empty metadata, and a port that the original's CRD lacks too.
        CHECK_THAT(change["path"].get<std::string>(), Catch::Matches("/metrics/./port|.*Template/metadata"));
      }
      CHECK_NOTHROW(optimize::check_definition(decode<Experiment>(stored)));
      CHECK_NOTHROW(render_all(decode<Experiment>(stored)));
      scenario.cluster().remove(Experiment::kind, stored.key());
      ++accepted;
    }
  }
  CHECK(accepted == 18);
}
