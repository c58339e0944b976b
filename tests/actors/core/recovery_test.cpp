// Faults that look like an ordinary answer, or like silence.
#include <troupe/actors/core/cluster/cluster.hpp>

#include "tests/actors/core/rig.hpp"
#include "tests/support/run_task.hpp"

namespace troupe::test {
namespace {

/// Leads to one server or another, and can leave its present watches silent.
struct Balancer final : Transport {
  struct Stream final : BodyStream, std::enable_shared_from_this<Stream> {
    void read(OnData on_data) override {
      source->read([weak = weak_from_this(), on_data = std::move(on_data)](Result<std::string> data) mutable {
        if (const auto self = weak.lock(); self && !self->dead) on_data(std::move(data));
      });
    }
    std::shared_ptr<BodyStream> source;
    bool dead = false;
  };

  Handle send(HttpRequest request, OnResponse on_response) override {
    if (request.target.contains("unanswered")) return {};
    if (secrets_fail && request.target.contains("/secrets")) {
      on_response(HttpResponse{.status = 500});
      return {};
    }
    auto response = starting
                        ? HttpResponse{.status = 403, .body = R"({"kind":"Status","reason":"Forbidden"})"}
                        : server->handle(request);
    lists += request.target.contains("limit=50") ? 1 : 0;
    deletes += request.method == "DELETE" ? 1 : 0;
    if (response.stream) {
      const auto stream = std::make_shared<Stream>();
      stream->source = std::exchange(response.stream, stream);
      streams.push_back(stream);
    }
    on_response(std::move(response));
    return {};
  }

  void silence_watches() {
    for (const auto& weak : streams) {
      if (const auto stream = weak.lock()) stream->dead = true;
    }
  }

  sim::ApiServer* server = nullptr;
  std::vector<std::weak_ptr<Stream>> streams;
  int lists = 0;
  int deletes = 0;
  bool starting = false;
  bool secrets_fail = false;
};

struct OneRoute final : Network {
  Task<std::vector<std::string>> resolve(ClusterConfig /*config*/) override { co_return {}; }
  explicit OneRoute(std::shared_ptr<Transport> route) : route(std::move(route)) {}
  std::shared_ptr<Transport> connect(const ClusterConfig& /*config*/) override { return route; }
  std::shared_ptr<Transport> route;
};

struct Servers {
  Servers() { balancer->server = &present; }

  static void add(sim::ApiServer& server, const std::string& plural, const std::string& name) {
    const auto reply = server.handle({"POST",
                                      "/api/v1/namespaces/default/" + plural,
                                      {{"Content-Type", "application/json"}},
                                      to_text(Json{{"metadata", {{"name", name}}}})});
    REQUIRE(reply.status == 201);
  }
  void restore() {
    balancer->server = &restored;
    present.drop_watches();
  }

  sim::VirtualExecutor executor{1};
  sim::ApiServer present{executor};
  sim::ApiServer restored{executor};
  std::shared_ptr<Balancer> balancer = std::make_shared<Balancer>();
  std::shared_ptr<Network> network = std::make_shared<OneRoute>(balancer);
  // So that the actors of what a test has dropped come to an end.
  Handle wind_down{[this] { executor.run_ready(); }};
};

struct Watching : Servers {
  Watching() { executor.advance(2s); }

  bool comes_to_hold(const Cache& cache, const std::string& name, Duration limit) {
    return executor.run_until([&] { return cache.holds({"default", name}); }, limit);
  }
  void time_out_a_request() {
    const auto error = failure_of(
        executor, cluster.client()->get(kinds::config_map, {"default", "unanswered"}, {.timeout = 1s}));
    REQUIRE(error.no_answer());
  }

