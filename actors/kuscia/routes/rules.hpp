// The decisions about routes. All are pure.
#pragma once

#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/routes/kinds.hpp>

namespace troupe::kuscia {

using Gateways = std::vector<Gateway>;

/// Empty if the spec is valid. It names fields, and never quotes a key or a certificate.
std::string problem_with(const RouteSpec& spec);

/// Whether a DomainRoute's tokens must not survive this change of its spec.
bool discards_tokens(const RouteSpec& before, const RouteSpec& after);

/// Each gives the next write to one end's tokens, or what it was given if there is none.
/// `draw` picks among gateways.
TokenStatus step_at_source(TokenStatus status, const TokenConfig& config, const Gateways& gateways,
                           Deadlines& deadlines, std::uint64_t draw);
TokenStatus step_at_destination(TokenStatus status, const TokenConfig& config, const Gateways& gateways,
                                Deadlines& deadlines);

/// The status of the DomainRoute at each end; none at a partner's.
struct RouteEnds {
  std::optional<DomainRouteStatus> source;
  std::optional<DomainRouteStatus> destination;
};

/// Without a reason, the route is ready.
struct Readiness {
  std::string reason;
  std::string message = "Success";
};
Readiness judge(const RouteSpec& spec, const RouteEnds& ends, Deadlines& deadlines);

bool has_ready_condition(const ClusterDomainRouteStatus& status);
void set_ready_condition(ClusterDomainRouteStatus& status, const Readiness& readiness, Time now);

/// From what the source's gateways report. An endpoint is listed once it has been healthy.
void refresh_endpoints(ClusterDomainRouteStatus& status, const RouteSpec& spec, const Gateways& gateways,
                       Deadlines& deadlines);

}  // namespace troupe::kuscia
