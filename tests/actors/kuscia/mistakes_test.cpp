// Operators' mistakes, and objects that cannot be read, stop no computation.
#include "tests/actors/kuscia/play.hpp"
#include "tests/support/scenario/crd_mistakes.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;

namespace {

Names pod_uids(const Federation& world) {
  Names uids;
  for (const auto& pod : world.made_for("t", kinds::pod)) uids.emplace_back(pod.uid());
  return uids;
}

}  // namespace

CLUSTER_SCENARIO("Pods outlast the deletion of the task CRD, also across a restart") {
  const Play play(scenario);
  play.start();
  play.cluster().create(task_of("t"));
  play.begin("t");
  const auto before = pod_uids(play);
  delete_and_reapply(scenario, crd_of(KusciaTask::kind, our_crds()));
  scenario.restart();
  EVENTUALLY(scenario.logs().contains("went with its CRD"));
  scenario.settle();
  CHECK(pod_uids(play) == before);
}

SIMULATED_SCENARIO("Pods outlast the deletion of the namespace cross-domain, however long ago") {
  const Play play(scenario);
  play.run(job_of("j", {step("t")}));
  play.begin("t");
  const auto before = pod_uids(play);
  scenario.let_pass(1s);
  play.cluster().remove(kinds::namespace_, {.name = cross_domain});
  scenario.let_pass(1min);
  play.cluster().use_namespace(cross_domain);
  scenario.restart();
  scenario.let_pass(1h);
  CHECK(pod_uids(play) == before);
}

SIMULATED_SCENARIO("A job gives a CRD that was deleted and applied again time to get its objects back") {
  const Play play(scenario);
  play.run(job_of("j", {step("t")}));
  play.begin("t");
  const auto before = pod_uids(play);
  const auto kind = GENERATE(KusciaTask::kind, TaskResourceGroup::kind);
  CAPTURE(kind.name);
  delete_and_reapply(scenario, crd_of(kind, our_crds()));
  scenario.let_pass(90s);
  CHECK(pod_uids(play) == before);
  CHECK(play.job("j").status.phase == "Running");
  WITHIN(2min, pod_uids(play) != before);
}

SIMULATED_SCENARIO("The pods of a task that nobody saw being deleted wait for the grace period") {
  const Play play(scenario);
  play.start();
  play.cluster().create(task_of("t"));
  play.begin("t");
  scenario.stop();
  play.cluster().remove<KusciaTask>("t");
  scenario.start({make_family({}, job_controllers())});
  scenario.let_pass(110s);
  CHECK(pod_uids(play).size() == 2);
  WITHIN(15s, play.is_clean());
}

SIMULATED_SCENARIO("Someone's own object with a task's label does not go with the task") {
  const Play play(scenario);
  play.start();
  const auto task = play.cluster().create(task_of("t"));
  play.cluster().create(ConfigMap{
      .metadata = {.name = "notes", .ns = "alice", .labels = {{label::task_uid, task.metadata.uid}}}});
  play.finish("t");
  CHECK(play.cluster().get(kinds::config_map, {"alice", "notes"}));
}

SIMULATED_SCENARIO("A TaskResource that cannot be read in full still counts, and keeps what it has") {
  const Play play(scenario);
  scenario.install({without_schema(crd_of(TaskResource::kind, our_crds()))});
  play.start();
  play.cluster().create(task_of("t"));
  play.await_reserving("t");
  const auto resources = play.resources("t");
  const auto odd = resources.at(0).metadata.key();
  play.patch_status(TaskResource::kind, odd, {{"phase", "Reserved"}, {"conditions", "none"}});
  scenario.let_pass(4min);
  play.set_phase(resources.at(1), "Reserved");
  EVENTUALLY(play.group("t").status.completion_time.has_value());
  CHECK(play.group("t").status.phase == "Reserved");
  const auto stored = play.cluster().get(TaskResource::kind, odd);
  CHECK(stored["status"]["phase"].string() == "Schedulable");
  CHECK(stored["status"]["conditions"].string() == "none");
}

TEST_CASE("A gateway's 404 or 403 fails no task") {
  const int status = GENERATE(404, 403);
  testing::Simulation sim;
  const Federation world(sim);
  sim.run(job_family());
  sim.advance(5s);
  sim.cluster().block_reads(KusciaTask::kind, status);
  sim.cluster().create(job_of("j", {step("t")}));
  sim.advance(1min);
  sim.cluster().recover();
  const auto has_ended = [&] {
    world.play_round([](const std::string&) { return phase::succeeded; });
    return world.job("j").status.completion_time.has_value();
  };
  for (int second = 0; second < 300 && !has_ended(); ++second) sim.advance(1s);
  CHECK(world.job("j").status.phase == "Succeeded");
}
