#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/efa/manifests.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::efa {
namespace {

const std::string plugin_container = "device-plugin";
const Json::json_pointer module_container("/spec/moduleLoader/container");

// KMM unloads the in-tree module and later ours with one command, so the wrapper looks in both places.
constexpr auto dockerfile_text = R"(ARG DTK_AUTO
FROM ${{DTK_AUTO}} AS builder
ARG KERNEL_VERSION
WORKDIR /build
{steps}

FROM registry.redhat.io/ubi8/ubi-minimal
ARG KERNEL_VERSION
RUN microdnf install -y kmod
COPY --from=builder {product} /opt/lib/modules/${{KERNEL_VERSION}}/
RUN depmod -b /opt ${{KERNEL_VERSION}}
RUN printf '%s\n' '#!/bin/sh' \
    '[ "$#" -gt 1 ] && [ "$1" = -r ] || exec /sbin/modprobe "$@"' \
    '/sbin/modprobe "$@" || exec /sbin/modprobe -d /opt "$@"' \
    > /usr/local/sbin/modprobe \
 && chmod 755 /usr/local/sbin/modprobe
)";

Json child(const Driver& driver, const Kind& kind, const Key& key) {
  return blank_object(kind, {.name = key.name, .ns = key.ns, .labels = child_labels(driver, kind)});
}

Json one(Json element) { return Json::array({std::move(element)}); }

void set_or_erase(Json& object, const std::string& field, const Json& value) {
  if (value.empty()) {
    object.erase(field);
  } else {
    object[field] = value;
  }
}

Json pci_rule(const Json& device, const std::string& labels_template) {
  return {{"name", "efa"},
          {"labelsTemplate", labels_template},
          {"varsTemplate", ""},
          {"matchFeatures", one({{"feature", "pci.device"}, {"matchExpressions", {{"device", device}}}})}};
}

std::string pattern_for(Kernel kernel) {
  return fmt::format(R"(^{}\.{}.*\.x86_64$)", kernel.major, kernel.minor);
}

/// Nothing for a mapping that someone wrote in another form.
std::optional<Kernel> kernel_of(const Json& mapping) {
  const auto pattern = mapping.value("regexp", "");
  const auto parts = split(pattern, '.');
  if (parts.size() < 2 || parts[0].size() < 2) return std::nullopt;
  const auto kernel = Kernel::parse(parts[0].substr(1, parts[0].size() - 2), parts[1]);
  return kernel && pattern_for(*kernel) == pattern ? kernel : std::nullopt;
}

std::string module_image(const Driver& driver, std::string_view gpu_driver, Kernel kernel) {
  auto image = fmt::format("{}/{}-{}-kmm:linux-{}.{}{}", driver.options.image_prefix, driver.name,
                           driver.profile.module, kernel.major, kernel.minor, suffix_for(gpu_driver));
  if (driver.options.exact_image_tags) image += "-" + driver.spec.version + "-${KERNEL_FULL_VERSION}";
  return image;
}

StringMap module_selector(const Driver& driver, std::string_view gpu_driver) {
  auto selector = labels_of_gpu_driver(gpu_driver);
  selector[driver.profile.device_label] = "true";
  selector.insert(driver.spec.node_selector.begin(), driver.spec.node_selector.end());  // Overwrites none.
  return selector;
}

Json pull_secrets(const Driver& driver) {
  Json references = Json::array();
  for (const auto& name : driver.spec.image_pull_secrets) references.push_back(Json{{"name", name}});
  return references;
}

Json plugin_pod(const Driver& driver) {
  const auto& profile = driver.profile;
  const Json has_device{{"key", profile.device_label}, {"operator", "In"}, {"values", one("true")}};
  const Json required{{"nodeSelectorTerms", one({{"matchExpressions", one(has_device)}})}};
  Json pod{{"serviceAccountName", driver.spec.service_account},
           {"affinity", {{"nodeAffinity", {{"requiredDuringSchedulingIgnoredDuringExecution", required}}}}}};
  set_or_erase(pod, "nodeSelector", driver.spec.node_selector);
  set_or_erase(pod, "imagePullSecrets", pull_secrets(driver));
  if (!profile.tolerated_taint.empty()) {
    pod["tolerations"] =
        one({{"key", profile.tolerated_taint}, {"operator", "Exists"}, {"effect", "NoSchedule"}});
  }

  Json container{{"name", plugin_container},
                 {"image", driver.spec.image},
                 {"imagePullPolicy", "Always"},
                 {"command", one(fmt::format("/usr/local/bin/ocp-{}-device-plugin", profile.module))},
                 {"securityContext", {{"privileged", true}, {"runAsUser", 0}}}};
  if (!profile.capability.empty())
    container["securityContext"]["capabilities"]["add"] = one(profile.capability);
  for (const auto& [name, path] :
       StringMap{{"dev", "/dev"}, {"plugins-dir", "/var/lib/kubelet/device-plugins/"}}) {
    pod["volumes"].push_back({{"name", name}, {"hostPath", {{"path", path}, {"type", "Directory"}}}});
    container["volumeMounts"].push_back({{"name", name}, {"mountPath", path}});
  }
  pod["containers"] = one(container);
  return pod;
}

}  // namespace

StringMap child_labels(const Driver& driver, const Kind& kind) {
  StringMap labels{{owner_label, driver.name}};
  if (kind == module_kind || kind == kinds::config_map) labels[module_label] = driver.profile.module;
  return labels;
}

