// What each write does, on simulated and on real clusters.
#include "tests/actors/core/rig.hpp"
#include "tests/support/scenario/scenario.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

void start(Scenario& scenario, Reconcile reconcile, const std::function<void(Controller&)>& declare,
           FamilyOptions options = {}) {
  scenario.install({open_gadget_crd()});
  Family family("gadgets", std::move(options));
  declare(family.controller<Gadget>("gadget", std::move(reconcile)));
  scenario.start({family});
}

void owns_config_maps(Controller& controller) { controller.owns(kinds::config_map); }

Gadget add_gadget(Scenario& scenario, std::string text = "") {
  scenario.install({open_gadget_crd()});
  return scenario.cluster().create(Gadget{.metadata = {.name = "g"}, .spec = {.text = std::move(text)}});
}

void set_text(Scenario& scenario, const std::string& text) {
  scenario.cluster().patch(Gadget::kind, {.name = "g"}, {{"spec", {{"text", text}}}});
}

Object gadget(Scenario& scenario) { return scenario.cluster().get(Gadget::kind, {.name = "g"}); }
Object config(Scenario& scenario) { return scenario.cluster().get(kinds::config_map, {.name = "c"}); }
std::string keys(Scenario& scenario) {
  std::string names;
  const auto stored = config(scenario);
  for (const auto& member : stored["data"].members()) names += member.name.string();
  return names;
}

/// A key for each letter of the Gadget's text.
Task<Outcome> apply_letters(Context& ctx, const Gadget& gadget) {
  ConfigMap wanted{.metadata = {.name = "c"}};
  for (const char letter : gadget.spec.text) wanted.data[std::string(1, letter)] = "1";
  co_await ctx.apply(wanted, gadget.spec.size == 1 ? Ownership::adopt : Ownership::own);
  co_return done();
}

void check_that_a_restart_writes_nothing(Scenario& scenario) {
  scenario.settle();
  scenario.take_writes();
  scenario.restart();
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{});
}

}  // namespace

CLUSTER_SCENARIO(
    "An apply is sent only for a change, also after a restart, and removes what is no longer wanted") {
  const auto owner = add_gadget(scenario, "ab");
  start(scenario, apply_letters, owns_config_maps);
  EVENTUALLY(keys(scenario) == "ab");
  CHECK(config(scenario).controller()["uid"].string() == owner.metadata.uid);
  scenario.cluster().patch(kinds::config_map, {.name = "c"}, {{"data", {{"z", "someone else's"}}}});
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{"hub: patch ConfigMap c"});
  check_that_a_restart_writes_nothing(scenario);

  set_text(scenario, "a");
  EVENTUALLY(keys(scenario) == "az");
}

CLUSTER_SCENARIO("The server's defaults and its spelling of quantities cause no further write") {
  add_gadget(scenario);
  const auto reconcile = [](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.apply(parse_yaml(R"(
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: d}
      spec:
        replicas: 0
        selector: {matchLabels: {app: d}}
        template:
          metadata: {labels: {app: d}}
          spec:
            containers:
            - name: main
              image: example/app
              ports: [{containerPort: 80}]
              env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
              resources: {limits: {cpu: 0.5, memory: 1024Mi}})"));
    co_return done();
  };
  start(scenario, reconcile, [](Controller& controller) { controller.owns(kinds::deployment); });
  EVENTUALLY(scenario.cluster().get(kinds::deployment, {.name = "d"}));
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{"hub: patch Deployment d"});
  check_that_a_restart_writes_nothing(scenario);
}

CLUSTER_SCENARIO("A field that the server prunes is written once, not in a loop") {
  add_gadget(scenario);
  const auto reconcile = [](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.create_if_absent(ConfigMap{.metadata = {.name = "c"}});
    const auto stored = ctx.get(kinds::config_map, "c").value_or(Object());
    auto edited = stored.tree();
    edited["unknown"] = true;
    co_await ctx.update(stored, edited);
    co_return after(100ms);
  };
  start(scenario, reconcile, owns_config_maps);
  EVENTUALLY(config(scenario));
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{"hub: create ConfigMap c", "hub: update ConfigMap c"});
}

