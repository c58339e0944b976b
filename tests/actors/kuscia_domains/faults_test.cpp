// Under seeded faults. TROUPE_SEEDS=N changes how many seeds are tried, and TROUPE_SEED=N replays one.
#include <troupe/actors/kuscia/common/ports.hpp>
#include <troupe/actors/kuscia/data/controllers.hpp>
#include <troupe/actors/kuscia/deployments/controller.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/actors/kuscia/routes/controllers.hpp>
#include <troupe/runtime/testing/explore.hpp>

#include "tests/actors/kuscia_domains/world.hpp"

using namespace troupe;
using namespace troupe::test;
using testing::Simulation;

namespace {

using AddController = void (*)(Family&, const kuscia::Options&);

// Each part runs alone, so that its writes draw all of a seed's faults.
template <class... Kinds>
Hands start(Simulation& sim, std::initializer_list<AddController> controllers,
            const std::string& root_dir = "/nonexistent") {
  static const std::vector<Json> crds{crd_for<Kinds>()...};
  for (const auto& crd : crds) sim.cluster().create(crd);
  // Every retry then comes before a run counts as settled.
  Family family("kuscia", {.scheduling = {.back_off = {.max = 30s}}});
  for (const auto add : controllers) add(family, options_for_tests(root_dir));
  sim.run(family, {.replicas = 1 + static_cast<int>(sim.seed() % 4 == 0)});
  return Hands(sim);
}

void add_admitted(Hands& hands, const Lines& names) {
  for (const auto& name : names) {
    hands.offer_namespace(name);
    hands.add_domain(name, "cert: null");
  }
}

void require(bool holds, const std::string& what) {
  if (!holds) throw Error(what);
}

testing::Exploration until(std::function<bool(Simulation&)> invariant = {}) {
  return {.faults = {.rate = 0.15}, .invariant = std::move(invariant), .settling = {.quiet = 1min}};
}

}  // namespace

TEST_CASE("Domains and their routes come to work whatever goes wrong on the way") {
  const TempDir root;
  const auto write_rules = [&](std::string_view text) {
    return root.write("etc/conf/domain-namespace-res.yaml", text);
  };
  const auto mend_rules = [&](Simulation&) {
    write_rules("rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]");
  };
  const auto play = [&](Simulation& sim) {
    mend_rules(sim);
    auto hands = start<Domain, ClusterDomainRoute, DomainRoute, Gateway, InteropConfig>(
        sim,
        {kuscia::add_domain_controller, kuscia::add_domain_status_controller,
         kuscia::add_cluster_route_controller, kuscia::add_domain_route_controller},
        root.path());
    for (const auto* name : {"alice", "bob"}) {
      hands.offer_namespace(name);
      hands.beat({name, "g"});
    }
    hands.add_domain("alice", "resourceQuota: {podMaxCount: 3}");
    hands.add_domain("bob");
    hands.add_domain("master", "{role: partner, interConnProtocols: [kuscia]}");
    hands.add_route();
    hands.add_route("{source: master, authenticationType: None}", "master-bob");
    hands.add_route("{destination: master, authenticationType: None}", "alice-master");
    const auto negotiate = [&](int seconds) {
      for (; seconds > 0; --seconds, sim.advance(1s)) hands.play_gateways();
    };
    negotiate(6);
    hands.edit(ClusterDomainRoute::kind, {"", "alice-bob"}, "spec: {endpoint: {host: moved.example}}");
    hands.edit(Domain::kind, {"", "alice"}, "spec: {resourceQuota: {podMaxCount: 4}}");
    negotiate(6);
    sim.stop_faults();
    // Only the test can end a round, so it stays until the manager has recovered.
    const auto has_moved = [&](const char* ns) {
      return hands.end(ns)["spec"]["endpoint"]["host"].is("moved.example");
    };
    const auto has_recovered = [&] {
      return has_moved("alice") && has_moved("bob") && !hands.play_gateways() &&
             hands.tokens("alice").revision_token.is_ready;
    };
    for (int left = 120; left > 0 && !has_recovered(); --left) negotiate(1);
  };
  auto exploration = until([](Simulation& sim) {
    Hands hands(sim);
    require(hands.readiness() == "True" && hands.revisions("alice") == hands.revisions("bob"),
            "the route is not ready");
    require(
        hands.get(kinds::resource_quota, {"alice", "resource-limitation"})["spec"]["hard"]["pods"].is("4"),
        "the quota is wrong");
    for (const auto* name : {"alice", "bob"}) {
      require(decode<Domain>(hands.get(Domain::kind, {"", name})).status.deploy_token_statuses.size() == 1,
              "there is not one deploy token");
      require(
          hands.get(kinds::cluster_role_binding, {"", name}) && hands.get(kinds::role_binding, {name, name}),
          "a binding is missing");
    }
    require(!hands.get(DomainRoute::kind, {"bob", "master-bob"})["spec"]["requestHeadersToAdd"].empty(),
            "the partner has no bearer token");
    require(!sim.logs().contains("route-secret") && !sim.logs().contains("simulated-"), "a token was logged");
    return hands.get(InteropConfig::kind, {"", "alice-2-master"}) &&
           hands.hub.list(DomainRoute::kind, "").size() == 4;
  });
  const auto check_and_mend = [&](Simulation& sim) {
    require(tree_of(sim.cluster().get(kinds::role, {"alice", "alice"})["rules"]).size() == 1,
            "a Role has changed");
    mend_rules(sim);
  };
  const auto spoil_rules = [&](bool remove) {
    return [&, remove](Simulation& sim) {
      const auto file = write_rules("");
      if (remove) std::filesystem::remove(file);
      // The file is not watched, so the Domain needs another cause for a pass.
      Hands(sim).edit(Domain::kind, {"", "alice"}, "metadata: {labels: {team: blue}}");
    };
  };
  exploration.bad_settings = {{spoil_rules(false), check_and_mend}, {spoil_rules(true), check_and_mend}};
  const auto report = testing::explore(play, exploration);
  CHECK(report.seeds > 0);
}