  Cluster cluster{executor, *network, Metrics(), {.server = "https://hub.test"}, {}};
  std::shared_ptr<Cache> config_maps = cluster.cache({.kind = kinds::config_map});
  std::shared_ptr<Cache> secrets = cluster.cache({.kind = kinds::secret});
};

TEST_CASE_METHOD(Watching,
                 "A request that gets no answer replaces the watches, which may have died with it") {
  balancer->silence_watches();
  add(present, "secrets", "first");
  time_out_a_request();
  CHECK(comes_to_hold(*secrets, "first", 2s));

  // So that a server that is merely slow is not made slower, the next time waits its turn.
  executor.advance(2s);
  balancer->silence_watches();
  add(present, "secrets", "second");
  time_out_a_request();
  CHECK_FALSE(comes_to_hold(*secrets, "second", 20s));
  CHECK(comes_to_hold(*secrets, "second", 10s));
  CHECK(balancer->lists == 2);
}

TEST_CASE_METHOD(Watching, "A restore that one watch notices makes every cache list again") {
  add(present, "secrets", "lost");
  for (int i = 0; i < 10; ++i) add(present, "configmaps", "lost-" + std::to_string(i));
  REQUIRE(comes_to_hold(*config_maps, "lost-9", 1s));
  REQUIRE(comes_to_hold(*secrets, "lost", 1s));

  // It has passed the version of the Secrets' watch, but not that of the ConfigMaps'.
  for (const auto* name : {"a", "b", "c"}) add(restored, "secrets", name);
  restore();
  executor.advance(10s);
  CHECK_FALSE(config_maps->holds({"default", "lost-9"}));
  CHECK_FALSE(secrets->holds({"default", "lost"}));
  CHECK(secrets->holds({"default", "a"}));

  const int lists = balancer->lists;
  executor.advance(10min);
  CHECK(balancer->lists == lists);
}

/// Deletes each ConfigMap that has no Secret of its name. The restored cluster has a pair called "kept".
struct Sweeping : Servers {
  Sweeping() {
    for (int i = 0; i < 10; ++i) add(present, "secrets", "lost-" + std::to_string(i));
    add(restored, "secrets", "kept");
    add(restored, "configmaps", "kept");
  }

  Family sweeper() {
    Family family("test");
    const auto sweep = [this](Context& ctx, const ConfigMap& config) -> Task<Outcome> {
      const bool paired = ctx.get(kinds::secret, config.metadata.name).has_value();
      co_await sleep_for(hesitation);
      if (paired) ++pairs_seen;
      if (!paired) co_await ctx.remove(config);
      co_return done();
    };
    family.controller<ConfigMap>("sweeper", sweep)
        .reads(kinds::secret)
        .writes(kinds::config_map, Writes::remove);
    return family;
  }

  Duration hesitation = 1ms;
  int pairs_seen = 0;
  Manager manager{
      std::make_shared<Host>(executor, network), {sweeper()}, {.hub = {.server = "https://hub.test"}}};
};

TEST_CASE_METHOD(Sweeping, "After a restore a pass waits until all that it reads has been listed anew") {
  executor.advance(5s);
  balancer->secrets_fail = true;
  restore();
  executor.advance(1min);
  CHECK(balancer->deletes == 0);
  CHECK(pairs_seen == 0);

  balancer->secrets_fail = false;
  executor.advance(2min);
  CHECK(balancer->deletes == 0);
  CHECK(pairs_seen > 0);
}

TEST_CASE_METHOD(Sweeping, "A pass that began before a restore writes nothing after it, and runs again") {
  hesitation = 10s;
  add(present, "configmaps", "kept");
  executor.advance(5s);
  restore();
  executor.advance(1min);
  CHECK(balancer->deletes == 0);
  CHECK(pairs_seen == 1);
}

TEST_CASE_METHOD(Servers, "The refusals of a server that is starting fail no family, but lasting ones do") {
  const auto crd = crd_for<Gadget>();
  REQUIRE(present
              .handle({"POST",
                       "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                       {{"Content-Type", "application/json"}},
                       to_text(crd)})
              .status == 201);
  balancer->starting = true;
  const Manager manager(std::make_shared<Host>(executor, network),
                        {Family("test", {.required_crds = {"gadgets.test.example.com"}})},
                        {.hub = {.server = "https://hub.test"}});
  executor.advance(10s);
  const bool lasting = GENERATE(false, true);
  balancer->starting = lasting;
  executor.advance(30s);
  CHECK(manager.families().front().phase ==
        (lasting ? FamilyStatus::Phase::failed : FamilyStatus::Phase::running));
}

}  // namespace
}  // namespace troupe::test
