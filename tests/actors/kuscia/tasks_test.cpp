// What a task makes, and how it ends.
#include <fmt/format.h>

#include <troupe/base/yaml.hpp>

#include "tests/actors/kuscia/play.hpp"

using namespace troupe;
using namespace troupe::kuscia;
using namespace troupe::test;
using Catch::Contains;

namespace {

ConfigMap config_map(const Play& play, const Key& key) {
  return decode<ConfigMap>(play.cluster().get(kinds::config_map, key));
}

Json container_of(const Object& pod) { return pod.tree()["spec"]["containers"][0]; }

void set_waiting(const Play& play, const Key& pod, const std::string& reason) {
  play.patch_status(kinds::pod, pod,
                    parse_yaml(fmt::format(R"(
conditions: [{{type: ContainersReady, status: "False"}}]
containerStatuses: [{{name: main, image: i, imageID: "", ready: false, restartCount: 0,
                     state: {{waiting: {{reason: {}, message: 'no "luck"'}}}}}}])",
                                           reason)));
}

std::string failure_of(const Play& play, const KusciaTask& task) {
  play.cluster().create(task);
  play.await_task_end(task.metadata.name, "Failed");
  const auto message = play.task(task.metadata.name).status.message;
  constexpr std::string_view start = "KusciaTask failed after 3x retry, last error: ";
  REQUIRE(message.starts_with(start));
  return message.substr(start.size());
}

}  // namespace

