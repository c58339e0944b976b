#pragma once

#include <vector>

#include <troupe/k8s/objects/object.hpp>

namespace troupe::nexus {

/// A Secret or ConfigMap that an algorithm names.
struct Reference {
  Kind kind;
  std::string name;
  bool optional = false;  ///< Every mention says so.

  bool operator==(const Reference&) const = default;
};

/// Each once: Secrets, then ConfigMaps, in order of name. A workgroup has none.
std::vector<Reference> references_of(const Object& object);

}  // namespace troupe::nexus
