// A shard's kubeconfig may point at the hub. Its cache is then a second view of the same objects, a little
// ahead or behind, and "repairing" the difference would bring back what a user has just deleted. Equal UIDs
// do not prove it, since a shard may have been restored from the hub's backup: only a difference proves
// anything.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/nexus/plan.hpp>

namespace troupe::nexus {

enum class Whereabouts : std::uint8_t {
  remote,
  mirror,  ///< It shows just what the hub does, so there is nothing to write.
  unknown  ///< Something is changing: look again.
};

/// By all that the plan names; or, if it has no original, by the object of that name.
Task<Whereabouts> locate(Context& ctx, const Plan& plan);

}  // namespace troupe::nexus
