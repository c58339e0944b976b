#pragma once

#include <troupe/actors/optimize/kinds/experiment.hpp>

namespace troupe::optimize {

namespace patch_types {
inline constexpr std::string_view strategic = "application/strategic-merge-patch+json";
inline constexpr std::string_view merge = "application/merge-patch+json";
inline constexpr std::string_view json = "application/json-patch+json";
}  // namespace patch_types

/// Of all a trial's patches together. They are stored in its status, which must fit in etcd.
inline constexpr std::size_t max_patch_bytes = std::size_t{512} << 10;

struct PatchPlan {
  std::vector<PatchOperation> operations;
  std::vector<ReadinessCheck> checks;
};

/// Renders the experiment's patches for a stored trial. Throws Error, naming the assignment or the patch.
PatchPlan plan_patches(const Experiment& experiment, const Trial& trial);
/// What they would patch, other than the trial's Job. A patch whose target cannot be told is left out.
std::vector<ObjectReference> patch_targets(const Experiment& experiment, const Trial& trial);
/// Renders anew the content of one of the trial's operations. Throws Error if the experiment has it no more.
std::string render_again(const Experiment& experiment, const Trial& trial, const PatchOperation& operation);

}  // namespace troupe::optimize
