#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/template/template.hpp>
#include <troupe/actors/optimize/trial/jobs.hpp>
#include <troupe/actors/optimize/trial/setup_job.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/manifest.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::optimize {
namespace {

std::vector<std::string> values_config_maps(const SetupTask& task) {
  std::vector<std::string> names;
  for (const auto& source : task.helm_values_from) {
    if (source.config_map && !task.helm_chart.empty()) names.push_back(source.config_map->name);
  }
  return names;
}

std::string values_folder(const std::string& config_map) { return "/workspace/helm-values/" + config_map; }

Json helm_value(const HelmValue& value, const Trial& trial) {
  if (!value.value_from)
    return render_patch_template(text_of(value.value.value_or(0)), trial.metadata.origin.view());
  const auto& parameter = value.value_from->parameter_ref;
  if (!parameter) throw Error("valueFrom has no parameterRef");
  const auto assigned = std::ranges::find(trial.spec.assignments, parameter->name, &Assignment::name);
  if (assigned == trial.spec.assignments.end())
    throw Error(fmt::format("there is no parameter {:?}", parameter->name));
  return to_tree(assigned->value);
}

std::string helm_config(const SetupTask& task, const Trial& trial) {
  Json values;
  for (const auto& value : task.helm_values) {
    try {
      values.push_back(Json{{"name", value.name}, {"value", helm_value(value, trial)}});
    } catch (const Error& error) {
      throw error.during(fmt::format("the Helm value {:?} of task {:?}", value.name, task.name));
    }
    if (value.force_string.value_or(false)) values.back()["forceString"] = true;
  }
  for (const auto& name : values_config_maps(task))
    values.push_back(Json{{"file", values_folder(name) + "/*values.yaml"}});

  Json config{{"apiVersion", "konjure.carbonrelay.com/v1beta1"},
              {"kind", "HelmGenerator"},
              {"metadata", {{"creationTimestamp", nullptr}, {"name", task.name}}},
              {"chart", task.helm_chart},
              {"releaseName", task.name},
              {"version", task.helm_chart_version},
              {"values", std::move(values)}};
  if (!task.helm_repository.empty()) config["repo"] = task.helm_repository;
  return base64_encode(to_yaml(config));
}

Json task_env(const SetupTask& task, const Trial& trial, const SetupMode& mode) {
  Json env = task.env;
  stringify_env(env);
  env.push_back(env_variable("NAMESPACE", trial.metadata.ns));
  env.push_back(env_variable("NAME", task.name));
  env.push_back(env_variable("TRIAL", trial.metadata.name));
  env.push_back(env_variable("MODE", mode.name));
  append_assignment_env(env, trial);
  if (const auto* failure = failure_of(trial))
    env.push_back(env_variable("FAILURE_REASON", failure->reason.empty() ? "Failed" : failure->reason));
  if (!task.helm_chart.empty()) env.push_back(env_variable("HELM_CONFIG", helm_config(task, trial)));
  return env;
}

Json task_container(const SetupTask& task, const Trial& trial, const SetupMode& mode,
                    const SetupImage& default_image) {
  Json container{{"name", to_label_value(fmt::format("{}-{}-{}", trial.metadata.name, mode.name, task.name))},
                 {"image", task.image.empty() ? default_image.name : task.image},
                 {"args", task.args.empty() ? std::vector{std::string(mode.name)} : task.args},
                 {"env", task_env(task, trial, mode)},
                 {"securityContext", {{"allowPrivilegeEscalation", false}}},
                 {"volumeMounts", task.volume_mounts}};
  if (task.image.empty() && !default_image.pull_policy.empty())
    container["imagePullPolicy"] = default_image.pull_policy;
  if (!task.image.empty() && !task.command.empty()) container["command"] = task.command;
  for (const auto& name : values_config_maps(task))
    container["volumeMounts"].push_back(
        {{"name", name}, {"mountPath", values_folder(name)}, {"readOnly", true}});
  return container;
}

/// In order of name.
Json mounted_volumes(const Trial& trial, const Json& containers) {
  const auto name_of = [](const Json& entry) { return entry.value("name", Json()); };
  std::map<Json, Json> available;
  for (const auto& volume : trial.spec.setup_volumes) available[name_of(volume)] = volume;
  for (const auto& task : trial.spec.setup_tasks) {
    for (const auto& name : values_config_maps(task))
      available.try_emplace(name, Json{{"name", name}, {"configMap", {{"name", name}}}});
  }
  std::set<Json> mounted;
  for (const auto& container : containers) {
    for (const auto& mount : container["volumeMounts"]) mounted.insert(name_of(mount));
  }
  auto volumes = Json::array();
  for (auto& [name, volume] : available) {
    if (mounted.contains(name)) volumes.push_back(std::move(volume));
  }
  return volumes;
}

std::string failure_message(JsonView failed) {
  const auto reason = failed["reason"].string();
  if (reason == "BackoffLimitExceeded") return "Setup job did not complete successfully";
  if (!failed["message"].empty()) return failed["message"].string();
  if (!reason.empty()) return fmt::format("Setup job failed with reason '{}'", reason);
  return "Setup job failed without reporting a reason";
}

bool has_failed_container(const Object& pod) {
  return std::ranges::any_of(pod["status"]["containerStatuses"].elements(), [](JsonView container) {
    return container["ready"].boolean() != true &&
           container["state"]["terminated"]["exitCode"].integer().value_or(0) != 0;
  });
}

}  // namespace

