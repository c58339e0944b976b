#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

/// How a controller sees a kind. By default: every object, whole, from a cache.
struct View {
  /// The cluster need not serve the kind. While it does not, there are no objects; see `serves()`.
  bool optional = false;
  /// No cache and no watch: read with `fetch()`.
  bool live = false;
  /// Cache only what this label selector matches. A miss then proves nothing.
  std::string selector;
  /// Cache only these dotted paths, such as "metadata.labels". Other changes wake nobody, unless one of the
  /// paths is "metadata.resourceVersion". `load()` gives the rest.
  std::vector<std::string> projection;
  /// Cache only this namespace, whichever the family watches.
  std::string ns;
  /// Cache only the object of this name.
  std::string name;

  bool operator==(const View&) const = default;
};

/// What a controller may do to a kind. An apply needs `create` and `patch`.
enum class Writes : std::uint8_t {
  none = 0,
  create = 1,
  update = 2,
  patch = 4,
  remove = 8,
  all_but_status = 15,
  status = 16,
  all = 31,
  token = 32,  ///< Of a ServiceAccount: see request_token(). It is not part of `all`.
  /// Changes the owners of an object that exists, as adopting it does. It adds `delete` to the role, which
  /// OpenShift demands for that. It is not part of `all`.
  owners = 64
};

constexpr Writes operator|(Writes left, Writes right) {
  return static_cast<Writes>(std::to_underlying(left) | std::to_underlying(right));
}
constexpr bool includes(Writes granted, Writes needed) { return (granted | needed) == granted; }

/// What a confined controller may do beyond its object's namespace and those that accept it.
struct Reach {
  /// It may create Namespaces, which the object's namespace then reaches, and put Roles in them.
  bool makes_namespaces = false;
};

namespace detail {
/// All that one controller has declared about one kind.
struct Access {
  Kind kind;
  bool reads = false;
  View view;
  Writes writes = Writes::none;
  bool owns = false;

  bool cached() const { return reads && !view.live; }
};
}  // namespace detail

/// A kind of someone else's whose RBAC rule cannot be guessed: it is cluster-scoped, or has an odd plural.
/// For a kind that the family has a CRD of, it gives a further plural under which others' CRDs serve it.
struct ForeignKind {
  Kind kind;
  std::string plural;
  bool namespaced = true;
};

/// An RBAC rule that no declaration implies, such as `escalate` on roles.
struct Right {
  std::string group;
  std::vector<std::string> resources;
  std::vector<std::string> verbs;
  std::vector<std::string> names;
  /// Also when the family watches only some namespaces.
  bool cluster_wide = false;
};

}  // namespace troupe
