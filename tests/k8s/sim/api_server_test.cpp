// What the conformance suite cannot compare with a real server: time, history, hooks and threads.
#include <thread>

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tests/k8s/sim/fixture.hpp"

namespace troupe::sim {
namespace {

using Strings = std::vector<std::string>;

std::string from(const Object& object) { return "resourceVersion=" + std::string(object.resource_version()); }

std::string owned_by(const Object& owner) {
  return fmt::format(
      R"(,"ownerReferences":[{{"apiVersion":"v1","kind":"ConfigMap","name":"{}","uid":"{}"}}])", owner.name(),
      owner.uid());
}

std::string definition(std::string_view conversion, std::string_view rules) {
  return fmt::format(
      R"({{"metadata":{{"name":"lamps.example.test"}},"spec":{{"group":"example.test","scope":"Cluster",
      "names":{{"plural":"lamps","kind":"Lamp"}},"conversion":{{"strategy":"{}"}},"versions":[{{"name":"v1","served":true,
      "storage":true,"schema":{{"openAPIV3Schema":{{"type":"object","x-kubernetes-preserve-unknown-fields":true,
      "x-kubernetes-validations":[{}]}}}}}}]}}}})",
      conversion, rules);
}

TEST_CASE("a watch ends at its timeout, and no timer outlasts it") {
  Simulation sim;
  CHECK_FALSE(sim.executor.next_timer());
  WatchLog log(sim.watch("timeoutSeconds=100"));
  sim.create("a");
  sim.executor.advance(99s);
  CHECK(log.events == Strings{"ADDED a"});
  CHECK(sim.server.open_watches() == 1);
  sim.executor.advance(1s);
  CHECK(log.end == "clean");
  CHECK_FALSE(sim.executor.next_timer());
}

TEST_CASE("a dropped stream leaves nothing behind") {
  Simulation sim;
  {
    const WatchLog log(sim.watch());
  }
  sim.create("a");
  CHECK_FALSE(sim.executor.step());
  CHECK_FALSE(sim.executor.next_timer());
  CHECK(sim.server.open_watches() == 0);
}

TEST_CASE("bookmarks come only while the kind changes out of the watch's sight") {
  Simulation sim;
  WatchLog log(sim.watch("allowWatchBookmarks=true&labelSelector=app"));
  sim.executor.advance(5min);
  CHECK(log.events.empty());
  const Object unseen = sim.create("a");
  sim.executor.advance(5min);
  CHECK(log.events == Strings{"BOOKMARK"});
  CHECK(log.last.resource_version() == unseen.resource_version());
}

TEST_CASE("compaction expires watches and pages from before it, and no later ones") {
  Simulation sim;
  const Object first = sim.create("a");
  sim.create("b");
  const std::string token = sim.get(config_maps + "?limit=1").metadata()["continue"].string();
  WatchLog open(sim.watch(from(first)));
  sim.server.compact();
  WatchLog late(sim.watch(from(first)));
  WatchLog fresh(sim.watch(from(sim.get(config_maps))));
  sim.create("c");
  sim.executor.run_ready();
  CHECK(open.events == Strings{"ADDED b", "ADDED c"});
  CHECK(late.events == Strings{"ERROR"});
  CHECK(late.last["code"].integer() == 410);
  CHECK(late.end == "clean");
  CHECK(fresh.events == Strings{"ADDED c"});
  CHECK(sim.send("GET", config_maps + "?limit=1&continue=" + url_escape(token)).status == 410);
}

TEST_CASE("history is bounded") {
  Simulation sim({.history = 2});
  const Object first = sim.create("a");
  const Object second = sim.create("b");
  sim.create("c");
  sim.create("d");
  WatchLog too_old(sim.watch(from(first)));
  WatchLog recent(sim.watch(from(second)));
  sim.executor.run_ready();
  CHECK(too_old.events == Strings{"ERROR"});
  CHECK(recent.events == Strings{"ADDED c", "ADDED d"});
}

TEST_CASE("a watch that nobody reads is ended rather than left to grow") {
  Simulation sim({.history = 1});
  HttpResponse unread = sim.watch();
  for (int i = 0; i < 1100; ++i) sim.create(std::to_string(i));
  WatchLog log(std::move(unread));
  sim.executor.run_ready();
  CHECK(log.events.size() == 1001);
  CHECK(log.end == "clean");
}

TEST_CASE("dropping the watches, or the server, breaks them") {
  VirtualExecutor executor(1);
  auto server = std::make_unique<ApiServer>(executor);
  WatchLog dropped(server->handle({.target = config_maps + "?watch=true"}));
  server->drop_watches();
  WatchLog orphaned(server->handle({.target = config_maps + "?watch=true"}));
  executor.run_ready();
  CHECK(dropped.end == "broken");
  CHECK(orphaned.end.empty());
  server.reset();
  executor.run_ready();
  CHECK(orphaned.end == "broken");
}

