// What any controller gets for its copies on shards, with no code of its own: a stamp, and the brake.
#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

using Text = std::optional<std::string>;
const Channel<Text> copies{"copy"};

/// Takes every absence for a deletion, and every label at its word.
Family careless(ShardSource shards) {
  Family family("careless", {.shards = std::move(shards), .brake = {.limit = 3}});
  family
      .key_controller("hand-out", Gadget::kind,
                      [](Context& ctx, const Key& key) -> Task<Outcome> {
                        const auto gadget = ctx.get<Gadget>(key);
                        if (!gadget) {
                          ctx.dispatch_last(copies, std::nullopt);
                          co_return forget();
                        }
                        if (gadget->spec.text == "bad") throw Error("bad");
                        Lines selected;
                        Lines others;
                        for (const auto& shard : ctx.shards())
                          (shard.labels.contains("skip") ? others : selected).push_back(shard.name);
                        ctx.dispatch_to(copies, {{gadget->spec.text, selected}, {std::nullopt, others}});
                        co_return done();
                      })
      .reads(Gadget::kind, {.optional = true});
  family
      .shard_controller(
          copies,
          [](Context& ctx, const Text& text) -> Task<Outcome> {
            if (text) {
              co_await ctx.apply(ConfigMap{.metadata = {.name = ctx.key().name}, .data = {{"text", *text}}});
            } else {
              co_await ctx.remove(kinds::config_map, ctx.key());
            }
            co_return done();
          })
      .reads(kinds::config_map)
      .writes(kinds::config_map);
  return family;
}

struct Copies : Rig {
  Copies() {
    family = careless(sim.shards({"a"}));
    for (const auto* name : {"g", "h", "i", "j"}) add_gadget(name, {.text = "first"});
    start();
    sim.settle();
  }
  std::size_t count() { return shard.list(kinds::config_map).size(); }
  Object copy() { return shard.get(kinds::config_map, {.name = "g"}); }
  bool is_held() { return static_cast<bool>(copy().metadata()["annotations"]["troupe.internal/held"]); }

  testing::SimCluster& shard = sim.cluster("a");
};

}  // namespace

TEST_CASE_METHOD(Copies, "A careless controller's copies outlast its CRD, and go when a user deletes one") {
  hub.remove<Gadget>("j");
  calm();
  CHECK(count() == 3);
  hub.remove(kinds::custom_resource_definition, {.name = "gadgets.test.example.com"});
  sim.advance(10min);
  CHECK(count() == 3);
  CHECK(is_held());

  hub.apply(open_gadget_crd());
  add_gadget("g", {.text = "first"});
  sim.advance(10min);
  CHECK(count() == 3);
  CHECK_FALSE(is_held());
}

TEST_CASE_METHOD(Copies, "A held deletion is not made once its original is back, before there is new work") {
  hub.remove(kinds::custom_resource_definition, {.name = "gadgets.test.example.com"});
  sim.advance(1min);
  hub.apply(open_gadget_crd());
  add_gadget("g", {.text = "bad"});
  sim.advance(10min);
  CHECK(copy());
}

TEST_CASE_METHOD(Copies, "A careless controller's withdrawals count towards the limit") {
  sim.label_shard("a", {{"skip", "yes"}});
  sim.advance(10min);
  CHECK(count() == 4);
  CHECK_THAT(last_error(), Contains("troupe.internal/release-brake="));
}

TEST_CASE_METHOD(Copies, "A careless controller neither overwrites nor deletes another hub's copy") {
  const auto before = copy();
  auto& other = sim.cluster("other");
  other.apply(open_gadget_crd());
  other.create(Gadget{.metadata = {.name = "g"}, .spec = {.text = "theirs"}});
  sim.run(family, {.cluster = "other"});
  sim.advance(1min);
  CHECK_THAT(sim.logs(), Contains("is another hub's copy"));
  other.remove<Gadget>("g");
  sim.advance(10min);
  CHECK(copy().resource_version() == before.resource_version());
}

TEST_CASE_METHOD(Copies, "A careless controller neither overwrites nor deletes a shard's own object") {
  const auto theirs = shard.create(ConfigMap{.metadata = {.name = "own"}, .data = {{"text", "theirs"}}});
  add_gadget("own", {.text = "ours"});
  sim.advance(1min);
  CHECK_THAT(last_error(), Contains("was not made by this controller"));
  hub.remove<Gadget>("own");
  sim.advance(10min);
  CHECK(shard.get(kinds::config_map, {.name = "own"}).resource_version() == theirs.metadata.resource_version);
}

TEST_CASE_METHOD(Copies, "A careless controller's copies from before there were stamps get one in place") {
  const auto before =
      shard.patch(kinds::config_map, {.name = "g"}, {{"metadata", {{"annotations", nullptr}}}});
  sim.settle();
  CHECK(is_copy(copy()));
  CHECK(copy().uid() == before.uid());
}

TEST_CASE_METHOD(Copies, "A copy is never sent on as an original") {
  hub.create(
      Gadget{.metadata = {.name = "copied", .annotations = {{"troupe.internal/hub", "default/1234@5"}}}});
  sim.settle();
  CHECK(count() == 4);
  CHECK_THAT(last_error(), Contains("is a hub's copy"));
}

TEST_CASE_METHOD(Rig, "A shard whose labels are unknown is left alone by a careless controller") {
  const bool missing = GENERATE(true, false);
  const std::vector<ShardEntry> entries{
      {"a", sim.cluster("a").config(), {{"tier", "prod"}}},
      {"b", sim.cluster("b").config(), {}, UnknownLabels{"spoilt", missing}}};
  family = careless([entries](ShardSource::Publish publish) -> Task<> { co_return publish(entries); });
  add_gadget("g");
  start();
  sim.settle();
  CHECK(sim.cluster("a").get<ConfigMap>("g"));
  CHECK_FALSE(sim.cluster("b").get<ConfigMap>("g"));
}

TEST_CASE_METHOD(Rig,
                 "A controller that copies from the hub without a channel has its stamp and its brake too") {
  family.options().shards = sim.shards({"a"});
  family
      .key_controller(
          "pull",
          [](Context& ctx, const Key& key) -> Task<Outcome> {
            if (const auto original = ctx.hub().get<ConfigMap>(key)) {
              co_await ctx.apply(ConfigMap{.metadata = {.name = key.name}, .data = original->data});
            } else {
              co_await ctx.remove(kinds::config_map, key);
            }
            co_return done();
          })
      .on_shards()
      .start_with({"default", "c"})
      .reads(kinds::config_map)
      .writes(kinds::config_map)
      .reads_hub(kinds::config_map);
  put_config("c", {{"k", "v"}});
  start();
  sim.settle();
  manager->stop();
  hub.remove<ConfigMap>("c");
  manager->start();
  sim.advance(110s);
  CHECK(sim.cluster("a").get<ConfigMap>("c"));
  sim.advance(20s);
  CHECK_FALSE(sim.cluster("a").get<ConfigMap>("c"));
}
