// How much room a domain's nodes have left.
#pragma once

#include <troupe/actors/kuscia/tasks/plan.hpp>

namespace troupe::kuscia {

/// Whether a ready node of an own party has room for one of its pods.
Task<bool> has_room(Context& ctx, const Attempt& reads, const PartyPlan& party);

/// Declares what that reads for the controller that calls it, and adds the one that follows the pods.
void add_node_loads(Family& family, Controller& user);

}  // namespace troupe::kuscia
