#include <fmt/format.h>

#include "tests/actors/kuscia_domains/world.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const Key kd_key{"cross-domain", "web"};
const Key at_alice{"alice", "web"};
const Key at_bob{"bob", "web"};

void prepare(World& world) {
  world.admit({"alice", "bob"});
  world.add_image();
}

Json allocated(World& world, const std::string& name = "web") {
  return parse_json(annotation_of(world.kd(name), "allocated-ports"));
}

Json spec_of(World& world, const Kind& kind, const Key& key) { return tree_of(world.get(kind, key)["spec"]); }

Json container_of(World& world, const Key& key) {
  return spec_of(world, kinds::deployment, key)["template"]["spec"]["containers"][0];
}

StringMap environment_of(World& world, const Key& key) {
  StringMap variables;
  const auto container = container_of(world, key);
  for (const auto& variable : container["env"]) variables[variable["name"]] = variable.value("value", "");
  return variables;
}

std::size_t count_objects(World& world, const std::string& name) {
  std::size_t count = 0;
  for (const auto& kind : {kinds::service, kinds::config_map, kinds::deployment})
    count += std::ranges::count(world.hub.list(kind, ""), name,
                                [](const Object& each) { return label_of(each, "kd-name"); });
  return count;
}

}  // namespace

CLUSTER_SCENARIO("A deployment fails until its AppImage exists, then builds each party's objects") {
  World world(scenario);
  world.admit({"alice", "bob"});
  const auto created = world.add_deployment("web");
  world.edit(KusciaDeployment::kind, kd_key, "metadata: {labels: {kuscia.secretflow/app-type: serving}}");
  EVENTUALLY(world.phase("web") == "Failed: BuildPartyKitInfoFailed");
  CHECK_THAT(world.kd("web")["status"]["message"].string(), Contains(R"(there is no AppImage "app")"));
  scenario.settle();
  world.add_image();
  EVENTUALLY((count_objects(world, "web") == 8 && world.phase("web").starts_with("Progressing")));
  CHECK(annotation_of(world.kd("web"), "interconn-self-parties") == "alice_bob");
  CHECK(annotation_of(world.kd("web"), "initiator") == "alice");
  CHECK(annotation_of(world.kd("web"), "self-cluster-as-initiator") == "true");
  CHECK(annotation_of(world.kd("web"), "interconn-kuscia-parties") == "(none)");

  const auto ports = allocated(world)[1]["namedPort"];
  const auto port = [&](const char* name) { return ports[name].get<int>(); };
  CHECK(allocated(world)[1]["domainID"] == "bob");
  CHECK(port("public") >= 20000);
  const auto service = world.get(kinds::service, {"bob", "web-public"});
  CHECK(tree_of(service["spec"]["ports"]) ==
        yaml(fmt::format("[{{name: public, port: {}, protocol: TCP, targetPort: public}}]", port("public"))));
  CHECK(tree_of(service["spec"]["selector"]) == yaml("kuscia.secretflow/deployment-name: web"));
  CHECK(service["spec"]["clusterIP"].string() == "None");
  CHECK(label_of(service, "loadbalancer") == "domainroute");
  CHECK(label_of(service, "kd-uid") == created.uid());
  CHECK(annotation_of(service, "access-domain") == "alice,bob");
  CHECK(annotation_of(service, "sticky-session-ttl") == "86400s");
  const auto inner = world.get(kinds::service, {"bob", "web-inner-api"});
  CHECK(Lines{annotation_of(inner, "access-domain"), annotation_of(inner, "protocol"),
              label_of(inner, "port-scope")} == Lines{"", "GRPC", "Domain"});
  CHECK_THAT(world.get(kinds::config_map, {"bob", "web-configtemplate"})["data"]["app.conf"].string(),
             Contains("{{{.ALLOCATED_PORTS"));

  const auto spec = spec_of(world, kinds::deployment, at_bob);
  const auto& pod = spec["template"];
  CHECK(spec["replicas"] == 1);
  CHECK(spec["selector"]["matchLabels"] ==
        tree_of(world.get(kinds::deployment, at_bob).metadata()["labels"]));
  CHECK(spec["selector"]["matchLabels"].size() == 8);
  CHECK(pod["metadata"]["annotations"] ==
        yaml("{kuscia.secretflow/image-id: first-id, kuscia.secretflow/config-template-volumes: "
             "config-template}"));
  CHECK(pod["spec"]["restartPolicy"] == "Always");
  CHECK(pod["spec"]["nodeSelector"] == yaml("kuscia.secretflow/namespace: bob"));
  CHECK(pod["spec"]["affinity"] == yaml(R"(
podAntiAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
  - weight: 100
    podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {kuscia.secretflow/deployment-name: web}}}
)"));
  const auto party = [&](const char* domain, int index) {
    return fmt::format(
        R"({{"name":"{0}","role":"","services":[{{"portName":"inner-api","endpoints":["web-inner-api.{0}.svc:{1}"]}},)"
        R"({{"portName":"public","endpoints":["web-public.{0}.svc"]}}]}})",
        domain, allocated(world)[index]["namedPort"]["inner-api"].get<int>());
  };
  CHECK(environment_of(world, at_bob) ==
        StringMap{
            {"MODE", "serve"},
            {"KUSCIA_DOMAIN_ID", "bob"},
            {"CLUSTER_DEFINE", fmt::format(R"({{"parties":[{},{}],"selfPartyIdx":1,"selfEndpointIdx":0}})",
                                           party("alice", 0), party("bob", 1))},
            {"ALLOCATED_PORTS",
             fmt::format(R"({{"ports":[{{"name":"debug","port":{},"scope":"Local","protocol":"HTTP"}},)"
                         R"({{"name":"inner-api","port":{},"scope":"Domain","protocol":"GRPC"}},)"
                         R"({{"name":"public","port":{},"scope":"Cluster","protocol":"HTTP"}}]}})",
                         port("debug"), port("inner-api"), port("public"))},
            {"INPUT_CONFIG", "first"},
            {"KUSCIA_PORT_DEBUG_NUMBER", ports["debug"].dump()},
            {"KUSCIA_PORT_INNER_API_NUMBER", ports["inner-api"].dump()},
            {"KUSCIA_PORT_PUBLIC_NUMBER", ports["public"].dump()},
            {"SERVING_ID", "web"}});
}

