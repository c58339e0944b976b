// What changes once the children exist, and what must not.
#include <atomic>

#include "tests/actors/efa/site.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

CLUSTER_SCENARIO("A new kernel gets a mapping ahead of older ones, which stays when its node leaves") {
  const Site site(scenario);
  site.converge();
  site.add_node("newer", with_efa("5.14"));
  EVENTUALLY(site.tags(efa_module) == Lines{"linux-5.14", "linux-4.18"});
  site.cluster.remove(kinds::node, {.name = "newer"});
  site.cluster.remove(kinds::node, {.name = "trainer"});
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{"hub: patch Module ocp-efa"});
}

CLUSTER_SCENARIO("A deleted child returns, and an edit by hand outlasts a restart and a new image") {
  const Site site(scenario);
  site.converge();
  for (const auto& child : site.objects()) {
    site.cluster.remove(child.kind(), child.key());
    EVENTUALLY(site.cluster.get(child.kind(), child.key()));
  }
  site.edit(kinds::daemon_set, efa_plugin, "spec: {template: {spec: {tolerations: [{operator: Exists}]}}}");
  site.edit(kinds::config_map, efa_dockerfile, "data: {dockerfile: FROM mine}");
  scenario.stop();
  scenario.take_writes();
  scenario.restart();
  site.edit_spec(efa_kind, "{efaDevicePluginImage: 'example.com/plugin:2'}");
  site.await_applied(efa_kind);
  CHECK(site.pod(efa_plugin, "/containers/0/image") == "example.com/plugin:2");
  CHECK(site.pod(efa_plugin, "/tolerations") == parse_yaml("[{operator: Exists}]"));
  CHECK(site.take_child_writes() == Lines{"patch DaemonSet ocp-efa-device-plugin"});
}

CLUSTER_SCENARIO("Edits of the account, KMM's namespace and openShift leave nothing stale") {
  const Site site(scenario);
  site.converge();
  site.edit_spec(efa_kind, "{devicePluginServiceAccount: other}");
  site.await_applied(efa_kind);
  CHECK(site.take_child_writes() == Lines{"create SecurityContextConstraints ocp-other",
                                          "patch DaemonSet ocp-efa-device-plugin",
                                          "delete SecurityContextConstraints " + efa_scc.name});
  CHECK(site.pod(efa_plugin, "/serviceAccountName") == "other");
  CHECK(site.field(scc_kind, {.name = "ocp-other"}, "/users/0") ==
        "system:serviceaccount:ocp-efa-operator:other");

  site.add_namespace("kmm");
  site.edit_spec(efa_kind, "{kmmNamespace: kmm}");
  site.await_applied(efa_kind);
  CHECK(site.take_child_writes() == Lines{"create ConfigMap ocp-efa-kmm-dockerfile", "delete Module ocp-efa",
                                          "delete ConfigMap ocp-efa-kmm-dockerfile",
                                          "create Module ocp-efa"});

  site.edit_spec(efa_kind, "{openShift: false}");
  site.await_applied(efa_kind);
  CHECK(site.children() ==
        gdrdrv_children() + Lines{"ConfigMap kmm/ocp-efa-kmm-dockerfile", "Module kmm/ocp-efa",
                                  line(kinds::daemon_set, efa_plugin), line(openshift_rule_kind, rule)});
  site.take_child_writes();
  site.edit_spec(efa_kind, "{openShift: true}");
  site.await_applied(efa_kind);
  CHECK(site.take_child_writes() == Lines{"create SecurityContextConstraints ocp-other"});
}

CLUSTER_SCENARIO("A new version or selector also reaches the builds for GPU drivers that no node has now") {
  const Site site(scenario);
  site.converge();
  site.cluster.remove(kinds::node, {.name = "trainer"});
  const auto selector = site.field(module_kind, gdrdrv_module, "/spec/selector");
  site.edit_spec(gdrdrv_kind, "{gdrdrvVer: '2.5'}");
  site.await_applied(gdrdrv_kind);
  CHECK_THAT(site.dockerfile(gdrdrv_dockerfile), Contains("/v2.5.tar.gz") && Contains("/535.104.05.tar.gz"));
  CHECK(site.take_child_writes() == Lines{"patch ConfigMap " + gdrdrv_dockerfile.name});

  site.edit_spec(gdrdrv_kind,
                 "{nodeSelector: {pool: train, nvidia.com/gpu.present: 'no'}, imagePullSecrets: [z, a]}");
  site.await_applied(gdrdrv_kind);
  auto narrowed = selector;
  narrowed["pool"] = "train";
  CHECK(site.field(module_kind, gdrdrv_module, "/spec/selector") == narrowed);
  CHECK(site.pod(gdrdrv_plugin, "/nodeSelector/pool") == "train");
  CHECK(site.pod(gdrdrv_plugin, "/imagePullSecrets") == parse_yaml("[{name: z}, {name: a}]"));

  site.edit_spec(gdrdrv_kind, "{nodeSelector: null, imagePullSecrets: null}");
  site.await_applied(gdrdrv_kind);
  CHECK(site.field(module_kind, gdrdrv_module, "/spec/selector") == selector);
  CHECK(site.pod(gdrdrv_plugin, "/nodeSelector").is_null());
  CHECK(site.pod(gdrdrv_plugin, "/imagePullSecrets").is_null());
}

