#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <troupe/base/text.hpp>
#include <troupe/k8s/sim/kinds/resource.hpp>
#include <troupe/k8s/sim/kinds/rules.hpp>

namespace troupe::sim {
namespace {

using enum Resource::Trait;
using enum Resource::Names;

constexpr unsigned workload = has_status | has_generation | in_category_all;
constexpr const char* rbac = "rbac.authorization.k8s.io/v1";

std::vector<Resource> declarations() {
  return {
      {{"v1", "ConfigMap"}, "configmaps", 0, {"cm"}, admit_config_map},
      {{"v1", "Endpoints"}, "endpoints", update_creates, {"ep"}},
      {{"v1", "Event"},
       "events",
       update_creates,
       {"ev"},
       nullptr,
       {"involvedObject.kind", "involvedObject.namespace", "involvedObject.name", "involvedObject.uid",
        "involvedObject.apiVersion", "involvedObject.resourceVersion", "involvedObject.fieldPath", "reason",
        "reportingComponent", "type"},
       path_segment},
      {{"v1", "Namespace"},
       "namespaces",
       cluster_scoped | has_status | delete_returns_object,
       {"ns"},
       admit_namespace,
       {"status.phase"},
       label},
      {{"v1", "Node"}, "nodes", cluster_scoped | has_status, {"no"}, admit_node, {"spec.unschedulable"}},
      {{"v1", "PersistentVolumeClaim"},
       "persistentvolumeclaims",
       has_status | delete_returns_object,
       {"pvc"},
       admit_claim},
      {{"v1", "Pod"},
       "pods",
       workload | delete_returns_object,
       {"po"},
       admit_pod,
       {"spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName",
        "spec.hostNetwork", "status.phase", "status.podIP", "status.nominatedNodeName"}},
      {{"v1", "ResourceQuota"}, "resourcequotas", has_status | delete_returns_object, {"quota"}},
      {{"v1", "Secret"}, "secrets", 0, {}, admit_secret, {"type"}},
      {{"v1", "ServiceAccount"}, "serviceaccounts", delete_returns_object, {"sa"}},
      {{"v1", "Service"},
       "services",
       has_status | in_category_all | update_creates | delete_returns_object,
       {"svc"},
       admit_service,
       {"spec.clusterIP", "spec.type"},
       service},
      {{"apps/v1", "DaemonSet"}, "daemonsets", workload, {"ds"}, admit_daemon_set},
      {{"apps/v1", "Deployment"}, "deployments", workload | has_scale, {"deploy"}, admit_replicated},
      {{"apps/v1", "ReplicaSet"}, "replicasets", workload | has_scale, {"rs"}, admit_replicated},
      {{"apps/v1", "StatefulSet"},
       "statefulsets",
       workload | has_scale,
       {"sts"},
       admit_stateful_set,
       {},
       label},
      {{"events.k8s.io/v1", "Event"},
       "events",
       update_creates,
       {"ev"},
       admit_event,
       {"regarding.kind", "regarding.namespace", "regarding.name", "regarding.uid", "regarding.apiVersion",
        "regarding.resourceVersion", "regarding.fieldPath", "reason", "reportingController", "type"}},
      {{"autoscaling/v2", "HorizontalPodAutoscaler"},
       "horizontalpodautoscalers",
       has_status | in_category_all,
       {"hpa"},
       admit_autoscaler},
      {{"batch/v1", "CronJob"}, "cronjobs", workload, {"cj"}},
      {{"batch/v1", "Job"}, "jobs", workload, {}, admit_job},
      {{"networking.k8s.io/v1", "Ingress"}, "ingresses", has_status | has_generation, {"ing"}},
      {{"networking.k8s.io/v1", "NetworkPolicy"}, "networkpolicies", has_generation, {"netpol"}},
      {{"policy/v1", "PodDisruptionBudget"},
       "poddisruptionbudgets",
       has_status | has_generation | update_needs_version,
       {"pdb"}},
      {{rbac, "ClusterRoleBinding"},
       "clusterrolebindings",
       cluster_scoped | update_creates,
       {},
       admit_binding,
       {},
       path_segment},
      {{rbac, "ClusterRole"},
       "clusterroles",
       cluster_scoped | update_creates,
       {},
       admit_role,
       {},
       path_segment},
      {{rbac, "RoleBinding"}, "rolebindings", update_creates, {}, admit_binding, {}, path_segment},
      {{rbac, "Role"}, "roles", update_creates, {}, admit_role, {}, path_segment},
      {{"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
       "customresourcedefinitions",
       cluster_scoped | has_status | has_generation | update_needs_version,
       {"crd", "crds"},
       admit_definition},
      {{"coordination.k8s.io/v1", "Lease"}, "leases", update_needs_version | update_creates, {}, admit_lease},
      {{"discovery.k8s.io/v1", "EndpointSlice"}, "endpointslices", has_generation},
  };
}

ResourcePtr complete(Resource resource) {
  const Kind& kind = resource.kind;
  const std::string_view group = kind.group();
  const std::string_view package = group.empty() ? "core" : group.substr(0, group.find('.'));
  const Schema& schema = builtin_schema(fmt::format("{}/{}.{}", package, kind.version(), kind.name));
  resource.schema = std::shared_ptr<const Schema>(std::shared_ptr<void>(), &schema);
  resource.singular = to_lower(kind.name);
  resource.list_kind = kind.name + "List";
  resource.collection =
      group.empty() || kind.name == "Event" ? resource.plural : fmt::format("{}.{}", resource.plural, group);
  if (resource.is(in_category_all)) resource.categories = {"all"};
  if (resource.collection == definition_collection) resource.categories = {"api-extensions"};
  return std::make_shared<const Resource>(std::move(resource));
}

}  // namespace

const std::vector<ResourcePtr>& builtin_resources() {
  static const std::vector<ResourcePtr> resources = [] {
    std::vector<ResourcePtr> all;
    for (Resource& resource : declarations()) all.push_back(complete(std::move(resource)));
    return all;
  }();
  return resources;
}

bool is_unmodelled(std::string_view group, std::string_view plural) {
  static constexpr auto groups = std::to_array<std::string_view>(
      {"admissionregistration.k8s.io", "apiregistration.k8s.io", "authentication.k8s.io",
       "authorization.k8s.io", "autoscaling", "certificates.k8s.io", "flowcontrol.apiserver.k8s.io",
       "node.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io"});
  static constexpr auto plurals = std::to_array<std::string_view>(
      {"bindings", "componentstatuses", "limitranges", "persistentvolumes", "podtemplates",
       "replicationcontrollers", "controllerrevisions", "ingressclasses", "ipaddresses", "servicecidrs"});
  const bool builtin_group = std::ranges::any_of(
      builtin_resources(), [&](const ResourcePtr& resource) { return resource->kind.group() == group; });
  return std::ranges::count(groups, group) > 0 || (builtin_group && std::ranges::count(plurals, plural) > 0);
}

}  // namespace troupe::sim