CLUSTER_SCENARIO("Each party of a task gets a pod, its Services and its configuration") {
  const Play play(scenario);
  auto wanted = task_of("t");
  wanted.spec.parties[1].bandwidth_limits = {{"alice", 100}};
  play.start();
  const auto uid = play.cluster().create(wanted).metadata.uid;
  play.await_reserving("t");
  CHECK(play.names(kinds::service) ==
        Names{"alice/t-0-head", "alice/t-0-peer", "bob/t-0-head", "bob/t-0-peer"});
  const auto pods = play.made_for("t", kinds::pod);
  REQUIRE(pods.size() == 2);
  const auto& pod = pods[1];
  const auto ports = ports_in(pod);
  const auto resource = play.resources("t").at(1).metadata;
  CHECK(short_keys(metadata_of(pod).labels) ==
        StringMap{{"communication-role-client", "true"},
                  {"communication-role-server", "true"},
                  {"controller", "kusciatask"},
                  {"pod-identity", uid + "-0"},
                  {"pod-role", ""},
                  {"task-resource-group-uid", play.group("t").metadata.uid},
                  {"task-resource-uid", resource.uid},
                  {"task-uid", uid}});
  auto annotations = short_keys(metadata_of(pod).annotations);
  annotations.erase("taskresource-reserving-timestamp");
  CHECK(annotations == StringMap{{"config-template-value-cm-name", "t-kuscia-gen-conf"},
                                 {"config-template-volumes", "config-template"},
                                 {"image-id", "sha-1"},
                                 {"initiator", "alice"},
                                 {"task-id", "t"},
                                 {"task-resource", resource.name},
                                 {"task-resource-group", "t"}});
  auto expected = pod.tree()["spec"];
  expected.merge_patch(parse_yaml(fmt::format(R"(
restartPolicy: Never
schedulerName: kuscia-scheduler
automountServiceAccountToken: false
nodeSelector: {{kuscia.secretflow/namespace: bob}}
volumes: [{{name: config-template, configMap: {{name: t-configtemplate, defaultMode: 420}}}}]
containers:
- name: main
  image: example.com/app:v1
  imagePullPolicy: IfNotPresent
  command: [compute]
  workingDir: /work
  resources: {{}}
  terminationMessagePath: /dev/termination-log
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts: [{{name: config-template, mountPath: /work/app.conf, subPath: app.conf}}]
  env:
  - {{name: MODE, value: exact}}
  - {{name: KUSCIA_PORT_PEER_NUMBER, value: "{0}"}}
  - {{name: KUSCIA_PORT_HEAD_NUMBER, value: "{1}"}}
  - {{name: KUSCIA_PORT_SCRATCH_NUMBER, value: "{2}"}}
  ports:
  - {{name: peer, containerPort: {0}, protocol: TCP}}
  - {{name: head, containerPort: {1}, protocol: TCP}}
  - {{name: scratch, containerPort: {2}, protocol: TCP}}
)",
                                              ports.at(0), ports.at(1), ports.at(2))));
  CHECK(to_text(pod.tree()["spec"]) == to_text(expected));
  CHECK(to_text(expected["tolerations"][0]) ==
        R"({"effect":"NoSchedule","key":"kuscia.secretflow/agent","operator":"Exists"})");

  CHECK(config_map(play, {"bob", "t-configtemplate"}).data == StringMap{{"app.conf", "task: {{.TASK_ID}}"}});
  const auto values = config_map(play, {"bob", "t-kuscia-gen-conf"});
  const auto party = [](const std::string& name, std::int64_t head) {
    return fmt::format(
        R"({{"name":"{0}","role":"","services":[{{"portName":"peer","endpoints":["t-0-peer.{0}.svc"]}},)"
        R"({{"portName":"head","endpoints":["t-0-head.{0}.svc:{1}"]}}]}})",
        name, head);
  };
  CHECK(
      values.data ==
      StringMap{{"KUSCIA_DOMAIN_ID", "bob"},
                {"TASK_ID", "t"},
                {"TASK_CLUSTER_DEFINE",
                 fmt::format(R"({{"parties":[{},{}],"selfPartyIdx":1,"selfEndpointIdx":0}})",
                             party("alice", ports_in(pods[0]).at(1)), party("bob", ports[1]))},
                {"ALLOCATED_PORTS",
                 fmt::format(R"({{"ports":[{{"name":"peer","port":{},"scope":"Cluster","protocol":"GRPC"}},)"
                             R"({{"name":"head","port":{},"scope":"Domain","protocol":"HTTP"}},)"
                             R"({{"name":"scratch","port":{},"scope":"Local","protocol":"HTTP"}}]}})",
                             ports[0], ports[1], ports[2])}});
  CHECK(inflated(values.binary_data.at("TASK_INPUT_CONFIG").value) == "input");

  const auto service = play.cluster().get(kinds::service, {"bob", "t-0-peer"});
  CHECK(service.controller()["uid"].is(pod.uid()));
  CHECK(short_keys(metadata_of(service).labels) == StringMap{{"loadbalancer", "domainroute"},
                                                             {"port-name", "peer"},
                                                             {"port-scope", "Cluster"},
                                                             {"task-uid", uid}});
  CHECK(short_keys(metadata_of(service).annotations) == StringMap{{"access-domain", "alice,bob"},
                                                                  {"bandwidth-limit-alice", "100"},
                                                                  {"initiator", "alice"},
                                                                  {"protocol", "GRPC"},
                                                                  {"task-id", "t"}});
  CHECK(to_text(service.tree()["spec"]["ports"]) ==
        fmt::format(R"([{{"name":"peer","port":{},"protocol":"TCP","targetPort":"peer"}}])", ports[0]));
  CHECK(service["spec"]["clusterIP"].is("None"));
  CHECK(service["spec"]["publishNotReadyAddresses"].boolean() == true);
}

CLUSTER_SCENARIO("A party's resources are split over its replicas, which each get their own ports") {
  const Play play(scenario);
  auto image = app_image("pair");
  image["spec"]["deployTemplates"][0]["replicas"] = 2;
  play.cluster().create(image);
  image = app_image("unsaid");
  image["spec"]["deployTemplates"][0].erase("replicas");
  play.cluster().create(image);
  const std::string long_name(60, 'a');
  auto job = job_of("j", {step("t"), step(long_name)});
  job.spec.max_parallelism = 2;
  job.spec.tasks[0].app_image = "pair";
  job.spec.tasks[1].app_image = "unsaid";
  for (auto& each : job.spec.tasks)
    each.parties = {{"alice", "", Resources{{{"cpu", Quantity(1)}, {"memory", Quantity::parse("1Gi")}}}}};
  play.run(job);
  play.await_reserving("t");
  play.await_reserving(long_name);

  std::set<std::int64_t> ports;
  int index = 0;
  for (const auto& pod : play.made_for("t", kinds::pod)) {
    CHECK(to_text(container_of(pod)["resources"]["limits"]) == R"({"cpu":"500m","memory":"512Mi"})");
    CHECK(container_of(pod)["env"].size() == 4);
    for (const auto port : ports_in(pod)) ports.insert(port);
    const auto values =
        config_map(play, {"alice", annotation_of(pod, "kuscia.secretflow/config-template-value-cm-name")});
    CHECK(values.metadata.name == (index == 0 ? "t-kuscia-gen-conf" : "t-1-kuscia-gen-conf"));
    CHECK(parse_json(values.data.at("TASK_CLUSTER_DEFINE"))["selfEndpointIdx"] == index++);
    CHECK(parse_json(values.data.at("ALLOCATED_PORTS"))["ports"][0]["port"] == ports_in(pod)[0]);
  }
  CHECK(ports.size() == 6);
  CHECK(play.resources("t").at(0).spec.pods.at(1).resources.limits.at("cpu").str() == "500m");
  CHECK(play.made_for(long_name, kinds::pod).size() == 1);
  CHECK(play.cluster().get(kinds::service,
                           {"alice", "svc-" + std::string(37, 'a') + "-b1b8e06bba63efc2-peer"}));
}