TEST_CASE("a streaming list marks the end of its initial events, unless it is turned off") {
  const bool supported = GENERATE(true, false);
  Simulation sim({.streaming_lists = supported});
  sim.create("a");
  WatchLog log(
      sim.watch("sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"));
  sim.executor.run_ready();
  CHECK(log.last.metadata()["annotations"]["k8s.io/initial-events-end"].is("true") == supported);
  sim.create("b");
  sim.executor.run_ready();
  CHECK(log.events == (supported ? Strings{"ADDED a", "BOOKMARK", "ADDED b"} : Strings{"ERROR"}));
}

TEST_CASE("every write is reported with its outcome, the collector's as its own") {
  Simulation sim;
  Strings log;
  Handle listening = sim.server.on_write([&](const Write& write) {
    CHECK(write.time == sim.executor.wall_time());
    CHECK(sim.send("GET", config_maps).status == 200);
    log.push_back(fmt::format("{} {} {} {}/{} {}{}{}{}", write.manager, write.verb, write.kind.name, write.ns,
                              write.name, write.code, write.changed ? " changed" : "",
                              write.dry_run ? " dry" : "", write.by_collector ? " collector" : ""));
  });
  sim.create("child", owned_by(sim.create("a")));
  sim.create("a");
  sim.send("PATCH", config_maps + "/a?fieldManager=other", "{}");
  sim.send("DELETE", config_maps + "/a?dryRun=All");
  sim.send("DELETE", config_maps + "/a");
  sim.executor.run_ready();
  listening.cancel();
  sim.create("unheard");
  CHECK(log == Strings{"tester create ConfigMap default/a 201 changed",
                       "tester create ConfigMap default/child 201 changed",
                       "tester create ConfigMap default/a 409", "other patch ConfigMap default/a 200",
                       "tester delete ConfigMap default/a 200 dry",
                       "tester delete ConfigMap default/a 200 changed",
                       "kube-controller-manager delete ConfigMap default/child 200 changed collector"});
}

TEST_CASE("the seed decides UIDs and generated names") {
  const auto created = [](std::uint64_t seed) {
    return Simulation({}, seed).send("POST", config_maps, R"({"metadata":{"generateName":"a-"}})").body;
  };
  CHECK(created(1) == created(1));
  CHECK(created(1) != created(2));
}

TEST_CASE("a write that changes nothing keeps its version however much later it comes") {
  Simulation sim;
  const HttpRequest apply{"PATCH",
                          "/api/v1/namespaces/default/secrets/a?fieldManager=m",
                          {{"Content-Type", "application/apply-patch+yaml"}},
                          "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: v}}"};
  const HttpResponse first = sim.server.handle(apply);
  sim.executor.advance(1h);
  CHECK(first.status == 201);
  CHECK(sim.server.handle(apply).body == first.body);
}

TEST_CASE("what is not modelled is refused by name") {
  Simulation sim;
  const auto [target, named] = GENERATE(
      table<std::string, std::string>({{"/api/v1/persistentvolumes", "persistentvolumes"},
                                       {"/apis/storage.k8s.io/v1/storageclasses", "storage.k8s.io/v1"},
                                       {"/api/v1/namespaces/default/pods/a/log", "pods/log"}}));
  const HttpResponse response = sim.send("GET", target);
  CHECK(response.status == 400);
  CHECK_THAT(response.body, Catch::Contains("does not model") && Catch::Contains(named));
}

TEST_CASE("a CRD with CEL rules or a conversion webhook is refused by name") {
  Simulation sim;
  const auto [conversion, rules, named] = GENERATE(table<std::string, std::string, std::string>(
      {{"None", R"({"rule":"true"})", "x-kubernetes-validations"}, {"Webhook", "", "conversion webhooks"}}));
  const HttpResponse response = sim.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                                         definition(conversion, rules));
  CHECK(response.status == 400);
  CHECK_THAT(response.body, Catch::Contains(named));
}

TEST_CASE("deleting a CRD deletes its objects, waits for their finalizers and ends its watches") {
  Simulation sim({.collect_garbage = GENERATE(true, false)});
  const std::string definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const std::string lamps = "/apis/example.test/v1/lamps";
  const std::string lamp =
      R"({"apiVersion":"example.test/v1","kind":"Lamp","metadata":{"name":"a","finalizers":["x"]}})";
  REQUIRE(sim.send("POST", definitions, definition("None", "")).status == 201);
  REQUIRE(sim.send("POST", lamps, lamp).status == 201);
  const WatchLog log(sim.send("GET", lamps + "?watch=true"));
  sim.send("DELETE", definitions + "/lamps.example.test");
  sim.executor.run_ready();
  CHECK(sim.get(lamps + "/a").terminating());
  CHECK(sim.send("POST", lamps, lamp).status == 403);
  sim.send("PATCH", lamps + "/a", R"({"metadata":{"finalizers":null}})");
  sim.executor.run_ready();
  CHECK(log.events == Strings{"ADDED a", "MODIFIED a", "DELETED a"});
  CHECK(log.end == "clean");
  CHECK(sim.send("GET", lamps).body == "404 page not found\n");
}

