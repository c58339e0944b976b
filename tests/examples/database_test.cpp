#include <troupe/runtime/testing/explore.hpp>

#include "examples/database/controller.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/http.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scenario/scenario.hpp"

using namespace troupe;
using namespace troupe::test;
using database::Database;

namespace {

const Database sample{.metadata = {.name = "db"}, .spec = {"redis:7", Quantity::parse("1Gi")}};

int free_port() {
  LiveExecutor executor;
  return RecordingServer(executor, {}).port();
}

std::string reason(testing::TestCluster& cluster) {
  const auto conditions = cluster.get<Database>("db").value_or(Database()).status.conditions;
  return conditions.empty() ? "" : conditions.front().reason;
}

}  // namespace

CLUSTER_SCENARIO(
    "A Database gets its children and one password, needs no write after a restart, and saves before it "
    "goes") {
  auto& cluster = scenario.cluster();
  const int port = free_port();
  const auto connect = [port](const Key&) { return database::Admin("127.0.0.1", port); };
  scenario.install({crd_for<Database>()});
  cluster.create(sample);
  scenario.start({database::make_family(connect)});
  EVENTUALLY(reason(cluster) == "Starting");
  CHECK(cluster.list(kinds::service).size() == 2);
  CHECK(cluster.get(kinds::pod_disruption_budget, {.name = "db"}));
  const auto secret = cluster.get<Secret>("db").value();

  cluster.patch(kinds::stateful_set, {.name = "db"}, {{"status", {{"replicas", 1}, {"readyReplicas", 1}}}},
                "status");
  EVENTUALLY(reason(cluster) == "Unreachable");
  const Process server({"redis-server", "--bind", "127.0.0.1", "--port", std::to_string(port), "--save", "",
                        "--dir", scenario.folder().path(), "--requirepass",
                        secret.data.at("password").value});
  REQUIRE(eventually([&] { return server.output().contains("Ready to accept"); }));
  WITHIN(10s, reason(cluster) == "Serving");

  scenario.take_writes();
  scenario.restart();
  scenario.settle();
  CHECK(scenario.take_write_lines().empty());

  cluster.remove<Secret>("db");
  EVENTUALLY(reason(cluster) == "PasswordLost");
  CHECK_FALSE(cluster.get<Secret>("db"));
  cluster.create(Secret{.metadata = {.name = "db", .owner_references = secret.metadata.owner_references},
                        .data = secret.data});
  cluster.edit<Database>("db", [](Database& db) { db.spec = {"redis:8", Quantity::parse("2Gi")}; });
  EVENTUALLY((cluster.get(kinds::stateful_set, {.name = "db"})["spec"].text().contains("redis:8") &&
              reason(cluster) == "Serving"));

  CHECK_FALSE(exists(scenario.folder().path() / "dump.rdb"));
  cluster.remove<Database>("db");
  WITHIN(40s, !cluster.get(kinds::stateful_set, {.name = "db"}));
  CHECK(exists(scenario.folder().path() / "dump.rdb"));
  CHECK_THAT(scenario.logs(), !Catch::Contains(secret.data.at("password").value));
}

TEST_CASE("No fault makes a Database's password twice") {
  const auto play = [](testing::Simulation& sim) {
    sim.cluster().install<Database>();
    sim.cluster().create(sample);
    sim.run(database::make_family([](const Key&) -> database::Admin { throw Error("it never starts"); }),
            {.replicas = 2});
  };
  const auto made_once = [](testing::Simulation& sim) {
    const auto stored = std::ranges::count_if(
        sim.take_writes(), [](const auto& write) { return write.kind == kinds::secret && write.code < 300; });
    return stored == 1 && reason(sim.cluster()) == "Starting";
  };
  CHECK(testing::explore(play, {.seeds = 50, .faults = {.rate = 0.3}, .invariant = made_once}).seeds > 0);
}