CLUSTER_SCENARIO("A deployment's phase follows its pods, and shows why one is stuck") {
  World world(scenario);
  prepare(world);
  world.add_deployment(
      "web", "[{domainID: alice, template: {replicas: 2}}, {domainID: bob, template: {replicas: 2}}]");
  if (!world.real) {
    EVENTUALLY(world.phase("web") == "Progressing: domainID: alice, reason: kd's pods: web not found");
  }
  world.run_pods(at_alice, 0);
  world.run_pods(at_bob, 0);
  EVENTUALLY(world.phase("web") == "Progressing");
  world.edit_status(kinds::pod, world.pods(at_bob)[0].key(),
                    "containerStatuses: [{name: app, image: x, imageID: '', ready: false, restartCount: 0, "
                    "state: {waiting: {reason: ImagePullBackOff, message: no such image}}}]");
  EVENTUALLY(world.phase("web") == "Progressing: domainID: bob, reason: ImagePullBackOff");
  CHECK(world.kd("web")["status"]["message"].string() == "no such image");

  world.run_pods(at_alice, 1);
  EVENTUALLY(world.kd("web")["status"]["availableParties"].integer() == 1);
  CHECK(world.phase("web").starts_with("Progressing"));
  world.run_pods(at_bob, 1);
  EVENTUALLY(world.phase("web") == "PartialAvailable");
  world.run_pods(at_alice, 2);
  world.run_pods(at_bob, 2);
  EVENTUALLY(world.phase("web") == "Available");
  auto status = tree_of(world.kd("web")["status"]);
  CHECK(status["totalParties"] == 2);
  CHECK(!status.contains("message"));
  CHECK(status.contains("lastReconcileTime"));
  auto entry = status["partyDeploymentStatuses"]["bob"]["web"];
  CHECK(entry.erase("conditions") + entry.erase("creationTimestamp") == 2);
  CHECK(entry == yaml("{phase: Available, replicas: 2, updatedReplicas: 2, availableReplicas: 2, "
                      "unavailableReplicas: 0}"));
}