Json setup_job(const Trial& trial, const SetupMode& mode, const SetupImage& default_image) {
  Json containers;
  StringMap labels;
  for (const auto& task : trial.spec.setup_tasks) {
    for (const auto& [key, value] : task.labels) labels[key] = value;
    if (!(task.*mode.skipped)) containers.push_back(task_container(task, trial, mode, default_image));
  }
  if (containers.empty()) return nullptr;
  for (const auto& [key, value] : job_labels(trial, roles::setup)) labels[key] = value;

  Json pod{{"restartPolicy", "Never"},
           {"securityContext", {{"runAsNonRoot", true}}},
           {"volumes", mounted_volumes(trial, containers)},
           {"containers", containers}};
  if (const auto& account = trial.spec.setup_service_account_name; !account.empty())
    pod["serviceAccountName"] = account;
  return {
      {"apiVersion", "batch/v1"},
      {"kind", "Job"},
      {"metadata", {{"name", fmt::format("{}-{}", trial.metadata.name, mode.name)}, {"labels", labels}}},
      {"spec",
       {{"backoffLimit", 0}, {"template", {{"metadata", {{"labels", labels}}}, {"spec", std::move(pod)}}}}}};
}

std::string mode_of(const Object& job) {
  for (const auto container : job["spec"]["template"]["spec"]["containers"].elements()) {
    // A task's own variables, or a parameter called "mode", may have the same name. Ours follows TRIAL.
    JsonView previous;
    JsonView found;
    for (const auto variable : container["env"].elements()) {
      if (variable["name"].is("MODE") && (!found || previous["name"].is("TRIAL"))) found = variable;
      previous = variable;
    }
    if (found) return found["value"].string();
  }
  return "";
}

SetupProgress setup_progress(const Object& job, const std::vector<Object>& pods) {
  if (true_condition(job, "Complete")) return {.ended = true};
  if (const auto failed = true_condition(job, "Failed")) return {true, failure_message(failed)};
  if (const auto count = job["status"]["failed"].integer().value_or(0); count > 0)
    return {true, fmt::format("Setup job has {} failed pod(s)", count)};
  if (std::ranges::any_of(pods, has_failed_container)) return {true, "Setup job has a failed container"};
  return {};
}

bool installs_prometheus(const SetupTask& task) {
  return task.args == std::vector<std::string>{"prometheus", "$(MODE)"} ||
         task.helm_chart == "../prometheus" ||
         task.helm_chart == "oci://registry.stormforge.io/optimize-pro/prometheus";
}

}  // namespace troupe::optimize
