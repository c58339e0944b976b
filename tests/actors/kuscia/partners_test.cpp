// Jobs with parties of other control planes. The tests play interconn.
#include "tests/actors/kuscia/play.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;
using Catch::Contains;

namespace {

void report(const Play& play, const char* field, const std::string& domain, const std::string& value,
            const std::string& job = "j") {
  play.patch_status(KusciaJob::kind, {cross_domain, job}, {{field, {{domain, value}}}});
}

void lift_hold(const Play& play) {
  play.cluster().patch(KusciaTask::kind, {cross_domain, "t"},
                       {{"metadata", {{"labels", {{label::task_unschedulable, "false"}}}}}});
}

}  // namespace

CLUSTER_SCENARIO("A job with a partner needs its approval, and then its result") {
  const Play play(scenario);
  play.add_domain("bob", Side::kuscia_partner);
  play.run(job_of("j", {step("t")}));
  play.cluster().create(job_of("unwanted", {step("u")}));
  play.await_job("unwanted", "AwaitingApproval");
  report(play, "approveStatus", "bob", "JobRejected", "unwanted");
  play.await_job_end("unwanted", "ApprovalReject");
  CHECK(play.job("unwanted").status.reason == "Party: bob approval reject.");

  play.await_job("j", "AwaitingApproval");
  CHECK(play.job("j").metadata.annotations.at(annotation::kuscia_parties) == "bob");
  report(play, "approveStatus", "bob", "JobAccepted");
  play.await_job("j", "Pending");
  report(play, "stageStatus", "bob", "JobCreateStageSucceeded");
  play.begin("t");
  CHECK(play.names(kinds::pod) == Names{"alice/t-0"});
  CHECK(short_keys(play.task("t").metadata.annotations) == StringMap{{"initiator", "alice"},
                                                                     {"interconn-bfia-parties", ""},
                                                                     {"interconn-kuscia-parties", "bob"},
                                                                     {"interconn-self-parties", "alice"},
                                                                     {"job-id", "j"},
                                                                     {"self-cluster-as-initiator", "true"},
                                                                     {"self-cluster-as-participant", "true"},
                                                                     {"task-alias", "t"}});
  const auto theirs = play.resources("t").at(1).metadata;
  CHECK(theirs.ns == "bob");
  CHECK(theirs.labels.at(label::protocol_type) == "kuscia");
  CHECK(theirs.annotations.at(annotation::kuscia_parties) == "bob");

  play.set_pods("t", "Succeeded");
  EVENTUALLY(parties_of(play.task("t")) == Names{"bob Pending", "alice Succeeded"});
  CHECK(play.task("t").status.phase == "Running");
  play.report_party("t", "bob", "Succeeded");
  play.await_job_end("j", "Succeeded");
  CHECK(play.task("t").status.party_task_status.at(0).message == "says bob");
  CHECK(play.job("j").status.approve_status == StringMap{{"alice", "JobAccepted"}, {"bob", "JobAccepted"}});
}

SIMULATED_SCENARIO("A job says once for whom it waits, and fails if a partner cannot create it") {
  const Play play(scenario);
  play.add_domain("bob", Side::kuscia_partner);
  play.run(job_of("j", {step("t")}));
  scenario.let_pass(3s);
  CHECK(play.warnings("j").empty());
  scenario.let_pass(1h);
  CHECK(play.warnings("j") == Names{"AwaitingApproval: Waiting for bob to approve the job"});
  CHECK(std::ranges::count(scenario.take_writes(), "Event", &ScenarioWrite::kind) == 1);
  report(play, "approveStatus", "bob", "JobAccepted");
  WITHIN(10s,
         std::ranges::count(play.warnings("j"), "AwaitingParties: Waiting for bob to create the job") == 1);
  report(play, "stageStatus", "bob", "JobCreateStageFailed");
  play.await_job_end("j", "Failed");
  CHECK(play.job("j").status.reason == "Party: bob start failed.");
}

CLUSTER_SCENARIO("A follower accepts a job, runs its own pods, and leaves the reservation to the leader") {
  const Play play(scenario);
  play.add_domain("alice", Side::kuscia_partner);
  auto job = followed_job();
  job.spec.tasks[0].task_ID.clear();
  play.run(job, {.enable_workload_approve = false});
  play.await_job("j", "Pending");
  CHECK(play.job("j").status.approve_status == StringMap{{"bob", "JobAccepted"}});
  report(play, "stageStatus", "alice", "JobCreateStageSucceeded");
  play.await_job("j", "Running");
  CHECK(play.task_names().empty());
  play.cluster().edit<KusciaJob>("j", [](KusciaJob& edited) { edited.spec.tasks[0].task_ID = "t"; });

  play.await_reserving("t");
  const auto resources = play.resources("t");
  REQUIRE(resources.size() == 1);
  CHECK(resources[0].metadata.ns == "bob");
  CHECK(resources[0].metadata.annotations.at(annotation::party_master) == "bob");
  play.set_phase(resources[0], "Reserved");
  play.set_pods("t", "Succeeded");
  EVENTUALLY(parties_of(play.task("t")) == Names{"alice Pending", "bob Succeeded"});
  CHECK(play.group("t").status.phase == "Reserving");
  play.report_party("t", "alice", "Succeeded");
  play.await_job_end("j", "Succeeded");
}

SIMULATED_SCENARIO("With workload approval on, a follower waits for its own administrator") {
  const Play play(scenario);
  play.add_domain("alice", Side::kuscia_partner);
  play.run(followed_job(), {.enable_workload_approve = true});
  play.await_job("j", "AwaitingApproval");
  scenario.settle();
  CHECK(play.job("j").status.approve_status.empty());
  report(play, "approveStatus", "bob", "JobAccepted");
  play.await_job("j", "Pending");
}

