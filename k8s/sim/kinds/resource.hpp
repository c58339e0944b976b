#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <troupe/k8s/objects/object.hpp>
#include <troupe/k8s/sim/fields/field_set.hpp>
#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/schema.hpp>

namespace troupe::sim {

/// A create or an update on its way to the store.
struct Admission {
  Json& object;
  const Json& old;  ///< Null on a create.
  Problems& problems;
  std::uint64_t& allocations;  ///< Counts the addresses and ports that the server has given out.

  bool creating() const;
};

/// A column that a CRD adds to tables.
struct Column {
  std::string name;
  std::string type;
  std::string path;
  std::int64_t priority = 0;
};

/// One version of one kind, and how the server treats it.
struct Resource {
  enum class Names : std::uint8_t { subdomain, label, service, path_segment };
  enum Trait : std::uint16_t {
    cluster_scoped = 1U << 0U,
    has_status = 1U << 1U,
    has_generation = 1U << 2U,
    has_scale = 1U << 3U,
    update_needs_version = 1U << 4U,
    update_creates = 1U << 5U,
    delete_returns_object = 1U << 6U,
    in_category_all = 1U << 7U,
    custom = 1U << 8U,
    terminating = 1U << 9U,  ///< Its CRD is being deleted.
  };

  Kind kind;
  std::string plural;
  unsigned traits = 0;
  std::vector<std::string> short_names;
  /// Completes and checks what is particular to a built-in kind.
  void (*admit)(Admission&) = nullptr;
  std::vector<std::string> selectable_fields;  ///< Beside the name and namespace.
  Names names = Names::subdomain;

  std::string singular;
  std::string list_kind;
  std::vector<std::string> categories;
  std::vector<Column> columns;
  std::string collection;  ///< Where the objects are stored; shared by the versions of a kind.
  std::shared_ptr<const Schema> schema;
  std::string spec_replicas_path = ".spec.replicas";
  std::string status_replicas_path = ".status.replicas";
  std::string selector_path = ".spec.selector";

  bool is(Trait trait) const { return (traits & trait) != 0; }
  bool namespaced() const { return !is(cluster_scoped); }
  /// Whether this is that built-in kind.
  bool is(std::string_view builtin) const { return !is(custom) && kind.name == builtin; }
  std::vector<std::string> subresources() const;
  Subject subject(std::string_view name) const {
    return {std::string(kind.group()), plural, std::string(name)};
  }
  Subject invalid_subject(std::string_view name) const {
    return {std::string(is("Event") ? "" : kind.group()), kind.name, std::string(name)};
  }

  /// A stored object in this version.
  Object present(const Object& stored) const;
};

using ResourcePtr = std::shared_ptr<const Resource>;

inline constexpr std::string_view namespace_collection = "namespaces";
inline constexpr std::string_view definition_collection = "customresourcedefinitions.apiextensions.k8s.io";

/// Made once for the process.
const std::vector<ResourcePtr>& builtin_resources();
/// Whether a real server has that group, or that resource of a group that is served here.
bool is_unmodelled(std::string_view group, std::string_view plural);

/// Puts apiVersion, kind and metadata first: a list can cut off the first two, and the third is found fast.
Object to_object(const Json& tree);

}  // namespace troupe::sim
