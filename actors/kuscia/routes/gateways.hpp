#pragma once

#include <troupe/actors/core/api/access.hpp>
#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/routes/kinds.hpp>

namespace troupe::kuscia {

inline bool is_live(const Gateway& gateway, Deadlines& deadlines) {
  return !deadlines.passed(gateway.status.heartbeat_time, 3min);
}

namespace views {
inline const View gateway_health{.projection = {"status.heartbeatTime", "status.networkStatus"}};
}

}  // namespace troupe::kuscia
