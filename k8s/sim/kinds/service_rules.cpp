#include <set>

#include <fmt/format.h>

#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

void assign_cluster_ip(Admission& admission) {
  Json& spec = admission.object["spec"];
  const Json& old_spec = at(admission.old, "spec");
  if (!spec.contains("clusterIP") && spec.contains("clusterIPs")) spec["clusterIP"] = spec["clusterIPs"][0];
  if (!spec.contains("clusterIP")) copy_member(old_spec, spec, "clusterIP");
  if (!spec.contains("clusterIP")) {
    const std::uint64_t number = admission.allocations++;
    spec["clusterIP"] =
        fmt::format("10.{}.{}.{}", 96 + (number / 62'500 % 16), number / 250 % 250, 2 + (number % 250));
  }
  if (old_spec.contains("clusterIP") && spec["clusterIP"] != at(old_spec, "clusterIP")) {
    admission.problems.invalid("spec.clusterIPs[0]", "may not change once set");
  }
  spec["clusterIPs"] = Json::array({spec["clusterIP"]});
  const bool any_family = spec["clusterIP"] == "None" && !spec.contains("selector");
  if (!spec.contains("ipFamilies"))
    spec["ipFamilies"] = any_family ? Json::array({"IPv4", "IPv6"}) : Json::array({"IPv4"});
  if (!spec.contains("ipFamilyPolicy"))
    spec["ipFamilyPolicy"] = any_family ? "RequireDualStack" : "SingleStack";
}

void assign_node_ports(Admission& admission, bool wanted) {
  if (!admission.object["spec"].contains("ports")) return;
  std::map<std::string, Json> old_ports;
  for (const Json& port : elements(at(admission.old, "spec", "ports")))
    old_ports[text_at(port, "name")] = at(port, "nodePort");
  for (Json& port : admission.object["spec"]["ports"]) {
    const Json& old_port = old_ports[text_at(port, "name")];
    if (!wanted && old_port == at(port, "nodePort")) port.erase("nodePort");
    if (!wanted || port.contains("nodePort")) continue;
    port["nodePort"] = old_port.is_null() ? Json(30'000 + (admission.allocations++ % 2768)) : old_port;
  }
}

void validate_ports(const Json& spec, Problems& problems) {
  const Json& ports = at(spec, "ports");
  std::set<std::string> names;
  std::set<std::pair<Json, std::string>> numbers;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::string path = child_path("spec.ports", i);
    const std::string& name = text_at(ports[i], "name");
    if (name.empty() && ports.size() > 1) problems.required(path + ".name");
    if (!name.empty() && !is_dns_label(name))
      problems.invalid(path + ".name", "must be a lowercase RFC 1123 label");
    if (!name.empty() && !names.insert(name).second) problems.duplicate(path + ".name");
    for (const char* field : {"port", "targetPort"}) {
      const Json& number = at(ports[i], field);
      if (number.is_number() && (number < 1 || number > 65535))
        problems.invalid(child_path(path, field), "must be between 1 and 65535, inclusive");
    }
    if (!numbers.emplace(at(ports[i], "port"), text_at(ports[i], "protocol")).second)
      problems.duplicate(path);
    if (text_at(spec, "type") == "ClusterIP" && ports[i].contains("nodePort")) {
      problems.forbidden(path + ".nodePort", "may not be used when `type` is 'ClusterIP'");
    }
  }
}

}  // namespace

void admit_service(Admission& admission) {
  Json& spec = admission.object["spec"];
  const std::string type = text_at(spec, "type");
  const bool external = type == "NodePort" || type == "LoadBalancer";
  if (type == "ExternalName") {
    for (const char* name :
         {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"})
      spec.erase(name);
    if (!spec.contains("externalName")) admission.problems.required("spec.externalName");
  } else {
    if (!external && type != "ClusterIP")
      admission.problems.unsupported("spec.type", "ClusterIP, ExternalName, LoadBalancer, NodePort");
    assign_cluster_ip(admission);
    if (!spec.contains("ports") && spec["clusterIP"] != "None") admission.problems.required("spec.ports");
  }
  if (!external && !spec.contains("externalIPs")) spec.erase("externalTrafficPolicy");
  if (type != "LoadBalancer") spec.erase("allocateLoadBalancerNodePorts");
  assign_node_ports(admission, external);
  validate_ports(spec, admission.problems);
  validate_labels(at(spec, "selector"), "spec.selector", admission.problems);
}

}  // namespace troupe::sim
