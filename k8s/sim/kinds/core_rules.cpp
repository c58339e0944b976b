#include <algorithm>
#include <cctype>

#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

constexpr std::size_t max_data_bytes = std::size_t{1} << 20U;

bool is_data_key(const std::string& key) {
  return !key.empty() && key.size() <= 253 && key != "." && !key.starts_with("..") &&
         std::ranges::all_of(
             key, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; });
}

// Returns the size of the values.
std::size_t validate_data(Admission& admission, const std::string& field, bool base64) {
  const Json& data = at(admission.object, field);
  if (is_true(at(admission.old, "immutable")) && data != at(admission.old, field)) {
    admission.problems.forbidden(field, "field is immutable when `immutable` is set");
  }
  std::size_t bytes = 0;
  for (const auto& [key, value] : members(data)) {
    if (!is_data_key(key)) {
      admission.problems.invalid(
          std::string(field).append("[" + key + "]"),
          "a valid config key must consist of alphanumeric characters, '-', '_' or '.'");
    }
    const std::string& text = text_of(value);
    bytes += base64 ? (text.find_last_not_of('=') + 1) * 3 / 4 : text.size();
  }
  return bytes;
}

void validate_immutable_flag(Admission& admission) {
  if (is_true(at(admission.old, "immutable")) && !is_true(at(admission.object, "immutable"))) {
    admission.problems.forbidden("immutable", "field is immutable when `immutable` is set");
  }
}

void require_text(Admission& admission, const std::string& path) {
  if (text_of(at_path(admission.object, path)).empty()) admission.problems.required(path);
}

void require_at_least(Admission& admission, const std::string& path, int least) {
  const Json& value = at_path(admission.object, path);
  if (value.is_number() && value < least) {
    admission.problems.invalid(path, "must be greater than or equal to " + std::to_string(least));
  }
}

}  // namespace

void admit_config_map(Admission& admission) {
  validate_immutable_flag(admission);
  const std::size_t text_bytes = validate_data(admission, "data", false);
  if (text_bytes + validate_data(admission, "binaryData", true) > max_data_bytes)
    admission.problems.too_long("[]", max_data_bytes);
  for (const auto& [key, value] : members(at(admission.object, "binaryData"))) {
    if (at(admission.object, "data").contains(key))
      admission.problems.invalid("data[" + key + "]", "duplicate of key present in binaryData");
  }
}

void admit_secret(Admission& admission) {
  require_unchanged(admission, "type");
  validate_immutable_flag(admission);
  if (validate_data(admission, "data", true) > max_data_bytes)
    admission.problems.too_long("data", max_data_bytes);
  static const std::multimap<std::string, std::string> required_keys{
      {"kubernetes.io/tls", "tls.crt"},
      {"kubernetes.io/tls", "tls.key"},
      {"kubernetes.io/dockercfg", ".dockercfg"},
      {"kubernetes.io/dockerconfigjson", ".dockerconfigjson"},
      {"kubernetes.io/ssh-auth", "ssh-privatekey"}};
  for (const auto& [type, key] : required_keys) {
    if (type == text_at(admission.object, "type") && !at(admission.object, "data").contains(key)) {
      admission.problems.required("data[" + key + "]");
    }
  }
}

void admit_namespace(Admission& admission) {
  Json& space = admission.object;
  space["metadata"]["labels"]["kubernetes.io/metadata.name"] = text_at(space, "metadata", "name");
  if (!admission.creating()) return;
  space["status"]["phase"] = "Active";
  if (!contains(at(space, "spec", "finalizers"), "kubernetes"))
    space["spec"]["finalizers"].push_back("kubernetes");
}

void admit_node(Admission& admission) {
  if (!admission.creating()) return;
  const Json not_ready{{"key", "node.kubernetes.io/not-ready"}, {"effect", "NoSchedule"}};
  Json& taints = admission.object["spec"]["taints"];
  if (std::ranges::count(elements(taints), not_ready) == 0) taints.push_back(not_ready);
}

