// Operators' mistakes, and other people's objects, cost no node its driver.
#include "tests/actors/efa/site.hpp"
#include "tests/support/scenario/crd_mistakes.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

Lines uids_of(const std::vector<Object>& objects) {
  Lines uids;
  for (const auto& object : objects) uids.emplace_back(object.uid());
  return uids;
}

}  // namespace

CLUSTER_SCENARIO("Deleting a driver's CRD leaves its children, and the driver takes them back") {
  const Site site(scenario);
  site.converge();
  const auto before = uids_of(site.objects());
  delete_and_reapply(scenario, crd_of(efa_kind, efa::crds()));
  scenario.settle();
  CHECK(uids_of(site.objects()) == before);

  site.add_driver(efa_kind);
  WITHIN(1min, site.both_ready());
  CHECK(uids_of(site.objects()) == before);
  site.cluster.remove(efa_kind, {.name = "ocp"});
  EVENTUALLY(site.children() == gdrdrv_children());
}

SIMULATED_SCENARIO("A driver that may not let go of its children as its CRD is deleted is not Ready") {
  const Site site(scenario);
  site.converge();
  scenario.deny({.kind = module_kind, .verb = "update"});
  scenario.let_pass(1s);  // Creation times are whole seconds.
  site.cluster.remove(kinds::custom_resource_definition, {.name = "efadrivers.efa.fms.io"});
  WITHIN(30s, site.condition(efa_kind) == "Error");
  CHECK(site.children() == efa_children() + gdrdrv_children());
  scenario.stop();
}

SIMULATED_SCENARIO("A copy that someone made of a child, labels and all, is not the driver's") {
  const Site site(scenario);
  site.converge();
  Lines copies;
  for (const auto& child : site.objects()) {
    if (child.name().contains("gdrdrv")) continue;
    auto copy = child.tree();
    const Key key{std::string(child.ns()), "saved-" + std::string(child.name())};
    copy["metadata"] = {{"name", key.name}, {"namespace", key.ns}, {"labels", copy["metadata"]["labels"]}};
    site.cluster.create(copy);
    copies.push_back(line(child.kind(), key));
  }
  site.cluster.remove(efa_kind, {.name = "ocp"});
  scenario.settle();
  CHECK(site.children() == gdrdrv_children() + copies);
}

SIMULATED_SCENARIO("A community rule that was restored without its owner gets no twin in OpenShift's group") {
  const Site site(scenario, crds_with({module_kind, scc_kind, community_rule_kind}));
  site.converge();
  site.edit(community_rule_kind, {.name = "ocp"}, "metadata: {ownerReferences: null}");
  scenario.install({stand_in_for(openshift_rule_kind)});
  scenario.let_pass(1min);
  CHECK(site.cluster.list(openshift_rule_kind, "").empty());
}

TEST_CASE("A gateway's 404 or a 403 for OpenShift's rules switches no group and deletes nothing") {
  const int status = GENERATE(404, 403);
  const std::string since = GENERATE("the start", "the API's arrival", "the driver's readiness");
  CAPTURE(status, since);
  testing::Simulation sim;
  auto& cluster = sim.cluster();
  for (const auto& crd : crds_with({module_kind, scc_kind, community_rule_kind})) cluster.create(crd);
  for (const auto& name : {operator_ns, kmm_ns}) cluster.create(manifest(kinds::namespace_, {.name = name}));
  cluster.create(node("trainer", with_efa("4.18")));
  const auto start = [&] {
    sim.run(efa::make_family({.operator_namespace = operator_ns}));
    sim.advance(5s);
  };
  const auto add_driver = [&] { cluster.create(manifest(efa_kind, {.name = "ocp"})); };

  if (since == "the API's arrival") start();
  cluster.create(stand_in_for(openshift_rule_kind));
  if (since == "the driver's readiness") {
    add_driver();
    start();
  }
  cluster.block_reads(openshift_rule_kind, status);
  if (since == "the start") start();
  sim.advance(1min);
  if (since != "the driver's readiness") add_driver();
  cluster.create(node("another", with_efa("5.14")));
  sim.advance(5min);
  cluster.recover();
  sim.advance(2min);

  CHECK(cluster.get(efa_kind, {.name = "ocp"})["status"]["condition"].string() == "Ready");
  CHECK(cluster.get(openshift_rule_kind, rule));
  for (const auto& write : sim.take_writes())
    CHECK((write.verb != "delete" && write.kind != community_rule_kind));
}
