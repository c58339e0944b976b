// ModelMesh under seeded faults. TROUPE_SEEDS=N changes how many seeds are tried, and TROUPE_SEED=N replays
// one.
#include "tests/actors/modelmesh/serving.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;

namespace {

const Key config_key{"default", user_config_name};
const Key etcd_key{"default", default_etcd_secret};
const std::string good_config = "{restProxy: {enabled: false}, podsPerRuntime: 3}";

Json config_of(const std::string& text) {
  auto map = object_of(kinds::config_map, config_key);
  map["data"]["config.yaml"] = text;
  return map;
}

Json etcd_secret(const std::string& text = R"({"endpoints": "etcd:2379"})") {
  return secret_of(etcd_key, {{etcd_secret_key, text}});
}

auto storing(Json object) {
  return [object = std::move(object)](testing::Simulation& sim) { sim.cluster().apply(object); };
}

std::vector<testing::Mistake> bad_settings() {
  const auto label = [](const char* value) {
    return [value](testing::Simulation& sim) {
      sim.cluster().patch(kinds::namespace_, {.name = "team"},
                          {{"metadata", {{"labels", {{"modelmesh-enabled", value}}}}}});
    };
  };
  std::vector<testing::Mistake> all{
      {label("ture"), label("true")},
      {storing(etcd_secret("{}")), storing(etcd_secret())},
      {[](testing::Simulation& sim) { sim.cluster().remove(kinds::secret, etcd_key); },
       storing(etcd_secret())}};
  for (const auto* text : {"podsPerRuntime: [", "podsPerRuntime: many", ""})
    all.push_back({storing(config_of(text)), storing(config_of(good_config))});
  return all;
}

}  // namespace

TEST_CASE("Runtimes, models and the mesh end the same whatever goes wrong on the way") {
  static const auto definitions = crds();
  const auto play = [](testing::Simulation& sim) {
    auto& cluster = sim.cluster();
    for (const auto& crd : definitions) cluster.create(crd);
    const auto mesh = std::make_shared<StandInMesh>();
    const auto network = std::make_shared<SimulatedRpc>(mesh);
    network->loses = [&sim, left = 5] mutable { return sim.executor().random() % 8 == 0 && left-- > 0; };
    cluster.apply(etcd_secret());
    cluster.create(mlserver(cluster_runtime_kind));
    cluster.create(
        object_of(kinds::namespace_, {.name = "leaving"}, "metadata: {labels: {modelmesh-enabled: 'true'}}"));
    cluster.use_namespace("team");
    cluster.create(endpoints_of("team", "10.0.0.1"));
    sim.run(make_family({.ns = "default", .service_monitors = false, .network = network}), {.replicas = 2});

    const auto pause = [&] { sim.advance(sim.executor().between(0s, 10s)); };
    cluster.patch(kinds::namespace_, {.name = "team"},
                  parse_yaml("metadata: {labels: {modelmesh-enabled: 'true'}}"));
    for (const auto* name : {"kept", "gone"})
      cluster.create(object_of(predictor_kind, {.name = name}, "spec: " + sklearn_spec));
    cluster.create(inference_service("service", "{sklearn: {storageUri: 's3://b/m'}}"));
    pause();
    cluster.patch(predictor_kind, {.name = "kept"}, parse_yaml("spec: {storage: {path: next}}"));
    cluster.remove(predictor_kind, {.name = "gone"});
    cluster.patch(kinds::namespace_, {.name = "leaving"},
                  parse_yaml("metadata: {labels: {modelmesh-enabled: 'false'}}"));
    pause();
    network->put("/mm_ns/team/mm/modelmesh-serving/vmodels/gone", "{}");
    cluster.apply(config_of(good_config));
    // So that the mesh is part of the end state.
    sim.advance(30s);
    sim.stop_faults();
    sim.advance(2min);
    auto held = object_of(kinds::config_map, {.name = "held-by-the-mesh"});
    for (const auto* name : {"kept", "gone", "service"})
      held["data"][name] = mesh->vmodel(name).value_or(StandInMesh::VModel()).active_id;
    cluster.create(held);
  };
  const auto report = testing::explore(
      play, {.faults = {.rate = 0.15}, .settling = {.quiet = 10s}, .bad_settings = bad_settings()});
  INFO(to_string(report.faults));
  constexpr std::size_t kinds_of_fault = 18;
  if (report.seeds >= 100) CHECK(report.faults.size() == kinds_of_fault);
}