CLUSTER_SCENARIO("Nothing is built for a partner, whose part interconn reports") {
  World world(scenario);
  world.admit({"alice"});
  world.admit({"bob"}, "role: partner");
  world.add_image();
  world.add_deployment("web");
  world.run_pods(at_alice, 1);
  EVENTUALLY(world.kd("web")["status"]["availableParties"].integer() == 1);
  CHECK(count_objects(world, "web") == 4);
  CHECK(allocated(world).size() == 1);
  CHECK(annotation_of(world.kd("web"), "interconn-self-parties") == "alice");
  CHECK(annotation_of(world.kd("web"), "interconn-kuscia-parties") == "bob");
  CHECK(parse_json(environment_of(world, at_alice)["CLUSTER_DEFINE"])["parties"][1]["services"] ==
        yaml("[{portName: public, endpoints: [web-public.bob.svc]}]"));
  CHECK(world.phase("web").starts_with("Progressing"));

  world.edit_status(KusciaDeployment::kind, kd_key, "{phase: Failed, reason: TheirsFailed}");
  scenario.settle();
  CHECK(world.phase("web") == "Failed: TheirsFailed");
  world.edit_status(KusciaDeployment::kind, kd_key,
                    "partyDeploymentStatuses: {bob: {web: {phase: Available, replicas: 1, updatedReplicas: "
                    "1, availableReplicas: 1, unavailableReplicas: 0}}}");
  EVENTUALLY(world.phase("web") == "Available");
}

CLUSTER_SCENARIO("An edit changes only its own field of a running Deployment") {
  World world(scenario);
  prepare(world);
  world.add_deployment("web", "[{domainID: alice}]");
  EVENTUALLY(world.get(kinds::deployment, at_alice));
  auto expected = spec_of(world, kinds::deployment, at_alice);
  auto& container = expected["template"]["spec"]["containers"][0];
  const auto set_party = [&](std::string_view overrides) {
    world.edit(
        KusciaDeployment::kind, kd_key,
        fmt::format("spec: {{parties: [{{domainID: alice, appImageRef: app, template: {}}}]}}", overrides));
  };

  set_party("{replicas: 2, strategy: {rollingUpdate: {maxSurge: 1}}}");
  expected["replicas"] = 2;
  expected["strategy"]["rollingUpdate"]["maxSurge"] = 1;
  EVENTUALLY(spec_of(world, kinds::deployment, at_alice) == expected);

  world.edit(KusciaDeployment::kind, kd_key, "spec: {inputConfig: ''}");
  container["env"][4] = yaml("name: INPUT_CONFIG");
  EVENTUALLY(spec_of(world, kinds::deployment, at_alice) == expected);

  set_party(
      "{strategy: {type: Recreate}, spec: {containers: [{name: app, workingDir: /ignored, resources: "
      "{requests: {memory: 0.5Gi, cpu: '0.0005'}}}]}}");
  expected["strategy"] = yaml("type: Recreate");
  container["resources"]["requests"] = yaml("{memory: 512Mi, cpu: 1m}");
  EVENTUALLY(spec_of(world, kinds::deployment, at_alice) == expected);

  world.edit(AppImage::kind, {"", "app"},
             "spec: {image: {tag: '2', id: second-id}, configTemplates: {app.conf: changed}}");
  container["image"] = "example/app:2";
  expected["template"]["metadata"]["annotations"][kuscia_key("image-id")] = "second-id";
  EVENTUALLY(spec_of(world, kinds::deployment, at_alice) == expected);
  CHECK(!world.get(kinds::config_map, {"alice", "web-configtemplate"})["data"]["app.conf"].is("changed"));

  // What the server filled in or rounded is no reason to write after a restart.
  world.calm();
  scenario.restart();
  scenario.settle();
  for (const auto& write : scenario.take_writes()) CHECK(write.kind != "Deployment");
}

CLUSTER_SCENARIO("A deleted Service returns, a stranger's is left alone, and a bad initiator is refused") {
  World world(scenario);
  prepare(world);
  world.add_deployment("web");
  EVENTUALLY(count_objects(world, "web") == 8);
  const auto first = world.get(kinds::service, {"bob", "web-public"});
  world.remove(kinds::service, first.key());
  EVENTUALLY(world.get(kinds::service, first.key())["spec"]["ports"] == first["spec"]["ports"]);

  const auto stranger = world.create(kinds::service, {"alice", "other-public"},
                                     "{metadata: {labels: {stranger: 'yes'}}, spec: {ports: [{port: 80}]}}");
  world.add_deployment("other");
  EVENTUALLY(world.phase("other") == "Failed: CreateServiceFailed");
  CHECK(!world.get(kinds::deployment, {"alice", "other"}));
  world.remove(KusciaDeployment::kind, {"cross-domain", "other"});
  EVENTUALLY(count_objects(world, "other") == 0);
  CHECK(world.get(kinds::service, stranger.key()).resource_version() == stranger.resource_version());

  // The failure shows on a deployment that runs, too.
  world.edit(KusciaDeployment::kind, kd_key, "spec: {initiator: carol}");
  EVENTUALLY(world.phase("web") == "Failed: ValidateFailed");
  world.edit(KusciaDeployment::kind, kd_key, "spec: {initiator: alice}");
  EVENTUALLY(world.phase("web").starts_with("Progressing"));
}

