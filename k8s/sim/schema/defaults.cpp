#include <map>

#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/quantity.hpp>
#include <troupe/k8s/sim/schema/defaults.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

Json& fill(Json& object, const char* name, Json value) {
  Json& member = object[name];
  if (member.is_null() || (member.is_string() && text_of(member).empty())) member = std::move(value);
  return member;
}

void round_up_to_milli(Json& object, const char* name) {
  if (!at(object, name).is_object()) return;
  for (Json& amount : object[name]) {
    const std::string& text = text_of(amount);
    if (!text.ends_with('u') && !text.ends_with('n')) continue;
    amount = Quantity::parse(std::to_string(Quantity::parse(text).milli_value()) + "m").str();
  }
}

void resource_requirements(Json& resources) {
  round_up_to_milli(resources, "limits");
  round_up_to_milli(resources, "requests");
}

void container(Json& container) {
  const std::string& image = text_at(container, "image");
  const std::string_view last = std::string_view(image).substr(image.rfind('/') + 1);
  const bool latest = !image.empty() && (last.find_first_of(":@") == std::string::npos ||
                                         last.substr(0, last.find('@')).ends_with(":latest"));
  fill(container, "imagePullPolicy", latest ? "Always" : "IfNotPresent");
  fill(container, "terminationMessagePath", "/dev/termination-log");
  fill(container, "terminationMessagePolicy", "File");
}

void probe(Json& probe) {
  fill(probe, "timeoutSeconds", 1);
  fill(probe, "periodSeconds", 10);
  fill(probe, "successThreshold", 1);
  fill(probe, "failureThreshold", 3);
}

void http_get(Json& action) {
  fill(action, "path", "/");
  fill(action, "scheme", "HTTP");
}

void pod_spec(Json& spec) {
  fill(spec, "dnsPolicy", "ClusterFirst");
  fill(spec, "restartPolicy", "Always");
  fill(spec, "schedulerName", "default-scheduler");
  fill(spec, "securityContext", Json::object());
  fill(spec, "terminationGracePeriodSeconds", 30);
  if (spec.contains("serviceAccountName") || spec.contains("serviceAccount")) {
    spec["serviceAccount"] = fill(spec, "serviceAccountName", at(spec, "serviceAccount"));
  }
}

void container_of_pod(Json& container, bool host_network) {
  for (const auto& [name, amount] : members(at(container, "resources", "limits"))) {
    fill(container["resources"]["requests"], name.c_str(), amount);
  }
  if (!host_network || !container.contains("ports")) return;
  for (Json& port : container["ports"]) fill(port, "hostPort", at(port, "containerPort"));
}

void pod(Json& pod) {
  Json& spec = pod["spec"];
  fill(spec, "enableServiceLinks", true);
  for (const char* list : {"containers", "initContainers"}) {
    if (!spec.contains(list)) continue;
    for (Json& container : spec[list]) container_of_pod(container, is_true(at(spec, "hostNetwork")));
  }
}

void volume(Json& volume) {
  if (volume.size() == 1) volume["emptyDir"] = Json::object();
}

void file_mode(Json& source) { fill(source, "defaultMode", 0644); }

void rolling_update(Json& strategy, const Json& unavailable, const Json& surge) {
  if (fill(strategy, "type", "RollingUpdate") != "RollingUpdate") return;
  fill(strategy["rollingUpdate"], "maxUnavailable", unavailable);
  fill(strategy["rollingUpdate"], "maxSurge", surge);
}

void deployment_spec(Json& spec) {
  fill(spec, "replicas", 1);
  fill(spec, "revisionHistoryLimit", 10);
  fill(spec, "progressDeadlineSeconds", 600);
  rolling_update(spec["strategy"], "25%", "25%");
}

void daemon_set(Json& set) {
  fill(set["metadata"]["annotations"], "deprecated.daemonset.template.generation", "0");
}

void daemon_set_spec(Json& spec) {
  fill(spec, "revisionHistoryLimit", 10);
  rolling_update(spec["updateStrategy"], 1, 0);
}