TEST_CASE("Grantees end with exactly what is still granted, whatever goes wrong on the way") {
  const auto play = [](Simulation& sim) {
    auto hands = start<Domain, DomainData, DomainDataGrant>(
        sim, {kuscia::add_grant_controller, kuscia::add_domain_data_controller});
    add_admitted(hands, {"alice", "bob", "carol"});
    for (const auto* name : {"alice-table", "shared"}) hands.add_table({"alice", name});
    hands.add_grant({"alice", "moved"});
    for (const auto* name : {"one", "two"}) hands.add_grant({"alice", name}, "domainDataID: shared");
    sim.advance(3s);
    hands.edit(DomainDataGrant::kind, {"alice", "moved"},
               "spec: {grantDomain: carol, limit: {expirationTime: '" + hands.ago(-10s) + "'}}");
    hands.edit(DomainData::kind, {"alice", "alice-table"}, "spec: {name: renamed.csv}");
    sim.advance(3s);
    for (const auto* name : {"one", "two"}) hands.remove(DomainDataGrant::kind, {"alice", name});
  };
  const auto report = testing::explore(play, until());
  CHECK(report.seeds > 0);
}

TEST_CASE("Deployments end on the ports that they recorded, whatever goes wrong on the way") {
  const auto play = [](Simulation& sim) {
    auto hands = start<Domain, AppImage, KusciaDeployment>(
        sim, {kuscia::add_deployment_controller, kuscia::add_port_controller});
    hands.add_namespace("cross-domain");
    add_admitted(hands, {"alice"});
    hands.add_image();
    for (const auto* name : {"web", "doomed"}) hands.add_deployment(name, "[{domainID: alice}]");
    sim.advance(3s);
    for (const auto* name : {"web", "doomed"}) hands.remove(KusciaDeployment::kind, {"cross-domain", name});
    hands.add_deployment("web", "[{domainID: alice}]");
    sim.advance(3s);
    hands.edit(KusciaDeployment::kind, {"cross-domain", "web"}, "spec: {inputConfig: second}");
  };
  const auto report = testing::explore(
      play, until([](Simulation& sim) {
        Hands hands(sim);
        const auto kd = hands.kd("web");
        for (const auto& [kind, count] :
             {std::pair(kinds::service, 2U), {kinds::config_map, 1U}, {kinds::deployment, 1U}}) {
          const auto objects = hands.hub.list(kind, "alice");
          require(objects.size() == count, "the wrong number of " + kind.name);
          for (const auto& object : objects)
            require(label_of(object, "kd-uid") == kd.uid(), "a predecessor's " + kind.name);
        }
        const auto port = parse_json(annotation_of(kd, "allocated-ports"))[0]["namedPort"]["public"];
        const auto container = tree_of(
            hands.get(kinds::deployment, {"alice", "web"})["spec"]["template"]["spec"]["containers"])[0];
        require(container["ports"][0]["containerPort"] == port &&
                    tree_of(hands.get(kinds::service, {"alice", "web-public"})["spec"]["ports"])[0]["port"] ==
                        port,
                "another port");
        return container["env"][4]["value"] == "second" && hands.phase("web").starts_with("Progressing");
      }));
  CHECK(report.seeds > 0);
}
