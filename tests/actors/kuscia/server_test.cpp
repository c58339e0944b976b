#include <fmt/format.h>

#include <troupe/actors/kuscia/controllers.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/server.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/runtime/manager.hpp>
#include <troupe/testing.hpp>

#include "tests/actors/kuscia/play.hpp"
#include "tests/support/run_task.hpp"
#include "tests/support/scenario/real.hpp"
#include "tests/support/upstream_crds.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;
using Catch::Contains;

namespace {

std::string sample(const std::string& name) {
  return read_file(upstream_data() / "kuscia/samples/jobs" / (name + ".yaml"));
}

}  // namespace

TEST_CASE("Passes are timed by phase, and all phases that do not exist share one series") {
  testing::Simulation sim;
  const Federation federation(sim);
  sim.cluster().create(job_of("odd", {step("a")}));
  federation.patch_status(KusciaJob::kind, {cross_domain, "odd"}, {{"phase", "MadeUp"}});
  sim.cluster().create(job_of("plain", {step("b")}));
  const auto& manager = sim.run(job_family());
  sim.advance(1s);
  const std::string series = "kuscia_job_sync_durations_seconds_count{phase=";
  CHECK_THAT(manager.host().metrics.render(),
             Contains(series + "\"unknown\"") && Contains(series + "\"initialized\"") && !Contains("MadeUp"));
}

TEST_CASE("Alone, the server has the original's Lease, rates and listener") {
  const auto [options, run] = configured({"--qps=0"});
  CHECK(options.lease_name == "kuscia-controller-manager");
  CHECK(run.leader_elect);
  CHECK(options.lease_namespace == "kube-system");
  CHECK(run.kube_api_qps == 5);
  CHECK(run.kube_api_burst == 1000);
  CHECK(run.health_probe_bind_address == "127.0.0.1:8080");
  CHECK_THROWS_WITH(configured({"--qps=-1"}), "invalid config qps: -1");
  CHECK_THROWS_WITH(make_family(configured({"--run-mode=Lite"}).first), Contains("lite"));
}

TEST_CASE("The Lease stays in kube-system unless a setting that is meant for Kuscia moves it") {
  const auto home = [](Lines flags, bool alone) {
    return job_family(configured(std::move(flags), alone).first).options().lease_namespace;
  };
  const std::string shared = "--leader-election-namespace=ops";
  CHECK(home({}, false) == "kube-system");
  CHECK(home({shared}, false) == "kube-system");
  CHECK(home({shared}, true) == "ops");
  for (const bool alone : {false, true}) CHECK(home({shared, "--lease-namespace=own"}, alone) == "own");
  CHECK_THROWS_WITH(configured({"--lease-namespace=a/b"}), Contains("not the name of a namespace"));
}

TEST_CASE("kuscia.yaml is read as people save it, under the flags, and its keys are never quoted") {
  const TempDir folder;
  const auto file = folder.write(
      "a node/kuscia.yaml",
      "\xEF\xBB\xBF# Ours.\r\nmode: Autonomy\r\ndomainID: alice\r\ndomainKeyData: hunter2\r\n"
      "enableWorkloadApprove: true\r\ngarbageCollection:\r\n  kusciaJobGC: {durationHours: 0}\r\n"
      "  kusciaDomainDataGC: {enable: true, durationHours: 2}\r\n");
  const auto options = configured({"--kuscia-config", file, "--domain-id=bob"}).first;
  CHECK(options.run_mode == "autonomy");
  CHECK(options.domain_id == "bob");
  CHECK(options.enable_workload_approve);
  CHECK(options.job_retention == 720h);
  CHECK(options.collect_domain_data);
  CHECK(options.domain_data_retention == 2h);
  folder.write("a node/kuscia.yaml", "enableWorkloadApprove: hunter2");
  CHECK_THROWS_WITH(configured({"--kuscia-config", file}),
                    Contains("kuscia.yaml") && Contains("enableWorkloadApprove") && !Contains("hunter2"));
}

