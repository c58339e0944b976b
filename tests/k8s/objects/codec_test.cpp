#include <catch2/catch.hpp>

#include <troupe/k8s/objects/builtin.hpp>

#include "tests/base/random_json.hpp"
#include "tests/k8s/objects/gadget.hpp"

namespace gadgets {
namespace {

using Catch::Contains;

static_assert(Resource<Gadget> && Resource<Secret> && !Resource<GadgetSpec> && !Resource<OwnerReference>);

struct Tree {
  std::uint64_t weight = 0;
  std::vector<Tree> branches;
  std::vector<bool> flags;
};
TROUPE_FIELDS(Tree, weight, branches, flags)

struct Policy {
  static inline const Kind kind{.api_version = "test.example.com/v1", .name = "Policy"};
  Metadata metadata;
  static void crd(CrdOptions& c) { c.scope = CrdOptions::Scope::cluster; }
};
TROUPE_FIELDS(Policy, metadata)

struct Forest {
  static inline const Kind kind{.api_version = "test.example.com/v1", .name = "Forest"};
  Metadata metadata;
  Tree spec;
};
TROUPE_FIELDS(Forest, metadata, spec)

TEST_CASE("a kind encodes with its type and without what is empty") {
  CHECK(
      encode(Gadget{.metadata = {.name = "g", .ns = "n"}, .spec = {.image = "i"}}) ==
      R"({"apiVersion":"test.example.com/v2","kind":"Gadget","metadata":{"name":"g","namespace":"n"},"spec":{"image":"i"}})");
}

TEST_CASE("required fields, plain numbers and set optionals are written even when empty") {
  CHECK(encode(GadgetSpec{
            .replicas = 0, .default_ = false, .ports = {{}}, .target = "", .free_form = Json::object()}) ==
        R"({"image":"","replicas":0,"default":false,"ports":[{"number":0}],"target":"","freeForm":{}})");
  CHECK(encode(Metadata{}) == "{}");
  CHECK(encode(Metadata{.generation = 2}) == R"({"generation":2})");
}

TEST_CASE("each type and name has its Kubernetes spelling") {
  const GadgetSpec spec{.image = "i",
                        .mode = Mode::read_only,
                        .ratio = 0.25,
                        .storage_class = "s",
                        .ports = {{.number = 80, .host_IP = "::1"}},
                        .memory = Quantity::parse("1.5Gi"),
                        .target = "80",
                        .timeout = 90s,
                        .not_before = Time(1s),
                        .renewed = MicroTime(1500ms),
                        .share = Percent{50},
                        .blob = {"hi"}};
  CHECK(to_tree(spec) ==
        parse_json(R"({"image": "i", "mode": "read-only", "ratio": 0.25, "storage-class": "s",
      "ports": [{"number": 80, "hostIP": "::1"}], "memory": "1536Mi", "target": "80", "timeout": "1m30s",
      "notBefore": "1970-01-01T00:00:01Z", "renewed": "1970-01-01T00:00:01.500000Z", "share": "50%", "blob": "aGk="})"));
  CHECK(enum_name(Mode::auto_) == "auto");
}

TEST_CASE("decoding ignores unknown fields and takes null as absent") {
  const auto spec = decode<GadgetSpec>(JsonView(
      R"({"new":{"image":"x"},"\u0069mage":"i","replicas":null,"env":{"a":null,"b":""},"tags":[null],"memory":0.5})"));
  CHECK(spec ==
        GadgetSpec{.image = "i", .tags = {""}, .env = {{"b", ""}}, .memory = Quantity::parse("500m")});
  CHECK(decode<GadgetSpec>(JsonView()) == GadgetSpec{});
}

TEST_CASE("a wrong type is an error that names the path and not the value") {
  const auto [spec, message] = GENERATE(table<std::string, std::string>({
      {R"("hunter2")", "spec: expected an object"},
      {R"({"replicas":"hunter2"})", "spec.replicas: expected an integer"},
      {R"({"replicas":1.5})", "spec.replicas: expected an integer"},
      {R"({"replicas":2147483648})", "spec.replicas: expected an integer from -2147483648 to 2147483647"},
      {R"({"ports":[{},{"number":65536}]})", "spec.ports[1].number: expected an integer from 0 to 65535"},
      {R"({"ports":[{"number":-1}]})", "spec.ports[0].number: expected an integer from 0 to 65535"},
      {R"({"ports":{}})", "spec.ports: expected a list"},
      {R"({"env":{"a.b":7}})", "spec.env[a.b]: expected a string"},
      {R"({"mode":"hunter2"})", R"(spec.mode: expected one of "Fast", "auto", "read-only")"},
      {R"({"default":"true"})", "spec.default: expected true or false"},
      {R"({"ratio":"1"})", "spec.ratio: expected a number"},
      {R"({"blob":"hunter2"})", "spec.blob: expected base64"},
      {R"({"notBefore":"hunter2"})", "spec.notBefore: expected an RFC 3339 time"},
      {R"({"timeout":"hunter2"})", "spec.timeout: expected a duration such as 1h30m"},
      {R"({"memory":"hunter2"})", "spec.memory: expected a quantity such as 500m or 2Gi"},
      {R"({"target":4294967296})", "spec.target: expected a 32-bit integer or a string"},
      {R"({"share":"hunter2"})", "spec.share: expected a percentage"},
      {R"({"share":"many%"})", "spec.share: stoi"},
  }));
  CHECK_THROWS_WITH(decode<Gadget>(Object::parse("{\"spec\":" + spec + "}")), message);
}

TEST_CASE("a value that JSON cannot hold is not encoded") {
  CHECK_THROWS_WITH(encode(GadgetSpec{.ratio = std::nan("")}), Contains("NaN"));
  CHECK_THROWS_WITH(encode(static_cast<Mode>(9)), Contains("does not list"));
}

TEST_CASE("a decoded kind remembers its origin, which is neither encoded nor compared") {
  const auto object =
      Object::parse(R"({"metadata":{"name":"s","namespace":"n","uid":"u","new":1},"data":{"k":"/wA="}})");
  const auto secret = decode<Secret>(object);
  CHECK(secret.data.at("k").value == std::string("\xFF\0", 2));
  CHECK(secret.metadata.origin.view().text() == object.view().text());
  CHECK(secret == decode<Secret>(object.view()));
  CHECK(to_object(secret).metadata().text() == R"({"name":"s","namespace":"n","uid":"u"})");
  CHECK(secret.metadata.identity() == Metadata{.name = "s", .ns = "n"});
  CHECK(secret.metadata.identity() != secret.metadata);
  CHECK(secret.metadata.key() == object.key());
}

TEST_CASE("a struct may contain itself, except in a CRD") {
  const std::string text =
      R"({"weight":18446744073709551615,"branches":[{"weight":1,"flags":[true,false]}]})";
  CHECK(encode(decode<Tree>(JsonView(text))) == text);
  CHECK_THROWS_WITH(crd_for<Forest>(), Contains("Forest") && Contains("contains itself"));
}

Gadget random_gadget(test::RandomJson& random) {
  const auto maybe = [&](auto value) { return random.below(2) == 0 ? std::optional(value) : std::nullopt; };
  return {.metadata = {.name = random.string(),
                       .annotations = {{random.string(), random.string()}},
                       .owner_references = {{.uid = random.string(), .controller = maybe(false)}},
                       .generation = random.integer(),
                       .deletion_timestamp = maybe(Time(random.below(1U << 31) * 1s))},
          .spec = {.image = random.string(),
                   .replicas = maybe(static_cast<int>(random.integer())),
                   .mode = maybe(static_cast<Mode>(random.below(3))),
                   .ratio = maybe(static_cast<double>(random.integer()) / 7),
                   .tags = std::vector(random.below(3), random.string()),
                   .ports = std::vector(random.below(3), Port{.name = random.string()}),
                   .memory = maybe(Quantity(random.integer())),
                   .target = maybe(random.below(2) == 0 ? IntOrString(80) : IntOrString(random.string())),
                   .timeout = maybe(Duration(random.integer())),
                   .blob = {random.string()},
                   .free_form = random.value(),
                   .extension = {random.string()}}};
}

TEST_CASE("any value of a kind survives encoding and decoding") {
  test::RandomJson random(6);
  for (int round = 0; round < 300; ++round) {
    const Gadget gadget = random_gadget(random);
    CAPTURE(encode(gadget));
    REQUIRE(decode<Gadget>(Object::parse(encode(gadget))) == gadget);
  }
}

TEST_CASE("a condition's time moves only with its status") {
  std::vector<Condition> conditions;
  Condition ready{.type = "Ready", .status = ConditionStatus::False, .reason = "Starting"};
  CHECK(set_condition(conditions, ready, Time(1s)));
  CHECK_FALSE(set_condition(conditions, ready, Time(2s)));
  ready.observed_generation = 2;
  CHECK(set_condition(conditions, ready, Time(3s)));
  CHECK(conditions.at(0).last_transition_time == Time(1s));
  ready.status = ConditionStatus::True;
  CHECK(set_condition(conditions, ready, Time(4s)));
  CHECK(set_condition(conditions, {.type = "Other"}, Time(5s)));
  CHECK(find_condition(conditions, "Ready")->last_transition_time == Time(4s));
  CHECK(remove_condition(conditions, "Ready"));
  CHECK_FALSE(remove_condition(conditions, "Ready"));
  CHECK(find_condition(conditions, "Ready") == nullptr);
  CHECK(conditions.size() == 1);
}

TEST_CASE("a long or broken message is cut, and is no change once stored") {
  const Condition failed{
      .type = "Ready", .reason = std::string(2000, 'R'), .message = "\xFF" + std::string(40'000, 'm')};
  std::vector<Condition> conditions;
  set_condition(conditions, failed, Time(1s));
  auto stored = decode<std::vector<Condition>>(JsonView(encode(conditions)));
  CHECK(stored.at(0).reason.size() == 1024);
  CHECK(stored.at(0).message.size() == 32768);
  CHECK_FALSE(set_condition(stored, failed, Time(2s)));
}

TEST_CASE("a plain kind's CRD has default names and no subresources") {
  CHECK(crd_for<Policy>() == parse_json(R"({
    "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
    "metadata": {"name": "policies.test.example.com"},
    "spec": {"group": "test.example.com", "scope": "Cluster",
      "names": {"kind": "Policy", "listKind": "PolicyList", "singular": "policy", "plural": "policies"},
      "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object",
        "properties": {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}}}}]}})"));
}

