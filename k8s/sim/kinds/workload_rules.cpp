#include <algorithm>
#include <set>

#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/objects/selector.hpp>
#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

using Names = std::set<std::string>;

constexpr std::array container_lists{"containers", "initContainers"};

void validate_item_name(const Json& item, const std::string& path, Names& seen, Problems& problems) {
  const std::string& name = text_at(item, "name");
  if (name.empty()) {
    problems.required(path + ".name");
  } else if (!is_dns_label(name)) {
    problems.invalid(path + ".name", to_text(name) + ": must be a lowercase RFC 1123 label");
  } else if (!seen.insert(name).second) {
    problems.duplicate(path + ".name");
  }
}

void validate_container(const Json& container, const std::string& path, const Names& volumes,
                        Problems& problems) {
  if (!container.contains("image")) problems.required(path + ".image");
  const Json& ports = at(container, "ports");
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::string port_path = child_path(path + ".ports", i);
    const Json& number = at(ports[i], "containerPort");
    if (number == 0) problems.required(port_path + ".containerPort");
    if (number < 0 || number > 65535)
      problems.invalid(port_path + ".containerPort", "must be between 1 and 65535, inclusive");
    if (text_at(ports[i], "name").size() > 15)
      problems.invalid(port_path + ".name", "must be no more than 15 characters");
  }
  const Json& env = at(container, "env");
  for (std::size_t i = 0; i < env.size(); ++i) {
    if (text_at(env[i], "name").empty()) problems.required(child_path(path + ".env", i) + ".name");
    if (env[i].contains("value") && env[i].contains("valueFrom")) {
      problems.invalid(child_path(path + ".env", i) + ".valueFrom",
                       "may not be specified when `value` is not empty");
    }
  }
  const Json& mounts = at(container, "volumeMounts");
  for (std::size_t i = 0; i < mounts.size(); ++i) {
    if (!volumes.contains(text_at(mounts[i], "name"))) {
      problems.add("FieldValueNotFound", child_path(path + ".volumeMounts", i) + ".name",
                   "Not found: " + to_text(at(mounts[i], "name")));
    }
  }
}

// `volumes` holds those that come from outside the spec.
void validate_pod_spec(const Json& spec, const std::string& path, Names volumes, Problems& problems) {
  Names declared;
  for (std::size_t i = 0; i < at(spec, "volumes").size(); ++i) {
    validate_item_name(at(spec, "volumes")[i], child_path(path + ".volumes", i), declared, problems);
  }
  volumes.merge(declared);
  if (at(spec, "containers").empty()) problems.required(path + ".containers");
  Names names;
  for (const char* list : container_lists) {
    for (std::size_t i = 0; i < at(spec, list).size(); ++i) {
      const std::string container_path = child_path(child_path(path, list), i);
      validate_item_name(at(spec, list)[i], container_path, names, problems);
      validate_container(at(spec, list)[i], container_path, volumes, problems);
    }
  }
  validate_labels(at(spec, "nodeSelector"), path + ".nodeSelector", problems);
}

void validate_template(Admission& admission) {
  const Json& spec = at(admission.object, "spec");
  Names claims;
  for (const Json& claim : elements(at(spec, "volumeClaimTemplates")))
    claims.insert(text_at(claim, "metadata", "name"));
  validate_labels(at(spec, "template", "metadata", "labels"), "spec.template.labels", admission.problems);
  validate_pod_spec(at(spec, "template", "spec"), "spec.template.spec", std::move(claims),
                    admission.problems);
}

void validate_selector(const Json& spec, Problems& problems) {
  if (at(spec, "selector").is_null()) {
    problems.required("spec.selector");
  } else if (at(spec, "selector").empty()) {
    problems.invalid("spec.selector", "empty selector is invalid");
  }
  try {
    const Selector selector = Selector::from_label_selector(JsonView(to_text(at(spec, "selector"))));
    if (!selector.matches(JsonView(to_text(at(spec, "template", "metadata", "labels"))))) {
      problems.invalid("spec.template.metadata.labels", "`selector` does not match template `labels`");
    }
  } catch (const Error& error) {
    problems.invalid("spec.selector", error.what());
  }
}

void validate_long_running(Admission& admission) {
  const Json& spec = at(admission.object, "spec");
  if (at(spec, "replicas").is_number() && at(spec, "replicas") < 0) {
    admission.problems.invalid("spec.replicas", "must be greater than or equal to 0");
  }
  validate_selector(spec, admission.problems);
  validate_template(admission);
  if (text_at(spec, "template", "spec", "restartPolicy") != "Always") {
    admission.problems.unsupported("spec.template.spec.restartPolicy", "Always");
  }
}

bool differs_beyond(Json spec, const Json& old_spec, std::initializer_list<const char*> mutable_fields) {
  for (const char* name : mutable_fields) copy_member(old_spec, spec, name);
  return spec != old_spec;
}

