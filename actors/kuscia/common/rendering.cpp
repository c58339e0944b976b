#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/actors/kuscia/common/rendering.hpp>
#include <troupe/base/digest.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/go_json.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* config_volume = "config-template";

std::string_view trimmed(std::string_view text, char unwanted) {
  while (text.starts_with(unwanted)) text.remove_prefix(1);
  while (text.ends_with(unwanted)) text.remove_suffix(1);
  return text;
}

bool lists_role(const DeployTemplate& candidate, std::string_view role) {
  const auto roles = split(trimmed(candidate.role, ','), ',');
  return roles.empty() ? role.empty() : std::ranges::find(roles, role) != roles.end();
}

bool admits(const NetworkPolicy& policy, const std::string& port_name, const std::string& role) {
  return std::ranges::any_of(policy.ingresses, [&](const Ingress& ingress) {
    return std::ranges::find(ingress.ports, port_name, &IngressPort::port) != ingress.ports.end() &&
           std::ranges::find(ingress.from.roles, role) != ingress.from.roles.end();
  });
}

/// A JSON list of what `write` makes of each item.
template <class Items, class Write>
std::string json_list(const Items& items, Write write) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + write(item);
  return "[" + text + "]";
}

using PortNumbers = std::map<std::string_view, std::int32_t>;

Json render_container(const Container& source, const PodInputs& inputs, const PortNumbers& numbers) {
  Json container{
      {"name", source.name},
      {"image", inputs.image.reference()},
      {"imagePullPolicy", source.image_pull_policy.empty() ? "IfNotPresent" : source.image_pull_policy},
      {"terminationMessagePolicy", "FallbackToLogsOnError"}};
  const auto copy = [&](const char* name, const auto& value) {
    if (!value.empty()) container[name] = value;
  };
  copy("command", source.command);
  copy("args", source.args);
  copy("workingDir", source.working_dir);
  copy("env", source.env);
  copy("envFrom", source.env_from);
  copy("resources", to_tree(source.resources));
  copy("livenessProbe", source.liveness_probe);
  copy("readinessProbe", source.readiness_probe);
  copy("startupProbe", source.startup_probe);
  copy("securityContext", source.security_context);
  for (const auto& variable : inputs.env) container["env"].push_back(variable);
  for (const auto& port : source.ports) {
    container["ports"].push_back(
        {{"name", port.name}, {"containerPort", numbers.at(port.name)}, {"protocol", "TCP"}});
  }
  if (inputs.config_map.empty()) return container;
  for (const auto& [mount_path, sub_path] : source.config_volume_mounts) {
    container["volumeMounts"].push_back(
        {{"name", config_volume}, {"mountPath", mount_path}, {"subPath", sub_path}});
  }
  return container;
}

void annotate_metrics(StringMap& annotations, const MetricProbe& probe, const PortNumbers& numbers) {
  if (probe.path.empty() || probe.port.empty()) return;
  const auto number = numbers.find(probe.port);
  if (number == numbers.end()) throw Error(fmt::format("metric port name {} not found", probe.port));
  annotations["kuscia.secretflow/should_be_scraped"] = "true";
  annotations["kuscia.secretflow/metric_path"] = probe.path;
  annotations["kuscia.secretflow/metric_port"] = std::to_string(number->second);
}

}  // namespace

const DeployTemplate& select_template(const AppImageSpec& image, std::string_view role) {
  if (image.deploy_templates.empty()) throw Error("deploy templates are empty");
  const DeployTemplate* fallback = role.empty() ? &image.deploy_templates.front() : nullptr;
  for (const auto& candidate : image.deploy_templates) {
    if (lists_role(candidate, role)) return candidate;
    if (candidate.role.empty()) fallback = &candidate;
  }
  if (fallback == nullptr) throw Error(fmt::format("not found deploy template for role {:?}", role));
  return *fallback;
}

std::vector<ContainerPort> ports_of(const PodTemplate& pod) {
  std::vector<ContainerPort> ports;
  std::set<std::string_view> names;
  for (const auto& container : pod.containers) {
    for (const auto& port : container.ports) {
      if (!names.insert(port.name).second) throw Error(fmt::format("duplicate port {:?}", port.name));
      ports.push_back(port);
    }
  }
  return ports;
}

std::string service_name(std::string_view base, std::string_view port_name) {
  constexpr std::size_t longest = 63;
  constexpr std::size_t room = 41;  // What "svc-", the hash and two hyphens leave.
  base = trimmed(base, '-');
  port_name = trimmed(port_name, '-');
  auto name = fmt::format("{}-{}", base, port_name);
  if (name.front() >= '0' && name.front() <= '9') name.insert(0, "svc-");
  if (name.size() <= longest) return name;
  return fmt::format("svc-{}-{}-{}", base.substr(0, room - std::min(room, port_name.size())),
                     sha256_hex(base).substr(0, 16), port_name);
}

