#include <catch2/catch.hpp>

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/elector.hpp>

#include "tests/k8s/client/real_cluster.hpp"
#include "tests/support/eventually.hpp"

namespace troupe::test {
namespace {

TEST_CASE("A Lease on a real server is renewed, outlives its deletion, and is handed over", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const auto options = [&](std::string identity) {
    return LeaseOptions{{real.ns, "lock"}, std::move(identity), 5min, 2min, 100ms};
  };
  const auto lease = [&] { return real.get(kinds::lease, "lock"); };
  Elector first(real.client, options("first"), Metrics());
  Elector second(real.client, options("second"), Metrics());

  run(real.executor, first.acquire());
  {
    std::atomic<int> renewals = 0;
    const Running holding(real.executor, first.hold([&](Instant /*until*/) { ++renewals; }));
    REQUIRE(eventually([&] { return renewals >= 2; }));
    real.write({.verb = Verb::remove,
                .kind = kinds::lease,
                .key = {real.ns, "lock"},
                .body = delete_options(lease().uid())});
    REQUIRE(eventually([&] { return lease()["spec"]["holderIdentity"].is("first"); }));
    CHECK_FALSE(holding.done());
  }
  Running waiting(real.executor, second.acquire());
  run(real.executor, first.release());
  waiting.get();
  const auto taken = lease();
  CHECK(taken["spec"]["holderIdentity"].is("second"));
  CHECK(taken["spec"]["leaseTransitions"].integer() == 1);
}

}  // namespace
}  // namespace troupe::test