std::string_view quality_of_service(const Json& spec) {
  bool any = false;
  bool guaranteed = true;
  for (const char* list : container_lists) {
    for (const Json& container : elements(at(spec, list))) {
      for (const char* resource : {"cpu", "memory"}) {
        const Json& request = at(container, "resources", "requests", resource);
        any = any || !request.is_null();
        guaranteed =
            guaranteed && !request.is_null() && request == at(container, "resources", "limits", resource);
      }
    }
  }
  if (!any) return "BestEffort";
  return guaranteed ? "Guaranteed" : "Burstable";
}

void add_default_tolerations(Json& spec) {
  for (const char* key : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    const bool tolerated =
        std::ranges::any_of(elements(at(spec, "tolerations")), [&](const Json& toleration) {
          return toleration.value("key", key) == key &&
                 toleration.value("effect", "NoExecute") == "NoExecute";
        });
    if (tolerated) continue;
    spec["tolerations"].push_back(
        {{"key", key}, {"operator", "Exists"}, {"effect", "NoExecute"}, {"tolerationSeconds", 300}});
  }
}

Json without_images(Json spec) {
  for (const char* list : container_lists) {
    if (!at(spec, list).is_array()) continue;
    for (Json& container : spec[list]) container.erase("image");
  }
  return spec;
}

void generate_job_selector(Json& job) {
  const Json name = at(job, "metadata", "name");
  const Json uid = at(job, "metadata", "uid");
  Json& labels = job["spec"]["template"]["metadata"]["labels"];
  for (const std::string prefix : {"", "batch.kubernetes.io/"}) {
    labels.emplace(prefix + "job-name", name);
    labels.emplace(prefix + "controller-uid", uid);
  }
  job["spec"]["selector"]["matchLabels"].emplace("batch.kubernetes.io/controller-uid", uid);
  if (!job["metadata"].contains("labels")) job["metadata"]["labels"] = labels;
}

}  // namespace

void admit_replicated(Admission& admission) {
  validate_long_running(admission);
  require_unchanged(admission, "spec.selector");
  const Json& strategy = at(admission.object, "spec", "strategy");
  if (text_at(strategy, "type") == "Recreate" && strategy.contains("rollingUpdate")) {
    admission.problems.forbidden("spec.strategy.rollingUpdate",
                                 "may not be specified when strategy `type` is 'Recreate'");
  }
}

void admit_daemon_set(Admission& admission) {
  admit_replicated(admission);
  const char* key = "deprecated.daemonset.template.generation";
  const std::string& counted = text_at(admission.old, "metadata", "annotations", key);
  const bool changed = at(admission.object, "spec", "template") != at(admission.old, "spec", "template");
  const auto count = JsonView(counted).integer().value_or(0);
  admission.object["metadata"]["annotations"][key] = std::to_string(count + (changed ? 1 : 0));
}

void admit_stateful_set(Admission& admission) {
  validate_long_running(admission);
  if (!admission.creating() &&
      differs_beyond(at(admission.object, "spec"), at(admission.old, "spec"),
                     {"replicas", "ordinals", "template", "updateStrategy", "revisionHistoryLimit",
                      "persistentVolumeClaimRetentionPolicy", "minReadySeconds"})) {
    admission.problems.forbidden(
        "spec",
        "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "
        "'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and "
        "'minReadySeconds' are forbidden");
  }
}

void admit_job(Admission& admission) {
  const Json& spec = admission.object["spec"];
  if (admission.creating() && !is_true(at(spec, "manualSelector"))) generate_job_selector(admission.object);
  validate_selector(spec, admission.problems);
  validate_template(admission);
  if (text_at(spec, "template", "spec", "restartPolicy") == "Always") {
    admission.problems.required("spec.template.spec.restartPolicy", R"(valid values: "OnFailure", "Never")");
  }
  for (const char* path : {"spec.selector", "spec.completions", "spec.completionMode"})
    require_unchanged(admission, path);
  if (!is_true(at(admission.old, "spec", "suspend"))) require_unchanged(admission, "spec.template");
}

void admit_pod(Admission& admission) {
  Json& spec = admission.object["spec"];
  validate_pod_spec(spec, "spec", {}, admission.problems);
  add_default_tolerations(spec);
  spec.emplace("priority", 0);
  spec.emplace("preemptionPolicy", "PreemptLowerPriority");
  if (admission.creating()) {
    admission.object["status"] = {{"phase", "Pending"}, {"qosClass", quality_of_service(spec)}};
  } else if (differs_beyond(without_images(spec), without_images(at(admission.old, "spec")),
                            {"activeDeadlineSeconds", "tolerations", "schedulingGates"})) {
    admission.problems.forbidden("spec",
                                 "pod updates may not change fields other than images, "
                                 "`spec.activeDeadlineSeconds` and `spec.tolerations`");
  }
}

}  // namespace troupe::sim
