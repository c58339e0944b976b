// Which driver is the active one, which objects are its own, and how they go.
#include "tests/actors/efa/site.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

constexpr auto hold = "metadata: {finalizers: [kmm.node.kubernetes.io/module-finalizer]}";
constexpr auto release = "metadata: {finalizers: null}";

const Lines efa_deletes{"delete DaemonSet ocp-efa-device-plugin",
                        "delete SecurityContextConstraints " + efa_scc.name, "delete Module ocp-efa",
                        "delete ConfigMap ocp-efa-kmm-dockerfile", "delete NodeFeatureRule ocp"};

}  // namespace

CLUSTER_SCENARIO("A second driver of a kind is ignored for good") {
  const Site site(scenario);
  site.converge();
  site.add_driver(efa_kind, "aaa");
  EVENTUALLY(site.condition(efa_kind, "aaa") == "Ignored");
  CHECK(site.description(efa_kind, "aaa") == "Ignored since an active resource is already deployed (ocp)");
  const auto ignored = site.driver(efa_kind, "aaa");
  CHECK(ignored.metadata()["finalizers"].empty());
  CHECK(site.children() == efa_children() + gdrdrv_children());

  scenario.restart();
  site.cluster.remove(efa_kind, {.name = "ocp"});
  EVENTUALLY(!site.driver(efa_kind));
  scenario.settle();
  CHECK(site.driver(efa_kind, "aaa").resource_version() == ignored.resource_version());
  CHECK(site.children() == gdrdrv_children());

  scenario.stop();
  site.add_driver(efa_kind, "first");
  site.add_driver(efa_kind, "second");
  scenario.restart();
  EVENTUALLY(
      (site.condition(efa_kind, "first") == "Ready" && site.condition(efa_kind, "second") == "Ignored"));
  CHECK(site.children().size() == efa_children().size() + gdrdrv_children().size());
}

SIMULATED_SCENARIO(
    "A driver that comes while the active one is being deleted waits, and then takes its place") {
  const Site site(scenario);
  site.converge();
  scenario.deny({.kind = module_kind, .verb = "delete"});
  site.cluster.remove(efa_kind, {.name = "ocp"});
  site.add_driver(efa_kind, "next");
  scenario.let_pass(1min);
  CHECK(site.condition(efa_kind, "next").empty());
  CHECK(site.driver(efa_kind, "next").metadata()["finalizers"].empty());

  scenario.allow_all();
  WITHIN(61s, !site.driver(efa_kind));
  WITHIN(100ms, site.condition(efa_kind, "next") == "Ready");
}

CLUSTER_SCENARIO("Deletion goes in order and does not wait, but a successor waits for the old Module") {
  const Site site(scenario);
  site.converge();
  site.edit(module_kind, efa_module, hold);
  site.cluster.remove(efa_kind, {.name = "ocp"});
  EVENTUALLY(!site.driver(efa_kind));
  CHECK(site.take_child_writes() == efa_deletes);
  CHECK(site.children() == gdrdrv_children() + Lines{line(module_kind, efa_module)});
  CHECK(count_of("its driver was deleted", scenario.logs()) == 5);

  site.add_driver(efa_kind);
  EVENTUALLY(site.cluster.get(kinds::config_map, efa_dockerfile));
  scenario.settle();
  CHECK(site.field(efa_kind, {.name = "ocp"}, "/status") == parse_yaml("condition: Creating"));
  CHECK(!site.cluster.get(kinds::daemon_set, efa_plugin));

  site.edit(module_kind, efa_module, release);
  WITHIN(100ms, site.condition(efa_kind) == "Ready");
  CHECK(site.children() == efa_children() + gdrdrv_children());
}

SIMULATED_SCENARIO("A child that is being deleted takes its driver back to Creating until it has gone") {
  const Site site(scenario);
  site.converge();
  for (const auto& child : site.objects()) {
    const auto owner = child.name().contains("gdrdrv") ? gdrdrv_kind : efa_kind;
    site.edit(child.kind(), child.key(), hold);
    site.cluster.remove(child.kind(), child.key());
    EVENTUALLY(site.condition(owner) == "Creating");
    CHECK(site.description(owner).empty());
    site.edit(child.kind(), child.key(), release);
    EVENTUALLY(site.both_ready());
  }
  CHECK(site.children() == efa_children() + gdrdrv_children());
}

CLUSTER_SCENARIO(
    "A refused deletion keeps the finalizer and the later children, and is finished after a crash") {
  const Site site(scenario);
  site.converge();
  scenario.deny({.kind = module_kind, .verb = "delete"});
  site.cluster.remove(efa_kind, {.name = "ocp"});
  EVENTUALLY(count_of("denied by the test", scenario.logs()) >= 2);
  CHECK(site.field(efa_kind, {.name = "ocp"}, "/status") ==
        parse_yaml("{condition: Error, description: Failed to delete resources}"));
  CHECK(std::ranges::count(scenario.take_write_lines(), "hub: update EfaDriver ocp status") == 2);
  CHECK(site.driver(efa_kind).has_finalizer(efa::finalizer));
  CHECK(site.cluster.get(kinds::config_map, efa_dockerfile));

  scenario.kill();
  scenario.allow_all();
  scenario.restart();
  EVENTUALLY(!site.driver(efa_kind));
  CHECK(site.children() == gdrdrv_children());
}

