// What a driver and the nodes' labels bring into being.
#include "tests/actors/efa/site.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

/// Whether `whole` has all that `part` has. The server adds defaults.
bool has_all_of(const Json& whole, const Json& part) {
  if (part.is_array()) return whole.is_array() && std::ranges::equal(whole, part, has_all_of);
  if (!part.is_object()) return whole == part;
  return whole.is_object() && std::ranges::all_of(part.items(), [&](const auto& member) {
           return whole.contains(member.key()) && has_all_of(whole[member.key()], member.value());
         });
}

void check_has(const Json& whole, std::string_view part) {
  INFO(whole.dump() << "\nshould have\n" << part);
  CHECK(has_all_of(whole, parse_yaml(part)));
}

void check_metadata(const Site& site, const Kind& kind, const std::string& module) {
  for (const auto& child : site.objects()) {
    INFO(line(child.kind(), child.key()));
    const auto metadata = decode<Metadata>(child.metadata());
    StringMap labels{{"ocp-efa-operator.fms.io", "ocp"}};
    if (child.ns() == kmm_ns) labels["modName"] = module;
    CHECK(metadata.labels == labels);
    CHECK(metadata.owner_references ==
          std::vector<OwnerReference>{
              {kind.api_version, kind.name, "ocp", std::string(site.driver(kind).uid()), true, true}});
    CHECK(metadata.annotations.size() ==
          metadata.annotations.count("deprecated.daemonset.template.generation"));
  }
}

std::map<std::string, Json> contents(const Site& site) {
  std::map<std::string, Json> all;
  for (const auto& child : site.objects()) {
    auto tree = child.tree();
    tree.erase("metadata");
    all[line(child.kind(), child.key())] = tree;
  }
  return all;
}

}  // namespace

