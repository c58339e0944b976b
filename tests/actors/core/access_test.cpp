#include <troupe/actors/core/cache/cache.hpp>

#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const Kind gizmo{"test.example.com/v1", "Gizmo"};

Json gizmo_crd() {
  auto crd = open_gadget_crd();
  crd["metadata"]["name"] = "gizmos.test.example.com";
  crd["spec"]["names"] = {{"kind", "Gizmo"}, {"plural", "gizmos"}};
  return crd;
}

Json node(const std::string& zone) {
  return {
      {"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", {{"name", "n"}, {"labels", {{"zone", zone}}}}}};
}

}  // namespace

TEST_CASE_METHOD(Rig, "An undeclared access is refused with the line to add") {
  auto& controller = control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (gadget.spec.text == "get") ctx.get<Secret>("s");
    if (gadget.spec.text == "fetch") co_await ctx.fetch<Secret>("s");
    if (gadget.spec.text == "apply") co_await ctx.apply(ConfigMap{.metadata = {.name = "c"}});
    co_return done();
  });
  controller.reads(kinds::config_map).writes(kinds::config_map, Writes::update);
  const auto [what, line] = GENERATE(table<std::string, std::string>(
      {{"get", R"(add .reads({"v1", "Secret"}))"},
       {"fetch", R"(add .reads({"v1", "Secret"}, {.live = true}))"},
       {"apply", R"(add .writes({"v1", "ConfigMap"}, Writes::create | Writes::patch))"}}));
  add_gadget("g", {.text = what});
  start();
  sim.advance(1min);
  CHECK_THAT(last_error(), Contains(line));
  CHECK(passes.size() == 1);
  CHECK(sim.take_writes().empty());
}

TEST_CASE("Declarations that cannot work are refused when they are made") {
  Rig rig;
  auto& controller = rig.control(nullptr);
  CHECK_THROWS_WITH(rig.control(nullptr), Contains("two controllers"));
  CHECK_THROWS_WITH(controller.reads(kinds::pod, {.selector = "a b"}), Contains("Pod"));
  CHECK_THROWS_WITH(controller.reads(kinds::secret, {.selector = "a"}).owns(kinds::secret, {.selector = "b"}),
                    Contains("two different views"));
  CHECK_THROWS_WITH(controller.finalizer("plain", nullptr), Contains("example.com/name"));
  controller.on_shards();
  CHECK_THROWS_WITH(rig.start(), Contains("shards"));
}

TEST_CASE_METHOD(Rig,
                 "A change outside a projection wakes nobody, and a projected object cannot be replaced") {
  Lines zones;
  control([&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    const auto found = ctx.get(kinds::node, "n").value_or(Object());
    zones.emplace_back(found.label("zone").value_or(""));
    if (found["status"] || found["spec"]) throw Error("more than labels");
    if (gadget.spec.text == "update") co_await ctx.update(found, node("z"));
    if (gadget.spec.text == "patch")
      co_await ctx.patch(found, {{"metadata", {{"labels", {{"seen", "yes"}}}}}});
    co_return done();
  })
      .reads(kinds::node, {.projection = {"metadata.labels"}})
      .writes(kinds::node);
  hub.apply(node("a"));
  add_gadget("g");
  start();
  hub.patch(kinds::node, {.name = "n"}, {{"spec", {{"unschedulable", true}}}});
  calm();
  hub.apply(node("b"));
  calm();
  CHECK(zones == Lines{"a", "b"});
  CHECK(last_error().empty());

  set_text("g", "update");
  calm();
  CHECK_THAT(last_error(), Contains("projection"));
  set_text("g", "patch");
  sim.settle();
  CHECK(sim.take_write_lines() == Lines{"patch Node n"});
  CHECK(hub.get(kinds::node, {.name = "n"})["spec"]["unschedulable"].boolean() == true);
}

TEST_CASE_METHOD(Rig, "A miss in a filtered cache is not taken for absence") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.apply(ConfigMap{.metadata = {.name = "c", .labels = {{"app", "test"}}}});
    co_return done();
  }).owns(kinds::config_map, {.selector = "app=test"});
  put_config("c", {{"k", "a user's"}});
  add_gadget("g");
  start();
  CHECK_THAT(last_error(), Contains("already exists"));
  CHECK(sim.take_writes().empty());
}

TEST_CASE_METHOD(Rig, "Caches are shared when their views match, and dropped with their last user") {
  const auto idle = [](Context&, const Gadget&) -> Task<Outcome> { co_return done(); };
  control(idle, "one").reads(kinds::config_map).reads(kinds::secret, {.live = true});
  Family other("other");
  other.controller<Gadget>("two", idle).reads(kinds::config_map);
  other.controller<Gadget>("three", idle).reads(kinds::config_map, {.selector = "a=b"});
  auto& both = sim.run({family, other});
  calm();
  CHECK(hub.server().open_watches() == 3);
  both.manager().stop();
  calm();
  CHECK(hub.server().open_watches() == 0);
}

