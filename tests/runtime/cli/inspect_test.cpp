// `troupe status`, `troupe why`, the status page and `--once`, against a manager on the sandbox.
#include <fmt/format.h>
#include <unistd.h>

#include <troupe/k8s/auth/live_network.hpp>

#include "tests/runtime/cli/api.hpp"
#include "tests/support/http.hpp"

namespace troupe::test {
namespace {

const std::string markup = "<img src=x>\x1b[2J";

struct WithWidgets {
  WithWidgets() {
    api.install_widget_crd();
    api.add_widget("good");
  }

  Sandbox sandbox;
  Api api{sandbox.kubeconfig()};
};

struct Inspected : WithWidgets {
  Inspected() {
    api.apply(R"({apiVersion: bench.example.com/v1, kind: Widget, metadata: {name: bad},
                  spec: {image: throw, args: ["<img src=x>\e[2J"]}})");
    REQUIRE(api.becomes_ready("good"));
    REQUIRE(eventually([&] { return ask({"status"}).output.contains("as ordered"); }));
  }
  Finished ask(const Words& words) const {
    return run(Words{troupe_program} + words + Words{"--admin", address});
  }
  std::string page(const std::string& fragment) const {
    const TempDir profile;
    Words command{"chromium",
                  "--headless",
                  "--disable-gpu",
                  "--disable-quic",
                  "--no-first-run",
                  "--disable-background-networking",
                  "--disable-component-update",
                  "--disable-sync",
                  "--user-data-dir=" + profile.path().string(),
                  "--virtual-time-budget=1500",
                  "--dump-dom",
                  "http://" + address + "/" + fragment};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    return run(command).output;
  }

  ManagerProcess manager{Words{puppet_program} + on(sandbox.kubeconfig())};
  std::string address = fmt::format("127.0.0.1:{}", manager.port("admin"));
};

TEST_CASE_METHOD(Inspected, "Status names the families, their caches and the failing objects") {
  const auto status = ask({"status"}).output;
  CHECK_THAT(status, Contains("puppet  running  true") && Contains("Widget=2 ConfigMap=1"));
  CHECK_THAT(status, Contains("default/bad") && !Contains("default/good") && !Contains("\x1b"));
  const auto json = Object::parse(ask({"status", "-o", "json"}).output);
  CHECK(json["failing"]["items"].elements().begin()->operator[]("error").is("as ordered" + markup));
}

TEST_CASE_METHOD(Inspected,
                 "Asking works in a manager's own environment, and after a flag whose value is a path") {
  const TempDir folder;
  const StringMap environment{{"TROUPE_CONFIG", folder.write("manager.yaml", "leader-elect: true")},
                              {"TROUPE_ADMIN", address}};
  CHECK_THAT(run({troupe_program, "status"}, "", {.environment = environment}).output,
             Contains("default/bad"));
  CHECK_THAT(ask({"why", "--config", folder.write("why.yaml", "namespace: default"), "widget/good"}).output,
             Contains("default/good"));
}

TEST_CASE_METHOD(Inspected,
                 "Why gives an object's passes with their causes, reads and writes, and its next timer") {
  api.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: good}, data: {extra: hush}}");
  REQUIRE(
      eventually([&] { return ask({"why", "widgets/good"}).output.contains("wrote     update ConfigMap"); }));
  CHECK_THAT(ask({"why", "-n", "default", "Widget/good"}).output,
             Contains("woken by  ConfigMap default/good changed") &&
                 Contains("read      ConfigMap default/good") &&
                 Contains("wrote     create ConfigMap default/good") && !Contains("hush"));
  CHECK(eventually([&] { return ask({"why", "widget/bad"}).output.contains("is failing; next pass in"); }));
  for (const auto& absent : {Words{"why", "widget/good", "-n", "other"}, Words{"why", "pod/good"}})
    CHECK_THAT(ask(absent).errors, Contains("no controller here knows"));
  CHECK(ask({"why", "good"}).status == 2);
}

TEST_CASE_METHOD(Inspected, "The admin listener only reads, and only under a loopback name") {
  LiveExecutor executor;
  const auto admin = LiveNetwork(executor, {}).connect({.server = "http://" + address});
  CHECK(fetch(*admin, {.method = "POST", .target = "/api/status"}).status == 405);
  CHECK(fetch(*admin, {.target = "/api/why"}).status == 400);
  CHECK_THAT(fetch(*admin, {.target = "/api/objects?search=default%2Fgo"}).body, Contains(R"("total":1)"));
  const auto* get =
      "import sys, http.client as h; c = h.HTTPConnection(sys.argv[1]);"
      "c.request('GET', '/', headers={'Host': sys.argv[2]}); print(c.getresponse().status)";
  CHECK(run({"python3", "-c", get, address, "rebound.example.com"}).output == "403\n");
  CHECK(run({"python3", "-c", get, address, "localhost:9"}).output == "200\n");

  manager.signal(SIGTERM);
  REQUIRE(manager.wait() == 0);
  CHECK_THAT(ask({"status"}).errors, Contains("no manager answers at " + address));
}

TEST_CASE_METHOD(Inspected,
                 "The status page shows supervisors, objects and a timeline, with users' text as text") {
  CHECK_THAT(page("#kind=Widget&namespace=default&name=good"),
             Contains("puppet: running") && Contains(">default/bad</a>") &&
                 Contains("create ConfigMap default/good") && Contains("as ordered&lt;img src=x&gt;") &&
                 !Contains("<img"));
}

TEST_CASE_METHOD(WithWidgets,
                 "A single dry run ends with 3 while something would change, and with 0 once nothing would") {
  const auto program = Words{puppet_program} + on(sandbox.kubeconfig());
  const auto before = run(program + Words{"--dry-run", "--once"});
  CHECK(before.status == 3);
  CHECK_THAT(before.output, Contains("would update Widget default/good status on hub\n") &&
                                Contains(R"(+ status.phase: "Ready")") &&
                                Contains("2 would-be changes, 0 failing"));
  {
    const ManagerProcess manager(program);
    REQUIRE(api.becomes_ready("good"));
  }
  CHECK(run(program + Words{"--dry-run", "--once"}).status == 0);
  api.add_widget("bad", "throw");
  const auto failing = run(program + Words{"--dry-run", "--once"});
  CHECK(failing.status == 1);
  CHECK_THAT(failing.output, Contains("1 failing"));
  CHECK(run(program + Words{"--once"}).status == 2);
}

}  // namespace
}  // namespace troupe::test
