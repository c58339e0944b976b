#include <fmt/format.h>

#include <troupe/actors/core/supervision/host.hpp>

#include "tests/actors/core/rig.hpp"
#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {
namespace {

using Catch::Contains;

const Kind role{"rbac.authorization.k8s.io/v1", "Role"};
const Kind core_event{"events.k8s.io/v1", "Event"};

void put_namespace(testing::TestCluster& cluster, const std::string& name, const StringMap& labels = {}) {
  cluster.apply(
      {{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", name}, {"labels", labels}}}});
}

std::string refusals(testing::TestCluster& cluster) {
  std::string notes;
  for (const auto& event : cluster.list(core_event)) {
    if (event["reason"].is("OutOfReach")) notes += event["note"].string() + "\n";
  }
  return notes;
}

/// A dynamic controller that runs whatever the test gives it, as the Gadget "g" of a namespace.
struct Confined : Rig {
  using Request = std::function<Task<>(Context&)>;

  explicit Confined(Reach reach = {}) {
    control([this](Context& ctx, const Gadget&) -> Task<Outcome> {
      if (const auto asked = std::exchange(request, nullptr)) {
        const auto result = co_await attempt(asked(ctx));
        verdict =
            result || result.error().kind() != ErrorKind::out_of_reach ? "allowed" : result.error().what();
      }
      co_return done();
    }).dynamic(reach);
    put_namespace(hub, "other");
  }

  /// "allowed", or why it is out of reach.
  std::string judge(Request asked) {
    request = std::move(asked);
    verdict.clear();
    hub.apply({{"apiVersion", Gadget::kind.api_version},
               {"kind", "Gadget"},
               {"metadata", {{"name", "g"}}},
               {"spec", {{"size", ++serial}}}});
    REQUIRE(sim.run_until([this] { return !verdict.empty(); }));
    return verdict;
  }
  std::string read(const Kind& kind, const Key& key) {
    return judge([=](Context& ctx) -> Task<> { co_await ctx.fetch(kind, key); });
  }
  std::string create(const Kind& kind, const Key& key, const StringMap& labels = {}) {
    return judge([=](Context& ctx) -> Task<> {
      co_await ctx.create({{"apiVersion", kind.api_version},
                           {"kind", kind.name},
                           {"metadata", {{"namespace", key.ns}, {"name", key.name}, {"labels", labels}}}});
    });
  }
  std::string call(const std::string& url) {
    return judge([=](Context& ctx) -> Task<> { co_await ctx.http(url); });
  }

  Request request;
  std::string verdict;
  int serial = 0;
};

CLUSTER_SCENARIO("A dynamic controller acts in another namespace only while that is labelled to accept it") {
  auto& hub = scenario.cluster();
  const auto other = scenario.ns() + "-other";
  const auto label = "accept.troupe.internal/" + scenario.ns();
  put_namespace(hub, other);
  hub.create(ConfigMap{.metadata = {.name = "c", .ns = other}});
  const auto target = [&] { return hub.get(kinds::config_map, {other, "c"})["data"]["text"].string(); };
  const auto ask_for = [&](const std::string& text) {
    hub.patch(Gadget::kind, {.name = "g"}, {{"spec", {{"text", text}}}});
  };

  Family family("reach", {.scheduling = {.back_off = {.max = 200ms}},
                          .extra_rights = {{"", {"configmaps"}, {"get", "patch"}}}});
  family
      .controller<Gadget>("gadget",
                          [other](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
                            const auto found = co_await ctx.fetch(kinds::config_map, {other, "c"});
                            if (found) co_await ctx.patch(*found, {{"data", {{"text", gadget.spec.text}}}});
                            co_return done();
                          })
      .dynamic();
  scenario.install({open_gadget_crd()});
  scenario.watch_namespaces({scenario.ns(), other});
  hub.create(Gadget{.metadata = {.name = "g"}, .spec = {.text = "first"}});
  scenario.start({family});
  EVENTUALLY(refusals(hub).contains(label + "=true"));
  CHECK(target().empty());

  put_namespace(hub, other, {{label, "true"}});
  EVENTUALLY(target() == "first");

  put_namespace(hub, other, {{label, "false"}});
  const auto failures = scenario.logs().size();
  ask_for("second");
  EVENTUALLY(scenario.logs().substr(failures).contains("has not accepted"));
  CHECK(target() == "first");
  hub.remove(Gadget::kind, {.name = "g"});
}

TEST_CASE_METHOD(Confined, "No sort of request leaves the namespace, and a refused one is not sent") {
  const auto theirs = hub.create(ConfigMap{.metadata = {.name = "c", .ns = "other"}}).metadata.origin;
  const Json wanted{{"apiVersion", "v1"},
                    {"kind", "ConfigMap"},
                    {"metadata", {{"namespace", "other"}, {"name", "c"}}},
                    {"data", {{"k", "v"}}}};
  const std::vector<Request> requests{
      [&](Context& ctx) -> Task<> { co_await ctx.fetch(kinds::config_map, theirs.key()); },
      [&](Context& ctx) -> Task<> { co_await ctx.fetch_list(kinds::config_map, {.ns = "other"}); },
      [&](Context& ctx) -> Task<> { co_await ctx.fetch_list(kinds::config_map, {.ns = ""}); },
      [&](Context& ctx) -> Task<> { co_await ctx.create(wanted); },
      [&](Context& ctx) -> Task<> { co_await ctx.create_if_absent(wanted); },
      [&](Context& ctx) -> Task<> { co_await ctx.apply(wanted); },
      [&](Context& ctx) -> Task<> { co_await ctx.update(theirs, wanted); },
      [&](Context& ctx) -> Task<> { co_await ctx.patch(theirs, {{"data", {{"k", "v"}}}}); },
      [&](Context& ctx) -> Task<> { co_await ctx.remove(theirs); },
      [&](Context& ctx) -> Task<> { co_await ctx.remove(kinds::config_map, theirs.key()); },
      [&](Context& ctx) -> Task<> { co_await ctx.fetch(kinds::namespace_, "other"); }};
  start();
  for (const auto& each : requests) CHECK_THAT(judge(each), Contains("refused to"));
  CHECK_THAT(sim.trace(), !Contains("/configmaps"));
  CHECK(read(kinds::config_map, {"absent", "c"}).contains("accept.troupe.internal/default=true"));
  CHECK(read(kinds::config_map, {"default", "c"}) == "allowed");
}

TEST_CASE_METHOD(Confined, "A label opens nothing outside the watched namespaces, and nothing to a third") {
  put_namespace(hub, "other", {{"accept.troupe.internal/default", "true"}});
  put_namespace(hub, "third", {{"accept.troupe.internal/other", "true"}});
  start({.namespaces = {"default", "third"}});
  CHECK_THAT(read(kinds::secret, {"other", "s"}), Contains("--watch-namespaces"));
  CHECK_THAT(read(kinds::secret, {"third", "s"}), Contains("has not accepted default"));
}

TEST_CASE_METHOD(Confined,
                 "Cluster-scoped objects, and those beyond the edit role, need an administrator's list") {
  start({.allow_targets = {"Node/worker", "LimitRange"}});
  CHECK(read(kinds::node, {"default", "worker"}) == "allowed");
  CHECK_THAT(read(kinds::node, {"default", "master"}), Contains("add Node to --allow-targets"));
  CHECK_THAT(create(kinds::namespace_, {"", "new"}), Contains("add Namespace to"));
  CHECK_THAT(read(role, {"default", "r"}), Contains("add Role.rbac.authorization.k8s.io to"));
  CHECK(read({"v1", "ResourceQuota"}, {"default", "q"}) == "allowed");
  CHECK_THAT(create({"v1", "ResourceQuota"}, {"default", "q"}), Contains("beyond the edit role"));
  CHECK_THAT(create(kinds::endpoints, {"default", "e"}), Contains("beyond the edit role"));
}

TEST_CASE_METHOD(Confined, "An author who may patch Namespaces cannot make one accept its own") {
  start({.namespaces = {"default", "other"}, .allow_targets = {"Namespace"}});
  const auto other = hub.get(kinds::namespace_, {.name = "other"});
  const auto label = [&](const std::string& key) {
    return judge([&](Context& ctx) -> Task<> {
      co_await ctx.patch(other, {{"metadata", {{"labels", {{key, "true"}}}}}}, {.guarded = false});
    });
  };
  CHECK(label("tuned") == "allowed");
  CHECK_THAT(label("accept.troupe.internal/default"), Contains("only its owner"));
  CHECK_THAT(read(kinds::namespace_, {"", "kube-system"}), Contains("--watch-namespaces"));
}

TEST_CASE("A namespace that a controller made acts as its maker, and an existing one cannot be claimed") {
  Confined rig({.makes_namespaces = true});
  rig.start();
  CHECK(rig.create(kinds::namespace_, {"", "made"}, {{"troupe.internal/made-for", "other"}}) == "allowed");
  CHECK(rig.hub.get(kinds::namespace_, {.name = "made"}).label("troupe.internal/made-for") == "default");
  CHECK(rig.create(role, {"made", "r"}) == "allowed");
  CHECK(rig.hub.get(role, {"made", "r"}));
  CHECK_THAT(rig.create(role, {"default", "r"}), Contains("beyond the edit role"));

  rig.create(kinds::namespace_, {"", "other"});
  CHECK_THAT(rig.create(role, {"other", "r"}), Contains("has not accepted"));
  const auto other = rig.hub.get(kinds::namespace_, {.name = "other"});
  CHECK_THAT(rig.judge([&](Context& ctx) { return ctx.remove(other); }), Contains("cluster-scoped"));

  put_namespace(rig.hub, "billing", {{"accept.troupe.internal/made", "true"}});
  rig.hub.use_namespace("made");
  CHECK_THAT(rig.read(kinds::secret, {"billing", "s"}), Contains("has not accepted default"));
  CHECK(rig.read(kinds::secret, {"default", "s"}) == "allowed");
  auto claim = rig.hub.get(kinds::namespace_, {.name = "made"}).tree()["metadata"];
  rig.hub.use_namespace("forger");
  rig.hub.patch(
      kinds::namespace_, {.name = "forger"},
      {{"metadata",
        {{"labels", {{"troupe.internal/made-for", "default"}}}, {"annotations", claim["annotations"]}}}});
  CHECK_THAT(rig.read(kinds::secret, {"default", "s"}), Contains("Troupe did not make it"));
  CHECK_THAT(rig.create(kinds::namespace_, {"", "offspring"}), Contains("Troupe did not make it"));
  rig.hub.use_namespace("other");
  CHECK_THAT(rig.read(kinds::secret, {"made", "s"}), Contains("has not accepted other"));
}

TEST_CASE_METHOD(Confined, "A dry run lists what is out of reach") {
  Lines listed;
  start({.dry_run = true}).host().on_dry_run = [&](const RehearsedWrite& write) {
    listed.push_back(write.description + ": " + write.refusal);
  };
  read(kinds::secret, {"other", "s"});
  REQUIRE(listed.size() == 1);
  CHECK_THAT(listed.front(), Contains("refuse to read Secret other/s for Gadget default/g") &&
                                 Contains("accept.troupe.internal/default=true"));
}

TEST_CASE_METHOD(Confined, "A URL reaches no link-local address and no listener of Troupe's, by any name") {
  Lines reached;
  const auto host =
      GENERATE(as<std::string>(), "169.254.169.254", "[fe80::1]", "[::ffff:169.254.0.1]",
               "[64:ff9b::a9fe:a9fe]", "[fd00:ec2::254]", "100.100.100.200", "sly.test", "127.0.0.1:8082",
               "127.9.9.9:8082", "0.0.0.0:8082", "[::1]:8082", "self.test:8082");
  sim.resolve("sly.test", {"192.0.2.1", "169.254.169.254"});
  sim.resolve("self.test", {"127.0.0.1"});
  sim.resolve("fair.test", {"192.0.2.1"});
  for (const std::string& each : Lines{host, "fair.test:8082", "127.0.0.1:9090"}) {
    sim.serve("http://" + each, [&reached, each, host](const HttpRequest&) {
      reached.push_back(each);
      return HttpResponse{.status = 302, .headers = {{"Location", "http://" + host}}};
    });
  }
  start().host().own_ports = {8082};
  CHECK_THAT(call("http://" + host + "/latest?key=hush"), Contains("refused to call") && !Contains("hush"));
  CHECK(call("http://fair.test:8082") == "allowed");
  CHECK(call("http://127.0.0.1:9090") == "allowed");
  CHECK(reached == Lines{"fair.test:8082", "127.0.0.1:9090"});
}

TEST_CASE_METHOD(Rig, "A projected object is loaded once for each version, however many read it") {
  StringMap seen;
  control([&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    const auto whole = co_await ctx.load(kinds::config_map, "used");
    seen[gadget.metadata.name] = whole ? (*whole)["data"]["k"].string() : "absent";
    co_return done();
  }).reads(kinds::config_map, {.projection = {"metadata.resourceVersion"}});
  const auto fetches = [&] {
    const auto trace = sim.trace();
    return std::ranges::count_if(split(trace, '\n'), [](auto line) { return line.contains("/configmaps/"); });
  };
  put_config("used", {{"k", "1"}});
  put_config("unused", {{"k", "1"}});
  for (const auto* name : {"a", "b", "c"}) add_gadget(name);
  start();
  sim.settle();
  CHECK(seen == StringMap{{"a", "1"}, {"b", "1"}, {"c", "1"}});
  CHECK(fetches() == 1);

  put_config("used", {{"k", "2"}});
  put_config("unused", {{"k", "2"}});
  calm();
  CHECK(seen == StringMap{{"a", "2"}, {"b", "2"}, {"c", "2"}});
  CHECK(fetches() == 2);
  hub.remove(kinds::config_map, {.name = "used"});
  calm();
  CHECK(seen["a"] == "absent");
}

}  // namespace
}  // namespace troupe::test
