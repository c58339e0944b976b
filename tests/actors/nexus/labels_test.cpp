// A shard's file of labels, as it is when someone gets it wrong.
#include <nlohmann/json.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

/// "t" is for every shard but the test one, which is "b".
struct Tiers : Fleet {
  explicit Tiers(Scenario& scenario, const std::string& selector) : Fleet(scenario) {
    write_shard_file("a.labels", "tier: prod");
    write_shard_file("b.labels", "tier: test");
    create_t();
    annotate(hub, "shard-selector", selector);
  }
  void spoil(const std::string& text) const {
    for (const auto* file : {"a.labels", "b.labels"}) {
      if (text == "no file") {
        remove_shard_file(file);
      } else {
        write_shard_file(file, text);
      }
    }
  }
};

}  // namespace

SIMULATED_SCENARIO("Labels that cannot be read give and take nothing, also across a restart") {
  const std::string text = GENERATE("", "# nothing yet\r\n", "tier: [", "tier", "no file");
  const Tiers fleet(scenario, GENERATE("tier=prod", "tier!=test"));
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  scenario.take_writes();

  fleet.spoil(text);
  edit(fleet.hub, template_kind, "t", "spec: {command: second}");
  scenario.let_pass(1min);
  CHECK_THAT(scenario.logs(), Contains("keeps the labels that it last had"));
  CHECK(state(fleet.t()) == ready);

  scenario.restart();
  scenario.let_pass(5min);
  CHECK_THAT(message(fleet.t(), shard_condition("a")), Contains("its labels are unknown"));

  fleet.write_shard_file("a.labels", "tier: prod");
  fleet.write_shard_file("b.labels", "tier: test");
  WITHIN(10s, state(fleet.t()) == ready);
  CHECK(fleet.take_shard_writes() == Lines{"a: update NexusAlgorithmTemplate t"});
}

SIMULATED_SCENARIO("A shard with unknown labels still gets what no selector decides") {
  const Tiers fleet(scenario, "tier=prod");
  fleet.spoil("");
  annotate(fleet.hub, "shard-selector", nullptr);
  annotate(fleet.hub, "shards", "b");
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK(contents(fleet.b) == Fleet::all_of_t());
}

SIMULATED_SCENARIO("Labels may be named as their kubeconfig is, and a stray file is warned of") {
  const Tiers fleet(scenario, "tier!=test");
  fleet.remove_shard_file("b.labels");
  fleet.remove_shard_file("b.kubeconfig");
  fleet.write_shard_file("b.prod.kubeconfig", scenario.kubeconfig("b"));
  fleet.write_shard_file("b.prod.labels", "\xEF\xBB\xBFtier: test\r\n");
  fleet.write_shard_file("a.labels", "{}");
  fleet.write_shard_file("c.labels.yaml", "tier: test");
  fleet.start();
  EVENTUALLY(state(fleet.t()) == ready);
  CHECK(contents(fleet.a) == Fleet::all_of_t());
  CHECK(contents(fleet.b).empty());
  CHECK_THAT(scenario.logs(), Contains("c.labels.yaml") && !Contains("b.prod.labels"));

  fleet.write_shard_file("b.labels", "tier: prod");
  scenario.restart();
  EVENTUALLY(message(fleet.t(), shard_condition("b")).contains("differs from b.labels"));
  CHECK(contents(fleet.b).empty());
}
