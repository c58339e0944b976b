#include <fmt/format.h>

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/objects/builtin.hpp>

#include "tests/runtime/cli/api.hpp"
#include "tests/support/http.hpp"

namespace troupe::test {
namespace {

namespace fs = std::filesystem;

ClusterConfig config_of(const Sandbox& sandbox, int number = 1) {
  return load_cluster_config({.kubeconfig = sandbox.kubeconfig(number)});
}

HttpResponse ask(const ClusterConfig& config, HttpRequest request = {.target = "/api/v1/namespaces"}) {
  LiveExecutor executor;
  return fetch(*LiveNetwork(executor, {}).connect(config), std::move(request));
}

void check_status(const HttpResponse& response, int code, std::string_view reason) {
  CHECK(response.status == code);
  const auto status = Object::parse(response.body);
  CHECK(status["kind"].string() == "Status");
  CHECK(status["code"].integer() == code);
  CHECK(status["reason"].string() == reason);
}

std::string config_map(std::string_view name, std::string_view value) {
  return fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}, data: {{key: {}}}}}", name,
                     value);
}

TEST_CASE("The sandbox writes private kubeconfigs, and stops cleanly with a watch open") {
  const Sandbox sandbox(2);
  CHECK(fs::status(sandbox.kubeconfig()).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(std::distance(fs::directory_iterator(sandbox.kubeconfig().parent_path()), {}) == 2);
  const auto config = config_of(sandbox);
  CHECK(config.server.starts_with("https://127.0.0.1:"));
  CHECK(config.default_namespace == "default");

  LiveExecutor executor;
  const auto server = LiveNetwork(executor, {}).connect(config);
  const auto watch = fetch(*server, {.target = "/api/v1/namespaces?watch=true", .stream = true});
  REQUIRE(watch.status == 200);
  sandbox.process().signal(GENERATE(SIGTERM, SIGINT));
  CHECK(sandbox.process().wait() == 0);
  CHECK_THAT(
      sandbox.process().output(),
      Contains("export KUBECONFIG='" + sandbox.kubeconfig().string() + "'") && !Contains(config.token));
}

TEST_CASE("A sandbox cluster takes only its own token") {
  const Sandbox sandbox(2);
  auto config = config_of(sandbox);
  const auto token = config.token;
  CHECK(ask(config).status == 200);
  for (const auto& wrong : {std::string(), token.substr(1), token + "0",
                            token.substr(0, token.size() - 1) + "x", config_of(sandbox, 2).token}) {
    config.token = wrong;
    check_status(ask(config), 401, "Unauthorized");
  }
}

TEST_CASE("The sandbox answers malformed and oversized bodies with a Status") {
  const Sandbox sandbox;
  const auto post = [&](std::string body) {
    return ask(config_of(sandbox), {.method = "POST",
                                    .target = "/api/v1/namespaces/default/configmaps",
                                    .headers = {{"Content-Type", "application/json"}},
                                    .body = std::move(body)});
  };
  check_status(post(R"({"metadata":)"), 400, "BadRequest");
  check_status(post(std::string(100'000, '[')), 400, "BadRequest");
  check_status(post(std::string((3 << 20) + 1, ' ')), 413, "RequestEntityTooLarge");
  check_status(post(std::string(16 << 20, ' ')), 413, "RequestEntityTooLarge");
  CHECK(post(R"({"metadata":{"name":"a"}})").status == 201);
}

TEST_CASE("The sandbox serves 200 separate clusters despite a low soft limit on open files") {
  const Sandbox sandbox(200, {"sh", "-c", R"(ulimit -Sn 64; exec "$@")", "sh"});
  for (int number = 1; number <= 200; ++number) {
    const auto created =
        ask(config_of(sandbox, number),
            {.method = "POST", .target = "/api/v1/namespaces", .body = R"({"metadata":{"name":"a"}})"});
    REQUIRE(created.status == 201);
  }
}

TEST_CASE("kubectl can apply, get, watch, patch, wait and delete on the sandbox", "[real]") {
  NEEDS_CONTROL_PLANE();
  const Sandbox sandbox;
  const TempDir cache;
  const Words command{control_plane_program("kubectl"), "--kubeconfig", sandbox.kubeconfig(), "--cache-dir",
                      cache.path()};
  const auto kubectl = [&](const Words& arguments, const std::string& input = "") {
    const auto result = run(command + arguments, input);
    CAPTURE(arguments, result.errors);
    REQUIRE(result.status == 0);
    return result.output;
  };

  CHECK(kubectl({"apply", "-f-"}, "---\n" + config_map("a", "one")) == "configmap/a created\n");
  CHECK(kubectl({"apply", "-f-"}, "---\n" + config_map("a", "two")) == "configmap/a configured\n");
  CHECK(kubectl({"apply", "-f-"}, "---\n" + config_map("a", "two")) == "configmap/a unchanged\n");
  CHECK_THAT(kubectl({"get", "configmap", "a", "-oyaml"}), Contains("data:\n  key: two\n"));

  const Process watch(command + Words{"get", "configmaps", "-w", "--output-watch-events"});
  REQUIRE(eventually([&] { return watch.output().contains("ADDED"); }));
  const Process wait(command +
                     Words{"wait", "configmap/a", "--for=jsonpath={.data.key}=three", "--timeout=1m"});
  CHECK(kubectl({"patch", "configmap", "a", "-p", R"({"data":{"key":"three"}})"}) == "configmap/a patched\n");
  CHECK(wait.wait() == 0);
  CHECK(kubectl({"create", "namespace", "more"}) == "namespace/more created\n");
  kubectl({"delete", "configmap", "a"});
  CHECK(
      eventually([&] { return watch.output().contains("MODIFIED") && watch.output().contains("DELETED"); }));

  kubectl({"apply", "-f-"}, run({troupe_program, "crds", "nexus"}).output);
  CHECK_THAT(kubectl({"wait", "crd", "--all", "--for=condition=Established"}),
             Contains("nexusalgorithmtemplates"));
  CHECK_THAT(run(command + Words{"get", "configmaps", "--token=wrong"}).errors, Contains("logged in"));
}

TEST_CASE("troupe run nexus syncs across three sandbox clusters") {
  const Sandbox sandbox(3);
  const TempDir shards;
  std::array clusters{Api(sandbox.kubeconfig(1)), Api(sandbox.kubeconfig(2)), Api(sandbox.kubeconfig(3))};
  auto& [hub, east, west] = clusters;
  for (auto& cluster : clusters) cluster.apply(run({troupe_program, "crds", "nexus"}).output);
  fs::copy(sandbox.kubeconfig(2), shards.path() / "east.kubeconfig");
  fs::copy(sandbox.kubeconfig(3), shards.path() / "west.kubeconfig");
  const ManagerProcess manager(
      Words{troupe_program, "run", "nexus", "--namespace=default", "--shard-config-path", shards.path()} +
      on(sandbox.kubeconfig()));

  const Kind algorithm{"science.sneaksanddata.com/v1", "NexusAlgorithmTemplate"};
  hub.apply(R"(
apiVersion: science.sneaksanddata.com/v1
kind: NexusAlgorithmTemplate
metadata: {name: forecast}
spec:
  container: {registry: example.com, image: forecast, versionTag: v1}
  command: python
  runtimeEnvironment: {mappedEnvironmentVariables: [{configMapRef: {name: settings}}]})");
  for (const std::string value : {"one", "two"}) {
    hub.apply(config_map("settings", value));
    for (auto* shard : {&east, &west}) {
      REQUIRE(eventually(
          [&] { return shard->get(kinds::config_map, "settings")["data"]["key"].string() == value; }));
    }
  }
  CHECK(eventually([&] {
    return hub.get(algorithm, "forecast")["status"]["syncedToClusters"].text() == R"(["east","west"])";
  }));
  CHECK(west.get(algorithm, "forecast")["spec"].text() == hub.get(algorithm, "forecast")["spec"].text());
  manager.signal(SIGTERM);
  CHECK(manager.wait() == 0);
}

}  // namespace
}  // namespace troupe::test
