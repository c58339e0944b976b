#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/template/template.hpp>
#include <troupe/actors/optimize/trial/patch_plan.hpp>
#include <troupe/actors/optimize/trial/readiness.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/base/yaml.hpp>

namespace troupe::optimize {
namespace {

void check_assignments(const Experiment& experiment, const Trial& trial) {
  std::map<std::string_view, const IntOrString*> assigned;
  for (const auto& [name, value] : trial.spec.assignments) {
    if (!assigned.emplace(name, &value).second) throw Error(fmt::format("{:?} is assigned twice", name));
  }
  for (const auto& parameter : experiment.spec.parameters) {
    const auto entry = assigned.extract(parameter.name);
    if (!entry) throw Error(fmt::format("the parameter {:?} has no assignment", parameter.name));
    if (!parameter.admits(*entry.mapped()))
      throw Error(
          fmt::format("{} is out of range for the parameter {:?}", encode(*entry.mapped()), parameter.name));
  }
  if (!assigned.empty())
    throw Error(fmt::format("{:?} is assigned, but is not a parameter", assigned.begin()->first));
}

std::string_view content_type(const std::string& type) {
  if (type.empty() || type == "strategic") return patch_types::strategic;
  if (type == "merge") return patch_types::merge;
  if (type == "json") return patch_types::json;
  throw Error(fmt::format("unknown patch type {:?}: expected strategic, merge or json", type));
}

/// JSON text, which is "null" if the template gave nothing.
std::string render_as_json(const PatchTemplate& patch, const Trial& trial) {
  auto text = render_patch_template(patch.patch, trial.metadata.origin.view());
  try {
    if (!trim(text).starts_with('{')) return to_text(parse_yaml(text));
    check_json(text);
    return text;
  } catch (const Error& error) {
    throw error.during("what the template gave");
  }
}

ObjectReference target_of(const PatchTemplate& patch, const Trial& trial, JsonView rendered) {
  auto target = patch.target_ref.value_or(ObjectReference());
  if (!patch.target_ref && content_type(patch.type) == patch_types::strategic) {
    target = {.api_version = rendered["apiVersion"].string(),
              .kind = rendered["kind"].string(),
              .ns = rendered["metadata"]["namespace"].string(),
              .name = rendered["metadata"]["name"].string()};
  }
  if (target.ns.empty()) target.ns = trial.metadata.ns;
  if (target.kind.empty()) throw Error("its target has no kind");
  if (target.name.empty() && !(target.api_version == "batch/v1" && means_trial_job(trial, target)))
    throw Error("its target has no name");
  return target;
}

std::optional<ReadinessCheck> check_after(const PatchTemplate& patch, const Trial& trial,
                                          const ObjectReference& target) {
  const auto covers_it = [&](const TrialGate& gate) {
    return !gate.selector && target.ns == trial.metadata.ns && gate.name == target.name &&
           gate.kind == target.kind && gate.api_version == target.api_version;
  };
  if (means_trial_job(trial, target) || std::ranges::any_of(trial.spec.readiness_gates, covers_it))
    return std::nullopt;

  ReadinessCheck check{.target_ref = target, .period_seconds = 5, .attempts_remaining = 36};
  if (!patch.readiness_gates) {
    check.condition_types = {std::string(app_ready_condition)};
    check.initial_delay_seconds = 1;
    return check;
  }
  for (const auto& gate : *patch.readiness_gates) check.condition_types.push_back(gate.condition_type);
  return check.condition_types.empty() ? std::nullopt : std::optional(check);
}

/// Returns the size of what it added.
std::size_t add_patch(PatchPlan& plan, const PatchTemplate& patch, const Trial& trial) {
  const auto type = content_type(patch.type);
  const auto data = render_as_json(patch, trial);
  const auto compact = minify_json(data);
  const JsonView rendered(compact);
  const auto target = target_of(patch, trial, rendered);
  if (auto check = check_after(patch, trial, target)) plan.checks.push_back(std::move(*check));
  if (!rendered) return 0;

  if (type == patch_types::json ? !rendered.is_array() : !rendered.is_object())
    throw Error(type == patch_types::json ? "a JSON patch must be a list" : "the patch must be an object");
  // The Job does not exist yet, so its patches are applied to it as it is made.
  const bool is_local = means_trial_job(trial, target);
  if (is_local && type != patch_types::strategic) throw Error("a patch of the trial's Job must be strategic");
  plan.operations.push_back({target, std::string(type), {data}, is_local ? 0 : 3});
  return data.size();
}

bool patches_configuration(const PatchOperation& operation) {
  const auto& target = operation.target_ref;
  return target.api_version == "v1" && (target.kind == "ConfigMap" || target.kind == "Secret");
}

}  // namespace

PatchPlan plan_patches(const Experiment& experiment, const Trial& trial) {
  check_assignments(experiment, trial);
  PatchPlan plan;
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < experiment.spec.patches.size(); ++index) {
    try {
      bytes += add_patch(plan, experiment.spec.patches[index], trial);
    } catch (const Error& error) {
      throw error.during(fmt::format("patches[{}]", index));
    }
    if (bytes > max_patch_bytes)
      throw Error(fmt::format("the patches are over the limit of {} bytes", max_patch_bytes));
  }
  // Configuration goes first, so that the pods that a later patch restarts read the new one.
  std::vector<PatchOperation> ordered;
  std::ranges::copy_if(plan.operations, std::back_inserter(ordered), patches_configuration);
  std::ranges::remove_copy_if(plan.operations, std::back_inserter(ordered), patches_configuration);
  plan.operations = std::move(ordered);
  return plan;
}

std::vector<ObjectReference> patch_targets(const Experiment& experiment, const Trial& trial) {
  std::vector<ObjectReference> targets;
  for (const auto& patch : experiment.spec.patches) {
    auto target = result_of([&] {
      const auto rendered = patch.target_ref ? "null" : minify_json(render_as_json(patch, trial));
      return target_of(patch, trial, JsonView(rendered));
    });
    if (target && !means_trial_job(trial, *target)) targets.push_back(std::move(*target));
  }
  return targets;
}

std::string render_again(const Experiment& experiment, const Trial& trial, const PatchOperation& operation) {
  const auto is_alike = [&](const PatchOperation& other) {
    return other.patch_type == operation.patch_type &&
           encode(other.target_ref) == encode(operation.target_ref);
  };
  // Counted from the end, since hand-written operations come before the planned ones.
  auto later = std::count_if(&operation + 1, &trial.status.patch_operations.back() + 1, is_alike);
  const auto plan = plan_patches(experiment, trial);
  for (const auto& planned : std::views::reverse(plan.operations)) {
    if (is_alike(planned) && later-- == 0) return planned.data.value;
  }
  throw Error(fmt::format("the experiment no longer has this patch of {} {:?}", operation.target_ref.kind,
                          operation.target_ref.name));
}

}  // namespace troupe::optimize