TEST_CASE_METHOD(Rig, "A dynamic controller reaches any kind, live") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (const auto target = co_await ctx.fetch({"v1", gadget.spec.text}, "c")) {
      co_await ctx.patch(*target, {{"data", {{"k", "patched"}}}});
    }
    co_return done();
  }).dynamic();
  put_config("c", {{"k", "1"}});
  add_gadget("g", {.text = "ConfigMap"});
  start();
  sim.settle();
  CHECK(sim.take_write_lines() == Lines{"patch ConfigMap default/c"});
  CHECK(hub.server().open_watches() == 1);
}

TEST_CASE_METHOD(Rig, "An optional kind may come and go") {
  Lines seen;
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    const auto state = ctx.serves(gizmo) ? std::to_string(ctx.list(gizmo).size()) : "unserved";
    if (seen.empty() || seen.back() != state) seen.push_back(state);
    co_return done();
  }).reads(gizmo, {.optional = true});
  add_gadget("g");
  start();
  sim.advance(10min);
  hub.apply(gizmo_crd());
  hub.create({{"apiVersion", gizmo.api_version}, {"kind", "Gizmo"}, {"metadata", {{"name", "z"}}}});
  sim.advance(30s);
  CHECK(seen == Lines{"unserved", "1"});
  hub.remove(kinds::custom_resource_definition, {.name = "gizmos.test.example.com"});
  sim.advance(1min);
  CHECK(seen.back() == "unserved");
}

TEST_CASE_METHOD(Rig, "A required kind that vanishes fails the passes that read it, until it is back") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    ctx.list(gizmo);
    co_return done();
  }).reads(gizmo);
  hub.apply(gizmo_crd());
  add_gadget("g");
  start();
  hub.remove(kinds::custom_resource_definition, {.name = "gizmos.test.example.com"});
  sim.advance(1min);
  set_text("g", "edited");
  sim.advance(1h);
  CHECK_THAT(last_error(), Contains("does not serve Gizmo"));
  hub.apply(gizmo_crd());
  sim.advance(31s);
  CHECK(manager->host().history.recent().back().result == PassResult::done);
}

TEST_CASE("One namespace that stops being served takes nothing from the others") {
  Cache cache({.kind = kinds::config_map, .namespaces = {"a", "b"}});
  const auto list = [&](const std::string& ns) {
    Store::Objects objects;
    cache.stage(objects, to_object(ConfigMap{.metadata = {.name = "c", .ns = ns, .resource_version = "5"}}));
    cache.listed(ns, std::move(objects), "5", cache.timeline().era(), true);
  };
  list("a");
  list("b");
  cache.set_unserved("a");
  CHECK(cache.state() == CacheState::unserved);
  list("a");
  CHECK(cache.state() == CacheState::synced);
  CHECK(cache.size() == 2);
}

TEST_CASE_METHOD(Rig, "A namespace's view of a cluster-wide object is woken when that changes") {
  family
      .key_controller(
          "view", kinds::node,
          [&](Context& ctx, const Key& key) -> Task<Outcome> {
            if (!key.ns.empty())
              passes.emplace_back(ctx.get(kinds::node, key).value_or(Object()).label("zone").value_or(""));
            co_return done();
          })
      .start_with({"default", "n"});
  hub.apply(node("a"));
  start();
  hub.apply(node("b"));
  calm();
  CHECK(passes == Lines{"a", "b"});
}

TEST_CASE_METHOD(Rig, "A family whose required kind is missing fails by name, and the others run") {
  const auto idle = [](Context&, const Gadget&) -> Task<Outcome> { co_return done(); };
  control(idle);
  Family needy("needy");
  needy.controller<Gadget>("needy", idle).reads(gizmo);
  add_gadget("g");
  auto& both = sim.run({family, needy});
  sim.advance(10s);
  const auto statuses = both.manager().families();
  CHECK(statuses[0].phase == FamilyStatus::Phase::running);
  CHECK(statuses[1].phase == FamilyStatus::Phase::failed);
  CHECK_THAT(statuses[1].problem, Contains("Gizmo (test.example.com/v1)"));
  CHECK(passes == Lines{"g"});
}

TEST_CASE_METHOD(Rig, "Only the listed namespaces are watched, and a read outside them is an error") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (!ctx.get(kinds::node, "n")) throw Error("no node");
    if (!gadget.spec.text.empty()) ctx.get<Gadget>({gadget.spec.text, "x"});
    co_return done();
  }).reads(kinds::node);
  hub.apply(node("a"));
  for (const auto* ns : {"three", "two", "one"}) {
    hub.use_namespace(ns);
    add_gadget(ns);
  }
  start({.namespaces = {"one", "two"}});
  CHECK(passes == Lines{"one", "two"});
  CHECK(hub.server().open_watches() == 3);
  CHECK(last_error().empty());
  set_text("one", "three");
  calm();
  CHECK_THAT(last_error(), Contains(R"(not in "three")"));
}