std::string endpoint_of(std::string_view service, std::string_view domain, const ContainerPort& port) {
  const auto host = fmt::format("{}.{}.svc", service, domain);
  return port.is_cluster_wide() ? host : fmt::format("{}:{}", host, port.port);
}

std::string access_domains(const DeployTemplate& chosen, const ContainerPort& port,
                           const std::vector<Party>& parties) {
  if (parties.size() < 2) return "";
  std::set<std::string_view> domains;
  for (const auto& [domain, role] : parties) {
    if (chosen.network_policy ? admits(*chosen.network_policy, port.name, role) : port.is_cluster_wide())
      domains.insert(domain);
  }
  return fmt::format("{}", fmt::join(domains, ","));
}

Json render_service(Metadata metadata, const ContainerPort& port, const StringMap& selector,
                    const std::string& access) {
  metadata.labels[label::port_scope] = port.scope;
  if (port.is_cluster_wide()) metadata.labels[label::load_balancer] = "domainroute";
  metadata.annotations[annotation::protocol] = port.protocol;
  metadata.annotations[annotation::access_domain] = access;
  const Json served{{"name", port.name}, {"port", port.port}, {"protocol", "TCP"}, {"targetPort", port.name}};
  auto service = blank_object(kinds::service, metadata);
  service["spec"] = {
      {"type", "ClusterIP"}, {"clusterIP", "None"}, {"selector", selector}, {"ports", Json::array({served})}};
  return service;
}

std::string cluster_define(const std::vector<PartyEndpoints>& parties, std::size_t self_party,
                           std::size_t self_endpoint) {
  const auto write_service = [](const PartyService& service) {
    return fmt::format(R"({{"portName":{},"endpoints":{}}})", go_json_string(service.port_name),
                       encode(service.endpoints));
  };
  const auto write_party = [&](const PartyEndpoints& each) {
    return fmt::format(R"({{"name":{},"role":{},"services":{}}})", go_json_string(each.party.domain),
                       go_json_string(each.party.role), json_list(each.services, write_service));
  };
  return fmt::format(R"({{"parties":{},"selfPartyIdx":{},"selfEndpointIdx":{}}})",
                     json_list(parties, write_party), self_party, self_endpoint);
}

std::string allocated_ports_json(const std::vector<ContainerPort>& ports) {
  const auto write_port = [](const ContainerPort& port) {
    return fmt::format(R"({{"name":{},"port":{},"scope":{},"protocol":{}}})", go_json_string(port.name),
                       port.port, go_json_string(port.scope), go_json_string(port.protocol));
  };
  return fmt::format(R"({{"ports":{}}})", json_list(ports, write_port));
}

std::vector<Json> port_variables(const std::vector<ContainerPort>& ports) {
  std::vector<Json> variables;
  for (const auto& port : ports) {
    auto name = "KUSCIA_PORT_" + port.name + "_NUMBER";
    for (char& letter : name) {
      if (letter == '-') letter = '_';
      if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    }
    variables.push_back(env_variable(name, std::to_string(port.port)));
  }
  return variables;
}

RenderedPod render_pod(const PodInputs& inputs) {
  const Json toleration{{"key", "kuscia.secretflow/agent"}, {"operator", "Exists"}, {"effect", "NoSchedule"}};
  RenderedPod pod{.spec = {{"schedulerName", "kuscia-scheduler"},
                           {"nodeSelector", {{label::node_namespace, inputs.domain}}},
                           {"tolerations", Json::array({toleration})},
                           {"automountServiceAccountToken", false}}};
  if (!inputs.image.id.empty()) pod.annotations[annotation::image_id] = inputs.image.id;
  PortNumbers numbers;
  for (const auto& port : inputs.ports) numbers[port.name] = port.port;
  for (const auto& source : inputs.pod.containers) {
    annotate_metrics(pod.annotations, source.metric_probe, numbers);
    auto container = render_container(source, inputs, numbers);
    if (container.contains("volumeMounts")) pod.mounts_config = true;
    pod.spec["containers"].push_back(std::move(container));
  }
  if (pod.mounts_config) {
    pod.spec["volumes"].push_back({{"name", config_volume}, {"configMap", {{"name", inputs.config_map}}}});
    pod.annotations["kuscia.secretflow/config-template-volumes"] = config_volume;
  }
  return pod;
}

}  // namespace troupe::kuscia
