// The actors on real threads, against the simulated server.
#include <atomic>
#include <latch>
#include <thread>

#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/http/live_executor.hpp>

#include "tests/actors/core/rig.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/run_task.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Never answers a write to an object named "slow".
class SlowServer final : public Transport, public Network, public std::enable_shared_from_this<SlowServer> {
 public:
  explicit SlowServer(Executor& executor) : server_(executor) {}

  std::shared_ptr<Transport> connect(const ClusterConfig& /*config*/) override { return shared_from_this(); }
  Task<std::vector<std::string>> resolve(ClusterConfig /*config*/) override { co_return {}; }
  Handle send(HttpRequest request, OnResponse on_response) override {
    if (!request.target.contains("/slow/status"))
      return server_.send(std::move(request), std::move(on_response));
    ++held;
    return {};
  }

  std::atomic<int> held = 0;

 private:
  sim::ApiServer server_;
};

struct Threads {
  explicit Threads(int threads) : executor(threads) { cluster.apply(open_gadget_crd()); }

  Manager start(Family family) { return {std::make_shared<Host>(executor, server), {std::move(family)}, {}}; }
  void add(const std::string& name) { cluster.create(Gadget{.metadata = {.name = name}}); }
  std::string phase(const std::string& name) {
    return cluster.get(Gadget::kind, {.name = name})["status"]["phase"].string();
  }

  LiveExecutor executor;
  std::shared_ptr<SlowServer> server = std::make_shared<SlowServer>(executor);
  testing::TestCluster cluster{std::make_shared<Client>(executor, server, Metrics()),
                               [this](Task<> task) { run(executor, std::move(task)); }};
};

void stop(Manager& manager) {
  manager.stop();
  REQUIRE(eventually([&] { return manager.finished(); }));
}

Task<Outcome> mark_ready(Context& ctx, const Gadget& gadget) {
  co_await ctx.set_status(gadget, {.phase = "Ready"});
  co_return done();
}

}  // namespace

TEST_CASE("No two passes of one object overlap on a scheduler with several threads") {
  constexpr int objects = 4;
  constexpr int edits = 150;
  std::array<std::atomic<int>, objects> inside{};
  std::atomic<int> overlaps = 0;
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const auto reconcile = [&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    auto& count = inside.at(std::stoul(gadget.metadata.name));
    if (++count > 1) ++overlaps;
    const Handle leave([&count] { --count; });
    co_await ctx.blocking([] { std::this_thread::yield(); });
    co_await ctx.set_status(gadget, {.phase = gadget.spec.text});
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    co_return done();
  };
  Threads rig(4);
  Family family("test");
  family.controller<Gadget>("one", reconcile);
  family.controller<Gadget>("two", reconcile);
  for (int i = 0; i < objects; ++i) rig.add(std::to_string(i));
  auto manager = rig.start(family);
  for (int edit = 1; edit <= edits; ++edit) {
    for (int i = 0; i < objects; ++i) {
      rig.cluster.patch(Gadget::kind, {.name = std::to_string(i)},
                        {{"spec", {{"text", std::to_string(edit)}}}});
    }
  }
  for (int i = 0; i < objects; ++i)
    CHECK(eventually([&] { return rig.phase(std::to_string(i)) == std::to_string(edits); }));
  stop(manager);
  CHECK(overlaps == 0);
  CHECK(threads.size() > 1);
}

TEST_CASE("A pass that waits on a slow server holds up no other object, even on one thread") {
  Threads rig(1);
  Family family("test");
  family.controller<Gadget>("gadget", mark_ready);
  rig.add("slow");
  const auto manager = rig.start(family);
  REQUIRE(eventually([&] { return rig.server->held == 1; }));
  rig.add("quick");
  CHECK(eventually([&] { return rig.phase("quick") == "Ready"; }));
  CHECK(rig.server->held == 1);
}

TEST_CASE("A blocking call that outlasts its deadline holds up only its own object's next pass") {
  std::latch release(1);
  std::atomic<int> stuck_passes = 0;
  std::atomic<int> ticks = 0;
  Threads rig(1);
  Family family("test");
  family
      .controller<Gadget>("gadget",
                          [&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
                            if (gadget.metadata.name == "clock") {
                              ++ticks;
                              co_return after(10ms);
                            }
                            if (++stuck_passes == 1) co_await ctx.blocking([&] { release.wait(); });
                            co_return co_await mark_ready(ctx, gadget);
                          })
      .deadline(200ms);
  rig.add("stuck");
  auto manager = rig.start(family);
  CHECK(eventually([&] { return stuck_passes == 1; }));
  rig.add("clock");
  CHECK(eventually([&] { return ticks > 40; }));
  CHECK(stuck_passes == 1);
  release.count_down();
  CHECK(eventually([&] { return rig.phase("stuck") == "Ready"; }));
  stop(manager);
}
