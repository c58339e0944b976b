#include <algorithm>
#include <map>
#include <mutex>

#include <troupe/base/await.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/auth/authenticator.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/http/proxy.hpp>
#include <troupe/k8s/http/socket.hpp>

namespace troupe {
namespace {

using Addresses = std::vector<std::string>;

constexpr Duration lookup_timeout = 30s;

/// Sorted, so that a name whose answers rotate keeps its connections.
Addresses addresses_of(const std::string& host) {
  Addresses all;
  for (auto& address : resolve_host(host, 0)) all.push_back(numeric_host(*address.get()));
  std::ranges::sort(all);
  return all;
}

}  // namespace

/// Callers share the look-up that is under way, so a name that hangs holds one DNS thread.
struct LiveNetwork::Lookups {
  std::mutex mutex;
  std::map<std::string, std::vector<Reply<Addresses>>> waiting;

  void look_up(const std::string& host) {
    const auto found = result_of([&] { return addresses_of(host); });
    const std::scoped_lock lock(mutex);
    const auto callers = waiting.extract(host);
    for (const auto& reply : callers.mapped()) reply(found);
  }
};

LiveNetwork::LiveNetwork(LiveExecutor& executor, StringMap environment)
    : executor_(executor),
      environment_(std::make_shared<const StringMap>(std::move(environment))),
      lookups_(std::make_shared<Lookups>()) {}

std::shared_ptr<Transport> LiveNetwork::connect(const ClusterConfig& config) {
  return make_authenticated_client(executor_, executor_, config, environment_);
}

Task<Addresses> LiveNetwork::resolve(ClusterConfig config) {
  const auto server = parse_server_url(config.server);
  const auto& host = server.address.host;
  if (!ip_bytes(host).empty()) co_return Addresses{host};
  const auto ask = [&](const Reply<Addresses>& reply) {
    const std::scoped_lock lock(lookups_->mutex);
    auto& callers = lookups_->waiting[host];
    if (callers.empty())
      executor_.offload_to(LiveExecutor::Pool::dns, [lookups = lookups_, host] { lookups->look_up(host); });
    callers.push_back(reply);
    return Handle();
  };
  try {
    co_return co_await wait_for<Addresses>(ask, lookup_timeout);
  } catch (const Error& error) {
    if (config.proxy_url.empty() && !proxy_from_environment(server, *environment_))
      throw Error(ErrorKind::unreachable, error.what());
  }
  co_return {};
}

}  // namespace troupe