CLUSTER_SCENARIO("Typed writes keep the fields that the struct does not know") {
  add_gadget(scenario);
  scenario.cluster().patch(Gadget::kind, {.name = "g"}, {{"spec", {{"future", 1}}}});
  scenario.cluster().patch(Gadget::kind, {.name = "g"}, {{"status", {{"neighbour", 2}, {"note", "old"}}}},
                           "status");
  const auto reconcile = [](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    auto edited = gadget;
    edited.spec.size = 5;
    co_await ctx.update(edited);
    co_await ctx.set_status(gadget, {.phase = "Ready"});
    co_return done();
  };
  start(scenario, reconcile, [](Controller& controller) { controller.writes(Gadget::kind, Writes::update); });
  EVENTUALLY(gadget(scenario)["status"]["phase"].is("Ready"));
  CHECK(gadget(scenario).tree()["spec"] == Json{{"future", 1}, {"size", 5}});
  CHECK(gadget(scenario).tree()["status"] == Json{{"neighbour", 2}, {"phase", "Ready"}});
  check_that_a_restart_writes_nothing(scenario);
}

CLUSTER_SCENARIO("A user's namesake is left alone unless it is adopted") {
  add_gadget(scenario, "a");
  scenario.cluster().create(ConfigMap{.metadata = {.name = "c"}, .data = {{"u", "1"}}});
  start(scenario, apply_letters, owns_config_maps);
  EVENTUALLY(scenario.logs().contains("already exists and was not made by this controller"));
  CHECK(scenario.take_write_lines() == Lines{});
  scenario.cluster().edit<Gadget>("g", [](Gadget& edited) { edited.spec.size = 1; });
  EVENTUALLY(keys(scenario) == "au");
  CHECK(config(scenario).controller()["name"].is("g"));
}

CLUSTER_SCENARIO("The child of another object of the same name is neither changed nor deleted") {
  // Its owner is held in being, so that the garbage collector leaves it.
  const auto anchor = scenario.cluster().create(Secret{.metadata = {.name = "anchor"}});
  add_gadget(scenario, "a");
  scenario.cluster().create(
      ConfigMap{.metadata = {.name = "c",
                             .owner_references = {{"v1", "Secret", "anchor", anchor.metadata.uid, true}}}});
  const auto reconcile = [](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    co_await ctx.remove(kinds::config_map, "c");
    co_return co_await apply_letters(ctx, gadget);
  };
  start(scenario, reconcile, owns_config_maps);
  EVENTUALLY(scenario.logs().contains("is controlled by another object"));
  CHECK(scenario.take_write_lines() == Lines{});
}

CLUSTER_SCENARIO("A replaced operator's fields are taken over, so that an apply can remove them") {
  const auto owner = add_gadget(scenario, "a");
  const OwnerReference reference{Gadget::kind.api_version, "Gadget", "g", owner.metadata.uid, true, true};
  scenario.cluster().create(ConfigMap{.metadata = {.name = "c", .owner_references = {reference}},
                                      .data = {{"a", "1"}, {"b", "1"}}});
  start(scenario, apply_letters, owns_config_maps, {.replaced_managers = {"test-user"}});
  EVENTUALLY(keys(scenario) == "a");
  check_that_a_restart_writes_nothing(scenario);
}

