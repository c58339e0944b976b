#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>
#include <troupe/k8s/client/trim.hpp>

namespace troupe {
namespace {

const Kind node{"v1", "Node"};

Object sample() {
  return Object::parse(R"({
    "metadata":{"name":"n","uid":"u","resourceVersion":"7","labels":{"a":"b"},"managedFields":[
      {"manager":"us","operation":"Apply","time":"2030-01-01T00:00:00Z","fieldsV1":{"f:spec":{}}},
      {"manager":"us","operation":"Apply","subresource":"status","fieldsV1":{"f:status":{}}},
      {"manager":"old","operation":"Update","fieldsV1":{"f:metadata":{}}},
      {"manager":"other","operation":"Apply","fieldsV1":{"f:spec":{}}}]},
    "spec":{"taints":[1],"podCIDR":"x"},"status":{"phase":"Up"}})");
}

TEST_CASE("Trimming adds the kind and drops managed fields") {
  const auto kept = Trim(node).keep(sample().view());
  CHECK(kept.view().text() ==
        R"({"apiVersion":"v1","kind":"Node","metadata":{"name":"n","uid":"u","resourceVersion":"7",)"
        R"("labels":{"a":"b"}},"spec":{"taints":[1],"podCIDR":"x"},"status":{"phase":"Up"}})");
  CHECK_FALSE(kept.partial());
}

TEST_CASE("Trimming keeps what is needed of the named managers' entries") {
  CHECK(Trim(node, {}, {"us", "old"}).keep(sample().view()).metadata()["managedFields"].text() ==
        R"([{"manager":"us","fieldsV1":{"f:spec":{}}},{"manager":"old"}])");
}

TEST_CASE("A projection keeps the identity and the named paths") {
  const Trim trim(node, {"spec.taints", "status.absent"}, {});
  const auto kept = trim.keep(sample().view());
  CHECK(kept.view().text() ==
        R"({"apiVersion":"v1","kind":"Node","metadata":{"name":"n","uid":"u","resourceVersion":"7"},)"
        R"("spec":{"taints":[1]},"status":{}})");
  CHECK(kept.partial());
  CHECK_FALSE(trim.needs_only_metadata());
  CHECK(Trim(node, {"metadata.labels"}, {}).needs_only_metadata());
}

TEST_CASE("A path in a projection covers those below it, in either order") {
  using Paths = std::vector<std::string>;
  const Trim trim(node, GENERATE(Paths{"spec", "spec.taints"}, Paths{"spec.taints", "spec"}), {});
  CHECK(trim.keep(sample().view())["spec"]["podCIDR"].is("x"));
}

TEST_CASE("A change outside the projection leaves the content the same") {
  const auto later = Object::parse(
      R"({"metadata":{"name":"n","uid":"u","resourceVersion":"1234","labels":{"a":"b"}},"spec":{}})");
  const Trim labels(node, {"metadata.labels"}, {});
  CHECK(same_content(labels.keep(sample().view()), labels.keep(later.view())));
  CHECK_FALSE(same_content(Trim(node).keep(sample().view()), Trim(node).keep(later.view())));
}

TEST_CASE("An object that cannot be read keeps its identity, and one without a name is refused") {
  const auto kept =
      Trim(node).keep(JsonView("{\"metadata\":{\"name\":\"n\",\"uid\":\"u\"},\"spec\":\"\xff\"}"));
  CHECK(kept.partial());
  CHECK(kept.uid() == "u");
  CHECK_THROWS_WITH(Trim(node).keep(JsonView(R"({"metadata":{}})")), Catch::Contains("without a name"));
}

}  // namespace
}  // namespace troupe
