#include <fmt/format.h>

#include "tests/actors/kuscia_domains/world.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const Key table{"alice", "alice-table"};
const Key table_copy{"bob", "alice-table"};
const Key grant{"alice", "grant"};
const Key grant_copy{"bob", "grant"};

void offer_table(World& world) {
  world.admit({"alice", "bob"});
  world.add_table(table);
}

bool both_say(World& world, const std::string& verdict) {
  return world.verdict(grant) == verdict && world.verdict(grant_copy) == verdict;
}

bool has_nothing(World& world, const std::string& ns) {
  return world.hub.list(DomainData::kind, ns).empty() && world.hub.list(DomainDataGrant::kind, ns).empty();
}

void mark_as_copy(World& world, const Object& object) {
  world.edit(object.kind(), object.key(),
             fmt::format("metadata: {{labels: {{kuscia.secretflow/owner-references: {}}}}}", object.name()));
}

}  // namespace

CLUSTER_SCENARIO("A grant gives the grantee copies of itself and of the data, which follow their originals") {
  World world(scenario);
  offer_table(world);
  world.edit(DomainData::kind, table, "metadata: {labels: {team: blue}, annotations: {note: hello}}");
  scenario.settle();
  world.add_grant(grant);
  EVENTUALLY(both_say(world, "Ready"));
  for (const auto& key : {grant, grant_copy}) {
    const auto stored = world.get(DomainDataGrant::kind, key);
    CHECK(label_of(stored, "interconn-protocol-type") == "kuscia");
    CHECK(label_of(stored, "domaindataid") == "alice-table");
    CHECK(annotation_of(stored, "initiator") == "alice");
    CHECK(label_of(stored, "owner-references") == (key == grant ? "(none)" : "grant"));
    CHECK(annotation_of(stored, "interconn-kuscia-parties") == "(none)");
    CHECK(!stored.metadata()["ownerReferences"]);
  }
  const auto data = [&] { return world.get(DomainData::kind, table_copy); };
  CHECK(label_of(data(), "owner-references") == "alice-table");
  CHECK(label_of(data(), "domaindata-vendor") == "grant");
  CHECK(data().label("team") == "blue");
  CHECK(data().metadata()["annotations"]["note"].string() == "hello");

  world.edit(DomainData::kind, table, "spec: {name: renamed.csv, columns: null}");
  world.edit(DomainDataGrant::kind, grant, "spec: {description: {why: research}}");
  EVENTUALLY(data()["spec"]["name"].is("renamed.csv"));
  CHECK(!data()["spec"]["columns"]);
  CHECK(data()["spec"]["vendor"].string() == "grant");
  EVENTUALLY(world.get(DomainDataGrant::kind, grant_copy)["spec"]["description"]["why"]);

  // The grantee cannot widen what it was given.
  world.edit(DomainData::kind, table_copy, "spec: {relativeURI: secrets.csv}");
  world.edit(DomainDataGrant::kind, grant_copy, "spec: {description: null}");
  EVENTUALLY(data()["spec"]["relativeURI"].is("table.csv"));
  EVENTUALLY(world.get(DomainDataGrant::kind, grant_copy)["spec"]["description"]["why"]);

  world.remove(DomainData::kind, table_copy);
  scenario.settle();
  CHECK(!data());
  world.remove(DomainDataGrant::kind, grant_copy);
  EVENTUALLY((data() && both_say(world, "Ready")));
  world.remove(DomainData::kind, table);
  EVENTUALLY(!data());
  CHECK(both_say(world, "Ready"));
}