CLUSTER_SCENARIO("A finalizer is stored first and removed after the clean-up, and other finalizers stay") {
  static std::atomic<int> cleanings;
  cleanings = 0;
  const auto finalizers = [&] { return decode<Gadget>(gadget(scenario)).metadata.finalizers; };
  add_gadget(scenario);
  const auto reconcile = [](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    co_await ctx.set_status(gadget, {.phase = gadget.metadata.finalizers.empty() ? "Unguarded" : "Guarded"});
    co_return done();
  };
  const auto clean_up = [](Context&, const Gadget& gadget) -> Task<Outcome> {
    ++cleanings;
    co_return gadget.spec.text == "free" ? done() : after(1h);
  };
  start(scenario, reconcile,
        [&](Controller& controller) { controller.finalizer<Gadget>("example.com/ours", clean_up); });
  EVENTUALLY(gadget(scenario)["status"]["phase"]);
  CHECK(gadget(scenario)["status"]["phase"].string() == "Guarded");

  scenario.cluster().edit<Gadget>(
      "g", [](Gadget& edited) { edited.metadata.finalizers.emplace_back("example.com/theirs"); });
  scenario.cluster().remove<Gadget>("g");
  EVENTUALLY(cleanings > 0);
  CHECK(finalizers() == Lines{"example.com/ours", "example.com/theirs"});
  set_text(scenario, "free");
  EVENTUALLY(finalizers() == Lines{"example.com/theirs"});
}

CLUSTER_SCENARIO("Removing the last finalizer takes the object out of the cache at once") {
  static std::atomic<bool> seen_gone;
  seen_gone = false;
  scenario.cluster().create(ConfigMap{.metadata = {.name = "c", .finalizers = {"example.com/last"}}});
  scenario.cluster().remove<ConfigMap>("c");
  add_gadget(scenario);
  const auto reconcile = [](Context& ctx, const Gadget&) -> Task<Outcome> {
    if (auto config = ctx.get<ConfigMap>("c")) {
      config->metadata.finalizers.clear();
      co_await ctx.update(*config);
      seen_gone = !ctx.get<ConfigMap>("c");
    }
    co_return done();
  };
  start(scenario, reconcile, owns_config_maps);
  EVENTUALLY(seen_gone);
}

CLUSTER_SCENARIO("Each type of patch is sent once, and not when it would change nothing") {
  scenario.cluster().create(ConfigMap{.metadata = {.name = "c"}, .data = {{"a", "1"}}});
  add_gadget(scenario);
  const auto reconcile = [](Context& ctx, const Gadget&) -> Task<Outcome> {
    const auto target = ctx.get(kinds::config_map, "c").value_or(Object());
    co_await ctx.patch(target, {{"data", {{"a", nullptr}, {"m", "1"}}}});
    co_await ctx.patch(target, parse_json(R"([{"op":"add","path":"/data/j","value":"1"}])"),
                       {.type = Patch::Type::json});
    co_await ctx.patch(target, {{"data", {{"s", "1"}}}}, {.type = Patch::Type::strategic, .guarded = false});
    co_return done();
  };
  start(scenario, reconcile, owns_config_maps);
  EVENTUALLY(keys(scenario) == "jms");
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines(3, "hub: patch ConfigMap c"));
  check_that_a_restart_writes_nothing(scenario);
}

TEST_CASE_METHOD(Rig, "A finalizer that someone adds between our read and our write is not erased") {
  const auto idle = [](Context&, const Gadget&) -> Task<Outcome> { co_return done(); };
  control(idle).finalizer<Gadget>("example.com/ours", idle);
  start();
  delay_watches();
  add_gadget("g");
  sim.advance(0s);
  hub.edit<Gadget>("g",
                   [](Gadget& edited) { edited.metadata.finalizers.emplace_back("example.com/theirs"); });
  sim.advance(1min);
  CHECK(sim.take_write_lines() == Lines{"patch Gadget default/g (409)", "patch Gadget default/g"});
  CHECK(gadget("g").metadata.finalizers == Lines{"example.com/theirs", "example.com/ours"});
}

