// Replacing the original: what it leaves behind, and its CRDs, samples and neighbours.
#include <troupe/actors/efa/manifests.hpp>

#include "tests/actors/efa/site.hpp"
#include "tests/support/scenario/real.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

std::vector<Json> upstream(const Lines& files) {
  std::vector<Json> documents;
  for (const auto& file : files) {
    for (auto& document : parse_yaml_documents(read_file(upstream_data() / "efa" / file)))
      documents.push_back(std::move(document));
  }
  return documents;
}

/// A changed CRD takes effect some time later, and its scope cannot change, so each is installed afresh.
class BorrowedCrds {
 public:
  BorrowedCrds(Scenario& scenario, const Lines& files) : crds(upstream(files)), scenario_(scenario) {
    uninstall();
  }
  BorrowedCrds(const BorrowedCrds&) = delete;
  BorrowedCrds& operator=(const BorrowedCrds&) = delete;
  ~BorrowedCrds() {
    scenario_.kill();
    CHECK_NOTHROW(uninstall());
  }

  std::vector<Json> crds;

 private:
  void uninstall() {
    for (const auto& crd : crds) scenario_.uninstall(crd);
  }

  Scenario& scenario_;
};

/// The manager's own writes are not strict, so a field that a CRD lacks would only be dropped.
void check_strictly(const Site& site, const Kind& rule_kind) {
  std::string documents;
  for (const auto* profile : {&efa::efa_profile(), &efa::gdrdrv_profile()}) {
    const efa::Driver driver(*profile, site.options,
                             Object::from(manifest(profile->kind, {.name = "strict"},
                                                   "spec: {nodeSelector: {a: b}, imagePullSecrets: [c]}")));
    const auto* gpu_driver = profile->per_gpu_driver ? "550.120" : "";
    for (const auto& child : {efa::make_rule(driver, rule_kind), efa::make_dockerfile(driver, gpu_driver),
                              efa::make_module(driver, gpu_driver, {{4, 18}, {5, 14}}), efa::make_scc(driver),
                              efa::make_device_plugin(driver)}) {
      documents += to_text(child) + "\n";
    }
  }
  const auto result =
      ControlPlane::shared().kubectl({"create", "--dry-run=server", "--validate=strict", "-f-"}, documents);
  CHECK(result.errors.empty());
  CHECK(count_of("created (server dry run)", result.output) == 10);
}

void live_a_whole_life(const Site& site) {
  auto& scenario = site.scenario;
  for (const auto& object : upstream({"fixtures/nodes-basic.yaml", "samples/efa_v1alpha1_efadriver.yaml",
                                      "samples/efa_v1alpha1_gdrdrv.yaml"}))
    site.cluster.create(object);
  site.start();
  EVENTUALLY(site.both_ready());
  CHECK(site.children().size() == 9);
  site.add_node("newer", with_efa_and_gpu("5.14", "535.104.05"));
  EVENTUALLY((site.tags(efa_module).size() == 2 && site.tags(gdrdrv_module).size() == 2));
  for (const auto& kind : {efa_kind, gdrdrv_kind}) {
    site.edit_spec(kind,
                   "{nodeSelector: {pool: train}, devicePluginServiceAccount: " + to_lower(kind.name) + "}");
    site.await_applied(kind);
    site.cluster.remove(kind, {.name = "ocp"});
    EVENTUALLY(!site.driver(kind));
  }
  CHECK(site.children().empty());
  for (const auto& write : scenario.take_writes()) CHECK((write.code < 300 || write.code == 409));
}

Json without_descriptions(Json schema) {
  if (schema.is_object() && schema.value("description", Json()).is_string()) schema.erase("description");
  if (!schema.is_structured()) return schema;
  for (auto& part : schema) part = without_descriptions(part);
  return schema;
}

}  // namespace

