// Others who undo what Nexus writes.
#include <nlohmann/json.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

/// After a minute of fighting, how many writes to that kind the next five bring.
std::size_t writes_in_five_minutes(testing::Simulation& sim, const Kind& kind) {
  sim.advance(1min);
  sim.take_writes();
  sim.advance(5min);
  return static_cast<std::size_t>(std::ranges::count_if(
      sim.take_writes(), [&](const auto& write) { return write.kind == kind && write.code < 300; }));
}

}  // namespace

TEST_CASE("Two processes with different shards do not rewrite a status without pause") {
  SimFleet fleet({"a", "b"});
  create(fleet.hub, template_kind, "t", bare_template);
  fleet.start();
  fleet.shard_names = {"a"};
  fleet.start();
  CHECK(writes_in_five_minutes(fleet.sim, template_kind) <= 22);
  CHECK_THAT(fleet.sim.logs(), Contains("a write is contested") && Contains("another process"));
}

TEST_CASE_METHOD(SimFleet, "Algorithms that share a Secret do not take turns at undoing a time stamp") {
  create(hub, kinds::secret, "s", "data: {one: MQ==}");
  for (const auto* name : {"t", "u", "v"})
    create(hub, template_kind, name, algorithm_using(template_kind, {"s"}));
  auto& shard = sim.cluster("a");
  int stamps = 0;
  const auto stamping = shard.server().on_write([&](const sim::Write& write) {
    if (write.kind != kinds::secret || !write.changed || write.manager != nexus::controller_name) return;
    sim.executor().post([&] {
      shard.patch(kinds::secret, {.name = "s"}, {{"stringData", {{"at", std::to_string(++stamps)}}}});
    });
  });
  start();
  CHECK(writes_in_five_minutes(sim, kinds::secret) <= 11);

  edit(hub, kinds::secret, "s", "data: {one: Mg==}");
  sim.advance(100ms);
  CHECK(get(shard, kinds::secret, "s")["data"]["one"].is("Mg=="));
}
