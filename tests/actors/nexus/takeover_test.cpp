// Standing in for the original: its objects, its CRDs and manifests, and the rights that its chart grants.
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>

#include "tests/actors/nexus/fleet.hpp"
#include "tests/support/scenario/real.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

std::vector<Json> original_crds() {
  std::vector<Json> crds;
  for (const auto* file : {"science.sneaksanddata.com_nexusalgorithmtemplates.yaml",
                           "science.sneaksanddata.com_nexusalgorithmworkgroups.yaml",
                           "legacy/machine-learning-algorithm-crd.yaml"}) {
    crds.push_back(parse_yaml(read_file(upstream_data() / "nexus/crds" / file)));
    crds.back()["metadata"].erase("namespace");
  }
  return crds;
}

/// Names repeat across the folders, so each folder's objects are deleted before the next one's are made.
void check_samples(const Fleet& fleet, bool keeps_every_field) {
  auto& scenario = fleet.scenario;
  for (const auto* folder : {"nexus", "nexus-sdk-py"}) {
    std::vector<Object> samples;
    for (const auto& file : std::filesystem::directory_iterator(upstream_data() / "nexus/samples" / folder)) {
      auto manifest = parse_yaml(read_file(file.path()));
      manifest["metadata"].erase("namespace");
      samples.push_back(fleet.hub.create(manifest));
      if (keeps_every_field) CHECK(json(samples.back()["spec"]) == to_text(manifest["spec"]));
    }
    REQUIRE(samples.size() >= 2);
    for (const auto& sample : samples) {
      EVENTUALLY(state(fleet.hub.get(sample.kind(), sample.key())) == ready);
      for (auto* shard : fleet.shards)
        CHECK(json(shard->get(sample.kind(), sample.key())["spec"]) == json(sample["spec"]));
      fleet.hub.remove(sample.kind(), sample.key());
    }
    for (auto* shard : fleet.shards) {
      EVENTUALLY(contents(*shard).empty());
    }
  }
}

std::string algorithm_with_limit(std::string_view divisor, std::string_view empty_fields) {
  return R"(spec:
  container: {image: i, registry: r, versionTag: v1}
  command: run
  runtimeEnvironment:
    mappedEnvironmentVariables: [{secretRef: {name: tls}}, {secretRef: {name: s}}, {configMapRef: {name: c}}]
    environmentVariables: [{name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu)" +
         std::string(divisor) + "}}}]\n" + std::string(empty_fields);
}

/// A hub and shards as the original leaves them.
void create_inheritance(const Fleet& fleet) {
  const auto original =
      create(fleet.hub, template_kind, "t", algorithm_with_limit("", "    annotations: {}\n  args: []\n"));
  edit(fleet.hub, template_kind, "t", R"(status:
  syncedSecrets: [tls, s]
  syncedConfigurations: [c]
  syncedToClusters: [b, a]
  conditions:
  - {type: Ready, status: 'True', reason: AlgorithmReady, message: Algorithm "t" ready, lastTransitionTime: '2025-01-01T00:00:00Z'})",
       "status");
  const auto create_sources = [](TestCluster& cluster, const std::string& metadata, const std::string& type) {
    create(cluster, kinds::secret, "tls",
           metadata + "data: {tls.crt: Y2VydA==, tls.key: a2V5}\ntype: " + type);
    create(cluster, kinds::secret, "s", metadata + "data: {one: MQ==}");
    create(cluster, kinds::config_map, "c", metadata + "data: {colour: red}");
  };
  create_sources(fleet.hub, "metadata: {ownerReferences: [" + reference_to(original) + "]}\n",
                 "kubernetes.io/tls");
  const auto labels = "metadata:\n  labels: " + labels_of_hub("hub") + "\n";
  for (auto* shard : fleet.shards) {
    const auto copy = create(*shard, template_kind, "t", labels + algorithm_with_limit(", divisor: '0'", ""));
    create_sources(*shard, labels + "  ownerReferences: [" + reference_to(copy) + "]\n", "Opaque");
  }
}

}  // namespace

