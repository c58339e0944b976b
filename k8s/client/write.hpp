#pragma once

#include <cstdint>
#include <string>

#include <troupe/base/text.hpp>
#include <troupe/k8s/client/propagation.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

enum class Verb : std::uint8_t { create, update, apply, merge_patch, json_patch, strategic_patch, remove };
std::string_view to_string(Verb verb);

/// One request that changes an object.
struct Write {
  Verb verb;
  Kind kind;
  Key key;           ///< A create with `generateName` has no name.
  std::string body;  ///< Compact JSON: the object, the patch, or delete_options().
  std::string subresource;
  std::string field_manager;
  bool force = true;  ///< An apply takes fields from other managers.
  bool dry_run = false;
  bool strict = false;  ///< Unknown fields are errors rather than warnings.

  /// Sending it twice cannot take effect twice.
  bool repeatable() const;
};

/// The body of a delete of exactly this incarnation and, if given, this version.
std::string delete_options(std::string_view uid, Propagation propagation = Propagation::background,
                           std::string_view resource_version = {});

}  // namespace troupe