CLUSTER_SCENARIO(
    "No port repeats in a domain, and a deployment's objects go with it even while the manager is stopped") {
  World world(scenario);
  prepare(world);
  world.add_deployment("web", "[{domainID: alice, role: front}, {domainID: alice, role: back}]");
  EVENTUALLY(count_objects(world, "web") == 8);
  CHECK(annotation_of(world.get(kinds::service, {"alice", "web-front-public"}), "access-domain").empty());

  // Another deployment has all but three of the remaining ports, so the next has no other choice.
  scenario.stop();
  std::set<int> free;
  for (int port = 20000; port <= 32766; ++port) free.insert(port);
  for (const auto& party : allocated(world)) {
    for (const auto& port : party["namedPort"]) REQUIRE(free.erase(port) == 1);
  }
  Json taken;
  while (free.size() > 3) taken[std::to_string(taken.size())] = free.extract(free.begin()).value();
  world.add_deployment("greedy", "[]");
  world.hub.patch(KusciaDeployment::kind, {"cross-domain", "greedy"},
                  {{"metadata",
                    {{"annotations",
                      {{kuscia_key("allocated-ports"),
                        Json::array({{{"domainID", "alice"}, {"namedPort", taken}}}).dump()}}}}}});
  world.add_deployment("second", "[{domainID: alice}]");
  world.start();
  EVENTUALLY(count_objects(world, "second") == 4);
  const auto given = allocated(world, "second");
  for (const auto& port : given[0]["namedPort"]) CHECK(free.erase(port) == 1);
  world.add_deployment("third", "[{domainID: alice}]");
  EVENTUALLY(world.phase("third") == "Failed: AllocatePortsFailed");

  world.remove(KusciaDeployment::kind, {"cross-domain", "second"});
  EVENTUALLY(count_objects(world, "second") == 0);
  scenario.stop();
  world.remove(KusciaDeployment::kind, kd_key);
  world.start();
  EVENTUALLY(count_objects(world, "web") == 0);
}

SIMULATED_SCENARIO(
    "A party that is added gets ports of its own, and one that is removed is no longer counted") {
  World world(scenario);
  prepare(world);
  world.add_deployment("web", "[{domainID: alice}]");
  world.run_pods(at_alice, 1);
  EVENTUALLY(world.phase("web") == "Available");
  const auto alices = allocated(world)[0];
  world.edit(KusciaDeployment::kind, kd_key,
             "spec: {parties: [{domainID: bob, appImageRef: app}, {domainID: alice, appImageRef: app}]}");
  EVENTUALLY((world.kd("web")["status"]["totalParties"].integer() == 2 &&
              world.phase("web").starts_with("Progressing")));
  CHECK(allocated(world)[1] == alices);
  world.edit(KusciaDeployment::kind, kd_key, "spec: {parties: [{domainID: alice, appImageRef: app}]}");
  EVENTUALLY(world.phase("web") == "Available");
}

SIMULATED_SCENARIO(
    "A deployment that is made again rebuilds its objects, unless it brings their ports with it") {
  World world(scenario);
  prepare(world);
  world.add_deployment("web");
  world.calm();
  const auto saved = annotation_of(world.kd("web"), "allocated-ports");
  const auto make_again = [&](const std::string& ports) {
    scenario.stop();
    world.remove(KusciaDeployment::kind, kd_key);
    auto again = world.add_deployment("web");
    world.edit(KusciaDeployment::kind, kd_key,
               "metadata: {annotations: {kuscia.secretflow/allocated-ports: '" + ports + "'}}");
    world.start();
    scenario.settle();
    return again;
  };
  make_again(saved);
  for (const auto& write : scenario.take_writes()) CHECK(write.kind == "KusciaDeployment");

  const auto fresh = make_again("");
  CHECK(count_objects(world, "web") == 8);
  for (const auto& kind : {kinds::service, kinds::config_map, kinds::deployment}) {
    for (const auto& object : world.hub.list(kind, "bob"))
      CHECK((object.name() == "domain-config" || label_of(object, "kd-uid") == fresh.uid()));
  }
  make_again("[{oops");
  CHECK(world.phase("web") == "Failed: AllocatePortsFailed");
}

