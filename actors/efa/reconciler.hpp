// The life of an EfaDriver or a GdrdrvDriver: whether it is the active one, its status, and when it runs
// again.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/efa/driver.hpp>

namespace troupe::efa {

/// The live object that is active, or will be, rather than `newcomer`; empty if there is none.
Object active_rival(const Object& newcomer, const std::vector<Object>& all_of_its_kind);

Task<Outcome> reconcile(Context& ctx, Driver driver);
Task<Outcome> clean_up(Context& ctx, Driver driver);

}  // namespace troupe::efa
