// Jobs whose parties all belong to this control plane.
#include "tests/actors/kuscia/play.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;
using Catch::Contains;

CLUSTER_SCENARIO("A job runs its steps in order, and leaves nothing behind but its tasks") {
  const Play play(scenario);
  play.run(job_of("j", {step("psi"), step("split", {"psi"})}));
  play.await_reserving("psi");
  const auto job = play.job("j");
  CHECK(short_keys(job.metadata.annotations) == StringMap{{"initiator", "alice"},
                                                          {"interconn-self-parties", "alice_bob"},
                                                          {"self-cluster-as-initiator", "true"}});
  CHECK(job.status.phase == "Running");
  CHECK(job.status.approve_status == StringMap{{"alice", "JobAccepted"}, {"bob", "JobAccepted"}});
  CHECK(job.status.stage_status ==
        StringMap{{"alice", "JobCreateStageSucceeded"}, {"bob", "JobCreateStageSucceeded"}});
  CHECK(is_reached(job.status.conditions, "JobValidated"));
  CHECK(job.status.start_time);
  CHECK(play.task_names() == Names{"psi"});

  const auto task = play.task("psi");
  CHECK(short_keys(task.metadata.labels) ==
        StringMap{{"controller", "kuscia-job"}, {"job-uid", job.metadata.uid}});
  CHECK(short_keys(task.metadata.annotations) ==
        StringMap{{"job-id", "j"}, {"self-cluster-as-participant", "true"}, {"task-alias", "psi"}});
  CHECK(task.metadata.owner_references ==
        std::vector<OwnerReference>{{api_version, "KusciaJob", "j", job.metadata.uid, true, true}});
  CHECK(task.spec.task_input_config == job.spec.tasks[0].task_input_config);

  play.finish("psi");
  CHECK(is_reached(play.task("psi").status.conditions, "Success"));
  play.finish("split");
  play.await_job_end("j", "Succeeded");
  CHECK(play.job("j").status.task_status == StringMap{{"psi", "Succeeded"}, {"split", "Succeeded"}});
  EVENTUALLY(play.is_clean());
}

CLUSTER_SCENARIO("An invalid job fails with the cause, has no tasks and cannot be restarted") {
  const Play play(scenario);
  auto stranger = job_of("stranger", {step("a")});
  stranger.spec.initiator = "nobody";
  auto twins = job_of("twins", {step("a"), step("b")});
  twins.spec.tasks[1].task_ID = "a";
  const std::vector<std::pair<KusciaJob, std::string>> cases{
      {job_of("cycle", {step("a"), step("b", {"a", "c"}), step("c", {"b"})}),
       "validate failed: cycled dependencies"},
      {job_of("self", {step("a", {"a"})}), "validate failed: cycled dependencies"},
      {job_of("unknown", {step("a", {"x"})}), "validate failed: task a has not exist dependency task x"},
      {stranger, R"(can't find initiator namespace nobody under cluster, namespace "nobody" not found)"},
      {twins, "validate failed: two tasks have the taskID a"}};
  play.start();
  for (const auto& [job, cause] : cases) {
    play.cluster().create(job);
    play.await_job_end(job.metadata.name, "Failed");
    play.command(job.metadata.name, "Restart");
  }
  scenario.settle();
  for (const auto& [job, cause] : cases) {
    const auto status = play.job(job.metadata.name).status;
    CHECK(status.phase == "Failed");
    CHECK(status.reason == "ValidateFailed");
    CHECK(status.conditions == Milestones{{"JobValidated", "False", "ValidateFailed",
                                           "Validate job failed, " + cause, status.start_time}});
  }
  CHECK(play.task_names().empty());
}

CLUSTER_SCENARIO("A job in the wrong namespace gets a warning and no status, and a mirror neither") {
  const Play play(scenario);
  play.start();
  for (const auto* ns : {"alice", "default"}) {
    auto job = job_of(std::string("in-") + ns, {step("a")});
    job.metadata.ns = ns;
    play.cluster().create(job);
  }
  EVENTUALLY(play.warnings("in-default") ==
             Names{"WrongNamespace: Jobs run only in the namespace cross-domain"});
  CHECK(play.warnings("in-alice").empty());
  for (const auto& job : play.cluster().list(KusciaJob::kind, "")) CHECK_FALSE(job["status"]);
}

CLUSTER_SCENARIO("A job waits for a party's Domain, says so, and starts when it comes") {
  const Play play(scenario);
  play.cluster().remove(Kind{api_version, "Domain"}, {.name = "bob"});
  play.run(job_of("j", {step("a")}));
  EVENTUALLY(play.warnings("j") == Names{"DomainNotFound: The job cannot start: there is no Domain for bob"});
  CHECK(play.job("j").status.phase == "Pending");
  play.add_domain("bob");
  play.await_reserving("a");
}

