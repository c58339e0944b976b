#pragma once

#include <troupe/actors/efa/kinds.hpp>

namespace troupe::efa {

/// All that differs between the two kinds.
struct Profile {
  Kind kind;
  std::string module;  ///< The kernel module's name.
  std::string version_field;
  std::string image_field;
  std::string default_version;
  Spec (*decode_spec)(JsonView spec);
  Json (*encode_spec)(const Spec& spec);

  /// "true" on the nodes that have the device.
  std::string device_label;
  /// A NodeFeatureRule of ours makes that label, so nodes that it has not reached are waited for.
  bool scans_nodes = false;
  /// The module is built once for each version of the GPU driver.
  bool per_gpu_driver = false;
  /// The Dockerfile's steps that leave the module at `product`, with `{version}` and `{gpu_driver}` to fill
  /// in.
  std::string build_steps;
  std::string product;

  /// For the device plugin. Each is empty if it needs none.
  std::string capability;
  std::string tolerated_taint;

  Spec defaults() const;
  /// In the order in which they are deleted.
  std::vector<Kind> child_kinds() const;
};

const Profile& efa_profile();
const Profile& gdrdrv_profile();

}  // namespace troupe::efa