CLUSTER_SCENARIO(
    "A signed grant is ready only while its signature fits its spec and its author's certificate") {
  World world(scenario);
  offer_table(world);
  const std::string text =
      R"({"author":"alice","domainDataID":"alice-table","grantDomain":"bob",)"
      R"("limit":{"expirationTime":"2130-01-01T00:00:00Z","useCount":2},"description":{"note":"a\u003cb"}})";
  const auto sign_as = [&](const std::string& signature) {
    world.edit(DomainDataGrant::kind, grant,
               "spec: {description: {note: a<b}, signature: '" + signature + "'}");
  };
  auto spec = parse_json(text);
  spec["signature"] = identity("alice").sign(text);
  world.add_grant(grant, spec.dump());
  EVENTUALLY(both_say(world, "Ready"));
  world.edit(DomainDataGrant::kind, grant, "spec: {description: {note: a<c}}");
  EVENTUALLY(both_say(world, "Verify error"));

  for (const auto& wrong : {identity("bob").sign(text), std::string("not base64")}) {
    sign_as(spec["signature"]);
    EVENTUALLY(both_say(world, "Ready"));
    sign_as(wrong);
    EVENTUALLY(both_say(world, "Verify error"));
  }
  sign_as(spec["signature"]);
  for (const auto* unusable : {"null", "base64<certificate>"}) {
    world.edit(Domain::kind, {"", "alice"}, fmt::format("spec: {{cert: {}}}", unusable));
    EVENTUALLY(both_say(world, "Get Domain cert error"));
    world.edit(Domain::kind, {"", "alice"}, "spec: {cert: " + identity("alice").cert + "}");
    EVENTUALLY(both_say(world, "Ready"));
  }
}

SIMULATED_SCENARIO("A grant loses its copies at the time of its expiry, unless it is extended") {
  World world(scenario);
  offer_table(world);
  world.add_grant(grant, "limit: {expirationTime: '" + world.ago(-100s) + "'}");
  scenario.let_pass(98s);
  CHECK(both_say(world, "Ready"));
  WITHIN(3s, (world.verdict(grant) == "Expirated" && has_nothing(world, "bob")));
  world.edit(DomainDataGrant::kind, grant, "spec: {limit: {expirationTime: '" + world.ago(-100s) + "'}}");
  EVENTUALLY((both_say(world, "Ready") && world.get(DomainData::kind, table_copy)));

  scenario.stop();
  scenario.let_pass(100s);
  world.start();
  EVENTUALLY(has_nothing(world, "bob"));
}

SIMULATED_SCENARIO(
    "A grant that is used up loses its copies, and deleting its copy does not reset the count") {
  World world(scenario);
  offer_table(world);
  world.add_grant(grant, "limit: {useCount: 2}");
  const auto use = [&](const std::string& time) {
    EVENTUALLY(both_say(world, "Ready"));
    world.edit_status(DomainDataGrant::kind, grant_copy,
                      "use_records: [{grant_domain: bob, use_time: '" + time + "'}]");
    scenario.settle();
  };
  use("2024-01-01T00:00:00Z");
  world.remove(DomainDataGrant::kind, grant_copy);
  use("2024-01-02T00:00:00Z");
  scenario.restart();
  scenario.settle();
  CHECK(world.verdict(grant) == "UseCount is exhausted");
  CHECK(has_nothing(world, "bob"));
}

SIMULATED_SCENARIO("An expired grant leaves the data's copy to another grant, but not to a forged one") {
  World world(scenario);
  offer_table(world);
  world.add_grant(grant, "limit: {expirationTime: '" + world.ago(-10s) + "'}");
  world.add_grant({"alice", "longer"}, "limit: {expirationTime: '" + world.ago(-60s) + "'}");
  world.add_grant({"bob", "forged"}, "author: alice");
  scenario.let_pass(30s);
  CHECK(world.get(DomainData::kind, table_copy));
  WITHIN(32s, !world.get(DomainData::kind, table_copy));
}

SIMULATED_SCENARIO("A grant in another's name is not ready, whatever it looks like, and shows no data") {
  World world(scenario);
  offer_table(world);
  world.admit({"carol"});
  const auto signature =
      "signature: " +
      identity("alice").sign(R"({"author":"alice","domainDataID":"alice-table","grantDomain":"bob"})");
  world.add_grant({"carol", "third-party"}, "author: alice");
  world.add_grant({"bob", "replayed"}, "{author: alice, " + signature + "}");
  mark_as_copy(world, world.add_grant({"bob", "labelled"}, "author: alice"));
  mark_as_copy(world, world.add_table(table_copy, "{author: alice, name: guess.csv}"));
  scenario.let_pass(500ms);
  world.edit_status(DomainDataGrant::kind, {"bob", "replayed"}, "{phase: Ready, message: ''}");
  scenario.let_pass(100ms);
  CHECK(world.verdict({"carol", "third-party"}) == "alice has made no such grant to carol");
  for (const auto* name : {"replayed", "labelled"})
    CHECK(world.verdict({"bob", name}) == "alice has made no such grant to bob");
  CHECK(world.get(DomainData::kind, table_copy)["spec"]["name"].string() == "guess.csv");
}