CLUSTER_SCENARIO("What the original left is not rewritten, however it differs") {
  const Site site(scenario);
  site.add_node("newer", with_efa_and_gpu("5.14", "535.104.05"));
  site.converge();
  scenario.stop();
  for (const auto& kind : {efa_kind, gdrdrv_kind})
    site.edit(kind, {.name = "ocp"}, "metadata: {annotations: null}");
  site.edit_spec(efa_kind, "{efaDevicePluginImage: never-rolled-out, awsEfaInstallerVer: 1.30.0}");
  site.edit(kinds::config_map, gdrdrv_dockerfile, "data: {dockerfile: other words}");
  auto module = site.cluster.get(module_kind, gdrdrv_module).tree();
  site.cluster.remove(module_kind, gdrdrv_module);
  const Key long_name{kmm_ns, "ocp-gdrdrv-cudadrv-535.104.05"};
  module["metadata"].merge_patch({{"name", long_name.name}, {"resourceVersion", nullptr}, {"uid", nullptr}});
  auto& mappings = module["spec"]["moduleLoader"]["container"]["kernelMappings"];
  std::swap(mappings[0], mappings[1]);
  site.cluster.create(module);

  scenario.restart();
  for (const auto& kind : {efa_kind, gdrdrv_kind}) site.await_applied(kind);
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{"hub: patch EfaDriver ocp", "hub: patch GdrdrvDriver ocp"});

  site.add_node("between", with_efa_and_gpu("5.4", "535.104.05"));
  EVENTUALLY(site.tags(long_name) == Lines{"linux-5.4-cudadrv-535.104.05", "linux-4.18-cudadrv-535.104.05",
                                           "linux-5.14-cudadrv-535.104.05"});
  CHECK(!site.cluster.get(module_kind, gdrdrv_module));
}

TEST_CASE("Our CRDs for EFA are the original's, but for their descriptions") {
  NEEDS_UPSTREAM_DATA();
  const auto theirs = upstream({"crds/efa.fms.io_efadrivers.yaml", "crds/efa.fms.io_gdrdrvdrivers.yaml"});
  const auto ours = efa::crds();
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    CHECK(ours.at(i)["metadata"]["name"] == theirs[i]["metadata"]["name"]);
    CHECK(Json::diff(without_descriptions(ours.at(i)["spec"]), without_descriptions(theirs[i]["spec"])) ==
          Json::array());
  }
}

TEST_CASE("The CRDs of KMM, NFD and OpenShift accept every child and every edit", "[real]") {
  NEEDS_CONTROL_PLANE();
  NEEDS_UPSTREAM_DATA();
  const std::string kmm = "kmm.sigs.x-k8s.io_modules.yaml";
  const std::string scc = "crds/0000_03_config-operator_01_securitycontextconstraints.crd.yaml";
  const auto [files, rule_kind] = GENERATE_COPY(table<Lines, Kind>(
      {{{"crds/" + kmm, scc, "crds/nfd.openshift.io_nodefeaturerules.yaml", "crds/efa.fms.io_efadrivers.yaml",
         "crds/efa.fms.io_gdrdrvdrivers.yaml"},
        openshift_rule_kind},
       {{"crds/legacy/" + kmm, "crds/legacy/0000_03_security-openshift_01_scc.crd.yaml",
         "crds/legacy/nfd.openshift.io_v1alpha1_nodefeaturerules.yaml"},
        openshift_rule_kind},
       {{"crds/" + kmm, scc, "crds/nfd-community/nfd-api-crds.yaml"}, community_rule_kind},
       {{"crds/" + kmm, scc, "crds/nfd-openshift-mirror/nfd.k8s-sigs.io_nodefeaturerules.yaml"},
        community_rule_kind}}));
  INFO(files[2]);
  RealScenario scenario;
  const BorrowedCrds borrowed(scenario, files);
  auto crds = borrowed.crds;
  if (!files.back().contains("efa.fms.io")) std::ranges::copy(efa::crds(), std::back_inserter(crds));
  const Site site(scenario, crds);
  check_strictly(site, rule_kind);
  live_a_whole_life(site);
}
