#include "examples/replicator/replicator.hpp"

#include "tests/support/scenario/scenario.hpp"
#include "tests/support/scenario/shard_secret.hpp"

using namespace troupe;
using namespace troupe::test;

CLUSTER_SCENARIO("The replicator keeps annotated objects on the selected shards, and nowhere else") {
  auto& hub = scenario.cluster();
  auto& a = scenario.cluster("a");
  auto& b = scenario.cluster("b");
  hub.create(shard_secret("a", scenario.kubeconfig("a"), {{"region", "eu"}}));
  hub.create(shard_secret("b", scenario.kubeconfig("b"), {{"region", "us"}}));
  const auto to = [](const std::string& selector) {
    return StringMap{{replicator::to_annotation, selector}};
  };
  const auto colour_on = [](testing::TestCluster& shard) {
    return shard.get(kinds::config_map, {.name = "c"})["data"]["colour"].string();
  };
  hub.create(Secret{.metadata = {.name = "s", .annotations = to("region=eu")}, .data = {{"k", Bytes{"v"}}}});
  hub.create(ConfigMap{.metadata = {.name = "c", .annotations = to("")}, .data = {{"colour", "red"}}});
  b.create(ConfigMap{.metadata = {.name = "c"}, .data = {{"colour", "theirs"}}});
  auto family = replicator::make_family(kubeconfig_secrets({scenario.ns()}));
  family.options().brake.grace = 2s;
  scenario.start({family});
  EVENTUALLY((a.get<Secret>("s") && colour_on(a) == "red"));
  CHECK_FALSE(b.get<Secret>("s"));

  a.edit<ConfigMap>("c", [](ConfigMap& copy) { copy.data["colour"] = "drifted"; });
  EVENTUALLY(colour_on(a) == "red");
  hub.edit<Secret>("s", [&](Secret& original) { original.metadata.annotations = to("region in (us"); });
  EVENTUALLY(scenario.logs().contains("invalid label selector"));
  CHECK(a.get<Secret>("s"));
  hub.edit<Secret>("s", [&](Secret& original) { original.metadata.annotations = to("region=mars"); });
  EVENTUALLY(scenario.logs().contains("matches no shard"));
  hub.edit<Secret>("s", [&](Secret& original) { original.metadata.annotations = to("region=us"); });
  EVENTUALLY((b.get<Secret>("s") && !a.get<Secret>("s")));

  hub.remove<ConfigMap>("c");
  EVENTUALLY(!a.get<ConfigMap>("c"));
  scenario.stop();
  hub.remove<Secret>("s");
  scenario.restart();
  EVENTUALLY(!b.get<Secret>("s"));
  CHECK(colour_on(b) == "theirs");
}