CLUSTER_SCENARIO("A driver that the original demoted stays ignored, but can be deleted with its children") {
  const Site site(scenario);
  site.converge();
  scenario.stop();
  site.cluster.patch(efa_kind, {.name = "ocp"}, parse_yaml("status: {condition: Ignored}"), "status");
  scenario.restart();
  scenario.settle();
  CHECK(scenario.take_write_lines().empty());

  site.cluster.remove(efa_kind, {.name = "ocp"});
  EVENTUALLY(!site.driver(efa_kind));
  CHECK(site.take_child_writes() == efa_deletes);
}

CLUSTER_SCENARIO("Someone else's objects with the children's names outlast edits and deletion") {
  const Site site(scenario);
  site.add_namespace("kmm");
  const std::vector theirs{
      site.cluster.create(manifest(kinds::config_map, efa_dockerfile, "data: {dockerfile: FROM mine}")),
      site.cluster.create(manifest(module_kind, efa_module, "spec: {selector: {mine: 'true'}}")),
      site.cluster.create(manifest(scc_kind, efa_scc, "allowedCapabilities: ['']")),
      site.cluster.create(manifest(openshift_rule_kind, rule)),
      site.cluster.create(manifest(kinds::daemon_set, efa_plugin, R"(
spec:
  selector: {matchLabels: {app: mine}}
  template: {metadata: {labels: {app: mine}}, spec: {containers: [{name: device-plugin, image: mine}]}})"))};
  site.converge();
  site.edit_spec(efa_kind,
                 "{efaDevicePluginImage: other, awsEfaInstallerVer: '2', nodeSelector: {pool: train}}");
  site.await_applied(efa_kind);
  site.edit_spec(efa_kind, "{kmmNamespace: kmm, devicePluginServiceAccount: other}");
  site.await_applied(efa_kind);
  site.cluster.remove(efa_kind, {.name = "ocp"});
  EVENTUALLY(!site.driver(efa_kind));

  CHECK(site.children() == efa_children() + gdrdrv_children());
  for (const auto& object : theirs)
    CHECK(site.cluster.get(object.kind(), object.key()).resource_version() == object.resource_version());
  CHECK(count_of("someone else's object", scenario.logs()) == 5);
}

SIMULATED_SCENARIO("When someone else's namesake goes, the child takes its place") {
  const Site site(scenario);
  site.cluster.create(manifest(kinds::config_map, efa_dockerfile));
  site.converge();
  site.cluster.remove(kinds::config_map, efa_dockerfile);
  EVENTUALLY(site.dockerfile(efa_dockerfile).starts_with("ARG DTK_AUTO"));
}

SIMULATED_SCENARIO(
    "Children restored without owners are known by their labels, and the two kinds are not confused") {
  const Site site(scenario);
  site.converge();
  for (const auto& child : site.objects())
    site.edit(child.kind(), child.key(), "metadata: {ownerReferences: null}");
  site.edit_spec(efa_kind, "{devicePluginServiceAccount: other}");
  site.await_applied(efa_kind);
  CHECK(site.pod(efa_plugin, "/serviceAccountName") == "other");
  CHECK(!site.cluster.get(scc_kind, efa_scc));

  site.cluster.remove(efa_kind, {.name = "ocp"});
  scenario.settle();
  CHECK(site.children() == gdrdrv_children());
  for (const auto& write : site.take_child_writes()) CHECK_THAT(write, !Catch::Contains("gdrdrv"));
}

SIMULATED_SCENARIO("An object with our labels but another controller is not ours") {
  const Site site(scenario);
  site.converge();
  auto theirs = manifest(kinds::config_map, {kmm_ns, "build-log"},
                         "metadata: {labels: {ocp-efa-operator.fms.io: ocp, modName: efa}}");
  const auto owner = site.cluster.get(kinds::node, {.name = "plain"});
  theirs["metadata"]["ownerReferences"].push_back({{"apiVersion", "v1"},
                                                   {"kind", "Node"},
                                                   {"name", "plain"},
                                                   {"uid", owner.uid()},
                                                   {"controller", true}});
  site.cluster.create(theirs);
  site.cluster.remove(efa_kind, {.name = "ocp"});
  scenario.settle();
  CHECK(site.children() == gdrdrv_children() + Lines{"ConfigMap openshift-kmm/build-log"});
}

CLUSTER_SCENARIO("A ConfigMap that poses as a child in an editor's own namespace holds no driver up") {
  const Site site(scenario);
  site.converge();
  const Key posing{scenario.ns(), efa_dockerfile.name};
  const auto theirs = site.cluster.create(manifest(
      kinds::config_map, posing,
      "{metadata: {labels: {ocp-efa-operator.fms.io: ocp, modName: efa}}, immutable: true, data: {a: b}}"));
  site.edit_spec(efa_kind, "{awsEfaInstallerVer: 1.30.0}");
  site.await_applied(efa_kind);
  CHECK_THAT(site.dockerfile(efa_dockerfile), Catch::Contains("1.30.0"));
  CHECK(site.cluster.get(kinds::config_map, posing).resource_version() == theirs.resource_version());
}
