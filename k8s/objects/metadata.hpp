#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <troupe/k8s/objects/codec.hpp>

namespace troupe {

struct OwnerReference {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string uid;
  std::optional<bool> controller;
  std::optional<bool> block_owner_deletion;

  bool operator==(const OwnerReference&) const = default;
};
TROUPE_FIELDS(OwnerReference, api_version, kind, name, uid, controller, block_owner_deletion)

struct Metadata {
  std::string name;
  std::string ns;
  StringMap labels;
  StringMap annotations;
  std::string generate_name;
  std::vector<std::string> finalizers;
  std::vector<OwnerReference> owner_references;
  std::string uid;
  std::string resource_version;
  std::int64_t generation = 0;
  std::optional<Time> creation_timestamp;
  std::optional<Time> deletion_timestamp;
  /// The object that this was decoded from, with the fields that the struct does not know. It is neither
  /// encoded nor compared.
  Object origin;

  Key key() const { return {.ns = ns, .name = name}; }
  /// The name and namespace alone, for another object that goes by them.
  Metadata identity() const { return {.name = name, .ns = ns}; }

  bool operator==(const Metadata& other) const;
  static void schema(Schema<Metadata>& s);
};
TROUPE_FIELDS(Metadata, name, ns, labels, annotations, generate_name, finalizers, owner_references, uid,
              resource_version, generation, creation_timestamp, deletion_timestamp)

extern template const detail::Layout& detail::layout_of<Metadata>();

}  // namespace troupe
