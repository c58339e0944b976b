#include <catch2/catch.hpp>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <troupe/actors/nexus/settings.hpp>
#include <troupe/actors/nexus/statsd.hpp>

#include "tests/support/temp_dir.hpp"

using namespace troupe;
using Catch::Contains;
using Words = std::vector<std::string>;

namespace {

/// Works in a folder of its own, since the original's file is found in the working directory.
class Launch {
 public:
  Launch() { std::filesystem::current_path(folder.path()); }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    std::error_code ignored;
    std::filesystem::current_path(home_, ignored);
  }

  nexus::Options with(Words arguments, StringMap environment = {}) {
    Settings settings;
    run = {};
    run.declare(settings);
    const nexus::Configuration configuration(settings);
    environment.emplace("NEXUS__SHARD_CONFIG_PATH", ".");
    settings.parse(
        {.program = "troupe", .arguments = std::move(arguments), .environment = std::move(environment)});
    return configuration.resolve(run);
  }

  test::TempDir folder;
  RunOptions run;

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
};

class Agent {
 public:
  explicit Agent(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    REQUIRE(bind(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() { close(descriptor_); }

  /// Empty if no datagram waits.
  std::string next() const {
    std::array<char, 512> buffer{};
    const auto size = recv(descriptor_, buffer.data(), buffer.size(), MSG_DONTWAIT);
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

 private:
  int descriptor_ = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
};

}  // namespace

TEST_CASE("With nothing given, the settings are those of the original's chart") {
  Launch launch;
  const auto options = launch.with({});
  CHECK(options.alias == "controller-cluster");
  CHECK(options.ns == "nexus");
  CHECK(options.workers == 2);
  CHECK(options.back_off.base == 30ms);
  CHECK(options.back_off.max == 5s);
  CHECK(options.back_off.retries_per_second == 50);
  CHECK(options.back_off.retry_burst == 300);
  CHECK_FALSE(options.adopt_sources);
  CHECK(options.adopt_aliases.empty());
  CHECK(options.prune);
  CHECK(options.prune_limit == 20);
  CHECK(launch.run.kubeconfig.empty());
  CHECK(launch.run.log_level == "info");
  CHECK_FALSE(launch.run.leader_elect);
}

TEST_CASE("A flag overrides a variable, which overrides appconfig.yaml") {
  Launch launch;
  launch.folder.write("appconfig.yaml",
                      "alias: file\r\nworkers: 3\r\nprune-limit: 4\r\ncontroller-namespace: \"\"\r\n");
  const auto options = launch.with({"--alias=flag"}, {{"NEXUS__ALIAS", "variable"}, {"NEXUS__WORKERS", "5"}});
  CHECK(options.alias == "flag");
  CHECK(options.workers == 5);
  CHECK(options.prune_limit == 4);
  CHECK(options.ns == "nexus");
}

TEST_CASE("APPLICATION_ENVIRONMENT picks another file in place of appconfig.yaml, if that file exists") {
  Launch launch;
  launch.folder.write("appconfig.yaml", "alias: plain\nworkers: 3");
  launch.folder.write("appconfig.staging.yaml", "alias: staging");
  const auto staging = launch.with({}, {{"APPLICATION_ENVIRONMENT", "Staging"}});
  CHECK(staging.alias == "staging");
  CHECK(staging.workers == 2);
  CHECK(launch.with({}, {{"APPLICATION_ENVIRONMENT", "other"}}).alias == "plain");
}

TEST_CASE("The flags of the original's v0 are understood") {
  Launch launch;
  launch.folder.write("shards/notes.txt", "");
  const auto options = launch.with({"--alias",
                                    "hub",
                                    "--controller-cfg",
                                    "hub.kubeconfig",
                                    "--shards-cfg",
                                    "shards",
                                    "--namespace",
                                    "ml",
                                    "--workers",
                                    "4",
                                    "--failure-rate-base-delay",
                                    "1.5s",
                                    "--failure-rate-max-delay",
                                    "1m",
                                    "--rate-limit-per-second",
                                    "7",
                                    "--rate-limit-burst",
                                    "8",
                                    "--log-level",
                                    "WARN",
                                    "--v",
                                    "4"});
  CHECK(options.alias == "hub");
  CHECK(launch.run.kubeconfig == "hub.kubeconfig");
  CHECK(options.shard_config_path == "shards");
  CHECK(options.ns == "ml");
  CHECK(options.workers == 4);
  CHECK(options.back_off.base == 1500ms);
  CHECK(options.back_off.max == 1min);
  CHECK(options.back_off.retries_per_second == 7);
  CHECK(options.back_off.retry_burst == 8);
  CHECK(launch.run.log_level == "warn");
}

TEST_CASE("An empty flag or variable for the namespace means all of them") {
  Launch launch;
  CHECK(launch.with({"--namespace", ""}).ns.empty());
  CHECK(launch.with({"--namespace="}).ns.empty());
  CHECK(launch.with({}, {{"NEXUS__CONTROLLER_NAMESPACE", ""}}).ns.empty());
}

TEST_CASE("The runtime's own flags choose the hub and the namespaces") {
  Launch launch;
  CHECK(launch.with({"--watch-namespaces=x,y", "--kubeconfig=ours", "--controller-cfg=theirs"}).ns.empty());
  CHECK(launch.run.kubeconfig == "ours");
  CHECK(launch.with({"--watch-namespaces=x,y", "--namespace=z"}).ns == "z");
}

TEST_CASE("The settings for adopting and pruning are read") {
  const auto options =
      Launch().with({"--adopt-sources", "--prune=false"}, {{"NEXUS__ADOPT_ALIASES", "old,older"}});
  CHECK(options.adopt_sources);
  CHECK_FALSE(options.prune);
  CHECK(options.adopt_aliases == Words{"old", "older"});
}

TEST_CASE("The original's log levels are understood, and an unknown one is info") {
  const auto [given, level] = GENERATE(table<std::string, std::string>(
      {{"DEBUG", "debug"}, {"INFO", "info"}, {"ERROR", "error"}, {"DISABLED", "off"}, {"LOUD", "info"}}));
  Launch launch;
  launch.with({}, {{"NEXUS__LOG_LEVEL", given}});
  CHECK(launch.run.log_level == level);
}

TEST_CASE("A setting that cannot work is refused by name") {
  Launch launch;
  CHECK_THROWS_WITH(launch.with({"--alias", "not a label"}), Contains("--alias") && Contains("label value"));
  CHECK_THROWS_WITH(launch.with({}, {{"NEXUS__WORKERS", "0"}}), Contains("NEXUS__WORKERS"));
  CHECK_THROWS_WITH(launch.with({"--shards-cfg", "absent"}),
                    Contains("shard-config-path") && Contains("absent"));
  launch.folder.write("appconfig.yaml", "failure-rate-max-delay: soon");
  CHECK_THROWS_WITH(launch.with({}), Contains("appconfig.yaml") && Contains("failure-rate-max-delay"));
}

TEST_CASE("Each pass on the hub sends the original's two gauges to DogStatsD") {
  const test::TempDir folder;
  const std::string path = folder.path() / "dsd.socket";
  const auto report = nexus::statsd_reporter("unix://" + path);
  report({.controller = "nexusalgorithmtemplate"});  // No agent listens yet.

  const Agent agent(path);
  report({.controller = "nexusalgorithmtemplate", .took = 1500us, .queued = 3});
  CHECK(agent.next() ==
        "nexus_configuration_controller.reconcile_latency:1.500|g\n"
        "nexus_configuration_controller.workqueue_length:3|g\n");
  report({.controller = "machinelearningalgorithm", .took = 2ms});
  CHECK(agent.next() == "ncc.reconcile_latency:2.000|g\nncc.workqueue_length:0|g\n");
  report({.controller = "nexus-prune"});
  CHECK(agent.next().empty());
}

TEST_CASE("An agent that does not read loses gauges and holds nothing up") {
  const test::TempDir folder;
  const std::string path = folder.path() / "dsd.socket";
  const Agent agent(path);
  const auto report = nexus::statsd_reporter("unix://" + path);
  constexpr int sent = 20'000;
  for (int i = 0; i < sent; ++i) report({.controller = "nexusalgorithmworkgroup"});
  int received = 0;
  while (!agent.next().empty()) ++received;
  CHECK(received > 0);
  CHECK(received < sent);
}

TEST_CASE("A DogStatsD path that is too long is reported, and nothing is sent") {
  const test::TempDir folder;
  std::string logs;
  const auto redirect = log::redirect([&](std::string_view line) { logs += line; });
  CHECK_FALSE(nexus::statsd_reporter("unix://" + (folder.path() / std::string(200, 'x')).string()));
  CHECK_THAT(logs, Contains("DD_DOGSTATSD_URL") && Contains("too long"));
}