struct NewPort {
  static inline const Kind kind{"test.example.com/v2", "Port"};
  Metadata metadata;
  std::string spec;
};
TROUPE_FIELDS(NewPort, metadata, spec)

struct OldPort {
  static inline const Kind kind{"test.example.com/v1", "Port"};
  Metadata metadata;
  int spec = 0;

  static void crd(CrdOptions& c) { c.conversion = {.ns = "shop", .service = "convert"}; }
};
TROUPE_FIELDS(OldPort, metadata, spec)

TEST_CASE("versions with different schemas are refused unless the stored one names a conversion webhook") {
  CHECK_THROWS_WITH((crd_for<NewPort, OldPort>()),
                    Contains("v2 and v1 differ at .spec") && Contains("webhook"));
  CHECK(crd_for<OldPort, NewPort>()["spec"]["conversion"] ==
        parse_json(R"({"strategy": "Webhook", "webhook": {
    "conversionReviewVersions": ["v1"],
    "clientConfig": {"service": {"namespace": "shop", "name": "convert", "path": "/convert", "port": 443}}}})"));
}

TEST_CASE("declarations that cannot make one CRD are refused") {
  CHECK_THROWS_WITH((crd_for<Gadget, Policy>()), Contains("Policy is not a version of it"));
  CHECK_THROWS_WITH((crd_for<Policy, Policy>()), Contains("v1 is declared twice"));
  CHECK_THROWS_WITH(crd_for<Secret>(), Contains("must be a domain"));
}

}  // namespace
}  // namespace gadgets
