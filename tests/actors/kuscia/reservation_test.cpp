// Reservations: their groups, retries and expiry.
#include "tests/actors/kuscia/play.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;
using Catch::Contains;

namespace {

std::string nudge_of(const Play& play) {
  return annotation_of(play.made_for("t", kinds::pod).at(0), annotation::reserving_since);
}

}  // namespace

CLUSTER_SCENARIO("Pods may be scheduled only once every party has reserved room") {
  const Play play(scenario);
  play.run(job_of("j", {step("t")}));
  play.await_reserving("t");
  const auto group = play.group("t");
  CHECK(short_keys(group.metadata.labels) == StringMap{{"controller", "kusciatask"},
                                                       {"interconn-protocol-type", ""},
                                                       {"job-uid", play.job("j").metadata.uid},
                                                       {"task-uid", play.task("t").metadata.uid}});
  CHECK(group.metadata.annotations.size() == 8);
  const auto resources = play.resources("t");
  REQUIRE(phases_of(resources) == Names{"Reserving", "Reserving"});
  const auto& [metadata, spec, status] = resources[0];
  CHECK_THAT(metadata.name, Catch::Matches("t-[0-9a-f]{12}"));
  CHECK(encode(group.spec) == encode(GroupSpec{"alice",
                                               2,
                                               30,
                                               30,
                                               300,
                                               {{"alice", "", 1, metadata.name, {{"t-0"}}},
                                                {"bob", "", 1, resources[1].metadata.name, {{"t-0"}}}}}));
  CHECK(metadata.owner_references.at(0).uid == group.metadata.uid);
  CHECK(short_keys(metadata.annotations) == StringMap{{"initiator", "alice"},
                                                      {"job-id", "j"},
                                                      {"party-master-domain", ""},
                                                      {"self-cluster-as-initiator", ""},
                                                      {"task-alias", "t"},
                                                      {"task-id", "t"},
                                                      {"task-resource-group", "t"}});
  CHECK(encode(spec) ==
        R"({"initiator":"alice","minReservedPods":1,"resourceReservedSeconds":30,"pods":[{"name":"t-0"}]})");
  CHECK(is_reached(status.conditions, "Reserving"));

  play.set_phase(resources[0], "Reserved");
  scenario.settle();
  CHECK(play.group("t").status == group.status);
  play.set_phase(resources[1], "Reserved");
  EVENTUALLY(play.group("t").status.completion_time.has_value());
  CHECK(play.group("t").status.phase == "Reserved");
  for (const auto& resource : play.resources("t")) {
    CHECK(resource.status.phase == "Schedulable");
    CHECK(resource.status.completion_time);
    CHECK(resource.status.conditions.at(1).reason == "said the scheduler");
  }
}

CLUSTER_SCENARIO("A failed reservation is released, and tried again after the interval") {
  const Play play(scenario);
  auto task = task_of("t");
  task.spec.schedule_config.retry_interval_seconds = 2;
  play.start();
  play.cluster().create(task);
  play.await_reserving("t");
  const auto first_nudge = nudge_of(play);
  const auto resources = play.resources("t");
  play.set_phase(resources[0], "Reserved");
  play.set_phase(resources[1], "Failed");
  WITHIN(4s, play.group("t").status.retry_count == 1);

  const auto status = play.group("t").status;
  CHECK(status.phase == "Reserving");
  const auto failure = status.conditions.back();
  CHECK(failure.reason == "The remaining no-failed parties count 1 is less than the schedulable threshold 2");
  CHECK(status.last_transition_time >= failure.last_transition_time.value_or(Time()) + 2s);
  const auto retried = play.resources("t");
  CHECK(phases_of(retried) == Names{"Reserving", "Reserving"});
  CHECK(is_reached(retried[0].status.conditions, "Failed"));
  CHECK(status_of(retried[0].status.conditions, "Reserved") == "False");
  CHECK(retried[0].status.conditions.at(1).reason ==
        "Last reserved resources and need retry since partners doesn't reserve resources");
  EVENTUALLY(nudge_of(play) > first_nudge);
  play.finish("t");
}

SIMULATED_SCENARIO("Between two tries, the group is ReserveFailed and no party keeps its room") {
  const Play play(scenario);
  play.start();
  play.cluster().create(task_of("t"));
  play.await_reserving("t");
  play.set_phase(play.resources("t")[0], "Reserved");
  play.set_phase(play.resources("t")[1], "Failed");
  scenario.let_pass(28s);
  CHECK(play.group("t").status.phase == "ReserveFailed");
  CHECK(phases_of(play.resources("t")) == Names{"Failed", "Failed"});
  WITHIN(3s, play.group("t").status.phase == "Reserving");
}

SLOW_CLUSTER_SCENARIO("A reservation expires by its age, whenever the controllers started") {
  const Play play(scenario);
  auto task = task_of("t");
  task.spec.schedule_config.lifecycle_seconds = 30;
  play.start();
  play.cluster().create(task);
  play.await_reserving("t");
  scenario.let_pass(5s);
  scenario.restart();
  WITHIN(27s, play.group("t").status.completion_time.has_value());
  const auto group = play.group("t");
  CHECK(group.status.phase == "Failed");
  CHECK(is_reached(group.status.conditions, "TaskResourceGroupExpired"));
  const auto age =
      group.status.last_transition_time.value_or(Time()) - group.metadata.creation_timestamp.value_or(Time());
  CHECK((age >= 30s && age <= 33s));
  CHECK(phases_of(play.resources("t")) == Names{"Failed", "Failed"});
  play.await_task_end("t", "Failed");
  CHECK(play.task("t").status.reason == "TaskResourceGroupPhaseFailed");
  CHECK(play.task("t").status.message ==
        "The task was not scheduled within 30 seconds of its entire lifecycle");
}

SIMULATED_SCENARIO("A group that loses a TaskResource fails its task with the cause") {
  const Play play(scenario);
  play.start();
  play.cluster().create(task_of("t"));
  play.await_reserving("t");
  play.cluster().remove(TaskResource::kind, play.resources("t")[1].metadata.key());
  play.await_task_end("t", "Failed");
  CHECK(play.task("t").status.message ==
        "TaskResourcesReserved failed: There are 1 task resources, and 2 must be reserved");
}

SIMULATED_SCENARIO(
    "A hand-made group fails if it is invalid or its pods never come, and has the usual lifecycle") {
  const Play play(scenario);
  play.add_domain("carol", Side::kuscia_partner);
  play.start();
  const auto make = [&](std::string name, GroupSpec spec) {
    play.cluster().create(TaskResourceGroup{{.name = std::move(name)}, std::move(spec)});
  };
  make("invalid", {.initiator = "alice", .min_reserved_members = 2, .parties = {{"alice"}}});
  make("podless", {.initiator = "alice",
                   .min_reserved_members = 1,
                   .parties = {{.domain_ID = "alice", .pods = {{"p"}}}}});
  make("patient",
       {.initiator = "alice", .min_reserved_members = 1, .out_of_controlled_parties = {{"carol", "", 1}}});
  scenario.let_pass(160s);
  CHECK(play.group("invalid").status.conditions.at(0).reason ==
        "minReservedMembers is 2, but there are 1 parties");
  CHECK(play.group("invalid").status.completion_time);
  CHECK(play.group("podless").status.phase == "Creating");
  scenario.let_pass(135s);
  CHECK(play.group("podless").status.conditions.at(1).reason == "pod alice/p not found");
  CHECK(play.group("podless").status.completion_time);
  CHECK(play.group("patient").status.phase == "Reserving");
  WITHIN(7s, play.group("patient").status.phase == "Failed");
}
