// Whether a task has any chance to run, asked before anything is created for it.
#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/tasks/plan.hpp>

namespace troupe::kuscia {

/// Throws Error with every failure: a domain with no node that has room, or a route that is not ready.
Task<> run_prechecks(Context& ctx, const Attempt& reads, const TaskPlan& plan);
/// Declares what they read for the controller that runs them, and adds the one that follows the load of
/// nodes.
void add_prechecks(Family& family, Controller& user);

}  // namespace troupe::kuscia
