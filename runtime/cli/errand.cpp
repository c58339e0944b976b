#include <future>

#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/runtime/cli/errand.hpp>

namespace troupe::cli {
namespace {

Task<> run_and_tell(Executor& executor, std::shared_ptr<Transport> transport, const Errand& errand,
                    std::promise<Result<void>>& ended) {
  Client client(executor, std::move(transport), Metrics());
  ended.set_value(co_await attempt(errand(client)));
}

}  // namespace

void run_errand(const ClusterConfig& cluster, const StringMap& environment, const Errand& errand) {
  std::promise<Result<void>> ended;
  auto ending = ended.get_future();
  Fiber fiber;
  // Last, since it runs the jobs that are left as it goes, and they refer to the above.
  LiveExecutor executor;
  auto transport = LiveNetwork(executor, environment).connect(cluster);
  const auto strand = make_strand(executor);
  strand->post([&, strand, transport = std::move(transport)]() mutable {
    fiber = Fiber(strand, run_and_tell(executor, std::move(transport), errand, ended));
  });
  const auto result = ending.get();
  strand->post([&fiber] { fiber.cancel(); });
  if (!result) throw Error(result.error());
}

}  // namespace troupe::cli