CLUSTER_SCENARIO("BestEffort runs what it still can by priority, also when task IDs are generated") {
  const Play play(scenario);
  auto job = job_of("j", {step("second"), step("first"), step("never", {"first"}), step("last", {"second"})});
  job.spec.schedule_mode = "BestEffort";
  job.spec.tasks[1].priority = 100;
  for (auto& each : job.spec.tasks) each.task_ID.clear();
  play.run(job);
  EVENTUALLY(play.task_names().size() == 1);
  const auto steps = play.job("j").spec.tasks;
  CHECK_THAT(steps[1].task_ID, Catch::Matches("j-[0-9a-f]{12}"));
  CHECK(play.task_names() == Names{steps[1].task_ID});
  play.fail(steps[1].task_ID);
  play.finish(steps[0].task_ID);
  play.finish(steps[3].task_ID);
  play.await_job_end("j", "Failed");
  CHECK(play.job("j").status.task_status == StringMap{{steps[0].task_ID, "Succeeded"},
                                                      {steps[1].task_ID, "Failed"},
                                                      {steps[3].task_ID, "Succeeded"}});
  CHECK(play.job("j").status.reason.empty());
}

CLUSTER_SCENARIO("Strict stops the other tasks when one fails, and keeps only the failed pod") {
  const Play play(scenario);
  auto job = job_of("j", {step("a"), step("b")});
  job.spec.max_parallelism = 2;
  play.run(job);
  play.begin("b");
  play.fail("a");
  play.await_job_end("j", "Failed");
  play.await_task_end("b", "Failed");
  const auto stopped = play.task("b");
  CHECK(stopped.status.reason == "KusciaJobStopped");
  CHECK(stopped.status.message == "Job was stopped");
  CHECK(status_of(stopped.status.conditions, "Success").empty());
  CHECK(parties_of(stopped) == Names{"alice Failed", "bob Failed"});
  CHECK(play.task("a").status.message ==
        "The remaining no-failed party task counts 1 are less than the task success threshold 2. pending "
        "party[], running party[alice], successful party[], failed party[bob]");
  CHECK(play.names(kinds::pod) == Names{"bob/a-0"});
  CHECK(play.names(kinds::config_map).size() == 8);
  CHECK(play.names(TaskResourceGroup::kind) == Names{"a", "b"});
}

CLUSTER_SCENARIO("A tolerable step may fail, unless that blocks one that may not") {
  const Play play(scenario);
  auto forgiving = job_of("forgiving", {step("a"), step("b", {"a"})});
  auto blocked = job_of("blocked", {step("c"), step("d", {"c"})});
  forgiving.spec.schedule_mode = blocked.spec.schedule_mode = "BestEffort";
  forgiving.spec.tasks[1].tolerable = blocked.spec.tasks[0].tolerable = true;
  play.run(forgiving);
  play.cluster().create(blocked);
  play.finish("a");
  play.fail("b");
  play.fail("c");
  play.await_job_end("forgiving", "Succeeded");
  play.await_job_end("blocked", "Failed");
  CHECK(play.task_names() == Names{"a", "b", "c"});
}

CLUSTER_SCENARIO("Stop fails a job, and Cancel ends it for good") {
  const Play play(scenario);
  play.run(job_of("j", {step("a")}));
  play.await_reserving("a");
  play.command("j", "Stop");
  play.await_job_end("j", "Failed");
  const auto stopped = play.job("j").status;
  CHECK(stopped.reason == "Party: bob execute the cmd: Stop.");
  CHECK(stopped.message == stopped.reason);
  CHECK(stopped.stage_status.at("alice") == "JobStopStageSucceeded");
  CHECK(stopped.task_status == StringMap{{"a", "Failed"}});
  EVENTUALLY(phases_of(play.resources("a")) == Names{"Failed", "Failed"});
  CHECK(is_reached(play.group("a").status.conditions, "DependentTaskFailed"));

  play.command("j", "Cancel");
  play.await_job("j", "Cancelled");
  play.command("j", "Restart");
  scenario.settle();
  const auto cancelled = play.job("j").status;
  CHECK(cancelled.phase == "Cancelled");
  CHECK(cancelled.stage_status.at("bob") == "JobCancelStageSucceeded");
  CHECK(cancelled.completion_time == stopped.completion_time);
  CHECK(play.names(kinds::pod).empty());
}

CLUSTER_SCENARIO("A suspended job restarts with new objects for the tasks that had not succeeded") {
  const Play play(scenario);
  play.run(job_of("j", {step("a"), step("b", {"a"})}));
  play.finish("a");
  play.begin("b");
  const auto first = play.task("a").metadata.uid;
  const auto old_task = play.task("b").metadata.uid;
  const auto old_group = play.group("b").metadata.uid;
  play.command("j", "Suspend");
  EVENTUALLY(play.job("j").status.task_status == StringMap{{"a", "Succeeded"}, {"b", "Failed"}});
  CHECK(play.job("j").status.phase == "Suspended");
  CHECK_FALSE(play.job("j").status.completion_time);

  play.command("j", "Restart");
  play.await_reserving("b");
  const auto job = play.job("j");
  CHECK(short_keys(job.metadata.labels) ==
        StringMap{{"job-stage", "Start"}, {"job-stage-trigger", "alice"}, {"job-stage-version", "8"}});
  CHECK(job.status.message == "This job is restarted by bob");
  CHECK(job.status.stage_status.at("bob") == "JobStartStageSucceeded");
  CHECK(play.task("a").metadata.uid == first);
  const auto new_task = play.task("b").metadata.uid;
  CHECK(new_task != old_task);
  CHECK(play.group("b").metadata.uid != old_group);
  for (const auto& kind : {kinds::pod, kinds::service, kinds::config_map}) {
    for (const auto& object : play.made_for("b", kind)) CHECK(object.label(label::task_uid) == new_task);
  }
  play.finish("b");
  play.await_job_end("j", "Succeeded");
}

