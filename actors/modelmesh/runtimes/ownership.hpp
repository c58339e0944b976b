// Owners are given outright, since one key's owner is a ServingRuntime on one day and a cluster's on the
// next.
#pragma once

#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/names.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::modelmesh {

/// An object with no spec yet, which `owner` controls.
inline Json owned_object(const Kind& kind, const Key& key, const StringMap& labels, const Object& owner) {
  return blank_object(
      kind,
      {.name = key.name, .ns = key.ns, .labels = labels, .owner_references = {controller_reference(owner)}});
}

/// Its controller is a runtime of that name, of either kind.
inline bool belongs_to_runtime(const Object& object, std::string_view runtime) {
  const auto owner = object.controller();
  return owner["name"].is(runtime) &&
         (owner["kind"].is(runtime_kind.name) || owner["kind"].is(cluster_runtime_kind.name));
}

}  // namespace troupe::modelmesh
