#include "tests/k8s/sim/peer.hpp"

#include <future>

#include <troupe/k8s/auth/live_network.hpp>

#include "tests/k8s/sim/fixture.hpp"
#include "tests/support/eventually.hpp"

namespace troupe::sim {
namespace {

// `await` blocks until the future has its value.
template <class Await>
HttpResponse exchange(Transport& transport, HttpRequest request, Await await) {
  const auto wait_for = [&]<class T>(auto start, T* /*type*/) {
    std::promise<Result<T>> promise;
    auto future = promise.get_future();
    const Handle handle = start(
        [promise = std::move(promise)](Result<T> result) mutable { promise.set_value(std::move(result)); });
    if (!await([&](Duration wait) { return future.wait_for(wait) == std::future_status::ready; }))
      throw Error("no answer");
    Result<T> result = future.get();
    if (!result) throw Error(result.error());
    return std::move(*result);
  };
  HttpResponse response;
  response =
      wait_for([&](auto reply) { return transport.send(std::move(request), std::move(reply)); }, &response);
  const auto read = [&](auto reply) {
    response.stream->read(std::move(reply));
    return Handle();
  };
  while (response.stream) {
    const std::string data = wait_for(read, &response.body);
    response.body += data;
    if (data.empty()) response.stream.reset();
  }
  return response;
}

}  // namespace

Peer simulated_peer(bool collect_garbage) {
  const auto sim = std::make_shared<Simulation>(ApiServer::Options{.collect_garbage = collect_garbage});
  return {[sim](HttpRequest request) {
            sim->executor.run_ready();
            return exchange(sim->server, std::move(request), [&](auto ready) {
              return sim->executor.run_until([&] { return ready(0s); }, 1min);
            });
          },
          [](const auto& condition) { return condition(); }};
}

Peer real_peer(const test::ControlPlane& cluster) {
  struct Connection {
    LiveExecutor executor;
    std::shared_ptr<Transport> transport;
  };
  const auto connection = std::make_shared<Connection>();
  connection->transport =
      LiveNetwork(connection->executor, {})
          .connect({.server = cluster.server(), .token = cluster.token(), .ca_file = cluster.ca_file()});
  return {[connection](HttpRequest request) {
            return exchange(*connection->transport, std::move(request),
                            [](auto ready) { return ready(2min); });
          },
          [](const auto& condition) { return test::eventually(condition); }};
}

}  // namespace troupe::sim