SIMULATED_SCENARIO("A restarted task waits for its predecessor's pod to go, however long that takes") {
  const Play play(scenario);
  play.run(job_of("j", {step("a")}));
  play.fail("a");
  const Key pod{"bob", "a-0"};
  play.cluster().patch(kinds::pod, pod, {{"metadata", {{"finalizers", {"example.com/slow"}}}}});
  play.await_job_end("j", "Failed");
  play.command("j", "Restart");
  scenario.let_pass(20min);
  CHECK(play.task("a").status.phase == "Pending");
  CHECK(play.names(kinds::pod) == Names{"bob/a-0"});
  play.cluster().patch(kinds::pod, pod, {{"metadata", {{"finalizers", nullptr}}}});
  play.finish("a");
  play.await_job_end("j", "Succeeded");
}

SIMULATED_SCENARIO("A restart that may not delete a task says so") {
  const Play play(scenario);
  play.run(job_of("j", {step("a")}));
  play.add_domain("carol", Side::kuscia_partner);
  play.fail("a");
  play.await_job_end("j", "Failed");
  // With a partner that has yet to restart, the job stays where the failure shows.
  play.cluster().edit<KusciaJob>("j", [](KusciaJob& job) { job.spec.tasks[0].parties.push_back({"carol"}); });
  scenario.deny({.kind = KusciaTask::kind, .verb = "delete"});
  play.command("j", "Restart");
  EVENTUALLY(play.job("j").status.stage_status.at("alice") == "JobRestartStageFailed");
  CHECK_THAT(play.job("j").status.message, Contains("denied by the test"));
}

CLUSTER_SCENARIO("A job fails if another has the name of its task, or if a party has no namespace") {
  const Play play(scenario);
  play.run(job_of("first", {step("a")}));
  play.await_reserving("a");
  play.cluster().create(job_of("second", {step("a")}));
  auto lost = job_of("lost", {step("b")});
  lost.spec.tasks[0].parties.push_back({"nobody"});
  play.cluster().create(lost);
  play.await_job_end("second", "Failed");
  CHECK(play.job("second").status.reason == "CreateTaskFailed");
  CHECK(play.job("second").status.message ==
        "Failed to create task a because of a task with the same name already exists");
  CHECK(play.task("a").status.phase == "Pending");
  play.await_job_end("lost", "Failed");
  CHECK(play.job("lost").status.message ==
        R"(KusciaJob failed after 3x retry, last error: namespace "nobody" not found)");
}

SIMULATED_SCENARIO("A task that is deleted under a running job is made again") {
  const Play play(scenario);
  play.run(job_of("j", {step("a")}));
  play.begin("a");
  const auto uid = play.task("a").metadata.uid;
  play.cluster().remove<KusciaTask>("a");
  play.finish("a");
  CHECK(play.task("a").metadata.uid != uid);
  play.await_job_end("j", "Succeeded");
}

CLUSTER_SCENARIO("Deleting a job removes all that it made, also while the controllers are down") {
  const Play play(scenario);
  play.run(job_of("seen", {step("a")}));
  play.cluster().create(job_of("unseen", {step("b")}));
  play.begin("a");
  play.fail("b");
  play.cluster().remove<KusciaJob>("seen");
  EVENTUALLY(play.names(kinds::pod) == Names{"bob/b-0"});
  scenario.kill();
  play.cluster().remove<KusciaJob>("unseen");
  EVENTUALLY(play.task_names().empty());
  CHECK_FALSE(play.is_clean());
  play.start({.orphan_grace = 1s});
  EVENTUALLY(play.is_clean());
}

CLUSTER_SCENARIO("With one worker, a job past its retention is collected within seconds") {
  const Play play(scenario);
  for (const auto hours : {721h, 719h}) {
    const auto job = play.cluster().create(job_of("ended-" + std::to_string(hours.count()), {step("a")}));
    play.patch_status(
        KusciaJob::kind, job.metadata.key(),
        {{"phase", "Succeeded"},
         {"completionTime", format_time(job.metadata.creation_timestamp.value_or(Time()) - hours)}});
  }
  play.start({.workers = 1, .job_retention = 720h});
  WITHIN(10s, !play.cluster().get<KusciaJob>("ended-721"));
  CHECK(play.cluster().get<KusciaJob>("ended-719"));
}