SIMULATED_SCENARIO("Two roles in one domain get their own templates, ports and access") {
  const Play play(scenario);
  auto image = app_image("server");
  image["spec"]["configTemplates"]["app.conf"] = "other";
  image["spec"]["deployTemplates"][0]["networkPolicy"] =
      parse_yaml("ingresses: [{from: {roles: [guest]}, ports: [{port: head}]}]");
  image["spec"]["deployTemplates"][0]["spec"]["containers"][0]["metricProbe"] = {{"path", "/m"},
                                                                                 {"port", "scratch"}};
  play.cluster().create(image);
  auto task = task_of("t", {});
  task.spec.parties = {{"alice", "client", "app"}, {"alice", "server", "server"}, {"bob", "guest", "app"}};
  play.start();
  play.cluster().create(task);
  play.await_reserving("t");
  CHECK(play.names(kinds::config_map) ==
        Names{"alice/t-configtemplate", "alice/t-kuscia-gen-conf", "alice/t-server-0-kuscia-gen-conf",
              "alice/t-server-configtemplate", "bob/t-configtemplate", "bob/t-kuscia-gen-conf"});
  const auto server = play.cluster().get(kinds::pod, {"alice", "t-server-0"});
  CHECK(annotation_of(server, "kuscia.secretflow/metric_port") == std::to_string(ports_in(server)[2]));
  CHECK(ports_in(server) != ports_in(play.cluster().get(kinds::pod, {"alice", "t-client-0"})));
  const auto access = [&](const std::string& name) {
    return annotation_of(play.cluster().get(kinds::service, {"alice", name}), annotation::access_domain);
  };
  CHECK(Names{access("t-server-0-head"), access("t-server-0-peer"), access("t-client-0-head"),
              access("t-client-0-peer")} == Names{"bob", "", "", "alice,bob"});
  play.finish("t");
  CHECK(parties_of(play.task("t")) ==
        Names{"alice-client Succeeded", "alice-server Succeeded", "bob-guest Succeeded"});
}

CLUSTER_SCENARIO("A task needs only as many parties as minReservedMembers says") {
  const Play play(scenario);
  play.add_domain("carol");
  auto task = task_of("t", {"alice", "bob", "carol"});
  task.spec.schedule_config.min_reserved_members = 2;
  play.start();
  play.cluster().create(task);
  play.await_reserving("t");
  for (const auto& resource : play.resources("t") | std::views::take(2)) play.set_phase(resource, "Reserved");
  EVENTUALLY(phases_of(play.resources("t")) == Names(3, "Schedulable"));
  play.set_pods("t", "Running");
  play.set_pods("t", "Failed", "bob");
  EVENTUALLY(parties_of(play.task("t")) == Names{"alice Running", "bob Failed", "carol Running"});
  CHECK(play.task("t").status.phase == "Running");
  play.set_pods("t", "Succeeded", "alice");
  play.set_pods("t", "Succeeded", "carol");
  play.await_task_end("t", "Succeeded");
  CHECK(play.names(kinds::pod) == Names{"bob/t-0"});
}