void admit_claim(Admission& admission) {
  Json& claim = admission.object;
  if (at(claim, "spec", "accessModes").empty())
    admission.problems.required("spec.accessModes", "at least 1 access mode is required");
  if (!at(claim, "spec", "resources", "requests").contains("storage"))
    admission.problems.required("spec.resources[storage]");
  if (admission.creating()) {
    claim["status"]["phase"] = "Pending";
    if (!contains(at(claim, "metadata", "finalizers"), claim_finalizer))
      claim["metadata"]["finalizers"].push_back(claim_finalizer);
    return;
  }
  Json allowed = at(admission.old, "spec");
  for (const char* name : {"volumeName", "storageClassName"}) {
    if (!allowed.contains(name)) copy_member(claim["spec"], allowed, name);
  }
  if (text_at(admission.old, "status", "phase") == "Bound") copy_member(claim["spec"], allowed, "resources");
  if (allowed != claim["spec"]) {
    admission.problems.forbidden(
        "spec", "spec is immutable after creation except resources.requests for bound claims");
  }
}

void admit_lease(Admission& admission) {
  require_at_least(admission, "spec.leaseDurationSeconds", 1);
  require_at_least(admission, "spec.leaseTransitions", 0);
}

void admit_event(Admission& admission) {
  const Json& event = admission.object;
  Problems& problems = admission.problems;
  if (event.contains("series")) require_at_least(admission, "series.count", 2);
  if (!admission.creating()) {
    for (const char* path : {"eventTime", "note", "reason", "action", "type"})
      require_unchanged(admission, path);
    return;
  }
  const std::string& type = text_at(event, "type");
  if (type != "Normal" && type != "Warning") problems.invalid("type", "must be Normal or Warning");
  if (at(event, "eventTime").is_null()) {
    problems.required("eventTime");
    return;
  }
  if (text_at(event, "reportingController").empty()) problems.required("reportingController");
  if (!is_qualified_name(text_at(event, "reportingController")))
    problems.invalid("reportingController", "must be a qualified name");
  for (const char* path : {"reportingInstance", "action", "reason"}) {
    require_text(admission, path);
    if (text_at(event, path).size() > 128) problems.invalid(path, "can have at most 128 characters");
  }
  if (text_at(event, "note").size() > 1024) problems.invalid("message", "can have at most 1024 characters");
}

void admit_role(Admission& admission) {
  const Json& rules = at(admission.object, "rules");
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const bool for_urls = rules[i].contains("nonResourceURLs");
    for (const std::string field : {"verbs", "apiGroups", "resources"}) {
      if (at(rules[i], field).empty() && (field == "verbs" || !for_urls))
        admission.problems.required(child_path(child_path("rules", i), field));
    }
  }
}

void admit_binding(Admission& admission) {
  require_unchanged(admission, "roleRef");
  require_text(admission, "roleRef.name");
  const bool cluster_wide = text_at(admission.object, "kind") == "ClusterRoleBinding";
  const std::string& role = text_at(admission.object, "roleRef", "kind");
  if (role != "ClusterRole" && (cluster_wide || role != "Role")) {
    admission.problems.unsupported("roleRef.kind", cluster_wide ? "ClusterRole" : "Role, ClusterRole");
  }
  const Json& subjects = at(admission.object, "subjects");
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    if (text_at(subjects[i], "name").empty())
      admission.problems.required(child_path("subjects", i) + ".name");
    if (cluster_wide && text_at(subjects[i], "kind") == "ServiceAccount" &&
        !subjects[i].contains("namespace")) {
      admission.problems.required(child_path("subjects", i) + ".namespace");
    }
  }
}

void admit_autoscaler(Admission& admission) {
  require_at_least(admission, "spec.minReplicas", 1);
  require_at_least(admission, "spec.maxReplicas",
                   std::max(1, at(admission.object, "spec", "minReplicas").get<int>()));
  require_text(admission, "spec.scaleTargetRef.kind");
  require_text(admission, "spec.scaleTargetRef.name");
}

}  // namespace troupe::sim
