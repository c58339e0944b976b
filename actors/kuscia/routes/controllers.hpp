#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/common/options.hpp>

namespace troupe::kuscia {

/// Completes each ClusterDomainRoute, gives its local ends their DomainRoutes, and reports on them.
void add_cluster_route_controller(Family& family, const Options& options);
/// Starts token rounds on DomainRoutes, and publishes the tokens that the gateways agree on.
void add_domain_route_controller(Family& family, const Options& options);

inline constexpr Duration route_resync_period = 2min;

namespace label {
inline constexpr const char* route_source = "kuscia.secretflow/clusterdomainroute-source";
inline constexpr const char* route_destination = "kuscia.secretflow/clusterdomainroute-destination";
/// Misspelt as Kuscia's other components expect it.
inline constexpr const char* route_partner = "kuscia.secertflow/domainroute-partner";
}  // namespace label

}  // namespace troupe::kuscia
