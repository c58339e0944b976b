#include <troupe/actors/kuscia/common/progress.hpp>
#include <troupe/actors/kuscia/common/warnings.hpp>
#include <troupe/actors/kuscia/routes/gateways.hpp>

namespace troupe::kuscia {

std::vector<Gateway> read_gateways(Context& ctx, const std::string& ns) {
  auto [gateways, unreadable] = ctx.try_list<Gateway>({.ns = ns});
  for (const auto& [object, error] : unreadable) {
    const auto heartbeat = object["status"]["heartbeatTime"];
    auto& gateway = gateways.emplace_back(Metadata{.name = std::string(object.name())});
    if (heartbeat) gateway.status.heartbeat_time = time_in(heartbeat).value_or(ctx.now());
  }
  if (!unreadable.empty()) warn_once(ctx, unreadable[0].first, "Unreadable", unreadable[0].second.what());
  return std::move(gateways);
}

}  // namespace troupe::kuscia
