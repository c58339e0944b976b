// Keys, signatures and rules, without a cluster.
#include <troupe/actors/kuscia/data/verdict.hpp>
#include <troupe/actors/kuscia/deployments/objects.hpp>
#include <troupe/actors/kuscia/routes/rules.hpp>

#include "tests/actors/kuscia_domains/go_grants.hpp"
#include "tests/actors/kuscia_domains/world.hpp"
#include "tests/support/certificates.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;
using kuscia::DomainKey;

namespace {

template <class T>
T from_yaml(std::string_view text) {
  return decode<T>(JsonView(to_text(yaml(text))));
}

std::string verdict_on(const kuscia::GrantSpec& spec) {
  kuscia::Deadlines deadlines(std::chrono::sys_days(std::chrono::year(2030) / 1 / 1));
  static const auto key = DomainKey::from_certificate(go_certificate).value();
  const auto status = judge(DomainDataGrant{.spec = spec}, key, deadlines);
  return status.phase + status.message;
}

}  // namespace

TEST_CASE("A Domain's key is spelled byte for byte as Go spells it, however the certificate was saved") {
  const auto pem = base64_decode(go_certificate);
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : pem) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const auto& saved :
       {pem, windows, "subject=CN = alice\n" + pem, pem + base64_decode(identity("bob").cert)})
    CHECK(DomainKey::from_certificate(base64_encode(saved)).value().text() == go_public_key);
}

TEST_CASE("A certificate that cannot be used says why") {
  const auto problem = [](std::string_view cert) {
    const auto key = DomainKey::from_certificate(cert);
    return key ? "" : std::string(key.error().what());
  };
  const auto pem = base64_decode(go_certificate);
  CHECK(problem("") == "spec.cert is empty");
  CHECK_THAT(problem(pem), Contains("spec.cert is not base64"));
  CHECK(problem(base64_encode(pem.substr(0, pem.size() / 2))) == "spec.cert is not PEM");
  CHECK(problem(go_public_key) == "spec.cert is not an X.509 certificate");
  CHECK(problem(base64_encode(identity("alice").key_pem)) == "spec.cert is not an X.509 certificate");
  const auto elliptic = issue(self_signed_certificate({"authority.test"}), {.common_name = "alice"});
  CHECK(problem(base64_encode(elliptic.certificate_pem)) == "spec.cert is not for an RSA key");
}

TEST_CASE("Grants that Go signed verify, and no longer do once any field is changed") {
  using Spec = kuscia::GrantSpec;
  const auto limit = [](Spec& spec) -> auto& { return spec.limit ? *spec.limit : spec.limit.emplace(); };
  const std::vector<std::function<void(Spec&)>> edits{
      [](Spec& spec) { spec.author = "carol"; },
      [](Spec& spec) { spec.domain_data_ID = "other"; },
      [](Spec& spec) { spec.grant_domain = "carol"; },
      [](Spec& spec) { spec.description["added"] = ""; },
      [](Spec& spec) { spec.limit = spec.limit ? std::nullopt : std::optional(kuscia::GrantLimit()); },
      [&](Spec& spec) { limit(spec).expiration_time = Time(std::chrono::years(500)); },
      [&](Spec& spec) { ++limit(spec).use_count; },
      [&](Spec& spec) { limit(spec).grant_mode.emplace_back("metadata"); },
      [&](Spec& spec) { limit(spec).flow_ID = "other"; },
      [&](Spec& spec) { limit(spec).components.emplace_back("other"); },
      [&](Spec& spec) { limit(spec).initiator = "carol"; },
      [&](Spec& spec) { limit(spec).input_config = "other"; },
      [](Spec& spec) { spec.signature.resize(spec.signature.size() - 4); }};
  for (const auto text : go_grants) {
    INFO(text);
    const auto spec = decode<Spec>(JsonView(text));
    CHECK(verdict_on(spec) == "Ready");
    for (const auto& edit : edits) {
      auto edited = spec;
      edit(edited);
      CHECK(verdict_on(edited) == "UnavailableVerify error");
    }
  }
}

CLUSTER_SCENARIO("Grants that Go signed still verify once an API server has stored and copied them") {
  World world(scenario);
  world.admit({"alice"}, "cert: " + std::string(go_certificate));
  world.admit({"bob"});
  world.add_table({"alice", "alice-table"});
  for (std::size_t index = 0; index < go_grants.size(); ++index) {
    const auto name = "grant-" + std::to_string(index);
    auto grant = to_tree(DomainDataGrant{.metadata = {.name = name, .ns = "alice"}});
    grant["spec"] = parse_json(go_grants[index]);
    // The same instant, as a user in another zone writes it.
    if (grant["spec"].contains("/limit/expirationTime"_json_pointer))
      grant["spec"]["limit"]["expirationTime"] = "2130-01-01T08:00:00+08:00";
    world.hub.create(grant);
    EVENTUALLY((world.verdict({"alice", name}) == "Ready" && world.verdict({"bob", name}) == "Ready"));
  }
}

