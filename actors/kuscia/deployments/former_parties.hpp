// What a party loses when it leaves a KusciaDeployment.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/deployments/kinds.hpp>

namespace troupe::kuscia {

/// Deletes those of its `objects` that no local party of the spec has, closes the remaining Services to
/// former parties, and stops naming those to interconn. It needs no valid spec or AppImage. Gives the
/// KusciaDeployment as it then is. A party whose Domain is deleted counts as a former one.
Task<KusciaDeployment> remove_former_parties(Context& ctx, KusciaDeployment kd, std::vector<Object> objects,
                                             const Options& options, Deadlines& deadlines);

/// Sets the domains that the gateway lets call the Service.
Task<> set_access(Context& ctx, Object service, std::string domains);

}  // namespace troupe::kuscia