TEST_CASE_METHOD(Rig, "A delete from a stale view does not hit a new object of the same name") {
  control([&](Context& ctx, const Gadget&) -> Task<Outcome> {
    const auto old = ctx.get<ConfigMap>("c");
    if (passes.size() > 1 || !old) co_return done();
    hub.remove<ConfigMap>("c");
    put_config("c", {{"k", "new"}});
    co_await ctx.remove(*old);
    co_return done();
  }).owns(kinds::config_map);
  put_config("c", {{"k", "old"}});
  add_gadget("g");
  start();
  sim.settle();
  CHECK(sim.take_write_lines() == Lines{"delete ConfigMap default/c (409)"});
  CHECK(config("c")["data"]["k"].string() == "new");
}

TEST_CASE_METHOD(Rig,
                 "A child in another namespace is refused, since the garbage collector would delete it") {
  control([](Context& ctx, const Gadget&) -> Task<Outcome> {
    co_await ctx.apply(ConfigMap{.metadata = {.name = "c", .ns = "kube-system"}});
    co_return done();
  }).owns(kinds::config_map);
  add_gadget("g");
  start();
  CHECK_THAT(last_error(), Contains("in another namespace") && Contains("Ownership::none"));
}

CLUSTER_SCENARIO("A patch of the scale subresource is sent once, and read back at once") {
  static std::atomic<std::int64_t> seen;
  seen = -1;
  add_gadget(scenario);
  scenario.grant("[{apiGroups: [apps], resources: [statefulsets/scale], verbs: [patch]}]");
  scenario.cluster().apply_yaml(R"(
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: s}
    spec:
      replicas: 0
      selector: {matchLabels: {app: s}}
      template: {metadata: {labels: {app: s}}, spec: {containers: [{name: main, image: example/app}]}})");
  const auto reconcile = [](Context& ctx, const Gadget&) -> Task<Outcome> {
    const auto stored = [&ctx] { return ctx.get(kinds::stateful_set, "s").value_or(Object()); };
    co_await ctx.patch(stored(), {{"spec", {{"replicas", 2}}}}, {.subresource = "scale"});
    seen = stored()["spec"]["replicas"].integer().value_or(0);
    co_return done();
  };
  start(scenario, reconcile, [](Controller& controller) { controller.owns(kinds::stateful_set); });
  EVENTUALLY(seen == 2);
  scenario.settle();
  CHECK(scenario.take_write_lines() == Lines{"hub: patch StatefulSet s scale"});
}

TEST_CASE_METHOD(Rig, "An apply does not take over a user's namesake that the cache has yet to see") {
  control([&](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    if (passes.size() == 1) put_config("c", {{"a", "a user's"}});
    return apply_letters(ctx, gadget);
  }).owns(kinds::config_map);
  add_gadget("g", {.text = "a"});
  start();
  calm();
  CHECK(config("c")["data"]["a"].string() == "a user's");
  CHECK_THAT(last_error(), Contains("already exists"));
}

TEST_CASE_METHOD(Rig, "A reconciler that deletes its own object gets its clean-up run") {
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    co_await ctx.remove(gadget);
    co_return done();
  })
      .writes(Gadget::kind)
      .finalizer<Gadget>("example.com/ours",
                         [](Context&, const Gadget&) -> Task<Outcome> { co_return done(); });
  add_gadget("g");
  start();
  CHECK_FALSE(hub.get<Gadget>("g"));
}

TEST_CASE_METHOD(Rig, "A pass that shrugs off a failing write is still slowed down") {
  const auto fault = GENERATE(testing::Fault::conflict, testing::Fault::server_error);
  control([](Context& ctx, const Gadget& gadget) -> Task<Outcome> {
    std::ignore = co_await attempt(ctx.set_status(gadget, {.phase = "Ready"}));
    ctx.get<Gadget>(ctx.key());
    co_return again();
  });
  start();
  sim.start_faults({.only = {fault}, .rate = 1, .at_most = 1000});
  add_gadget("g");
  sim.advance(1s);
  CHECK(passes.size() < 15);
}
