// The original's own CRDs, samples and snapshots.
#include <regex>

#include "tests/actors/modelmesh/serving.hpp"
#include "tests/support/scenario/real.hpp"
#include "tests/support/upstream_crds.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;

namespace {

std::string text_of(const std::string& path) { return read_file(upstream_data() / "modelmesh" / path); }

struct Snapshot {
  std::string name;
  std::string runtime;
  std::string changes = "{}";
  std::string config = "test-config-defaults";
};

const std::vector<Snapshot> snapshots{
    {"mlserver", "runtimes/mlserver-1.x"},
    {"ovms", "runtimes/ovms-1.x"},
    {"pullerless", "misc/servingruntime_pullerless"},
    {"mlserver-metrics", "runtimes/mlserver-1.x", "metrics: {enabled: true}"},
    {"mlserver-rest-proxy", "runtimes/mlserver-1.x", "restProxy: {enabled: true}"},
    {"mlserver-payload-processors", "runtimes/mlserver-1.x", "{}", "test-config-payload-processor"}};

Json spec_of(Json deployment) {
  deployment["spec"]["template"]["metadata"].erase("creationTimestamp");
  return deployment["spec"];
}

}  // namespace

TEST_CASE("Each of the original's snapshots is the Deployment that a real server stores", "[real]") {
  NEEDS_UPSTREAM_DATA();
  NEEDS_CONTROL_PLANE();
  const std::string version = GENERATE("v0.12.0", "main");
  RealScenario scenario;
  Serving serving(scenario, version == "main" ? crds() : upstream_crds("modelmesh"));
  serving.options.variant = version == "main" ? Variant::main : Variant::v0_12;
  serving.options.defaults = text_of("golden/" + version + "/config-defaults.yaml");
  serving.options.etcd_secret = "secret";
  for (const auto& snapshot : snapshots) {
    CAPTURE(version, snapshot.name);
    auto config = parse_yaml(text_of("golden/inputs/" + snapshot.config + ".yaml"));
    config.merge_patch(parse_yaml(snapshot.changes));
    serving.configure(to_yaml(config));
    auto runtime = parse_yaml(text_of("samples/" + snapshot.runtime + ".yaml"));
    runtime["kind"] = runtime_kind.name;
    const std::string name(serving.cluster.apply(runtime).name());
    serving.cluster.remove(kinds::deployment, {.name = mesh_service + "-" + name});
    serving.start();
    EVENTUALLY(serving.deployment(name));
    scenario.stop();
    const auto expected = parse_yaml(text_of("golden/" + version + "/" + snapshot.name + ".yaml"));
    CHECK(Json::diff(spec_of(expected), spec_of(serving.deployment(name).tree())).dump() == "[]");
  }
}

TEST_CASE("Each of the original's samples gets the model id that the original gives it", "[real]") {
  NEEDS_UPSTREAM_DATA();
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  Serving serving(scenario, GENERATE(false, true) ? crds() : upstream_crds("modelmesh"));
  serving.start_serving();
  const auto table = text_of("SOURCE.md");
  const std::regex row(R"(\| `([^`]+\.yaml)` \| `([^`]+__[^`]+)` \|)");
  int samples = 0;
  for (std::sregex_iterator match(table.begin(), table.end(), row), end; match != end; ++match, ++samples) {
    CAPTURE(match->str(1));
    const auto stored = serving.cluster.create(parse_yaml(text_of("samples/" + match->str(1))));
    const std::string name(stored.name());
    EVENTUALLY(serving.cluster.get(stored.kind(), stored.key())["status"].text().contains("Loaded"));
    CHECK(serving.mesh->vmodel(name)->active_id == match->str(2));
    serving.cluster.remove(stored.kind(), stored.key());
    EVENTUALLY(!serving.mesh->vmodel(name));
  }
  CHECK(samples == 33);
}