TEST_CASE("discovery offers only reads and deletes of a kind whose CRD is being deleted") {
  Simulation sim;
  const std::string definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const auto verbs = [&] { return sim.get("/apis/example.test/v1").tree()["resources"][0]["verbs"].dump(); };
  sim.send("POST", definitions, definition("None", ""));
  CHECK_THAT(verbs(), Catch::Contains("create"));
  sim.send("DELETE", definitions + "/lamps.example.test");
  CHECK(verbs() == R"(["delete","deletecollection","get","list","watch"])");
}

TEST_CASE("a restore brings back objects, kinds and versions, and breaks watches") {
  Simulation sim;
  const Object owner = sim.create("owner");
  sim.create("child", owned_by(owner));
  const auto backup = sim.server.back_up();
  const Object later = sim.create("later");
  sim.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition("None", ""));
  sim.send("DELETE", config_maps + "/owner");
  const WatchLog log(sim.watch());

  Simulation other({}, 2);
  Simulation& restored = GENERATE(true, false) ? sim : other;
  restored.server.restore(*backup);
  restored.executor.run_ready();
  CHECK(log.end == (&restored == &sim ? "broken" : ""));
  CHECK(restored.get(config_maps + "/owner").view() == owner.view());
  CHECK(restored.send("GET", config_maps + "/child").status == 200);
  CHECK(restored.send("GET", "/apis/example.test/v1/lamps").status == 404);
  CHECK(restored.create("later").resource_version() == later.resource_version());

  restored.send("DELETE", config_maps + "/owner");
  restored.executor.run_ready();
  CHECK(restored.send("GET", config_maps + "/child").status == 404);
}

TEST_CASE("bodies made to exhaust the server are refused") {
  Simulation sim;
  sim.create("a", R"(,"labels":{"k":"v"})");
  std::string doubling = "[";
  for (int i = 0; i < 100; ++i)
    doubling += fmt::format(R"({{"op":"copy","from":"/metadata","path":"/metadata/{}"}},)", i);
  doubling.back() = ']';
  const auto status = [&](const char* method, const std::string& path, const char* type,
                          const std::string& body) {
    return sim.server.handle({method, config_maps + path, {{"Content-Type", type}}, body}).status;
  };
  CHECK(status("PATCH", "/a", "application/json-patch+json", doubling) == 422);
  CHECK(status("POST", "", "application/json", std::string(100'000, '[') + std::string(100'000, ']')) == 400);
  CHECK(status("POST", "", "application/yaml", std::string(100'000, '[')) == 400);
  CHECK(status("POST", "", "application/vnd.kubernetes.protobuf", std::string("k8s\0\x12\xff\xff\x7f", 8)) ==
        400);
  CHECK(status("GET", "/%z", "", "") == 400);
}

TEST_CASE("a custom object too deep to be read back in a list is refused") {
  Simulation sim;
  sim.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition("None", ""));
  const auto create = [&](std::size_t depth) {
    return sim
        .send("POST", "/apis/example.test/v1/lamps",
              R"({"apiVersion":"example.test/v1","kind":"Lamp","metadata":{"name":"a"},"k":)" +
                  std::string(depth, '[') + std::string(depth, ']') + "}")
        .status;
  };
  CHECK(create(201) == 400);
  CHECK(create(200) == 201);
}

TEST_CASE("a refusal never quotes a Secret's value") {
  Simulation sim;
  const std::string body = GENERATE(R"({"metadata":{"name":"a"},"data":{"k":"hunter2!"}})",
                                    R"({"metadata":{"name":"a"},"stringData":{"bad key":"hunter2"}})",
                                    R"({"stringData":{"k":hunter2}})");
  const HttpResponse response = sim.send("POST", "/api/v1/namespaces/default/secrets", body);
  CHECK(response.status >= 400);
  CHECK_THAT(response.body, !Catch::Contains("hunter2") && !Catch::Contains("aHVudGVy"));
}

TEST_CASE("a field's name cannot break out of a warning") {
  Simulation sim;
  const HttpResponse response = sim.send("POST", config_maps, R"({"metadata":{"name":"a"},"x\r\ny\"":1})");
  CHECK(find_header(response.headers, "Warning") == R"(299 - "unknown field \"x  y\"\"")");
}

TEST_CASE("writes from several threads are all stored") {
  struct StillExecutor final : Executor {
    void post(Job /*job*/) override { FAIL("plain writes need no job"); }
    Handle after(Duration /*delay*/, Job /*job*/) override { return {}; }
    void offload(Job /*job*/) override {}
    Instant now() const override { return {}; }
    MicroTime wall_time() const override { return {}; }
    std::uint64_t random() override { return ++count; }
    std::atomic<std::uint64_t> count;
  } executor;
  ApiServer server(executor);
  {
    std::vector<std::jthread> threads(4);
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      threads[thread] = std::jthread([&server, thread] {
        for (int i = 0; i < 100; ++i) {
          server.handle(
              {"POST", config_maps, {}, fmt::format(R"({{"metadata":{{"name":"{}-{}"}}}})", thread, i)});
        }
      });
    }
  }
  const Object page = Object::parse(server.handle({.target = config_maps + "?limit=1"}).body);
  CHECK(page.metadata()["remainingItemCount"].integer() == 399);
}

}  // namespace
}  // namespace troupe::sim
