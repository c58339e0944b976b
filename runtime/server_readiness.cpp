#include <troupe/base/await.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/runtime/server_readiness.hpp>

namespace troupe {
namespace {

constexpr Duration poll = 1s;
// A cluster may forbid /readyz for good, or fail a check that does not concern us.
constexpr int max_refusals = 30;

}  // namespace

Task<> await_server_readiness(Client& client) {
  const Call call{.request = {.target = "/readyz"}, .options = {.urgent = true, .timeout = 10s}};
  for (int refusals = 0; refusals < max_refusals; co_await sleep_for(poll)) {
    const auto reply = co_await attempt(client.requester().send(call));
    if (reply) co_return;
    if (reply.error().no_answer()) continue;
    if (const int code = reply.error().status().code; code != 403 && code != 429 && code < 500) co_return;
    ++refusals;
  }
}

}  // namespace troupe