SIMULATED_SCENARIO("A partner's grant is ready only with its signature, or if its namespace vouches for it") {
  World world(scenario);
  world.admit({"alice"}, "{role: partner, interConnProtocols: [kuscia]}");
  world.admit({"bob", "carol"});
  const auto signed_spec =
      "{author: alice, signature: " +
      identity("alice").sign(R"({"author":"alice","domainDataID":"alice-table","grantDomain":"bob"})") + "}";
  mark_as_copy(world, world.add_grant(grant_copy, signed_spec));
  mark_as_copy(world, world.add_grant({"carol", "taken"}, signed_spec));
  mark_as_copy(world, world.add_grant({"bob", "unsigned"}, "author: alice"));
  scenario.settle();
  CHECK(world.verdict(grant_copy) == "Ready");
  CHECK(world.verdict({"carol", "taken"}) == "alice has made no such grant to carol");
  CHECK_THAT(world.verdict({"bob", "unsigned"}), Contains("accept.troupe.internal/bob=true"));
  world.edit(kinds::namespace_, {"", "alice"}, "metadata: {labels: {accept.troupe.internal/bob: 'true'}}");
  EVENTUALLY(world.verdict({"bob", "unsigned"}) == "Ready");
  world.remove(Domain::kind, {"", "alice"});
  EVENTUALLY((world.verdict({"bob", "unsigned"}) != "Ready" && world.verdict(grant_copy) != "Ready"));
}

SIMULATED_SCENARIO("A copy that its grantee holds with a finalizer is not ready once it is withdrawn") {
  World world(scenario);
  offer_table(world);
  world.add_grant(grant);
  EVENTUALLY(both_say(world, "Ready"));
  world.edit(DomainDataGrant::kind, grant_copy, "metadata: {finalizers: [example.com/mine]}");
  if (GENERATE(false, true)) {
    world.remove(DomainDataGrant::kind, grant);
  } else {
    world.edit(DomainDataGrant::kind, grant, "spec: {limit: {expirationTime: '" + world.ago(1s) + "'}}");
  }
  scenario.settle();
  world.edit_status(DomainDataGrant::kind, grant_copy, "{phase: Ready, message: ''}");
  EVENTUALLY(world.verdict(grant_copy) == "The copy has been withdrawn");
  CHECK(!world.get(DomainData::kind, table_copy));
}

SIMULATED_SCENARIO("A grant whose signature does not fit makes no copies") {
  World world(scenario);
  offer_table(world);
  world.add_grant(grant, "signature: AAAA");
  scenario.settle();
  CHECK(world.verdict(grant) == "Verify error");
  CHECK(has_nothing(world, "bob"));
}

CLUSTER_SCENARIO("The data's copy goes with its last grant, and other authors' copies stay") {
  World world(scenario);
  offer_table(world);
  world.admit({"carol", "dave"});
  world.admit({"partner"}, "{role: partner, interConnProtocols: [kuscia]}");
  world.add_grant(grant);
  world.add_grant({"alice", "second"});
  world.add_table({"carol", "alice-table"});
  world.add_grant({"carol", "second"}, "grantDomain: dave");
  mark_as_copy(world, world.add_table({"bob", "mirrored"}, "author: partner"));
  mark_as_copy(world, world.add_grant({"bob", "mirrored"}, "{author: partner, domainDataID: mirrored}"));
  EVENTUALLY((both_say(world, "Ready") && world.verdict({"bob", "second"}) == "Ready" &&
              world.verdict({"dave", "second"}) == "Ready"));

  world.remove(DomainDataGrant::kind, grant);
  EVENTUALLY(!world.get(DomainDataGrant::kind, grant_copy));
  world.edit(DomainData::kind, table, "spec: {name: renamed.csv}");
  EVENTUALLY(world.get(DomainData::kind, table_copy)["spec"]["name"].is("renamed.csv"));

  scenario.stop();
  world.remove(DomainDataGrant::kind, {"alice", "second"});
  world.start();
  EVENTUALLY(
      (!world.get(DomainData::kind, table_copy) && !world.get(DomainDataGrant::kind, {"bob", "second"})));
  world.remove(DomainData::kind, table);
  scenario.settle();
  CHECK(world.verdict({"dave", "second"}) == "Ready");
  CHECK(world.get(DomainData::kind, {"dave", "alice-table"})["spec"]["name"].string() == "table.csv");
  CHECK(world.get(DomainDataGrant::kind, {"bob", "mirrored"}));
  CHECK(world.get(DomainData::kind, {"bob", "mirrored"}));
}

