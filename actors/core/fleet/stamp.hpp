// How a copy on a shard says which hub made it, and how a hub says who it is.
#pragma once

#include <set>

#include <troupe/actors/core/api/shards.hpp>

namespace troupe {

namespace annotation {
// On a copy.
inline const std::string hub = "troupe.internal/hub";
inline const std::string held = "troupe.internal/held";
inline const std::string probe = "troupe.internal/probe";
// On the hub's namespace.
inline const std::string replaces = "troupe.internal/replaces";
inline const std::string release_brake = "troupe.internal/release-brake";
}  // namespace annotation

/// Written as "NAMESPACE/UID@VERSION".
struct Stamp {
  /// Of the hub's namespace that holds the original.
  std::string ns;
  std::string uid;
  /// A resourceVersion of the original, if that has the same kind and name. A hub that has not come so far
  /// has been restored.
  std::string version;

  static std::optional<Stamp> of(const Object& copy);
  std::string str() const;
};

/// What one of the hub's namespaces says. Its UID is the hub's identity, since a Role can give the right to
/// read it, and it is new whenever the originals in it may be.
struct HubIdentity {
  std::string ns;
  std::string uid;  ///< Empty if it was never seen.
  /// It is being deleted, or is gone.
  bool going = false;
  /// Set if the hub would not say whether it is.
  std::optional<Error> refusal;
  /// The UIDs of earlier hubs whose copies are ours, and maybe the word "unstamped".
  std::set<std::string> replaces;
  /// Copies held since this time or earlier may go.
  std::optional<Time> released;

  /// Throws Error for a stamped copy if the hub may not read its own identity.
  Provenance provenance_of(const Object& copy) const;
  /// Throws Error, which says how to take it over, for another hub's copy.
  void require_not_foreign(const Object& copy) const;
  std::string describe_foreign(const Object& copy) const;
};

Result<Time> time_in(JsonView text);
/// Since when the brake has held back this copy's deletion.
std::optional<Time> held_since(const Object& copy);

}  // namespace troupe
