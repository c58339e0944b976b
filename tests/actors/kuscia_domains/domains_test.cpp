#include <fstream>

#include <fmt/format.h>

#include <troupe/actors/kuscia/domains/deploy_tokens.hpp>

#include "tests/actors/kuscia_domains/world.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

std::vector<kuscia::DeployToken> deploy_tokens(World& world, const std::string& name) {
  return decode<Domain>(world.get(Domain::kind, {"", name})).status.deploy_token_statuses;
}

/// Gives the token that it used.
std::string enrol(World& world, const std::string& name) {
  auto tokens = deploy_tokens(world, name);
  tokens.back().state = "used";
  world.edit_status(Domain::kind, {"", name}, "deployTokenStatuses: " + encode(tokens));
  return tokens.back().token;
}

void add_node(World& world, const std::string& name, const std::string& domain,
              const std::string& conditions) {
  world.create(kinds::node, {"", name},
               fmt::format("{{metadata: {{labels: {{kuscia.secretflow/namespace: {}}}}}, status: {{nodeInfo: "
                           "{{kubeletVersion: v1.1}}, conditions: {}}}}}",
                           domain, conditions));
}

void write_role_file(Scenario& scenario, std::string_view text) {
  const auto folder = scenario.folder().path() / "etc/conf";
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "domain-namespace-res.yaml") << text;
}

}  // namespace

CLUSTER_SCENARIO("A local Domain gets its namespace, rights, config, quota and a deploy token") {
  World world(scenario);
  world.admit({"dora"}, "resourceQuota: {podMaxCount: 100}");
  const Key own{"dora", "dora"};
  const auto space = world.get(kinds::namespace_, {"", "dora"});
  CHECK(label_of(space, "domain-name") == "dora");
  CHECK(label_of(space, "role") == "(none)");
  CHECK(owner_of(space) == "(none)");
  for (const auto& kind :
       {kinds::role, kinds::service_account, kinds::role_binding, kinds::cluster_role_binding})
    CHECK(owner_of(world.get(kind, own)) == "Domain/dora");
  const auto rules = tree_of(world.get(kinds::role, own)["rules"]);
  CHECK(rules.size() == 8);
  CHECK(rules[3] ==
        yaml("{apiGroups: [''], resources: [secrets, endpoints, namespaces], verbs: [get, list, watch]}"));
  const auto binding = world.get(kinds::cluster_role_binding, own);
  CHECK(binding["roleRef"]["name"].string() == "domain-cluster-res");
  CHECK(tree_of(binding["subjects"]) == yaml("[{kind: ServiceAccount, name: dora, namespace: dora}]"));
  CHECK(label_of(world.get(kinds::config_map, {"dora", "domain-config"}), "domain-name") == "dora");
  EVENTUALLY(deploy_tokens(world, "dora").size() == 1);
  CHECK(deploy_tokens(world, "dora")[0].state == "unused");

  const Key quota{"dora", "resource-limitation"};
  const auto hard = [&] { return tree_of(world.get(kinds::resource_quota, quota)["spec"]["hard"]); };
  CHECK(hard() == yaml("pods: '100'"));
  world.edit(kinds::resource_quota, quota, "spec: {hard: {pods: '500', cpu: '1'}}");
  EVENTUALLY(hard() == yaml("{pods: '100', cpu: '1'}"));
  world.remove(kinds::resource_quota, quota);
  EVENTUALLY(hard() == yaml("pods: '100'"));
  world.edit(Domain::kind, own, "spec: {resourceQuota: {podMaxCount: 0}}");
  EVENTUALLY(hard() == yaml("pods: '0'"));
  world.edit(Domain::kind, own, "spec: {resourceQuota: {podMaxCount: null}}");
  EVENTUALLY(!world.get(kinds::resource_quota, quota));

  world.edit(kinds::config_map, {"dora", "domain-config"}, "data: {filled: by others}");
  world.edit(kinds::role, own, "rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]");
  EVENTUALLY(tree_of(world.get(kinds::role, own)["rules"]) == rules);
  CHECK(world.get(kinds::config_map, {"dora", "domain-config"})["data"]["filled"]);
}