TEST_CASE("A route's spec is refused with the name of the field that is wrong") {
  const auto problem = [](const std::string& spec) {
    return kuscia::problem_with(from_yaml<kuscia::RouteSpec>("{source: a, destination: b, " + spec + "}"));
  };
  CHECK(problem("authenticationType: None").empty());
  CHECK(problem("authenticationType: Token, tokenConfig: {}").empty());
  CHECK(problem("authenticationType: None, mTLSConfig: {tlsCA: unused}").empty());
  CHECK_THAT(kuscia::problem_with({.source = "a", .authentication_type = "None"}), Contains("destination"));
  CHECK_THAT(problem("authenticationType: token"), Contains("authenticationType"));
  CHECK_THAT(problem("authenticationType: Token"), Contains("tokenConfig"));
  CHECK_THAT(problem("authenticationType: None, bodyEncryption: {algorithm: AES}"), Contains("tokenConfig"));
  CHECK_THAT(problem("authenticationType: MTLS"), Contains("sourceClientCert"));
  CHECK_THAT(problem("authenticationType: MTLS, mTLSConfig: {sourceClientCert: AAAA, tlsCA: AAA}"),
             Contains("tlsCA"));
  CHECK_THAT(problem("authenticationType: Token, tokenConfig: {sourcePublicKey: A}"),
             Contains("sourcePublicKey"));
  CHECK_THAT(problem("authenticationType: Token, tokenConfig: {destinationPublicKey: A-_A}"),
             Contains("destinationPublicKey"));
}

TEST_CASE("A route's condition keeps its times until its status or reason changes") {
  kuscia::ClusterDomainRouteStatus status;
  const auto stamp = [&](const kuscia::Readiness& readiness, int second) {
    set_ready_condition(status, readiness, Time(std::chrono::seconds(second)));
    REQUIRE(status.conditions.size() == 1);
    CHECK(status.conditions[0].last_update_time == status.conditions[0].last_transition_time);
    return status.conditions[0].last_update_time.value_or(Time()).time_since_epoch().count();
  };
  CHECK(stamp({"One", "first"}, 1) == 1);
  CHECK(stamp({"One", "second"}, 2) == 1);
  CHECK(stamp({"Two", "second"}, 3) == 3);
  CHECK(stamp({}, 4) == 4);
}

TEST_CASE("A deployment's Services are named and opened as partners expect") {
  const auto image = from_yaml<kuscia::AppImageSpec>(R"(
deployTemplates:
- networkPolicy: {ingresses: [{from: {roles: [client]}, ports: [{port: my_api.v1-}]}]}
  spec: {containers: [{ports: [{name: my_api.v1-, scope: Cluster}, {name: spu, scope: Cluster}]}]}
)");
  const auto plan_for = [&](const std::string& name, const kuscia::DeploymentParty& party) {
    return plan_party(name, party, Domain(), image);
  };
  const auto first_name = [](const kuscia::DeployedParty& own) { return own.service_name(own.ports[0]); };
  CHECK(first_name(plan_for("web", {.role = "server"})) == "web-server-my-api-v1");
  CHECK(first_name(plan_for("1st", {})) == "svc-1st-my-api-v1");
  CHECK(first_name(plan_for("web", {.service_name_prefix = "shop"})) == "shop-my-api-v1");
  const auto lengthy = plan_for(std::string(60, 'a'), {.role = "0"});
  CHECK(lengthy.service_name(lengthy.ports[1]) == "svc-" + std::string(38, 'a') + "-b1b8e06bba63efc2-spu");

  const kuscia::Plan plan{plan_for("web", {"alice", "", "server"}), plan_for("web", {"carol", "", "client"}),
                          plan_for("web", {"bob", "", "client"})};
  const auto access = [&](int port) {
    return annotation_of(Object::from(service_for({}, plan, plan[0], plan[0].ports[port])), "access-domain");
  };
  CHECK(access(0) == "bob,carol");
  CHECK(access(1).empty());
}

TEST_CASE("Saved ports are compact JSON, and only what is missing is added to those of present parties") {
  const auto image = from_yaml<kuscia::AppImageSpec>(
      "deployTemplates: [{spec: {containers: [{ports: [{name: b}, {name: a}]}]}}]");
  const kuscia::Plan plan{plan_party("web", {"alice", "", "broker"}, Domain(), image)};
  kuscia::PortBook book(
      R"([ {"domainID": "gone"}, {"namedPort": {"b": 20002}, "role": "broker", "domainID": "alice"} ])");
  REQUIRE(book.missing(plan[0]) == Lines{"a"});
  book.record(plan[0], {20001});
  CHECK(book.annotation(plan) ==
        R"([{"domainID":"alice","role":"broker","namedPort":{"a":20001,"b":20002}}])");
  CHECK(kuscia::PortBook("null").missing(plan[0]).size() == 2);
  for (const auto* broken : {"{}", "[1]", R"([{"namedPort":{"a":0}}])", R"([{"namedPort":{"a":"80"}}])"})
    CHECK_THROWS_WITH(kuscia::PortBook(broken), Contains("allocated-ports"));
}