CLUSTER_SCENARIO("An EfaDriver gets its finalizer and five children, in order") {
  const Site site(scenario);
  site.add_usual_nodes();
  site.start();
  site.add_driver(efa_kind);
  EVENTUALLY(site.condition(efa_kind) == "Ready");
  CHECK(site.description(efa_kind) == "Ready");
  CHECK(site.driver(efa_kind).has_finalizer("ocp-efa-operator.fms.io/finalizer"));
  CHECK(site.children() == efa_children());
  CHECK(site.take_child_writes() == Lines{"create NodeFeatureRule ocp",
                                          "create ConfigMap ocp-efa-kmm-dockerfile", "create Module ocp-efa",
                                          "create SecurityContextConstraints " + efa_scc.name,
                                          "create DaemonSet ocp-efa-device-plugin"});
  check_metadata(site, efa_kind, "efa");

  CHECK(site.field(openshift_rule_kind, rule, "/spec/rules") == parse_yaml(R"(
- name: efa
  labels: {fms.io.efa.present: "true"}
  labelsTemplate: ""
  varsTemplate: ""
  matchFeatures: [{feature: pci.device, matchExpressions: {device: {op: In, value: [efa0]}}}]
- name: efa
  labelsTemplate: "fms.io.dev.count={{ .pci.device | len }}"
  varsTemplate: ""
  matchFeatures: [{feature: pci.device, matchExpressions: {device: {op: Exists}}}]
)"));
  CHECK_THAT(
      site.dockerfile(efa_dockerfile),
      Contains("https://s3-us-west-2.amazonaws.com/aws-efa-installer/aws-efa-installer-1.26.1.tar.gz"));
  CHECK(site.field(module_kind, efa_module, "/spec") == parse_yaml(R"(
selector: {feature.node.kubernetes.io/fms.io.efa.present: "true"}
moduleLoader:
  container:
    inTreeModuleToRemove: efa
    modprobe: {moduleName: efa}
    build: {dockerfileConfigMap: {name: ocp-efa-kmm-dockerfile}, baseImageRegistryTLS: {}}
    registryTLS: {}
    kernelMappings:
    - regexp: '^4\.18.*\.x86_64$'
      containerImage: image-registry.openshift-image-registry.svc:5000/openshift-kmm/ocp-efa-kmm:linux-4.18
      literal: ""
      inTreeModuleToRemove: ""
)"));
  check_has(site.field(scc_kind, efa_scc, ""), R"(
{allowHostDirVolumePlugin: true, allowPrivilegeEscalation: true, allowPrivilegedContainer: true,
 allowHostIPC: false, allowHostNetwork: false, allowHostPID: false, allowHostPorts: false,
 readOnlyRootFilesystem: false, fsGroup: {type: RunAsAny}, runAsUser: {type: RunAsAny},
 seLinuxContext: {type: RunAsAny}, supplementalGroups: {type: RunAsAny},
 groups: null, defaultAddCapabilities: null, requiredDropCapabilities: null, priority: 10,
 forbiddenSysctls: ["*"], volumes: [secret, persistentVolumeClaim], allowedCapabilities: [""],
 users: ["system:serviceaccount:ocp-efa-operator:ocp-efa-operator-efa-device-plugin-sa"]}
)");
  check_has(site.field(kinds::daemon_set, efa_plugin, "/spec"), R"(
selector: {matchLabels: {ocp-efa-operator.fms.io: ocp-efa-device-plugin}}
template:
  metadata: {labels: {ocp-efa-operator.fms.io: ocp-efa-device-plugin}}
  spec:
    serviceAccountName: ocp-efa-operator-efa-device-plugin-sa
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions: [{key: feature.node.kubernetes.io/fms.io.efa.present, operator: In, values: ["true"]}]
    volumes:
    - {name: dev, hostPath: {path: /dev, type: Directory}}
    - {name: plugins-dir, hostPath: {path: /var/lib/kubelet/device-plugins/, type: Directory}}
    containers:
    - name: device-plugin
      image: ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1
      imagePullPolicy: Always
      command: [/usr/local/bin/ocp-efa-device-plugin]
      volumeMounts: [{name: dev, mountPath: /dev}, {name: plugins-dir, mountPath: /var/lib/kubelet/device-plugins/}]
)");
  CHECK(site.pod(efa_plugin, "/containers/0/securityContext") ==
        parse_yaml("{privileged: true, runAsUser: 0}"));
  CHECK(site.pod(efa_plugin, "/tolerations").is_null());
}

CLUSTER_SCENARIO("A GdrdrvDriver needs no EfaDriver, and its Module gets a name that KMM accepts") {
  const Site site(scenario);
  scenario.deny({.kind = module_kind,
                 .verb = "create",
                 .when = [](const Key& key) { return key.ns.size() + key.name.size() > 40; },
                 .when_in_cel = "size(request.namespace) + size(request.name) > 40"});
  CHECK_THROWS_WITH(site.cluster.create(manifest(module_kind, {kmm_ns, "ocp-gdrdrv-cudadrv-535.104.05"})),
                    Contains("denied by the test"));
  site.add_usual_nodes();
  site.add_driver(gdrdrv_kind);
  site.start();
  EVENTUALLY(site.condition(gdrdrv_kind) == "Ready");
  CHECK(site.children() == gdrdrv_children());
  check_metadata(site, gdrdrv_kind, "gdrdrv");

  CHECK_THAT(
      site.dockerfile(gdrdrv_dockerfile),
      Contains("https://github.com/NVIDIA/open-gpu-kernel-modules/archive/refs/tags/535.104.05.tar.gz") &&
          Contains("https://github.com/NVIDIA/gdrcopy/archive/refs/tags/v2.4.tar.gz"));
  check_has(site.field(module_kind, gdrdrv_module, "/spec"), R"(
selector:
  nvidia.com/gpu.present: "true"
  nvidia.com/cuda.driver.major: "535"
  nvidia.com/cuda.driver.minor: "104"
  nvidia.com/cuda.driver.rev: "05"
moduleLoader:
  container:
    inTreeModuleToRemove: gdrdrv
    modprobe: {moduleName: gdrdrv}
    build: {dockerfileConfigMap: {name: ocp-gdrdrv-kmm-dockerfile-cudadrv-535.104.05}}
    kernelMappings:
    - containerImage: image-registry.openshift-image-registry.svc:5000/openshift-kmm/ocp-gdrdrv-kmm:linux-4.18-cudadrv-535.104.05
)");
  CHECK(site.field(scc_kind, gdrdrv_scc, "/allowedCapabilities") == parse_yaml("[MKNOD]"));
  check_has(site.pod(gdrdrv_plugin, ""), R"(
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: nvidia.com/gpu.present, operator: In, values: ["true"]}]}]
tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
containers:
- image: ghcr.io/foundation-model-stack/ocp-gdrdrv-device-plugin:v0.0.1
  command: [/usr/local/bin/ocp-gdrdrv-device-plugin]
  securityContext: {privileged: true, runAsUser: 0, capabilities: {add: [MKNOD]}}
)");
}