CLUSTER_SCENARIO("A Kuscia partner gets a route here with a bearer token, unless it has another master") {
  World world(scenario);
  const std::string partner =
      "role: partner\ninterConnProtocols: [kuscia]\nresourceQuota: {podMaxCount: 1}\n"
      "authCenter: {authenticationType: Token, tokenGenMethod: UID-RSA-GEN}\n";
  world.admit({"carol"}, partner);
  world.admit({"dave"}, partner + "master: carol");
  world.calm();

  const auto carol = world.get(Domain::kind, {"", "carol"});
  CHECK(carol["spec"]["master"].string() == "carol");
  CHECK(!carol["status"]);
  CHECK(label_of(world.get(kinds::namespace_, {"", "carol"}), "role") == "partner");
  CHECK(label_of(world.get(kinds::namespace_, {"", "carol"}), "interconn-protocols") == "kuscia");
  CHECK(world.get(kinds::role_binding, {"carol", "carol"}));
  CHECK(!world.get(kinds::cluster_role_binding, {"", "carol"}));
  CHECK(world.hub.list(kinds::resource_quota, "carol").empty());
  CHECK(!world.get(kinds::config_map, {"carol", "domain-config"}));

  const auto stored = world.get(ClusterDomainRoute::kind, {"", "carol-master"});
  CHECK(owner_of(stored) == "Domain/carol");
  const auto route = decode<ClusterDomainRoute>(stored).spec;
  CHECK(Lines{route.source, route.destination, route.inter_conn_protocol} ==
        Lines{"carol", "master", "kuscia"});
  CHECK(stored["spec"]["tokenConfig"]["rollingUpdatePeriod"].integer() == 86400);
  CHECK(stored["spec"]["tokenConfig"]["tokenGenMethod"].string() == "UID-RSA-GEN");
  const auto header = route.request_headers_to_add.at("Authorization");
  REQUIRE(header.starts_with("Bearer "));
  CHECK_THAT(scenario.logs(), !Contains(header.substr(7)));
  if (world.real) {
    const auto review = world.create({"authentication.k8s.io/v1", "TokenReview"}, {"", "review"},
                                     "spec: {token: " + header.substr(7) + "}");
    CHECK(review["status"]["user"]["username"].string() == "system:serviceaccount:carol:carol");
  }

  CHECK(world.get(kinds::role, {"dave", "dave"}));
  CHECK(!world.get(kinds::service_account, {"dave", "dave"}));
  CHECK(!world.get(kinds::role_binding, {"dave", "dave"}));
  CHECK(!world.get(ClusterDomainRoute::kind, {"", "dave-master"}));
}

SIMULATED_SCENARIO("Authorisation runs once, and again when its label is removed") {
  World world(scenario);
  world.admit({"carol"},
              "{role: partner, interConnProtocols: [bfia], authCenter: {authenticationType: None, "
              "tokenGenMethod: RSA-GEN}}");
  const Key route{"", "carol-master"};
  const auto first = world.get(ClusterDomainRoute::kind, route);
  CHECK(first["spec"]["interConnProtocol"].string() == "bfia");
  world.remove(kinds::cluster_role_binding, {"", "carol"});
  world.calm();
  CHECK(!world.get(kinds::cluster_role_binding, {"", "carol"}));

  world.edit(Domain::kind, {"", "carol"}, "metadata: {labels: null}");
  EVENTUALLY(world.get(kinds::cluster_role_binding, {"", "carol"}));
  world.calm();
  CHECK(world.get(ClusterDomainRoute::kind, route)["spec"]["requestHeadersToAdd"] ==
        first["spec"]["requestHeadersToAdd"]);
}

SIMULATED_SCENARIO("A deploy token that is used is replaced, and only the last used one is kept") {
  World world(scenario);
  world.admit({"alice"});
  std::set<std::string> seen;
  for (int round = 0; round < 2; ++round) {
    EVENTUALLY(
        (!deploy_tokens(world, "alice").empty() && deploy_tokens(world, "alice").back().state == "unused"));
    const auto used = enrol(world, "alice");
    seen.insert(used);
    EVENTUALLY(deploy_tokens(world, "alice").back().state == "unused");
    const auto tokens = deploy_tokens(world, "alice");
    REQUIRE(tokens.size() == 2);
    CHECK(tokens[0].token == used);
    CHECK(tokens[0].state == "used");
    seen.insert(tokens[1].token);
  }
  CHECK(seen.size() == 3);
  for (const auto& token : seen) CHECK_THAT(scenario.logs(), !Contains(token));
}

TEST_CASE("Deploy tokens draw evenly on 58 letters and digits") {
  std::map<char, int> counts;
  for (int made = 0; made < 5800; ++made) {
    const auto token = kuscia::new_deploy_token();
    if (token.size() != 32) FAIL(token.size());
    for (const char letter : token) ++counts[letter];
  }
  std::string letters;
  for (const auto& [letter, count] : counts) {
    letters += letter;
    // Seven deviations. A plain remainder would give 24 of them 3,625.
    CHECK(std::abs(count - 3200) < 400);
  }
  CHECK(letters == "23456789ABCDEFGHIJKLMNPQRSTUVWXYZabcdefghijklmnpqrstuvwxyz");
}

