// A reconciler sees "not there" only when an answer has proved it.
#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

/// Keeps the ConfigMap "mirror" only while there is a Gadget.
struct Mirror : Rig {
  explicit Mirror(bool optional = true) {
    const auto reconcile = [](Context& ctx, const Key&) -> Task<Outcome> {
      if (ctx.serves(Gadget::kind) && !ctx.list<Gadget>().empty()) {
        co_await ctx.apply(ConfigMap{.metadata = {.name = "mirror"}});
      } else {
        co_await ctx.remove(kinds::config_map, "mirror", {.reason = "there is no Gadget"});
      }
      co_return done();
    };
    family.key_controller("mirror", reconcile)
        .start_with({"default", "all"})
        .reads(Gadget::kind, {.optional = optional})
        .reads(kinds::config_map)
        .writes(kinds::config_map);
    add_gadget("g");
    put_config("mirror", {});
  }
  std::string problem() const { return manager->manager().not_ready().value_or(""); }
  void remove_crd() { hub.remove(kinds::custom_resource_definition, {.name = "gadgets.test.example.com"}); }
};

}  // namespace

TEST_CASE_METHOD(Mirror, "A kind that is served but refused keeps its cache, and makes the family unready") {
  const int status = GENERATE(404, 403);
  const bool from_the_start = GENERATE(false, true);
  if (from_the_start) hub.block_reads(Gadget::kind, status);
  start();
  calm();
  hub.block_reads(Gadget::kind, status);
  sim.advance(5min);
  CHECK(config("mirror"));
  CHECK_THAT(problem(), Contains("Gadget") && Contains(std::to_string(status)));

  hub.recover();
  CHECK(sim.run_until([&] { return problem().empty(); }, 2min));
  sim.settle();
  CHECK(config("mirror"));
}

TEST_CASE_METHOD(Mirror, "A cache that cannot be watched proves no absence, until it can again") {
  hub.remove<Gadget>("g");
  start();
  calm();
  hub.block_reads(Gadget::kind, 403);
  sim.advance(10s);
  add_gadget("new");
  put_config("mirror", {{"made", "meanwhile"}});
  sim.advance(5min);
  CHECK(config("mirror"));

  hub.remove<Gadget>("new");
  hub.recover();
  CHECK(sim.run_until([&] { return !config("mirror"); }, 2min));
}

TEST_CASE_METHOD(Mirror, "An optional kind is absent once discovery lacks it") {
  start();
  calm();
  remove_crd();
  sim.advance(1min);
  CHECK_FALSE(config("mirror"));
  CHECK(problem().empty());
}

TEST_CASE("Nothing is deleted because a required kind's CRD is, and the family is then unready") {
  Mirror rig(false);
  rig.start();
  rig.calm();
  rig.remove_crd();
  rig.sim.advance(5min);
  CHECK(rig.config("mirror"));
  CHECK_THAT(rig.problem(), Contains("does not serve Gadget"));
}

TEST_CASE_METHOD(Mirror, "A typed list fails by name on an object that it cannot decode") {
  hub.patch(Gadget::kind, {.name = "g"}, {{"spec", {{"size", "large"}}}});
  start();
  calm();
  CHECK(config("mirror"));
  CHECK_THAT(last_error(), Contains("cannot read Gadget default/g") && Contains("size"));
}

TEST_CASE_METHOD(Mirror, "A delete leaves a line, a count and an Event") {
  start();
  calm();
  hub.remove<Gadget>("g");
  sim.settle();
  CHECK_THAT(sim.logs(), Contains("deleted") && Contains("default/mirror") && Contains("there is no Gadget"));
  CHECK_THAT(manager->host().metrics.render(),
             Contains(R"(troupe_deletes_total{controller="mirror",kind="ConfigMap"} 1)"));
  const auto events = hub.list(kinds::event);
  REQUIRE(events.size() == 1);
  CHECK(events[0]["message"].string() == "Deleted ConfigMap default/mirror: there is no Gadget");
}

TEST_CASE_METHOD(Mirror, "A delete that is refused leaves no trace of having been made") {
  hub.remove<Gadget>("g");
  const auto denial =
      hub.server().deny([](const sim::Write& write) { return write.verb == "delete" ? "no" : ""; });
  start();
  calm();
  REQUIRE_THAT(last_error(), Contains("delete ConfigMap"));
  CHECK_THAT(manager->host().metrics.render(), !Contains("troupe_deletes_total{"));
  CHECK(hub.list(kinds::event).empty());
}