SIMULATED_SCENARIO("With exact tags, a new version changes the Dockerfile and then the images") {
  Site site(scenario);
  site.options.exact_image_tags = true;
  site.converge();
  site.edit_spec(efa_kind, "{awsEfaInstallerVer: 1.30.0}");
  site.await_applied(efa_kind);
  CHECK(site.take_child_writes() == Lines{"patch ConfigMap ocp-efa-kmm-dockerfile", "patch Module ocp-efa"});
  CHECK(site.tags(efa_module) == Lines{"linux-4.18-1.30.0-${KERNEL_FULL_VERSION}"});
}

SIMULATED_SCENARIO("An edit that was half applied and then reverted is undone") {
  const Site site(scenario);
  site.converge();
  scenario.deny({.kind = kinds::daemon_set, .verb = "update"});
  site.edit_spec(efa_kind, "{nodeSelector: {pool: train}}");
  EVENTUALLY(site.condition(efa_kind) == "Error");
  REQUIRE(site.field(module_kind, efa_module, "/spec/selector/pool") == "train");

  scenario.kill();
  site.edit_spec(efa_kind, "{nodeSelector: null}");
  scenario.restart();
  site.await_applied(efa_kind);
  CHECK(site.field(module_kind, efa_module, "/spec/selector/pool").is_null());
}

SIMULATED_SCENARIO("A move to a namespace that does not exist unloads no driver") {
  const Site site(scenario);
  site.converge();
  for (const auto& kind : {efa_kind, gdrdrv_kind}) {
    site.edit_spec(kind, "{kmmNamespace: mistyped}");
    EVENTUALLY(site.condition(kind) == "Error");
    site.edit_spec(kind, "{kmmNamespace: openshift-kmm}");
    site.await_applied(kind);
  }
  for (const auto& write : site.take_child_writes())
    CHECK_THAT(write, Catch::Matches(R"(create ConfigMap .* \(404\))"));
}

SIMULATED_SCENARIO("While a node is waited for, edits delete nothing, and they are applied afterwards") {
  const Site site(scenario);
  site.converge();
  site.add_namespace("kmm");
  site.add_node("new", unscanned("4.18"));
  EVENTUALLY(site.condition(efa_kind) == "DeviceDiscovery");
  site.edit_spec(efa_kind, "{kmmNamespace: kmm, openShift: false, awsEfaInstallerVer: 1.30.0}");
  scenario.let_pass(1min);
  CHECK(site.children() ==
        efa_children() + gdrdrv_children() + Lines{"ConfigMap kmm/ocp-efa-kmm-dockerfile"});
  CHECK_THAT(site.dockerfile(efa_dockerfile), Contains("1.30.0"));

  site.cluster.remove(kinds::node, {.name = "new"});
  site.await_applied(efa_kind);
  CHECK(!site.cluster.get(module_kind, efa_module));
  CHECK(site.cluster.get(module_kind, {"kmm", "ocp-efa"}));
  CHECK(!site.cluster.get(scc_kind, efa_scc));
}

SIMULATED_SCENARIO("A record of the applied spec opens as it has always been stored") {
  const Site site(scenario);
  site.converge();
  scenario.kill();
  site.edit(kinds::daemon_set, efa_plugin, "spec: {template: {spec: {nodeSelector: {half: applied}}}}");
  // The version is an older one, and the selector was being changed. Other keys are a later release's.
  site.edit(efa_kind, {.name = "ocp"}, R"(
metadata:
  annotations:
    ocp-efa-operator.fms.io/applied-spec: '{"awsEfaInstallerVer":"1.26.1",
      "devicePluginServiceAccount":"ocp-efa-operator-efa-device-plugin-sa",
      "efaDevicePluginImage":"ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1",
      "kmmNamespace":"openshift-kmm","later":1,"nodeSelector":null,"openShift":true}'
spec: {awsEfaInstallerVer: 1.30.0})");
  scenario.restart();
  site.await_applied(efa_kind);
  CHECK_THAT(site.dockerfile(efa_dockerfile), Contains("1.30.0"));
  CHECK(site.pod(efa_plugin, "/nodeSelector").is_null());
  CHECK(site.take_child_writes().size() == 2);
}

SIMULATED_SCENARIO("A spoilt record of the applied spec is made anew, and no child is changed") {
  const Site site(scenario);
  site.converge();
  for (const auto* spoilt : {"", "{not json", "[1]"}) {
    site.cluster.patch(efa_kind, {.name = "ocp"},
                       {{"metadata", {{"annotations", {{efa::applied_spec_annotation, spoilt}}}}}});
    site.await_applied(efa_kind);
  }
  CHECK(site.take_child_writes().empty());
}

SLOW_CLUSTER_SCENARIO("The status of Nodes and children wakes nothing") {
  const Site site(scenario);
  site.converge();
  const auto passes = std::make_shared<std::atomic<int>>(0);
  auto family = efa::make_family(site.options);
  family.options().on_pass = [passes](const PassRecord&) { ++*passes; };
  scenario.start({family});
  EVENTUALLY(*passes == 2);

  for (int second = 1; second <= 30; ++second) {
    const auto text = std::to_string(second);
    for (const auto* name : {"master", "plain", "trainer"})
      site.cluster.patch(kinds::node, {.name = name}, {{"status", {{"nodeInfo", {{"bootID", text}}}}}},
                         "status");
    site.cluster.patch(kinds::daemon_set, efa_plugin, {{"status", {{"numberReady", second}}}}, "status");
    site.edit(module_kind, efa_module, "status: {moduleLoader: {availableNumber: " + text + "}}");
    scenario.let_pass(1s);
  }
  CHECK(*passes == 2);
  CHECK(scenario.take_write_lines().empty());

  site.edit(kinds::node, {.name = "plain"}, "metadata: {labels: {pool: train}}");
  EVENTUALLY(*passes == 4);
}