SIMULATED_SCENARIO(
    "Partners' jobs are accepted, and old jobs collected, only if the settings are known to say so") {
  // "-" stands for no file.
  const auto [file, flags, accepts, collects] = GENERATE(table<std::string, Lines, bool, bool>({
      {"-", {}, false, false},
      {"", {}, false, false},
      {"# To be filled in.\n", {}, false, false},
      {"logLevel: INFO", {}, false, false},
      {"-", {"--enable-workload-approve=false"}, true, false},
      {"-", {"--job-retention=720h"}, false, true},
      {"enableWorkloadApprove: false", {}, true, false},
      {"mode: autonomy", {}, true, true},
      {"{mode: autonomy, enableWorkloadApprove: null}", {}, false, true},
      {"{mode: autonomy, enableWorkloadApproval: true}", {}, false, true},
      {"{mode: autonomy, garbagecollection: {kusciaJobGC: {durationHours: 9000}}}", {}, true, false},
      {"{mode: autonomy, garbageCollection: {kusciaJobGc: {durationHours: 9000}}}", {}, true, false},
      {"{mode: autonomy, garbageCollection: {kusciaJobGC: {hours: 9000}}}", {}, true, false},
      {"{mode: autonomy, garbageCollection: {kusciaJobGC: {enable: false}}}", {}, true, false},
      {"{mode: autonomy, garbageCollection: {kusciaJobGC: {durationHours: -1}}}", {}, true, false},
  }));
  CAPTURE(file, flags);
  auto arguments = flags;
  if (file != "-")
    arguments.push_back("--kuscia-config=" + scenario.folder().write("kuscia.yaml", file).string());
  const Play play(scenario);
  play.add_domain("alice", Side::kuscia_partner);
  const auto old = play.cluster().create(job_of("old", {step("a")})).metadata;
  play.patch_status(KusciaJob::kind, old.key(),
                    {{"phase", "Succeeded"},
                     {"completionTime", format_time(old.creation_timestamp.value_or(Time()) - 721h)}});
  play.run(followed_job(), configured(arguments).first);
  scenario.let_pass(25min);
  CHECK(play.job("j").status.phase == (accepts ? "Pending" : "AwaitingApproval"));
  CHECK(!play.cluster().get<KusciaJob>("old") == collects);
}

CLUSTER_SCENARIO(
    "Without settings the log, the job and Events say what is held and why, until they are given") {
  const Play play(scenario);
  play.add_domain("alice", Side::kuscia_partner);
  const auto old = play.cluster().create(job_of("old", {step("a")})).metadata;
  play.patch_status(KusciaJob::kind, old.key(),
                    {{"phase", "Succeeded"},
                     {"completionTime", format_time(old.creation_timestamp.value_or(Time()) - 721h)}});
  play.run(followed_job(), configured({"--threads=1"}).first);
  WITHIN(10s, (play.warnings("j").size() == 1 && play.warnings("old").size() == 1));
  const auto why = Contains("/nonexistent/etc/conf/kuscia.yaml does not exist");
  CHECK(play.job("j").status.reason == "ApprovalNotConfigured");
  CHECK_THAT(play.job("j").status.message, why && Contains("--enable-workload-approve"));
  CHECK_THAT(play.warnings("j")[0], why && Contains("ApprovalNotConfigured"));
  CHECK_THAT(play.warnings("old")[0], why && Contains("--job-retention"));
  CHECK_THAT(scenario.logs(), why && Contains("--job-retention") && Contains("--enable-workload-approve"));

  play.start(configured({"--enable-workload-approve=false"}).first);
  play.await_job("j", "Pending");
  CHECK(play.job("j").status.reason + play.job("j").status.message == "");
}

TEST_CASE("DomainData is not collected by a retention that nobody gave") {
  testing::Simulation sim;
  const Federation world(sim);
  world.cluster().apply_yaml(R"({apiVersion: kuscia.secretflow/v1alpha1, kind: DomainData,
    metadata: {name: data, namespace: alice, labels: {kuscia.secretflow/domaindata-vendor: secretflow}},
    spec: {author: alice, dataSource: s, name: data, relativeURI: u, type: table}})");
  sim.advance(721h);
  sim.run(make_family(configured({"--collect-domain-data"}).first, {{add_domain_data_collector}}));
  sim.advance(25min);
  CHECK(world.cluster().list(DomainData::kind, "").size() == 1);
  CHECK_THAT(sim.logs(), Contains("--domain-data-retention"));
}

TEST_CASE("SecretFlow's old DomainData is collected only on request, and no one else's ever") {
  const bool collect = GENERATE(false, true);
  testing::Simulation sim;
  const Federation world(sim);
  for (const auto* vendor : {"secretflow", "manual"}) {
    world.cluster().apply_yaml(fmt::format(R"({{apiVersion: kuscia.secretflow/v1alpha1, kind: DomainData,
      metadata: {{name: {0}, namespace: alice, labels: {{kuscia.secretflow/domaindata-vendor: {0}}}}},
      spec: {{author: alice, dataSource: s, name: data, relativeURI: u, type: table}}}})",
                                           vendor));
  }
  sim.run(make_family({.collect_domain_data = collect, .domain_data_retention = 1h},
                      {{add_domain_data_collector}, {add_job_collector}}));
  sim.advance(55min);
  CHECK(world.cluster().list(DomainData::kind, "").size() == 2);
  sim.advance(20min);
  CHECK(world.cluster().get(DomainData::kind, {"alice", "manual"}));
  CHECK(!world.cluster().get(DomainData::kind, {"alice", "secretflow"}) == collect);
}

