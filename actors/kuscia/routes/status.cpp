// A ClusterDomainRoute's status, from the present state of its two ends alone.
#include <fmt/format.h>

#include <troupe/actors/kuscia/routes/gateways.hpp>
#include <troupe/actors/kuscia/routes/rules.hpp>

namespace troupe::kuscia {
namespace {

// Two of the gateway's probes.
constexpr auto heartbeat_timeout = 30s;

Readiness not_ready(const std::string& reason) { return {reason, reason}; }

/// Gateways older than the probe never stamp a token.
bool has_gone_quiet(const std::vector<RouteToken>& tokens, Deadlines& deadlines) {
  std::optional<Time> last;
  for (const auto& token : tokens) {
    if (token.is_ready) last = std::max(last, token.heart_beat_time);
  }
  return last && deadlines.passed(last, heartbeat_timeout);
}

}  // namespace

Readiness judge(const RouteSpec& spec, const RouteEnds& ends, Deadlines& deadlines) {
  static const DomainRouteStatus none;
  const auto& source = ends.source ? *ends.source : none;
  const auto& sent = source.token_status.tokens;
  const auto& accepted = (ends.destination ? *ends.destination : none).token_status.tokens;
  if (spec.needs_token() && ends.source && sent.empty())
    return {source.is_destination_authorized ? "TokenNotGenerate" : "DestinationIsNotAuthrized",
            "TokenNotGenerate"};
  if (source.is_destination_unreachable) return not_ready("DestinationUnreachable");
  if (spec.needs_token() && ends.destination && accepted.empty()) return not_ready("TokenNotGenerate");
  if (has_gone_quiet(accepted, deadlines)) return not_ready("HeartBeatTimeout");
  if (!sent.empty() && !accepted.empty() && sent.back().revision != accepted.back().revision)
    return not_ready("TokenRevisionNotMatch");
  return {};
}

bool has_ready_condition(const ClusterDomainRouteStatus& status) {
  return std::ranges::find(status.conditions, "Ready", &TimedCondition::type) != status.conditions.end();
}

void set_ready_condition(ClusterDomainRouteStatus& status, const Readiness& readiness, Time now) {
  const auto found = std::ranges::find(status.conditions, "Ready", &TimedCondition::type);
  auto& ready = found == status.conditions.end() ? status.conditions.emplace_back() : *found;
  const std::string truth = readiness.reason.empty() ? "True" : "False";
  if (ready.status != truth || ready.reason != readiness.reason)
    ready = {"Ready", truth, readiness.reason, "", now, now};
  ready.message = readiness.message;
}

void refresh_endpoints(ClusterDomainRouteStatus& status, const RouteSpec& spec, const Gateways& gateways,
                       Deadlines& deadlines) {
  for (auto& [name, health] : status.endpoint_statuses) health.endpoint_healthy = false;
  for (const auto& port : spec.endpoint.ports) {
    const auto link_name = fmt::format("{}-to-{}-{}", spec.source, spec.destination, port.name);
    const auto is_healthy = [&](const GatewayLink& link) {
      return link.type == "DomainRoute" && link.name == link_name && link.healthy_endpoints_count > 0;
    };
    for (const auto& gateway : gateways) {
      if (std::ranges::any_of(gateway.status.network_status, is_healthy) && is_live(gateway, deadlines))
        status.endpoint_statuses[gateway.metadata.name + "-" + port.name].endpoint_healthy = true;
    }
  }
}

}  // namespace troupe::kuscia