void stateful_set_spec(Json& spec) {
  fill(spec, "replicas", 1);
  fill(spec, "revisionHistoryLimit", 10);
  fill(spec, "podManagementPolicy", "OrderedReady");
  fill(spec["persistentVolumeClaimRetentionPolicy"], "whenDeleted", "Retain");
  fill(spec["persistentVolumeClaimRetentionPolicy"], "whenScaled", "Retain");
  Json& strategy = spec["updateStrategy"];
  if (!strategy.contains("type")) fill(strategy, "rollingUpdate", Json::object());
  if (fill(strategy, "type", "RollingUpdate") == "RollingUpdate" && strategy.contains("rollingUpdate")) {
    fill(strategy["rollingUpdate"], "partition", 0);
  }
  if (!spec.contains("volumeClaimTemplates")) return;
  for (Json& claim : spec["volumeClaimTemplates"]) {
    claim["apiVersion"] = "v1";
    claim["kind"] = "PersistentVolumeClaim";
  }
}

void job(Json& job) {
  Json& spec = job["spec"];
  if (!spec.contains("parallelism")) fill(spec, "completions", 1);
  fill(spec, "parallelism", 1);
  fill(spec, "backoffLimit", spec.contains("backoffLimitPerIndex") ? INT32_MAX : 6);
  fill(spec, "completionMode", "NonIndexed");
  fill(spec, "suspend", false);
  fill(spec, "manualSelector", false);
  fill(spec, "podReplacementPolicy", spec.contains("podFailurePolicy") ? "Failed" : "TerminatingOrFailed");
  const Json& labels = at(spec, "template", "metadata", "labels");
  if (!labels.empty()) fill(job["metadata"], "labels", labels);
}

void cron_job_spec(Json& spec) {
  fill(spec, "concurrencyPolicy", "Allow");
  fill(spec, "suspend", false);
  fill(spec, "successfulJobsHistoryLimit", 3);
  fill(spec, "failedJobsHistoryLimit", 1);
}

void service_spec(Json& spec) {
  const std::string type = text_of(fill(spec, "type", "ClusterIP"));
  if (fill(spec, "sessionAffinity", "None") == "ClientIP") {
    fill(spec["sessionAffinityConfig"]["clientIP"], "timeoutSeconds", 10800);
  } else {
    spec.erase("sessionAffinityConfig");
  }
  if (type == "NodePort" || type == "LoadBalancer" || (type == "ClusterIP" && spec.contains("externalIPs"))) {
    fill(spec, "externalTrafficPolicy", "Cluster");
  }
  if (type != "ExternalName") fill(spec, "internalTrafficPolicy", "Cluster");
  if (type == "LoadBalancer") fill(spec, "allocateLoadBalancerNodePorts", true);
}

void service_port(Json& port) {
  if (port["targetPort"] == 0 || port["targetPort"] == "") port["targetPort"] = at(port, "port");
}

void secret(Json& secret) {
  fill(secret, "type", "Opaque");
  for (const auto& [key, text] : members(at(secret, "stringData")))
    secret["data"][key] = base64_encode(text_of(text));
  secret.erase("stringData");
}

void name_space(Json& space) {
  fill(space["status"], "phase", "Active");
  const std::string& name = text_at(space, "metadata", "name");
  if (!name.empty()) space["metadata"]["labels"]["kubernetes.io/metadata.name"] = name;
}

void node_status(Json& status) {
  if (status.contains("capacity")) fill(status, "allocatable", at(status, "capacity"));
}

void scaling_rules(Json& rules, const char* policies) {
  fill(rules, "selectPolicy", "Max");
  fill(rules, "policies", parse_json(policies));
}

void autoscaler_spec(Json& spec) {
  fill(spec, "minReplicas", 1);
  fill(spec, "metrics", parse_json(R"([{"type":"Resource","resource":{"name":"cpu",
      "target":{"type":"Utilization","averageUtilization":80}}}])"));
  if (!spec.contains("behavior")) return;
  fill(spec["behavior"]["scaleUp"], "stabilizationWindowSeconds", 0);
  scaling_rules(spec["behavior"]["scaleUp"], R"([{"type":"Pods","value":4,"periodSeconds":15},
      {"type":"Percent","value":100,"periodSeconds":15}])");
  scaling_rules(spec["behavior"]["scaleDown"], R"([{"type":"Percent","value":100,"periodSeconds":15}])");
}