Json make_rule(const Driver& driver, const Kind& kind) {
  auto finds_devices = pci_rule({{"op", "In"}, {"value", driver.options.pci_ids}}, "");
  finds_devices["labels"]["fms.io.efa.present"] = "true";
  // Every node has some PCI device, so this label shows that a node has been scanned.
  const auto marks_scanned = pci_rule({{"op", "Exists"}}, "fms.io.dev.count={{ .pci.device | len }}");
  auto rule = child(driver, kind, driver.rule());
  rule["spec"]["rules"] = Json::array({finds_devices, marks_scanned});
  return rule;
}

Json make_dockerfile(const Driver& driver, std::string_view gpu_driver) {
  auto config_map = child(driver, kinds::config_map, driver.dockerfile(gpu_driver));
  update_dockerfile(config_map, driver, gpu_driver);
  return config_map;
}

void update_dockerfile(Json& config_map, const Driver& driver, std::string_view gpu_driver) {
  const auto steps =
      fmt::format(fmt::runtime(driver.profile.build_steps), fmt::arg("version", driver.spec.version),
                  fmt::arg("gpu_driver", gpu_driver));
  config_map["data"]["dockerfile"] =
      fmt::format(dockerfile_text, fmt::arg("steps", steps), fmt::arg("product", driver.profile.product));
}

Json make_module(const Driver& driver, std::string_view gpu_driver, const Kernels& kernels) {
  auto module = child(driver, module_kind, driver.module(gpu_driver).front());
  module["spec"]["selector"] = module_selector(driver, gpu_driver);
  module[module_container] = {{"inTreeModuleToRemove", driver.profile.module},
                              {"modprobe", {{"moduleName", driver.profile.module}}},
                              {"build",
                               {{"dockerfileConfigMap", {{"name", driver.dockerfile(gpu_driver).name}}},
                                {"baseImageRegistryTLS", Json::object()}}},
                              {"registryTLS", Json::object()}};
  add_mappings(module, driver, gpu_driver, kernels);
  return module;
}

bool add_mappings(Json& module, const Driver& driver, std::string_view gpu_driver, const Kernels& kernels) {
  Json& mappings = module[module_container / "kernelMappings"];
  if (mappings.is_null()) mappings = Json::array();
  std::vector<std::optional<Kernel>> mapped;
  for (const auto& mapping : mappings) mapped.push_back(kernel_of(mapping));
  const auto count_before = mapped.size();
  for (const auto kernel : kernels) {
    if (std::ranges::find(mapped, kernel) != mapped.end()) continue;
    const auto older =
        std::ranges::find_if(mapped, [&](const auto& other) { return other && *other < kernel; });
    mappings.insert(mappings.begin() + (older - mapped.begin()),
                    Json{{"regexp", pattern_for(kernel)},
                         {"containerImage", module_image(driver, gpu_driver, kernel)},
                         {"literal", ""},
                         {"inTreeModuleToRemove", ""}});
    mapped.insert(older, kernel);
  }
  return mapped.size() != count_before;
}

void update_module(Json& module, const Driver& driver, std::string_view gpu_driver, const Changes& changes) {
  if (changes.node_selector) module["spec"]["selector"] = module_selector(driver, gpu_driver);
  const auto mappings = module_container / "kernelMappings";
  if (!changes.version || !driver.options.exact_image_tags || !module.contains(mappings)) return;
  for (auto& mapping : module[mappings]) {
    if (const auto kernel = kernel_of(mapping))
      mapping["containerImage"] = module_image(driver, gpu_driver, *kernel);
  }
}

Json make_scc(const Driver& driver) {
  auto scc = child(driver, scc_kind, driver.scc());
  for (const auto* field :
       {"allowHostDirVolumePlugin", "allowPrivilegeEscalation", "allowPrivilegedContainer"})
    scc[field] = true;
  for (const auto* field :
       {"allowHostIPC", "allowHostNetwork", "allowHostPID", "allowHostPorts", "readOnlyRootFilesystem"})
    scc[field] = false;
  for (const auto* field : {"fsGroup", "runAsUser", "seLinuxContext", "supplementalGroups"})
    scc[field]["type"] = "RunAsAny";
  // OpenShift's CRD requires the last two, and takes null for them.
  for (const auto* field : {"groups", "defaultAddCapabilities", "requiredDropCapabilities"})
    scc[field] = nullptr;
  scc["priority"] = 10;
  scc["forbiddenSysctls"] = one("*");
  scc["users"] = one(fmt::format("system:serviceaccount:{}:{}", driver.options.operator_namespace,
                                 driver.spec.service_account));
  scc["volumes"] = Json::array({"secret", "persistentVolumeClaim"});
  scc["allowedCapabilities"] = one(driver.profile.capability);
  return scc;
}

Json make_device_plugin(const Driver& driver) {
  const auto key = driver.device_plugin();
  const Json labels{{owner_label, key.name}};
  auto daemon_set = child(driver, kinds::daemon_set, key);
  daemon_set["spec"] = {{"selector", {{"matchLabels", labels}}},
                        {"template", {{"metadata", {{"labels", labels}}}, {"spec", plugin_pod(driver)}}}};
  return daemon_set;
}

void update_device_plugin(Json& daemon_set, const Driver& driver, const Changes& changes) {
  Json& pod = daemon_set["spec"]["template"]["spec"];
  if (changes.node_selector) set_or_erase(pod, "nodeSelector", driver.spec.node_selector);
  if (changes.image_pull_secrets) set_or_erase(pod, "imagePullSecrets", pull_secrets(driver));
  // The server keeps the account under its deprecated name too.
  if (changes.service_account)
    pod["serviceAccountName"] = pod["serviceAccount"] = driver.spec.service_account;
  if (!changes.image) return;
  for (auto& container : pod["containers"]) {
    if (container["name"] == plugin_container) container["image"] = driver.spec.image;
  }
}

}  // namespace troupe::efa
