// The authors of jobs, and the owners of namespaces, get no more than is theirs.
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/base/yaml.hpp>

#include "tests/actors/kuscia/play.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;
using Catch::Contains;

namespace {

void answer(const Play& play, const std::string& domain, const char* verdict) {
  play.patch_status(KusciaJob::kind, {cross_domain, "j"}, {{"approveStatus", {{domain, verdict}}}});
}

KusciaTask task_with(std::string name, Container overlay) {
  auto task = task_of(std::move(name), {"alice"});
  overlay.name = "main";
  overlay.working_dir = "/";
  task.spec.parties[0].template_.spec.containers = {std::move(overlay)};
  return task;
}

std::string failure_of(const Play& play, const KusciaTask& task) {
  play.cluster().create(task);
  play.await_task_end(task.metadata.name, "Failed");
  return play.task(task.metadata.name).status.message;
}

}  // namespace

CLUSTER_SCENARIO("A task runs only in Kuscia's namespaces, and its own code only where that is accepted") {
  const Play play(scenario);
  play.add_domain("dave");
  play.cluster().patch(kinds::namespace_, {.name = "dave"},
                       {{"metadata", {{"labels", {{label::domain_name, nullptr}}}}}});
  auto intruder = job_of("j", {step("a")});
  intruder.spec.tasks[0].parties = {{"dave"}};
  play.run(intruder);
  play.await_job_end("j", "Failed");
  CHECK_THAT(play.job("j").status.message, Contains("the namespace dave is not Kuscia's"));
  CHECK_THAT(failure_of(play, task_of("t", {"dave"})), Contains("the namespace dave is not Kuscia's"));
  play.add_domain("dave");

  const auto variable = [](const char* text) { return Container{.env = {parse_yaml(text)}}; };
  const auto reader = variable("{name: config.key, valueFrom: {secretKeyRef: {name: s, key: k}}}");
  int number = 0;
  for (const auto& overlay :
       {reader, Container{.command = {"sh"}}, Container{.args = {"-c"}},
        variable("{name: LD_PRELOAD, value: /x}"), variable("{name: config.key, value: $(KEY)}")}) {
    CHECK_THAT(failure_of(play, task_with("t" + std::to_string(++number), overlay)),
               Contains("needs the label accept.troupe.internal/cross-domain=true on the namespace alice"));
  }
  CHECK(play.is_clean());
  play.cluster().create(task_with("bfia", variable("{name: config.task_id, value: bfia}")));
  play.await_reserving("bfia");

  const auto accept = [&](const Json& value) {
    play.cluster().patch(kinds::namespace_, {.name = "alice"},
                         {{"metadata", {{"labels", {{"accept.troupe.internal/cross-domain", value}}}}}});
  };
  accept("true");
  play.cluster().create(task_with("accepted", reader));
  play.await_reserving("accepted");
  accept(nullptr);
  play.await_task_end("accepted", "Failed");
  CHECK_THAT(play.task("accepted").status.message, Contains("needs the label accept.troupe.internal"));
  EVENTUALLY(play.names(kinds::pod) == Names{"alice/bfia-0"});
}

TEST_CASE("A namespace's label counts at once, even while the cache of namespaces is behind") {
  testing::Simulation sim;
  const Federation world(sim);
  const auto relabel = [&](const Json& labels) {
    sim.cluster().patch(kinds::namespace_, {.name = "alice"}, {{"metadata", {{"labels", labels}}}});
  };
  relabel(nullptr);
  sim.run(job_family());
  sim.advance(5s);
  sim.cluster().block_reads(kinds::namespace_, 503);
  sim.advance(2min);
  relabel({{label::domain_name, "alice"}, {"accept.troupe.internal/cross-domain", "true"}});
  sim.cluster().recover();
  sim.cluster().create(job_of("j", {step("t")}));
  sim.cluster().create(task_with("own", Container{.command = {"sh"}}));
  sim.advance(2min);
  CHECK(world.job("j").status.phase == "Running");
  CHECK(world.names(kinds::pod) == Names{"alice/own-0", "alice/t-0", "bob/t-0"});
}