SIMULATED_SCENARIO("A missing Domain fails a deployment only after fifteen retries") {
  World world(scenario);
  world.admit({"alice"});
  world.add_image();
  world.add_deployment("web");
  world.create(KusciaDeployment::kind, {"alice", "ignored"},
               "spec: {initiator: alice, inputConfig: '', parties: []}");
  scenario.let_pass(160s);
  CHECK(world.phase("web").empty());
  WITHIN(10s, world.phase("web") == "Failed: RetryProcessingFailed");
  CHECK_THAT(world.kd("web")["status"]["message"].string(), Contains(R"(there is no Domain "bob")"));
  world.admit({"bob"});
  EVENTUALLY(world.phase("web").starts_with("Progressing"));
  CHECK(!world.get(KusciaDeployment::kind, {"alice", "ignored"})["status"]);
}

SIMULATED_SCENARIO("A party's affinity is aimed at its own pods, and one edited by hand stays") {
  World world(scenario);
  prepare(world);
  scenario.stop();
  world.add_deployment("web", R"(
- domainID: alice
  template: {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, namespaces: [], labelSelector: {matchLabels: {a: b}}}]}}}}
- domainID: bob
)");
  world.edit(KusciaDeployment::kind, kd_key,
             "metadata: {annotations: {kuscia.secretflow/affinity-mode: none}}");
  world.start();
  scenario.settle();
  for (const auto& write : scenario.take_write_lines()) CHECK(!write.contains("update Deployment"));
  const auto affinity = [&](const Key& key) {
    return spec_of(world, kinds::deployment, key)["template"]["spec"]["affinity"];
  };
  CHECK(affinity(at_alice) ==
        yaml("podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, "
             "labelSelector: {matchLabels: {kuscia.secretflow/deployment-name: web}}}]}"));
  CHECK(affinity(at_bob).is_null());

  world.edit(KusciaDeployment::kind, kd_key,
             "metadata: {annotations: {kuscia.secretflow/affinity-mode: null}}");
  EVENTUALLY(affinity(at_bob).contains("podAntiAffinity"));
  world.edit(kinds::deployment, at_bob,
             "spec: {replicas: 5, template: {spec: {affinity: {podAntiAffinity: null, nodeAffinity: {}}}}}");
  scenario.settle();
  CHECK(affinity(at_bob) == yaml("nodeAffinity: {}"));
  CHECK(spec_of(world, kinds::deployment, at_bob)["replicas"] == 5);
}

SIMULATED_SCENARIO("Each way that a deployment can be wrong has its reason") {
  World world(scenario);
  prepare(world);
  const auto add_image_with = [&](const char* name, const char* role, const char* container) {
    world.create(AppImage::kind, {"", name},
                 fmt::format("spec: {{image: {{name: a, tag: b}}, deployTemplates: [{{name: t, role: '{}', "
                             "spec: {{containers: [{{name: c, workingDir: /, {}}}]}}}}]}}",
                             role, container));
  };
  add_image_with("twice", "", "ports: [{name: p}, {name: p}]");
  add_image_with("probe", "", "metricProbe: {path: /metrics, port: unknown}");
  add_image_with("server", "server", "ports: []");
  world.create(kinds::config_map, {"alice", "map-configtemplate"}, "{}");
  world.create(kinds::deployment, {"alice", "taken"},
               "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: "
               "{containers: [{name: c, image: i}]}}}");
  const std::vector<std::array<std::string, 3>> cases{
      {"nobody", "[]", "ValidateFailed"},
      {"digit", "[{domainID: alice, serviceNamePrefix: 1st}]", "ValidateFailed"},
      {"long", "[{domainID: alice, serviceNamePrefix: " + std::string(49, 'a') + "}]", "ValidateFailed"},
      {"twice", "[{domainID: alice, appImageRef: twice}]", "BuildPartyKitInfoFailed"},
      {"role", "[{domainID: alice, appImageRef: server, role: client}]", "BuildPartyKitInfoFailed"},
      {std::string(64, 'x'), "[{domainID: alice}]", "CreateServiceFailed"},
      {"map", "[{domainID: alice}]", "CreateConfigMapFailed"},
      {"probe", "[{domainID: alice, appImageRef: probe}]", "CreateDeploymentFailed"},
      {"taken", "[{domainID: alice}]", "CreateDeploymentFailed"}};
  for (const auto& [name, parties, reason] : cases) {
    world.add_deployment(name, parties);
    EVENTUALLY(world.phase(name) == "Failed: " + reason);
    world.remove(KusciaDeployment::kind, {"cross-domain", name});
  }
  world.add_deployment("web", "[{domainID: alice, serviceNamePrefix: shop}]");
  EVENTUALLY(world.get(kinds::service, {"alice", "shop-public"}));
  CHECK(world.get(kinds::deployment, {"alice", "taken"}).generation() == 1);
}