CLUSTER_SCENARIO("A task fails when a pod cannot start, or is deleted") {
  const Play play(scenario);
  play.start();
  play.cluster().create(task_of("broken"));
  play.cluster().create(task_of("robbed"));
  play.reserve("broken");
  set_waiting(play, {"bob", "broken-0"}, "CreateContainerError");
  play.await_task_end("broken", "Failed");
  auto status = play.task("broken").status;
  CHECK(status_of(status.conditions, "Success") == "False");
  CHECK(status.pod_statuses.at("bob/broken-0").reason == "CreateContainerError");
  CHECK(status.pod_statuses.at("bob/broken-0").message ==
        R"(container[main] waiting state reason: "CreateContainerError", message: "no \"luck\"")");

  play.begin("robbed");
  play.cluster().remove(kinds::service, {"alice", "robbed-0-peer"});
  EVENTUALLY(play.task("robbed").status.service_statuses.at("alice/robbed-0-peer").reason ==
             "ServiceNotExist");
  CHECK(play.task("robbed").status.phase == "Running");
  play.cluster().remove(kinds::pod, {"bob", "robbed-0"});
  play.await_task_end("robbed", "Failed");
  CHECK(play.task("robbed").status.pod_statuses.at("bob/robbed-0").reason == "PodNotExist");
  CHECK(play.names(kinds::pod).empty());
}

SIMULATED_SCENARIO("An image that cannot be pulled fails its task only once the lifecycle is over") {
  const Play play(scenario);
  play.start();
  play.cluster().create(task_of("t"));
  play.reserve("t");
  set_waiting(play, {"bob", "t-0"}, "ImagePullBackOff");
  scenario.let_pass(295s);
  CHECK(play.task("t").status.phase == "Pending");
  WITHIN(7s, play.task("t").status.phase == "Failed");
}

CLUSTER_SCENARIO("A task that has no node, route or AppImage fails with the cause, and leaves no pod") {
  const Play play(scenario);
  play.add_domain("carol");
  play.set_node_ready("bob", "Unknown");
  play.cluster().remove(kinds::node, {.name = "carol"});
  const auto route = play.cluster().apply_yaml(R"(
{apiVersion: kuscia.secretflow/v1alpha1, kind: ClusterDomainRoute, metadata: {name: alice-bob},
 spec: {source: alice, destination: bob, authenticationType: None}})");
  play.patch_status(route.kind(), route.key(),
                    parse_yaml("conditions: [{type: Ready, status: 'False', reason: HeartBeatTimeout}]"));
  play.start();
  CHECK(failure_of(play, task_of("nodeless", {"alice", "carol"})) ==
        "resource-check no node status available for domain carol");
  const auto condition = play.task("nodeless").status.conditions.at(1);
  CHECK(Names{condition.type, condition.status, condition.reason} ==
        Names{"ResourceCreated", "False", "KusciaTaskCreateFailed"});
  CHECK(parties_of(play.task("nodeless")) == Names{"alice Failed", "carol Failed"});
  CHECK(failure_of(play, task_of("cut-off")) ==
        "resource-check no node status available for domain bob; cdr-check alice to bob failed with "
        "HeartBeatTimeout");
  auto task = task_of("imageless");
  task.spec.parties[1].app_image_ref = "missing";
  CHECK(failure_of(play, task) == R"(party bob: AppImage "missing" not found)");
  CHECK(play.is_clean());
}

SIMULATED_SCENARIO("A node's room is what its namespace's unfinished pods leave") {
  const Play play(scenario);
  play.start();
  const auto asking = [](std::string name, const char* cpu) {
    auto task = task_of(std::move(name), {"alice"});
    task.spec.parties[0].template_.spec.containers = {
        {.resources = {.requests = {{"cpu", Quantity::parse(cpu)}}}}};
    return task;
  };
  play.cluster().create(asking("before", "4"));
  play.await_reserving("before");
  const auto tenant = play.cluster().apply_yaml(R"(
{apiVersion: v1, kind: Pod, metadata: {name: tenant, namespace: alice},
 spec: {nodeName: alice, containers: [{name: c, image: i, resources: {requests: {cpu: 3}}}]}})");
  scenario.settle();
  CHECK_THAT(failure_of(play, asking("too-big", "1001m")), Contains("resource-check"));
  play.cluster().create(asking("fits", "1"));
  play.await_reserving("fits");
  play.patch_status(kinds::pod, tenant.key(), {{"phase", "Succeeded"}});
  play.cluster().create(asking("after", "4"));
  play.await_reserving("after");
}