CLUSTER_SCENARIO("A partner's copies go to its master's namespace, and edits follow them") {
  World world(scenario);
  world.admit({"alice"});
  world.admit({"hub"}, "{role: partner, interConnProtocols: [kuscia]}");
  world.admit({"bob"}, "{role: partner, interConnProtocols: [kuscia], master: hub}");
  world.add_table(table);
  world.add_grant(grant);
  EVENTUALLY(world.verdict({"hub", "grant"}) == "Ready");
  for (const auto& copy : {world.get(DomainDataGrant::kind, {"hub", "grant"}),
                           world.get(DomainData::kind, {"hub", "alice-table"})}) {
    CHECK(annotation_of(copy, "initiator") == "alice");
    CHECK(annotation_of(copy, "interconn-kuscia-parties") == "bob");
  }
  CHECK(!world.get(DomainDataGrant::kind, grant_copy));
  world.edit(DomainDataGrant::kind, grant, "spec: {description: {why: research}}");
  world.edit(DomainData::kind, table, "spec: {name: renamed.csv}");
  EVENTUALLY(world.get(DomainDataGrant::kind, {"hub", "grant"})["spec"]["description"]["why"]);
  EVENTUALLY(world.get(DomainData::kind, {"hub", "alice-table"})["spec"]["name"].is("renamed.csv"));
}

SIMULATED_SCENARIO("A grant that names another grantee, other data or nobody withdraws its old copies") {
  World world(scenario);
  offer_table(world);
  world.admit({"carol"});
  world.add_table({"alice", "other"});
  world.add_grant(grant);
  const auto names_in = [&](const char* ns) {
    scenario.settle();
    Lines names;
    for (const auto& kind : {DomainDataGrant::kind, DomainData::kind}) {
      for (const auto& object : world.hub.list(kind, ns)) names.emplace_back(object.name());
    }
    return names;
  };
  CHECK(names_in("bob") == Lines{"grant", "alice-table"});
  world.edit(DomainDataGrant::kind, grant, "spec: {domainDataID: other}");
  CHECK(names_in("bob") == Lines{"grant", "other"});
  CHECK(label_of(world.get(DomainDataGrant::kind, grant_copy), "domaindataid") == "other");
  for (const auto* nobody : {"missing", "alice", "''"}) {
    world.edit(DomainDataGrant::kind, grant, "spec: {grantDomain: carol}");
    CHECK(names_in("bob").empty());
    CHECK(names_in("carol") == Lines{"grant", "other"});
    world.edit(DomainDataGrant::kind, grant, fmt::format("spec: {{grantDomain: {}}}", nobody));
    CHECK(names_in("carol").empty());
  }
}

SIMULATED_SCENARIO("A grant has no status until its grantee and its data exist") {
  World world(scenario);
  world.admit({"alice"});
  const auto ignored = world.add_grant({"alice", "to-myself"}, "grantDomain: alice");
  world.add_grant(grant);
  EVENTUALLY(scenario.logs().contains("there is no Domain"));
  world.admit({"bob"});
  EVENTUALLY(scenario.logs().contains("there is no DomainData alice/alice-table"));
  CHECK(both_say(world, "(none)"));
  world.add_table(table);
  EVENTUALLY(both_say(world, "Ready"));
  CHECK(world.get(DomainDataGrant::kind, ignored.key()).resource_version() == ignored.resource_version());

  // From then on it is judged, even while it cannot be shared.
  world.remove(Domain::kind, {"", "bob"});
  world.edit(DomainDataGrant::kind, grant, "spec: {signature: AAAA}");
  EVENTUALLY(world.verdict(grant) == "Verify error");
}