SIMULATED_SCENARIO("A job that was rejected here stays so when approval becomes automatic") {
  const Play play(scenario);
  play.add_domain("alice", Side::kuscia_partner);
  play.run(followed_job(), {.enable_workload_approve = true});
  play.await_job("j", "AwaitingApproval");
  scenario.stop();
  report(play, "approveStatus", "bob", "JobRejected");
  play.start({.enable_workload_approve = false});
  play.await_job_end("j", "ApprovalReject");
}

SIMULATED_SCENARIO(
    "A follower's reservation never expires, its pods are nudged on each retry, and it restarts in step") {
  const Play play(scenario);
  play.add_domain("alice", Side::kuscia_partner);
  play.run(followed_job(), {.enable_workload_approve = false});
  report(play, "stageStatus", "alice", "JobCreateStageSucceeded");
  play.await_reserving("t");
  const auto nudge = [&] {
    return annotation_of(play.made_for("t", kinds::pod).at(0), annotation::reserving_since);
  };
  const auto first = nudge();
  play.set_phase(play.resources("t").at(0), "Failed");
  play.set_phase(play.resources("t").at(0), "Reserving");
  EVENTUALLY(nudge() > first);
  scenario.let_pass(1h);
  CHECK(play.group("t").status.phase == "Reserving");

  play.report_party("t", "alice", "Failed");
  play.await_job_end("j", "Failed");
  CHECK(play.task("t").status.message ==
        "The remaining no-failed party task counts 1 are less than the task success threshold 2. failed "
        "party[alice]");
  play.command("j", "Restart");
  scenario.settle();
  CHECK(play.job("j").status.stage_status.at("bob") == "JobRestartStageSucceeded");
  CHECK(play.task_names().empty());
  report(play, "stageStatus", "alice", "JobRestartStageSucceeded");
  play.await_reserving("t");
  CHECK(play.job("j").metadata.labels.at(label::job_stage) == "Restart");
}

SIMULATED_SCENARIO("A task without an own party gets only a reservation, and follows its partners") {
  const Play play(scenario);
  play.add_domain("bob", Side::kuscia_partner);
  auto task = task_of("t", {"bob"});
  task.spec.parties[0].app_image_ref = "only-bob-has-it";
  play.start();
  play.cluster().create(task);
  play.await_reserving("t");
  CHECK(play.names(kinds::config_map).empty());
  play.report_party("t", "bob", "Running");
  EVENTUALLY(play.task("t").status.phase == "Running");
  play.report_party("t", "bob", "Succeeded");
  play.await_task_end("t", "Succeeded");
}

CLUSTER_SCENARIO(
    "A BFIA job that we lead is created and started by stages, and its reservation is not retried") {
  const Play play(scenario);
  play.add_domain("bob", Side::bfia_partner);
  play.run(job_of("j", {step("t")}));
  play.await_job("j", "Pending");
  CHECK(play.job("j").status.stage_status.empty());
  CHECK(play.job("j").metadata.annotations.at(annotation::bfia_parties) == "bob");
  for (const auto* domain : {"alice", "bob"}) report(play, "stageStatus", domain, "JobCreateStageSucceeded");
  EVENTUALLY(short_keys(play.job("j").metadata.labels) == StringMap{{"interconn-protocol-type", "bfia"},
                                                                    {"job-stage", "Start"},
                                                                    {"job-stage-trigger", "alice"},
                                                                    {"job-stage-version", "1"}});
  CHECK(play.job("j").status.phase == "Pending");
  for (const auto* domain : {"alice", "bob"}) report(play, "stageStatus", domain, "JobStartStageSucceeded");
  EVENTUALLY(value_of(play.task("t").metadata.labels, label::task_unschedulable) == "true");
  lift_hold(play);
  play.await_reserving("t");
  CHECK(play.made_for("t", kinds::pod).at(0).label(label::protocol_type) == "bfia");
  play.set_phase(play.resources("t").at(1), "Failed");
  play.await_job_end("j", "Failed");
  CHECK(play.group("t").status.phase == "Failed");
  CHECK(play.group("t").status.retry_count == 0);
}

CLUSTER_SCENARIO("A BFIA follower that needs no approval starts at once, and succeeds on its own pods") {
  const Play play(scenario);
  play.add_domain("alice", Side::bfia_partner);
  auto job = job_of("j", {step("t")});
  job.metadata.labels[label::protocol_type] = "bfia";
  play.run(job, {.enable_workload_approve = false});
  EVENTUALLY(play.task_names() == Names{"t"});
  lift_hold(play);
  play.await_reserving("t");
  CHECK(phases_of(play.resources("t")) == Names{"Reserved", "Reserving"});
  play.set_phase(play.resources("t").at(1), "Reserved");
  EVENTUALLY(play.group("t").status.phase == "Reserved");
  play.set_pods("t", "Succeeded");
  play.await_job_end("j", "Succeeded");
}

SIMULATED_SCENARIO("A job cannot have partners of both protocols") {
  const Play play(scenario);
  play.add_domain("bob", Side::bfia_partner);
  play.add_domain("carol", Side::kuscia_partner);
  auto job = job_of("j", {step("t")});
  job.spec.tasks[0].parties.push_back({"carol"});
  play.run(job);
  play.await_job_end("j", "Failed");
  CHECK_THAT(play.job("j").status.message, Contains("both bfia and kuscia"));
}