SIMULATED_SCENARIO(
    "A task with absurd or clashing input fails with the cause, and touches nothing of others") {
  const Play play(scenario);
  play.start();
  const auto with_replicas = [](std::string name, int replicas) {
    auto task = task_of(std::move(name));
    task.spec.parties[0].template_.replicas = replicas;
    return task;
  };
  CHECK(failure_of(play, with_replicas("huge", 2'000'000'000)) ==
        "party alice: a task may have at most 512 pods");
  CHECK(failure_of(play, with_replicas("none", 0)) == "party alice: it cannot run with 0 replicas");
  CHECK(failure_of(play, task_of("lonely", {})) == "the task has no parties");
  CHECK(failure_of(play, task_of("lost", {"alice", "../x"})) == R"(namespace "../x" not found)");
  auto odd = task_of("odd");
  odd.spec.parties[0].role = "Not A Name";
  CHECK_THAT(failure_of(play, odd), Contains("odd-Not A Name-0"));

  const auto theirs = play.cluster().apply_yaml(
      "{apiVersion: v1, kind: Service, metadata: {name: clash-0-head, namespace: bob}, spec: {ports: [{port: "
      "1}]}}");
  CHECK(failure_of(play, task_of("clash")) ==
        "Service bob/clash-0-head already exists and does not belong to this task");
  CHECK(play.cluster().get(kinds::service, theirs.key()).resource_version() == theirs.resource_version());
  scenario.deny({.kind = kinds::pod, .verb = "create", .message = "exceeded quota"});
  CHECK_THAT(failure_of(play, task_of("greedy")), Contains("exceeded quota"));
  CHECK(play.names(kinds::pod).empty());
}

CLUSTER_SCENARIO(
    "An unschedulable task waits for its label to change, and keeps the progress that it reports") {
  const Play play(scenario);
  auto task = task_of("t");
  task.metadata.labels[label::task_unschedulable] = "true";
  play.start();
  play.cluster().create(task);
  scenario.settle();
  CHECK(play.is_clean());
  CHECK(play.task("t").status.phase.empty());
  play.patch_status(KusciaTask::kind, task.metadata.key(), {{"progress", 0.3}});
  play.cluster().edit<KusciaTask>(
      "t", [](KusciaTask& edited) { edited.metadata.labels[label::task_unschedulable] = "false"; });
  play.finish("t");
  CHECK(play.task("t").status.progress == 0.3);
}

CLUSTER_SCENARIO("After a kill at any stage a task resumes, with the same ports and objects") {
  const Play play(scenario);
  // As a controller leaves it that dies once it has recorded the ports.
  const auto task = play.cluster().create(task_of("t", {"alice"}));
  play.patch_status(KusciaTask::kind, task.metadata.key(), parse_yaml(R"(
phase: Pending
conditions: [{type: PortsAllocated, status: "True"}]
allocatedPorts: [{domainID: alice, namedPort: {t-0/scratch: 20003, t-0/peer: 30001, t-0/head: 20002}}])"));
  play.start();
  play.await_reserving("t");
  CHECK(ports_in(play.made_for("t", kinds::pod).at(0)) == std::vector<std::int64_t>{30001, 20002, 20003});
  const auto crash = [&] {
    scenario.kill();
    scenario.take_writes();
    scenario.restart();
    scenario.settle();
    for (const auto& write : scenario.take_writes())
      CHECK(write.kind + " " + write.subresource == "KusciaTask status");
  };
  crash();
  play.begin("t");
  crash();
  play.set_pods("t", "Succeeded");
  play.await_task_end("t", "Succeeded");
}

SLOW_CLUSTER_SCENARIO("Ten seconds without the API server fail nothing") {
  const Play play(scenario);
  play.run(job_of("j", {step("a"), step("b", {"a"})}));
  play.begin("a");
  play.set_pods("a", "Succeeded");
  scenario.take_down(Scenario::hub_name);
  scenario.let_pass(10s);
  scenario.bring_up(Scenario::hub_name);
  WITHIN(1min, play.group("b").status.phase == "Reserving");
  play.finish("b");
  play.await_job_end("j", "Succeeded");
}
