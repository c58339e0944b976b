// All of Kuscia's controllers together.
#include "tests/actors/kuscia_domains/world.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

const Kind job_kind{Domain::kind.api_version, "KusciaJob"};
const Kind reservation_kind{Domain::kind.api_version, "TaskResource"};

/// Plays the scheduler and the nodes' agents for one step.
void run_job_pods(World& world) {
  for (const auto& reservation : world.hub.list(reservation_kind, "")) {
    const auto phase = reservation["status"]["phase"];
    if (phase.is("Reserving")) world.edit(reservation_kind, reservation.key(), "status: {phase: Reserved}");
    if (!phase.is("Schedulable")) continue;
    for (const auto member : reservation["spec"]["pods"].elements()) {
      const auto pod = world.get(kinds::pod, {std::string(reservation.ns()), member["name"].string()});
      if (pod["status"]["phase"].is("Pending")) world.edit_status(kinds::pod, pod.key(), "phase: Succeeded");
    }
  }
}

}  // namespace

CLUSTER_SCENARIO("Two new Domains get a ready route, share a table, and finish a job together") {
  World world(scenario);
  world.admit({"alice", "bob"}, "authCenter: {authenticationType: Token, tokenGenMethod: UID-RSA-GEN}");
  for (const std::string name : {"alice", "bob"}) {
    world.beat({name, "g"});
    world.create(kinds::node, {"", name + "-node"},
                 "{metadata: {labels: {kuscia.secretflow/namespace: " + name +
                     "}}, status: {allocatable: {cpu: '4', memory: 8Gi}, conditions: [{type: Ready, status: "
                     "'True'}]}}");
  }
  world.add_image();
  const auto submit = [&](const std::string& name) {
    world.create(job_kind, {"cross-domain", name},
                 "spec: {initiator: alice, tasks: [{alias: psi, appImage: app, taskInputConfig: alice-table, "
                 "parties: [{domainID: alice}, {domainID: bob}]}]}");
  };
  const auto job_phase = [&](const std::string& name) {
    return world.get(job_kind, {"cross-domain", name})["status"]["phase"].string();
  };

  // The task controller heeds what the route controller reports.
  world.add_route();
  EVENTUALLY(world.readiness() == "DestinationIsNotAuthrized");
  submit("too-early");
  EVENTUALLY(job_phase("too-early") == "Failed");
  const auto failed = world.hub.list({Domain::kind.api_version, "KusciaTask"}, "cross-domain");
  CHECK_THAT(std::string(failed.at(0)["status"].text()),
             Catch::Contains("cdr-check alice to bob failed with DestinationIsNotAuthrized"));

  world.negotiate(1);
  EVENTUALLY(world.readiness() == "True");
  world.add_table({"alice", "alice-table"});
  world.add_grant(
      {"alice", "grant"},
      "signature: " +
          identity("alice").sign(R"({"author":"alice","domainDataID":"alice-table","grantDomain":"bob"})"));
  EVENTUALLY(world.verdict({"bob", "grant"}) == "Ready");
  CHECK(world.get(DomainData::kind, {"bob", "alice-table"}));

  submit("psi");
  const auto finishes = [&] {
    run_job_pods(world);
    return job_phase("psi") == "Succeeded";
  };
  EVENTUALLY(finishes());

  world.add_deployment("web");
  for (const auto* name : {"alice", "bob"}) world.run_pods({name, "web"}, 1);
  EVENTUALLY(world.phase("web") == "Available");
}
