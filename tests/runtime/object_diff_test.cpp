#include <troupe/runtime/object_diff.hpp>
#include <troupe/troupe.hpp>

#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {
namespace {

std::string diff(std::string_view before, std::string_view after) {
  return object_diff(Object::from(parse_yaml(before)), Object::from(parse_yaml(after)));
}

TEST_CASE("A diff has a line for each field that differs, and none for bookkeeping") {
  CHECK(diff("{metadata: {resourceVersion: '1', labels: {a.b/c: d}}, spec: {replicas: 1, args: [a]}}",
             R"({metadata: {resourceVersion: '2'}, spec: {replicas: 2, args: [a, "b\nc"]}})") ==
        R"(- metadata.labels["a.b/c"]: "d"
+ spec.args[1]: "b\nc"
- spec.replicas: 1
+ spec.replicas: 2
)");
}

TEST_CASE("A diff shows that a credential changes, and never its value") {
  CHECK(diff("{kind: Secret, data: {same: hush, k: hush1}}",
             "{kind: Secret, data: {same: hush, k: hush2}}") == "- data.k: (masked)\n+ data.k: (masked)\n");
  for (const auto* after :
       {"status: {tokenStatus: {tokens: [{value: hush}]}}", "env: [{name: DB_PASSWORD, value: hush}]",
        "requestHeadersToAdd: {X-Key: hush}", "httpHeaders: [{name: Authorization, value: hush}]",
        "url: https://u:hush@a.test/?sig=hush",
        "metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hush}}"}) {
    CHECK_THAT(diff("{}", after), Catch::Contains("(masked)") && !Catch::Contains("hush"));
  }
}

}  // namespace
}  // namespace troupe::test
