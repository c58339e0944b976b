// EFA under seeded faults. TROUPE_SEEDS=N changes how many seeds are tried, and TROUPE_SEED=N replays one.
#include "tests/actors/efa/site.hpp"

using namespace troupe;
using namespace troupe::test;
using testing::Simulation;

namespace {

// Retries are up to a minute apart.
const testing::Settling settling{.quiet = 70s};

testing::SimCluster& start(Simulation& sim) {
  static const auto crds = crds_with(openshift_kinds);
  auto& cluster = sim.cluster();
  for (const auto& crd : crds) cluster.create(crd);
  for (const auto& name : Lines{operator_ns, kmm_ns, "kmm"})
    cluster.create(manifest(kinds::namespace_, {.name = name}));
  cluster.create(node("trainer", with_efa_and_gpu("4.18", "535.104.05")));
  sim.run(efa::make_family({.operator_namespace = operator_ns, .exact_image_tags = true}), {.replicas = 2});
  return cluster;
}

/// The edits come at moments drawn from the seed, so that some meet a pass that is half done.
void live_through_changes(Simulation& sim) {
  auto& cluster = start(sim);
  const auto pause = [&] { sim.advance(sim.executor().between(0s, 12s)); };
  const auto edit = [&](const Kind& kind, const std::string& spec) {
    cluster.patch(kind, {.name = "ocp"}, parse_yaml("spec: " + spec));
    pause();
  };
  cluster.create(node("new", unscanned("5.14")));
  for (const auto& kind : {efa_kind, gdrdrv_kind})
    cluster.create(manifest(kind, {.name = "ocp"}, "spec: {}"));
  cluster.create(manifest(gdrdrv_kind, {.name = "second"}));
  pause();
  cluster.patch(kinds::node, {.name = "new"}, node("new", with_efa_and_gpu("5.14", "535.104.05")));
  cluster.create(node("other", with_efa_and_gpu("5.14", "550.120.")));
  pause();

  edit(gdrdrv_kind, "{nodeSelector: {pool: train}, gdrdrvVer: '2.5', devicePluginServiceAccount: other}");
  edit(efa_kind, "{kmmNamespace: kmm, efaDevicePluginImage: other, openShift: false}");
  edit(gdrdrv_kind, "{nodeSelector: null, kmmNamespace: kmm, imagePullSecrets: [registry]}");
  cluster.remove(scc_kind, {.name = "ocp-other"});
  edit(gdrdrv_kind, "{gdrdrvVer: '2.6'}");
  cluster.remove(efa_kind, {.name = "ocp"});
}

}  // namespace

TEST_CASE("Creation, edits and deletion end the same whatever goes wrong on the way") {
  const auto report =
      testing::explore(live_through_changes, {.faults = {.rate = 0.08}, .settling = settling});
  INFO(to_string(report.faults));
  constexpr std::size_t kinds_of_fault = 16;
  if (report.seeds >= 100) CHECK(report.faults.size() == kinds_of_fault);
}

TEST_CASE("Of drivers that come together, no more than one is ever active") {
  const auto compete = [](Simulation& sim) {
    auto& cluster = start(sim);
    for (const auto* name : {"c", "b", "a"}) {
      cluster.create(manifest(efa_kind, {.name = name}));
      sim.advance(sim.executor().between(0s, 600ms));
    }
  };
  const auto one_is_active = [](Simulation& sim) {
    Lines states;
    for (const auto& driver : sim.cluster().list(efa_kind)) {
      states.push_back(driver["status"]["condition"].string() +
                       (driver.has_finalizer(efa::finalizer) ? " held" : ""));
    }
    return states + Lines() == Lines{"Ignored", "Ignored", "Ready held"} &&
           sim.cluster().list(kinds::daemon_set, "").size() == 1;
  };
  CHECK(testing::explore(compete, {.faults = {.rate = 0.3}, .invariant = one_is_active, .settling = settling})
            .seeds > 0);
}
