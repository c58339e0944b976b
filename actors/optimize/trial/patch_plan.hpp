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

}  // namespace troupe::optimize
