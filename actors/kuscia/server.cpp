#include <troupe/actors/kuscia/server.hpp>

namespace troupe::kuscia {
namespace {

constexpr Duration poll = 50ms;

}  // namespace

Server::Server(const std::shared_ptr<Host>& host, ClusterConfig cluster, const Options& options,
               const Registrations& controllers)
    : name_(options.name),
      manager_(host, {make_family(options, controllers)},
               {.hub = std::move(cluster),
                .election =
                    Election{.renew_deadline = lease_renew_deadline, .retry_period = lease_retry_period}}) {}

Task<> Server::wait_ready() const {
  while (!manager_.finished()) {
    if (!manager_.not_ready()) co_return;
    co_await sleep_for(poll);
  }
  co_await wait();
  throw Error(name_ + " has been stopped");
}

Task<> Server::wait() const {
  while (!manager_.finished()) co_await sleep_for(poll);
  const auto status = manager_.families().front();
  if (status.phase == FamilyStatus::Phase::failed) throw Error(status.problem);
}

}  // namespace troupe::kuscia
