#pragma once

#include <troupe/actors/core/api/shards.hpp>
#include <troupe/actors/nexus/references.hpp>

namespace troupe::nexus {

/// What every shard should hold for one algorithm or workgroup.
struct Plan {
  Kind kind;
  Object original;  ///< Empty once it is deleted on the hub.
  std::vector<Object> sources;
  /// Required sources that the hub lacks.
  std::vector<Reference> missing;
  /// Secrets that hold a shard's kubeconfig.
  std::vector<std::string> refused;
  /// The copy outlasts the original.
  bool keep = false;
  /// The original exists, but not for this shard.
  bool withdrawn = false;

  /// While it is not, only existing copies of the sources are refreshed.
  bool is_complete() const { return missing.empty() && refused.empty(); }
  /// Compares what is copied, so that a status write on the hub is no new work for the shards.
  bool operator==(const Plan& other) const;
};

Channel<Plan> channel_for(const Kind& kind);

/// What a failing shard reports beside its error.
namespace report {
inline const std::string resource = "resource";  ///< The name of the object that it failed on.
inline const std::string conflict = "conflict";  ///< Present if that object is someone else's.
inline const std::string has_copy = "has-copy";  ///< Present if a copy is there to be withdrawn.
}  // namespace report

}  // namespace troupe::nexus