CLUSTER_SCENARIO("An EfaDriver waits for a node to be scanned, and goes on as soon as it is") {
  const Site site(scenario);
  site.add_node("new", unscanned("4.18"));
  site.add_driver(efa_kind);
  site.start();
  EVENTUALLY(site.condition(efa_kind) == "DeviceDiscovery");
  CHECK(site.description(efa_kind) ==
        "Waiting for Node Disocvery to create fms.io labels at all the workers");
  CHECK(site.children() == Lines{line(kinds::config_map, efa_dockerfile), line(openshift_rule_kind, rule)});

  site.cluster.patch(kinds::node, {.name = "new"}, node("new", with_efa("4.18")));
  WITHIN(100ms, site.condition(efa_kind) == "Ready");
  CHECK(site.children() == efa_children());

  site.add_node("newer", unscanned("4.18"));
  EVENTUALLY(site.condition(efa_kind) == "DeviceDiscovery");
  CHECK(site.children() == efa_children());
}

CLUSTER_SCENARIO("Without devices there are plugins but no Modules, until a node with devices joins") {
  const Site site(scenario);
  site.add_node("plain", scanned("4.18"));
  site.add_driver(efa_kind);
  site.add_driver(gdrdrv_kind);
  site.start();
  EVENTUALLY(site.both_ready());
  CHECK(site.cluster.list(kinds::daemon_set, operator_ns).size() == 2);
  CHECK(site.cluster.list(module_kind, kmm_ns).empty());

  site.add_node("trainer", with_efa_and_gpu("4.18", "535.104.05"));
  EVENTUALLY(site.children() == efa_children() + gdrdrv_children());
}

CLUSTER_SCENARIO("Each GPU driver maps the kernels of its own nodes, newest first") {
  const Site site(scenario);
  site.add_node("a", with_efa_and_gpu("4.18", "535.104.05"));
  site.add_node("b", with_efa_and_gpu("5.14", "535.104.05"));
  site.add_node("c", with_efa_and_gpu("4.18", "525.105.17"));
  site.add_node("d", scanned("6.1"));
  site.add_driver(efa_kind);
  site.add_driver(gdrdrv_kind);
  site.start();
  EVENTUALLY(site.both_ready());
  CHECK(site.tags(efa_module) == Lines{"linux-5.14", "linux-4.18"});
  CHECK(site.tags({kmm_ns, "gdrdrv-525-105-17"}) == Lines{"linux-4.18-cudadrv-525.105.17"});
  CHECK(site.tags(gdrdrv_module) == Lines{"linux-5.14-cudadrv-535.104.05", "linux-4.18-cudadrv-535.104.05"});
}

