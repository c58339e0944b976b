#pragma once

#include <string>
#include <vector>

namespace troupe::efa {

/// With the defaults, nodes load what the original has them load.
struct Options {
  /// Where the device plugins and the NodeFeatureRule go.
  std::string operator_namespace = "ocp-efa";
  std::vector<std::string> pci_ids{"efa0"};
  std::string image_prefix = "image-registry.openshift-image-registry.svc:5000/openshift-kmm";
  bool exact_image_tags = false;
};

}  // namespace troupe::efa
