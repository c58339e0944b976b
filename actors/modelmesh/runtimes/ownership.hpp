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

/// The name of the runtime, of either kind, that controls it; empty if none does.
inline std::string runtime_of(const Object& object) {
  const auto owner = object.controller();
  const bool is_runtime =
      Kind::group_of(owner["apiVersion"].raw_string()) == runtime_kind.group() &&
      (owner["kind"].is(runtime_kind.name) || owner["kind"].is(cluster_runtime_kind.name));
  return is_runtime ? owner["name"].string() : "";
}

inline bool is_of_cluster_runtime(const Object& object) {
  return object.controller()["kind"].is(cluster_runtime_kind.name);
}

/// Made by this controller or by the original.
inline bool is_ours(const Object& object) { return object.label(managed_by_label) == controller_name; }

/// A user's further Service for the same pods may have copied every label, but under another name.
inline bool is_mesh_service(const Object& service) {
  return is_ours(service) && service.label(service_label) == service.name();
}

}  // namespace troupe::modelmesh