CLUSTER_SCENARIO("A GPU driver without a revision has a version of two parts") {
  const Site site(scenario);
  site.add_node("a", with_efa_and_gpu("5.14", "550.120."));
  site.add_driver(gdrdrv_kind);
  site.start();
  EVENTUALLY(site.condition(gdrdrv_kind) == "Ready");
  CHECK(site.field(module_kind, {kmm_ns, "ocp-gdrdrv-cudadrv-550.120"}, "/spec/selector") == parse_yaml(R"(
{nvidia.com/gpu.present: "true", nvidia.com/cuda.driver.major: "550", nvidia.com/cuda.driver.minor: "120",
 nvidia.com/cuda.driver.rev: ""})"));
}

CLUSTER_SCENARIO("An unscanned node outside the nodeSelector holds nothing up") {
  const Site site(scenario);
  auto trainer = with_efa("5.14");
  trainer["pool"] = "train";
  site.add_node("trainer", trainer);
  site.add_node("never-scanned", unscanned("5.14"));
  site.add_driver(efa_kind);
  site.start();
  EVENTUALLY(site.condition(efa_kind) == "DeviceDiscovery");

  site.edit_spec(efa_kind, "{nodeSelector: {pool: train}}");
  EVENTUALLY(site.condition(efa_kind) == "Ready");
  CHECK(site.field(module_kind, efa_module, "/spec/selector") ==
        Json{{"pool", "train"}, {nfd + "fms.io.efa.present", "true"}});
  CHECK(site.pod(efa_plugin, "/nodeSelector") == parse_yaml("pool: train"));
}

CLUSTER_SCENARIO("A missing spec and empty strings mean the defaults") {
  const Site site(scenario);
  site.converge();
  const auto with_the_servers_defaults = contents(site);
  for (const auto& kind : {efa_kind, gdrdrv_kind}) site.cluster.remove(kind, {.name = "ocp"});
  EVENTUALLY((!site.driver(efa_kind) && !site.driver(gdrdrv_kind)));
  CHECK(site.children().empty());

  CHECK(!site.add_driver(efa_kind, "ocp", "{}")["spec"]);
  site.add_driver(gdrdrv_kind, "ocp",
                  R"(spec: {kmmNamespace: "", gdrdrvVer: "", devicePluginServiceAccount: "",
                                                gdrdrvDevicePluginImage: "", imagePullSecrets: [""]})");
  EVENTUALLY(site.both_ready());
  CHECK(contents(site) == with_the_servers_defaults);
}

SIMULATED_SCENARIO("A node whose versions are not numbers is left out, with one warning") {
  const Site site(scenario);
  site.add_node("odd-kernel", with_efa_and_gpu("Linux.x", "535.104.05"));
  site.add_node("odd-driver", with_efa_and_gpu("4.18", "R535.104_b.05"));
  site.converge();
  site.add_node("another", scanned("4.18"));
  scenario.settle();
  CHECK(site.children() == efa_children() + gdrdrv_children());
  CHECK(site.tags(efa_module) == Lines{"linux-4.18"});
  CHECK(count_of("odd-driver", scenario.logs()) == 1);
  CHECK(count_of("odd-kernel", scenario.logs()) == 2);
}

SIMULATED_SCENARIO("The options choose the PCI ids, the registry and exact tags, for new children only") {
  Site site(scenario);
  site.options = {.operator_namespace = operator_ns,
                  .pci_ids = {"efa0", "efa1"},
                  .image_prefix = "registry.example.com/drivers",
                  .exact_image_tags = true};
  site.converge();
  CHECK(
      site.field(openshift_rule_kind, rule, "/spec/rules/0/matchFeatures/0/matchExpressions/device/value") ==
      parse_yaml("[efa0, efa1]"));
  CHECK(
      site.field(module_kind, gdrdrv_module,
                 "/spec/moduleLoader/container/kernelMappings/0/containerImage") ==
      "registry.example.com/drivers/ocp-gdrdrv-kmm:linux-4.18-cudadrv-535.104.05-2.4-${KERNEL_FULL_VERSION}");

  site.options = {.operator_namespace = operator_ns};
  site.start();
  scenario.settle();
  CHECK(scenario.take_write_lines().empty());
}
