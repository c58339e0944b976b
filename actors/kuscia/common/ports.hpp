// The port pool of a term of leadership, which tasks and deployments draw from.
#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/common/port_pool.hpp>

namespace troupe::kuscia {

/// Loads the pool, and keeps it true to the pods, Deployments, tasks and KusciaDeployments that hold ports.
/// A family that allocates needs this controller; the caller need declare no access.
void add_port_controller(Family& family, const Options& options);

/// Empty for the moment until the pool is loaded: return `after(port_pool_wait)`. Record the ports on the
/// task or the KusciaDeployment before using them. Throws Error if the domain has too few.
Task<std::optional<Ports>> allocate_ports(Context& ctx, std::string ns, std::size_t count);

inline constexpr Duration port_pool_wait = 100ms;

}  // namespace troupe::kuscia
