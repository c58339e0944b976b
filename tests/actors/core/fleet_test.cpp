#include <troupe/base/census.hpp>

#include "tests/actors/core/rig.hpp"
#include "tests/support/scenario/shard_secret.hpp"
#include "tests/support/temp_dir.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const Channel<std::string> copies{"copy"};

/// Each shard that has the label `text` is sent its value.
struct LabelledFleet : Rig {
  LabelledFleet() {
    family.options().shards = kubeconfig_secrets({"default"});
    control([this](Context& ctx, const Gadget&) -> Task<Outcome> {
      std::vector<Allotment<std::string>> allotments;
      for (const auto& [name, labels, unknown, server] : ctx.shards()) {
        if (labels.contains("text")) allotments.push_back({labels.at("text"), {name}});
      }
      results.clear();
      for (const auto& result : ctx.dispatch_to(copies, allotments))
        results.push_back(result.shard + (result.error ? std::string(" ") + result.error->what() : ""));
      co_return done();
    });
    family
        .shard_controller(copies,
                          [](Context& ctx, const std::string& text) -> Task<Outcome> {
                            if (text == "refused") throw Error("refused");
                            co_await ctx.upsert<ConfigMap>(
                                ctx.key(), [&](ConfigMap& config) { config.data = {{"k", text}}; });
                            co_return done();
                          })
        .reads(kinds::config_map)
        .writes(kinds::config_map);
    add_gadget("g");
  }

  void join(const std::string& name, const std::string& text) {
    hub.create(shard_secret(name, sim.cluster(name).kubeconfig(), {{"text", text}}));
  }
  void relabel(const std::string& name, const std::string& text) {
    hub.edit<Secret>(name, [&](Secret& secret) { secret.metadata.labels["text"] = text; });
  }
  std::string on(const std::string& shard) {
    return sim.cluster(shard).get(kinds::config_map, {.name = "g"})["data"]["k"].string();
  }
  std::string metrics() const { return manager->host().metrics.render(); }

  Lines results;
};

}  // namespace

TEST_CASE_METHOD(LabelledFleet,
                 "Each shard gets its own work, and one that is named in none is left as it is") {
  join("a", "one");
  join("b", "two");
  hub.create(shard_secret("c", sim.cluster("c").kubeconfig()));
  start();
  CHECK(Lines{on("a"), on("b"), on("c")} == Lines{"one", "two", ""});
  CHECK(results == Lines{"a", "b"});

  sim.take_writes();
  relabel("b", "three");
  hub.edit<Secret>("a", [](Secret& secret) { secret.metadata.labels.erase("text"); });
  sim.settle();
  sim.cluster("a").remove<ConfigMap>("g");
  sim.settle();
  CHECK(Lines{on("a"), on("b")} == Lines{"", "three"});
  CHECK(sim.take_writes().size() == 1);
  CHECK_THAT(sim.logs(), !Contains("configuration changed"));
}

TEST_CASE_METHOD(LabelledFleet, "A changed kubeconfig is used at once, and the old connections close") {
  join("a", "one");
  start();
  hub.edit<Secret>("a",
                   [&](Secret& secret) { secret.data["kubeconfig"] = Bytes{sim.cluster("b").kubeconfig()}; });
  sim.settle();
  CHECK(on("b") == "one");
  CHECK(sim.cluster("a").server().open_watches() == 0);
}

TEST_CASE_METHOD(LabelledFleet,
                 "A Secret with a bad or dangerous kubeconfig fails its own shard, and is not quoted") {
  const auto [user, cause] = GENERATE(table<std::string, std::string>({
      {"{token: [hush", "Secret default/bad"},
      {"{exec: {apiVersion: client.authentication.k8s.io/v1, command: hush}}", "exec"},
      {"{tokenFile: /hush}", "tokenFile"},
  }));
  const auto kubeconfig =
      "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n"
      "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\nusers: [{name: u, user: " +
      user + "}]";
  join("a", "one");
  hub.create(shard_secret("bad", kubeconfig, {{"text", "two"}}));
  start();
  CHECK(on("a") == "one");
  REQUIRE(results.size() == 2);
  CHECK_THAT(results[1], Contains("Secret default/bad") && Contains(cause));
  CHECK_THAT(results[1] + sim.logs(), !Contains("hush"));
}

TEST_CASE_METHOD(LabelledFleet, "Sources combine, and the first to give a name has it") {
  const TempDir folder;
  folder.write("a.kubeconfig", sim.cluster("a").kubeconfig());
  folder.write("a.labels", "\xEF\xBB\xBF# Where it is\r\ntext: from-file\r\n");
  join("a", "from-secret");
  join("b", "from-secret");
  const StringMap labels{{"cluster.x-k8s.io/cluster-name", "c"}, {"text", "from-capi"}};
  for (const auto* name : {"c-kubeconfig", "c-user-kubeconfig", "c-ca"})
    hub.create(Secret{.metadata = {.name = name, .labels = labels},
                      .data = {{"value", Bytes{sim.cluster("c").kubeconfig()}}}});
  family.options().shards = kubeconfig_directory(folder.path()) + kubeconfig_secrets({"default"}) +
                            cluster_api_secrets({"default"});
  start();
  CHECK(results == Lines{"a", "b", "c"});
  CHECK(Lines{on("a"), on("b"), on("c")} == Lines{"from-file", "from-secret", "from-capi"});
  CHECK_THAT(sim.logs(), Contains("two shards have one name"));

  folder.write("a.labels", "text: [");
  sim.advance(6s);
  CHECK_THAT(sim.logs(), Contains("a.labels"));
  CHECK(on("a") == "from-file");
}

TEST_CASE_METHOD(LabelledFleet, "Metrics give each shard's health, backlog, lag and errors") {
  join("a", "one");
  join("b", "refused");
  start();
  sim.cluster("a").freeze();
  relabel("a", "two");
  sim.advance(60s);
  const auto series = [](const std::string& name, const std::string& shard) {
    return "troupe_shard_" + name + R"({family="test",shard=")" + shard + "\"} ";
  };
  CHECK_THAT(metrics(), Contains(series("up", "a") + "0") && Contains(series("up", "b") + "1"));
  CHECK_THAT(metrics(),
             Contains(series("failing", "b") + "1") && Contains(series("lag_seconds", "a") + "60"));
  CHECK_THAT(metrics(), !Contains(series("errors_total", "b") + "0"));

  relabel("a", "three");
  hub.remove<Secret>("b");
  calm();
  CHECK_THAT(metrics(), Contains(series("queue_depth", "a") + "1") && !Contains("shard=\"b\""));
  sim.cluster("a").recover();
  sim.advance(30s);
  CHECK_THAT(metrics(), Contains(series("up", "a") + "1") && Contains(series("lag_seconds", "a") + "0\n"));
}

TEST_CASE_METHOD(LabelledFleet, "Shards that have left leave no actor, watch or metric behind") {
  start();
  const auto series = [&] { return std::ranges::count(metrics(), '{'); };
  const auto come_and_go = [&](int round) {
    join("a", std::to_string(round));
    sim.advance(round % 3 * 500ms);
    hub.remove<Secret>("a");
    calm();
  };
  come_and_go(1);
  const auto actors = census::actors.load();
  const auto series_before = series();
  for (int round = 2; round < 50; ++round) come_and_go(round);
  CHECK(on("a") == "49");
  CHECK(census::actors == actors);
  CHECK(series() == series_before);
  CHECK(sim.cluster("a").server().open_watches() == 0);
}