SIMULATED_SCENARIO("The grantee's own objects are never changed by a grant of the same names") {
  World world(scenario);
  offer_table(world);
  const auto own_table = world.add_table(table_copy, "name: bobs.csv");
  world.add_grant(grant_copy, "grantDomain: master");
  EVENTUALLY(world.verdict(grant_copy) == "Ready");
  const auto own_grant = world.get(DomainDataGrant::kind, grant_copy);
  world.add_grant(grant);
  world.add_grant({"alice", "second"});
  world.edit(DomainData::kind, table, "spec: {name: renamed.csv}");
  scenario.settle();
  CHECK(world.verdict(grant) == "(none)");
  CHECK_THAT(scenario.logs(), Contains("bob/grant is not this author's copy") &&
                                  Contains("the grantee has another of its name"));

  world.remove(DomainDataGrant::kind, grant);
  world.remove(DomainDataGrant::kind, {"alice", "second"});
  world.remove(DomainData::kind, table);
  scenario.settle();
  CHECK(world.get(DomainData::kind, table_copy).resource_version() == own_table.resource_version());
  CHECK(world.get(DomainDataGrant::kind, grant_copy).resource_version() == own_grant.resource_version());
  CHECK(world.get(DomainData::kind, {"master", "alice-table"})["spec"]["name"].string() == "bobs.csv");
}

SIMULATED_SCENARIO("A grantee cannot pass on what it was granted, nor keep it through a grant of its own") {
  World world(scenario);
  offer_table(world);
  world.admit({"carol"});
  world.add_grant(grant);
  EVENTUALLY(both_say(world, "Ready"));
  world.add_grant({"bob", "onward"}, "grantDomain: carol");
  scenario.settle();
  CHECK(world.hub.list(DomainData::kind, "carol").empty());
  CHECK_THAT(scenario.logs(), Contains("DomainData bob/alice-table has another author"));
  world.remove(DomainDataGrant::kind, grant);
  EVENTUALLY(!world.get(DomainData::kind, table_copy));
}

SIMULATED_SCENARIO("Data that was copied for a grant whose own copy was never made goes with the grant") {
  World world(scenario);
  offer_table(world);
  scenario.deny({.kind = DomainDataGrant::kind, .verb = "create", .when = [](const Key& key) {
                   return key.ns == "bob";
                 }});
  world.add_grant(grant);
  EVENTUALLY(world.get(DomainData::kind, table_copy));
  scenario.kill();
  world.remove(DomainDataGrant::kind, grant);
  world.start();
  EVENTUALLY(!world.get(DomainData::kind, table_copy));
}

SIMULATED_SCENARIO(
    "The label that leads from a copy of data to its grant opens as it has always been stored") {
  World world(scenario);
  offer_table(world);
  scenario.kill();
  world.add_table(table_copy, "{author: alice, vendor: grant}");
  world.edit(DomainData::kind, table_copy, R"(
metadata:
  labels: {kuscia.secretflow/owner-references: alice-table, kuscia.secretflow/copied-for-grant: gone})");
  world.start();
  EVENTUALLY(!world.get(DomainData::kind, table_copy));
}

SIMULATED_SCENARIO("A grant gives nothing while its author or its grantee has no Domain") {
  World world(scenario);
  world.admit({"bob"});
  world.offer_namespace("alice");
  world.add_table(table);
  world.add_grant(grant);
  scenario.settle();
  CHECK(world.verdict(grant) == R"(The author is no member: there is no Domain "alice")");
  CHECK(has_nothing(world, "bob"));

  world.admit({"alice"});
  EVENTUALLY(both_say(world, "Ready"));
  const bool unseen = GENERATE(false, true);
  if (unseen) scenario.stop();
  world.remove(Domain::kind, {"", GENERATE("alice", "bob")});
  if (unseen) world.start();
  EVENTUALLY((has_nothing(world, "bob") && world.verdict(grant).contains("is no member")));
}

SIMULATED_SCENARIO("A name that is too long for a label is reported, and not shared") {
  World world(scenario);
  offer_table(world);
  const std::string long_name(64, 'x');
  world.add_table({"alice", long_name});
  world.add_grant({"alice", long_name});
  world.add_grant(grant, "domainDataID: " + long_name);
  scenario.settle();
  CHECK(world.hub.list(DomainData::kind, "bob").empty());
  CHECK(world.verdict(grant) == "(none)");
  CHECK_THAT(scenario.logs(), Contains("over 63 characters cannot be shared"));
}