TEST_CASE("Of many deploy tokens, the newest of each known state is kept") {
  const auto at = [](int second) { return Time(std::chrono::seconds(second)); };
  const std::vector<kuscia::DeployToken> stored{{"a", "unused", at(5)},  {"b", "used", at(3)},
                                                {"c", "unused", at(2)},  {"d", "used", {}},
                                                {"e", "revoked", at(9)}, {"", "unused", at(9)}};
  CHECK(kuscia::next_deploy_tokens(stored, at(10)) == std::vector{stored[1], stored[0]});
}

CLUSTER_SCENARIO("A Domain's status lists its nodes by name") {
  World world(scenario);
  world.admit({"alice"});
  add_node(world, "second", "alice", "[{type: Ready, status: Unknown}]");
  add_node(world, "first", "alice",
           "[{type: DiskPressure, status: 'False'}, {type: Ready, status: 'True', lastHeartbeatTime: "
           "'2024-01-02T00:00:00Z', lastTransitionTime: '2024-01-01T00:00:00Z'}]");
  add_node(world, "third", "alice", "[]");
  add_node(world, "other", "bob", "[]");
  const auto nodes = [&] {
    return tree_of(world.get(Domain::kind, {"", "alice"})["status"]["nodeStatuses"]);
  };
  EVENTUALLY(nodes() == yaml(R"(
- {name: first, status: Ready, version: v1.1, lastHeartbeatTime: '2024-01-02T00:00:00Z', lastTransitionTime: '2024-01-01T00:00:00Z'}
- {name: second, status: NotReady, version: v1.1}
- {name: third, status: '', version: v1.1}
)"));
  for (const auto* name : {"first", "second", "third"}) world.remove(kinds::node, {"", name});
  EVENTUALLY(nodes().is_null());
}

SIMULATED_SCENARIO("Heartbeats of nodes reach the status at most every ten seconds") {
  World world(scenario);
  world.admit({"alice"});
  add_node(world, "node", "alice", "[{type: Ready, status: 'True'}]");
  world.calm();
  std::string last;
  for (int second = 0; second < 30; ++second) {
    last = world.ago(0s);
    world.edit_status(kinds::node, {"", "node"},
                      "conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '" + last + "'}]");
    scenario.let_pass(1s);
  }
  CHECK(scenario.take_writes().size() == 3);
  WITHIN(10s, tree_of(world.get(Domain::kind,
                                {"", "alice"})["status"]["nodeStatuses"])[0]["lastHeartbeatTime"] == last);
}

CLUSTER_SCENARIO(
    "A deleted Domain leaves its namespace marked, even if it went while the manager was stopped") {
  World world(scenario);
  world.admit({"alice", "bob"}, "resourceQuota: {podMaxCount: 5}");
  const auto mark = [&](const char* name) {
    return label_of(world.get(kinds::namespace_, {"", name}), "deleted");
  };
  world.edit(kinds::namespace_, {"", "bob"}, "metadata: {labels: {team: blue}}");
  world.remove(Domain::kind, {"", "alice"});
  EVENTUALLY(mark("alice") == "true");
  scenario.stop();
  world.remove(Domain::kind, {"", "bob"});
  world.start();
  EVENTUALLY(mark("bob") == "true");
  for (const auto& kind :
       {kinds::role, kinds::service_account, kinds::role_binding, kinds::cluster_role_binding}) {
    EVENTUALLY(!world.get(kind, {"bob", "bob"}));
  }
  CHECK(world.get(kinds::resource_quota, {"bob", "resource-limitation"}));
  CHECK(world.get(kinds::config_map, {"bob", "domain-config"}));

  world.admit({"bob"});
  CHECK(mark("bob") == "(none)");
  CHECK(world.get(kinds::namespace_, {"", "bob"}).label("team") == "blue");
}

SIMULATED_SCENARIO(
    "A Domain that is made again does not rely on the account that is going with the old one") {
  World world(scenario);
  world.admit({"alice"});
  const Key own{"alice", "alice"};
  world.edit(kinds::service_account, own, "metadata: {finalizers: [example.com/slow]}");
  world.remove(Domain::kind, own);
  const auto again = world.add_domain("alice");
  scenario.let_pass(1s);
  CHECK(label_of(world.get(Domain::kind, own), "domain-auth") == "(none)");
  world.edit(kinds::service_account, own, "metadata: {finalizers: null}");
  EVENTUALLY(world.get(kinds::service_account, own).controller()["uid"].is(again.uid()));
}

SIMULATED_SCENARIO("A terminating namespace is left alone, and made again once it has gone") {
  World world(scenario);
  world.admit({"alice"});
  world.create(kinds::config_map, {"alice", "slow"}, "metadata: {finalizers: [example.com/slow]}");
  world.calm();
  world.remove(kinds::namespace_, {"", "alice"});
  world.edit(Domain::kind, {"", "alice"}, "spec: {interConnProtocols: [bfia]}");
  scenario.settle();
  CHECK(scenario.take_write_lines().empty());
  world.edit(kinds::config_map, {"alice", "slow"}, "metadata: {finalizers: null}");
  EVENTUALLY(label_of(world.get(kinds::namespace_, {"", "alice"}), "interconn-protocols") == "bfia");
}

SIMULATED_SCENARIO(
    "The Role's rules come from Kuscia's file if there is one, and a broken file grants nothing") {
  write_role_file(scenario, "rules: {{.Other}}\n");
  World world(scenario);
  world.add_domain("alice");
  EVENTUALLY(scenario.logs().contains("domain-namespace-res.yaml: the only template action"));
  CHECK(!world.get(kinds::role, {"alice", "alice"}));

  write_role_file(
      scenario,
      "\xEF\xBB\xBF# Narrower.\r\nkind: Role\r\nmetadata:\r\n  name: {{.DomainID}}\r\nrules:\r\n"
      "- {apiGroups: [''], resources: [secrets], resourceNames: ['{{ .DomainID }}-key'], verbs: [get]}\r\n");
  EVENTUALLY(tree_of(world.get(kinds::role, {"alice", "alice"})["rules"]) ==
             yaml("[{apiGroups: [''], resources: [secrets], resourceNames: [alice-key], verbs: [get]}]"));
}

SIMULATED_SCENARIO("A Role that came from Kuscia's file is not widened when the file is missing") {
  write_role_file(scenario, "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]");
  World world(scenario);
  world.admit({"alice"});
  std::filesystem::remove_all(scenario.folder().path() / "etc");
  scenario.restart();
  scenario.settle();
  CHECK(tree_of(world.get(kinds::role, {"alice", "alice"})["rules"]).size() == 1);
  CHECK_THAT(scenario.logs(), Contains("domain-namespace-res.yaml does not exist"));
}

SIMULATED_SCENARIO("Edits of a Role with the default rules are undone, whoever made it and whenever") {
  World world(scenario);
  world.admit({"alice", "bob"});
  const auto widen = [&](const char* name) {
    world.edit(kinds::role, {name, name}, "rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]");
  };
  const auto rule_count = [&](const char* name) {
    return tree_of(world.get(kinds::role, {name, name})["rules"]).size();
  };
  scenario.stop();
  widen("alice");
  world.edit(kinds::role, {"bob", "bob"}, "metadata: {annotations: null}");  // As the original makes it.
  world.start();
  scenario.settle();
  CHECK(rule_count("alice") == 8);
  widen("bob");
  EVENTUALLY(rule_count("bob") == 8);
}

SIMULATED_SCENARIO("Someone else's Role and quota are not overwritten, deleted or granted") {
  World world(scenario);
  world.offer_namespace("alice");
  const std::vector theirs{
      world.create(kinds::role, {"alice", "alice"},
                   "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"),
      world.create(kinds::resource_quota, {"alice", "resource-limitation"}, "spec: {hard: {pods: '7'}}")};
  world.add_domain("alice", "resourceQuota: {podMaxCount: 100}");
  scenario.settle();
  world.edit(Domain::kind, {"", "alice"}, "spec: {resourceQuota: null}");
  scenario.settle();
  for (const auto& object : theirs)
    CHECK(world.get(object.kind(), object.key()).resource_version() == object.resource_version());
  CHECK(!world.get(kinds::role_binding, {"alice", "alice"}));
  CHECK_THAT(scenario.logs(), Contains("Role alice/alice belongs to something else") &&
                                  Contains("alice/resource-limitation belongs to something else"));
  world.remove(kinds::role, {"alice", "alice"});
  EVENTUALLY(world.get(kinds::role_binding, {"alice", "alice"}));
}

SIMULATED_SCENARIO("Limits that others add to a Domain's quota outlast its own") {
  World world(scenario);
  world.admit({"alice"}, "resourceQuota: {podMaxCount: 100}");
  const Key quota{"alice", "resource-limitation"};
  world.edit(kinds::resource_quota, quota, "spec: {hard: {cpu: '1'}}");
  world.edit(Domain::kind, {"", "alice"}, "spec: {resourceQuota: null}");
  EVENTUALLY(tree_of(world.get(kinds::resource_quota, quota)["spec"]["hard"]) == yaml("cpu: '1'"));
}

SIMULATED_SCENARIO("A Domain whose name cannot be a namespace's is reported, and stops no other") {
  World world(scenario);
  world.add_domain("alice.example");
  world.admit({"bob"});
  EVENTUALLY(scenario.logs().contains("must fit a namespace"));
}