CLUSTER_SCENARIO(
    "Taking over the original's objects stamps each copy in one write, and leaves the status alone") {
  const Fleet fleet(scenario);
  create_inheritance(fleet);
  fleet.start();
  // Once this has reached both shards, their earlier work has been taken up too.
  EVENTUALLY(owners(get(fleet.hub, kinds::config_map, "c")).empty());
  create(fleet.hub, workgroup_kind, "marker", workgroup_on_a);
  EVENTUALLY(state(get(fleet.hub, workgroup_kind, "marker")) == ready);
  scenario.settle();
  auto writes = scenario.take_write_lines();
  std::erase_if(writes, [](const std::string& line) { return line.contains(" marker"); });
  CHECK(writes == Lines{"a: update ConfigMap c", "a: update NexusAlgorithmTemplate t", "a: update Secret s",
                        "a: update Secret tls", "b: update ConfigMap c", "b: update NexusAlgorithmTemplate t",
                        "b: update Secret s", "b: update Secret tls", "hub: update ConfigMap c",
                        "hub: update Secret s", "hub: update Secret tls"});
  CHECK(get(fleet.a, template_kind, "t").generation() == 1);
  for (const auto* name : {"s", "tls"}) CHECK(owners(get(fleet.hub, kinds::secret, name)).empty());

  edit(fleet.hub, template_kind, "t", "spec: {command: other}");
  EVENTUALLY(json(fleet.t()["status"]["syncedToClusters"]) == json("[a, b]"));
  CHECK_THAT(json(fleet.t()["status"]),
             Catch::Contains(R"("observedGeneration":2)") && Catch::Contains("2025-01-01T00:00:00Z"));
}

CLUSTER_SCENARIO("The original's manifests sync under our CRDs") {
  NEEDS_UPSTREAM_DATA();
  const Fleet fleet(scenario);
  fleet.start();
  check_samples(fleet, true);
}

CLUSTER_SCENARIO(
    "The original's manifests sync under its own CRDs, and its legacy CRD causes no write loop") {
  NEEDS_UPSTREAM_DATA();
  const Fleet fleet(scenario, original_crds());
  fleet.start();
  check_samples(fleet, false);

  scenario.take_writes();
  fleet.create_t(legacy_kind);
  EVENTUALLY(events(fleet.hub, "t") ==
             Lines{"Normal Synced: Machine Learning Algorithm synced successfully"});
  for (auto* shard : fleet.shards) {
    CHECK(contents(*shard) == Fleet::all_of_t(legacy_kind));
    CHECK(json(get(*shard, legacy_kind, "t")["spec"]) == json(fleet.t(legacy_kind)["spec"]));
  }
  CHECK(state(fleet.t(legacy_kind)).empty());

  edit(fleet.hub, kinds::config_map, "c", "data: {colour: blue}");
  EVENTUALLY(get(fleet.a, kinds::config_map, "c")["data"]["colour"].string() == "blue");
  scenario.settle();
  CHECK(std::ranges::count(scenario.take_write_lines(), "hub: update MachineLearningAlgorithm t status") ==
        2);

  remove(fleet.hub, legacy_kind, "t");
  for (auto* shard : fleet.shards) {
    EVENTUALLY(contents(*shard).empty());
  }
}

TEST_CASE("With no more than the original's Roles, Nexus does all but stamp and prune", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  const std::string group = "apiGroups: [science.sneaksanddata.com]";
  const std::string own_kinds =
      "resources: [nexusalgorithmtemplates, nexusalgorithmworkgroups, machinelearningalgorithms]";
  const std::string sources = "apiGroups: [''], resources: [secrets, configmaps]";
  scenario.limit_rights("hub",
                        "[{" + group + ", " + own_kinds + ", verbs: [get, list, watch]}, {" + group +
                            ", resources: [nexusalgorithmtemplates/status, nexusalgorithmworkgroups/status, "
                            "machinelearningalgorithms/status], verbs: [update]}, {" +
                            sources +
                            ", verbs: [get, list, watch, update]}, "
                            "{apiGroups: [''], resources: [events], verbs: [create, patch]}]");
  const std::string copying = ", verbs: [get, list, watch, create, update, delete]}";
  for (const auto* shard : {"a", "b"})
    scenario.limit_rights(shard, "[{" + group + ", " + own_kinds + copying + ", {" + sources + copying + "]");

  Fleet fleet(scenario);
  fleet.converge();
  EVENTUALLY(contents(fleet.a) == Fleet::all_of_t());

  edit(fleet.hub, kinds::config_map, "c", "data: {colour: blue}");
  edit(fleet.hub, template_kind, "t", algorithm_using(template_kind, {}, {"c"}));
  EVENTUALLY(get(fleet.a, kinds::config_map, "c")["data"]["colour"].string() == "blue");
  EVENTUALLY(!get(fleet.a, kinds::secret, "s"));
  EVENTUALLY(events(fleet.hub, "t").size() >= 2);
  remove(fleet.hub, template_kind, "t");
  for (auto* shard : fleet.shards) {
    EVENTUALLY(contents(*shard).empty());
  }
  for (const auto& write : scenario.take_writes()) CHECK(write.code != 403);
  CHECK_THAT(scenario.logs(), Catch::Contains("copies get no stamp"));
}