TEST_CASE("A program of one's own runs the server with its own controllers, if their CRDs exist", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  scenario.install(our_crds());
  LiveExecutor executor;
  const auto host = std::make_shared<Host>(executor, std::make_shared<LiveNetwork>(executor, StringMap()));
  const auto cluster = parse_kubeconfig(scenario.kubeconfig("hub"), {});
  std::atomic<bool> ran = false;
  const auto add = [&](Family& family, const Options&) {
    const auto note = [&](Context&, const Key&) -> Task<Outcome> {
      ran = true;
      co_return done();
    };
    family.key_controller("own", note).start_with({.name = "once"});
  };
  const Registrations needing_more{{add, {crd_name("domains"), crd_name("absents")}}};
  scenario.start({make_family({.name = "own"}, needing_more)});  // For its roles.
  scenario.stop();
  {
    const Server server(host, cluster, {.name = "own"}, needing_more);
    CHECK_THROWS_WITH(run(executor, server.wait_ready()), Contains("absents.kuscia.secretflow"));
    CHECK(!ran);
  }
  Server server(host, cluster, {.name = "own"}, {{add, {crd_name("domains")}}});
  run(executor, server.wait_ready());
  EVENTUALLY(ran.load());
  CHECK(scenario.cluster().get(kinds::lease, {"kube-system", "own"})["spec"]["holderIdentity"].string() !=
        "");
  server.stop();
  CHECK_NOTHROW(run(executor, server.wait()));

  // Beside another family, whose Lease is elsewhere.
  ran = false;
  const Manager manager(host, {make_family({.name = "own"}, {{add}}), Family("other")},
                        {.hub = cluster, .election = Election{.ns = scenario.ns()}});
  EVENTUALLY(ran.load());
  CHECK(scenario.cluster().get(kinds::lease, {"kube-system", "own"})["spec"]["holderIdentity"].string() !=
        "");
  CHECK(!scenario.cluster().get(kinds::lease, {scenario.ns(), "own"}));
}

TEST_CASE("Told to wait for its CRDs, Kuscia runs a job once they have come") {
  testing::Simulation sim;
  sim.run(make_family({.root_dir = "/nonexistent"}), {.leader_elect = true, .wait_for_crds = true});
  sim.advance(1min);
  const Federation world(sim);
  world.cluster().create(job_of("j", {step("t")}));
  CHECK(sim.run_until([&] { return world.names(kinds::pod).size() == 2; }, 2min));
}

TEST_CASE("A standby is not ready while the file with the domains' rules is broken") {
  const TempDir root;
  LiveExecutor executor;
  Client unused(executor, nullptr, Metrics());
  const auto preflight = make_family({.root_dir = root.path()}).options().preflight;
  CHECK_NOTHROW(run(executor, preflight(unused)));
  root.write("etc/conf/domain-namespace-res.yaml", "rules: none");
  CHECK_THROWS_WITH(run(executor, preflight(unused)), Contains("domain-namespace-res.yaml: expected a Role"));
}

TEST_CASE("The original's sample jobs run under its CRDs and under ours", "[real]") {
  NEEDS_UPSTREAM_DATA();
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  const Play play(scenario, GENERATE(true, false) ? upstream_crds("kuscia") : our_crds());
  play.cluster().create(parse_yaml(sample("appimage-nginx")));
  for (const auto* image : {"appimage-secretflow-3ports", "appimage-secretflow"})
    play.cluster().apply_yaml(sample(image));
  play.start();
  const auto run_job = [&](const std::string& file, const std::string& failing) {
    const auto job = play.cluster().apply_yaml(sample(file));
    const std::string name(job.name());
    const auto has_ended = [&] {
      play.play_round(
          [&](const std::string& task) { return task == failing ? phase::failed : phase::succeeded; });
      return play.job(name).status.completion_time.has_value();
    };
    EVENTUALLY(has_ended());
    const auto status = play.job(name).status;
    play.cluster().remove(KusciaJob::kind, job.key());
    EVENTUALLY((play.task_names().empty() && play.is_clean()));
    return fmt::format("{} {}", status.phase, to_text(status.task_status));
  };
  CHECK(run_job("job-best-effort-linear", "") ==
        R"(Succeeded {"job-psi":"Succeeded","job-split":"Succeeded"})");
  CHECK(run_job("job-best-effort-linear-tolerable", "job-split") ==
        R"(Succeeded {"job-psi":"Succeeded","job-split":"Failed"})");
  CHECK(run_job("job-best-effort-dual-psi", "job-psi1") ==
        R"(Failed {"job-psi1":"Failed","job-psi2":"Succeeded"})");

  const std::string task(play.cluster().apply_yaml(sample("task-psi")).name());
  play.await_reserving(task);
  CHECK(ports_in(play.made_for(task, kinds::pod).at(0)).size() == 7);
  CHECK(play.made_for(task, kinds::service).size() == 8);
  play.finish(task);
}
