#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/routes/kinds.hpp>

namespace troupe::kuscia {

/// Of one that cannot be decoded, only the heartbeat is read; it counts as live if that cannot be either.
std::vector<Gateway> read_gateways(Context& ctx, const std::string& ns);

inline bool is_live(const Gateway& gateway, Deadlines& deadlines) {
  return !deadlines.passed(gateway.status.heartbeat_time, 3min);
}

namespace views {
inline const View gateway_health{.projection = {"status.heartbeatTime", "status.networkStatus"}};
}

}  // namespace troupe::kuscia