SIMULATED_SCENARIO("Objects that a stranger gives a task's labels neither reserve, fail nor delete it") {
  const Play play(scenario);
  play.add_domain("carol");
  play.start({.orphan_grace = 1s});
  const auto uid = play.cluster().create(task_of("t")).metadata.uid;
  play.await_reserving("t");
  const std::string claim = GENERATE("Reserved", "Failed");
  for (const auto* name : {"one", "two"}) {
    play.cluster().create(
        TaskResource{.metadata = {.name = name,
                                  .ns = "carol",
                                  .labels = {{label::group_uid, play.group("t").metadata.uid}}},
                     .spec = {.min_reserved_pods = 1},
                     .status = {.phase = claim}});
  }
  play.cluster().create(
      ConfigMap{.metadata = {.name = "bait",
                             .ns = "carol",
                             .labels = {{label::task_uid, uid}, {label::controller, made_by::task}},
                             .annotations = {{annotation::task_id, "no-such-task"}}}});
  scenario.let_pass(10s);
  CHECK(play.group("t").status.phase == "Reserving");
  CHECK(play.names(kinds::pod) == Names{"alice/t-0", "bob/t-0"});
}

SIMULATED_SCENARIO("A party that is removed from a running job or task loses its pods") {
  const Play play(scenario);
  play.run(job_of("j", {step("t")}));
  play.cluster().create(task_of("u"));
  play.begin("t");
  play.begin("u");
  play.cluster().edit<KusciaJob>("j", [](KusciaJob& job) { job.spec.tasks[0].parties.pop_back(); });
  play.cluster().edit<KusciaTask>("u", [](KusciaTask& task) { task.spec.parties.pop_back(); });
  EVENTUALLY(play.names(kinds::pod) == Names{"alice/t-0"});
  CHECK(play.task("u").status.message == "The party bob was removed from the task");
  CHECK(play.job("j").metadata.annotations.at(annotation::self_parties) == "alice");
  play.finish("t");
  play.await_job_end("j", "Succeeded");
}

SIMULATED_SCENARIO("A running task ends when one of its namespaces is taken back") {
  const Play play(scenario);
  play.start();
  play.cluster().create(task_of("t"));
  play.begin("t");
  play.cluster().patch(kinds::namespace_, {.name = "bob"}, {{"metadata", {{"labels", nullptr}}}});
  play.await_task_end("t", "Failed");
  CHECK_THAT(play.task("t").status.message, Contains("the namespace bob is not Kuscia's"));
  CHECK(play.names(kinds::pod).empty());
}

SIMULATED_SCENARIO("A running task ends when a party's Domain is deleted") {
  const Play play(scenario);
  play.add_domain("bob", GENERATE(Side::own, Side::kuscia_partner));
  play.start();
  play.cluster().create(task_of("t"));
  play.await_reserving("t");
  const bool unseen = GENERATE(false, true);
  if (unseen) scenario.stop();
  play.cluster().remove(Domain::kind, {.name = "bob"});
  if (unseen) {
    // As the controller of Domains does.
    play.cluster().patch(kinds::namespace_, {.name = "bob"},
                         {{"metadata", {{"labels", {{label::domain_deleted, "true"}}}}}});
    play.start({.orphan_grace = 10s});
    scenario.let_pass(9s);
    CHECK(play.task("t").status.phase == "Pending");
  }
  WITHIN(3s, play.names(kinds::pod).empty());
  CHECK_THAT(play.task("t").status.message, Contains("the Domain bob was deleted"));
}

SIMULATED_SCENARIO("A partner's job runs only once it is accepted here, whatever the partner says in it") {
  const Play play(scenario);
  const std::string way = GENERATE("BFIA", "our domain as the initiator", "stop and restart");
  CAPTURE(way);
  play.add_domain("alice", way == "BFIA" ? Side::bfia_partner : Side::kuscia_partner);
  auto job = followed_job();
  if (way == "BFIA")
    job.metadata = {.name = "j", .ns = cross_domain, .labels = {{label::protocol_type, "bfia"}}};
  if (way == "our domain as the initiator") job.spec.initiator = "bob";
  play.run(job, {.enable_workload_approve = true});
  play.await_job("j", "AwaitingApproval");
  answer(play, "alice", "JobAccepted");
  const bool restarts = way == "stop and restart";
  if (restarts) {
    play.command("j", "Stop");
    play.await_job_end("j", "Failed");
    play.command("j", "Restart");
  }
  play.patch_status(
      KusciaJob::kind, job.metadata.key(),
      {{"stageStatus", {{"alice", restarts ? "JobRestartStageSucceeded" : "JobCreateStageSucceeded"}}}});
  scenario.settle();
  CHECK(play.job("j").status.phase == "AwaitingApproval");
  CHECK(play.task_names().empty());

  answer(play, "bob", "JobAccepted");
  EVENTUALLY(play.task_names() == Names{"t"});
  answer(play, "bob", "JobRejected");
  play.await_job_end("j", "ApprovalReject");
  play.await_task_end("t", "Failed");
  CHECK(play.names(kinds::pod).empty());
}