void subject(Json& subject) {
  if (text_at(subject, "kind") != "ServiceAccount") fill(subject, "apiGroup", "rbac.authorization.k8s.io");
}

void network_policy_spec(Json& spec) {
  fill(spec, "policyTypes",
       spec.contains("egress") ? Json::array({"Ingress", "Egress"}) : Json::array({"Ingress"}));
}

void endpoint_slice_port(Json& port) {
  fill(port, "name", "");
  fill(port, "protocol", "TCP");
}

void definition_spec(Json& spec) {
  const std::string kind = text_at(spec, "names", "kind");
  fill(spec["names"], "singular", to_lower(kind));
  fill(spec["names"], "listKind", kind + "List");
  fill(spec["conversion"], "strategy", "None");
}

}  // namespace

Defaulter defaulter_for(std::string_view type) {
  static const std::map<std::string_view, Defaulter> defaulters{
      {"apiextensions/v1.CustomResourceDefinitionSpec", definition_spec},
      {"apps/v1.DaemonSet", daemon_set},
      {"apps/v1.DaemonSetSpec", daemon_set_spec},
      {"apps/v1.DeploymentSpec", deployment_spec},
      {"apps/v1.ReplicaSetSpec", [](Json& spec) { fill(spec, "replicas", 1); }},
      {"apps/v1.StatefulSetSpec", stateful_set_spec},
      {"authentication/v1.TokenRequestSpec", [](Json& spec) { fill(spec, "expirationSeconds", 3600); }},
      {"autoscaling/v2.HorizontalPodAutoscalerSpec", autoscaler_spec},
      {"batch/v1.CronJobSpec", cron_job_spec},
      {"batch/v1.Job", job},
      {"core/v1.ConfigMapVolumeSource", file_mode},
      {"core/v1.Container", container},
      {"core/v1.DownwardAPIVolumeSource", file_mode},
      {"core/v1.EndpointPort", [](Json& port) { fill(port, "protocol", "TCP"); }},
      {"core/v1.GRPCAction", [](Json& action) { fill(action, "service", ""); }},
      {"core/v1.HTTPGetAction", http_get},
      {"core/v1.HostPathVolumeSource", [](Json& source) { fill(source, "type", ""); }},
      {"core/v1.Namespace", name_space},
      {"core/v1.NodeStatus", node_status},
      {"core/v1.ObjectFieldSelector", [](Json& selector) { fill(selector, "apiVersion", "v1"); }},
      {"core/v1.PersistentVolumeClaim", [](Json& claim) { fill(claim["status"], "phase", "Pending"); }},
      {"core/v1.PersistentVolumeClaimSpec", [](Json& spec) { fill(spec, "volumeMode", "Filesystem"); }},
      {"core/v1.Pod", pod},
      {"core/v1.PodSpec", pod_spec},
      {"core/v1.Probe", probe},
      {"core/v1.ProjectedVolumeSource", file_mode},
      {"core/v1.ResourceQuotaSpec", [](Json& spec) { round_up_to_milli(spec, "hard"); }},
      {"core/v1.ResourceRequirements", resource_requirements},
      {"core/v1.Secret", secret},
      {"core/v1.SecretVolumeSource", file_mode},
      {"core/v1.ServiceAccountTokenProjection", [](Json& token) { fill(token, "expirationSeconds", 3600); }},
      {"core/v1.ServicePort", service_port},
      {"core/v1.ServiceSpec", service_spec},
      {"core/v1.Volume", volume},
      {"core/v1.VolumeResourceRequirements", resource_requirements},
      {"discovery/v1.EndpointPort", endpoint_slice_port},
      {"networking/v1.NetworkPolicyPort", [](Json& port) { fill(port, "protocol", "TCP"); }},
      {"networking/v1.NetworkPolicySpec", network_policy_spec},
      {"rbac/v1.RoleRef", [](Json& role) { fill(role, "apiGroup", "rbac.authorization.k8s.io"); }},
      {"rbac/v1.Subject", subject},
  };
  const auto found = defaulters.find(type);
  return found == defaulters.end() ? nullptr : found->second;
}

}  // namespace troupe::sim
