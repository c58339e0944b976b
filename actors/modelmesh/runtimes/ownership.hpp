// Owners are given outright, since one key's owner is a ServingRuntime on one day and a cluster's on the
// next.
#pragma once

#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/names.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::modelmesh {

/// An object with no spec yet, which `owner` controls.
inline Json owned_object(const Kind& kind, const Key& key, const StringMap& labels, const Object& owner) {
  const OwnerReference reference{owner.kind().api_version,
                                 owner.kind().name,
                                 std::string(owner.name()),
                                 std::string(owner.uid()),
                                 true,
                                 true};
  return {{"apiVersion", kind.api_version},
          {"kind", kind.name},
          {"metadata",
           {{"namespace", key.ns},
            {"name", key.name},
            {"labels", labels},
            {"ownerReferences", Json::array({to_tree(reference)})}}}};
}

/// Its controller is a runtime of that name, of either kind.
inline bool belongs_to_runtime(const Object& object, std::string_view runtime) {
  const auto owner = object.controller();
  return owner["name"].is(runtime) &&
         (owner["kind"].is(runtime_kind.name) || owner["kind"].is(cluster_runtime_kind.name));
}

}  // namespace troupe::modelmesh
