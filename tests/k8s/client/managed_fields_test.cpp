// What a real server does is the reference: see managed_fields_real_test.cpp.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <troupe/k8s/client/managed_fields.hpp>

namespace troupe {
namespace {

bool applied(std::string_view intent, std::string_view live) {
  return is_applied(JsonView(minify_json(intent)), Object::parse(live), "us");
}

TEST_CASE("An inherited object needs no apply while it contains the intent") {
  constexpr auto live = R"({"apiVersion":"v1","kind":"Pod",
    "metadata":{"name":"a","finalizers":["x/theirs","x/ours"],"ownerReferences":[{"uid":"1"},{"uid":"2","name":"b"}],
                "managedFields":[{"manager":"us"},{"manager":"other","fieldsV1":{}}]},
    "spec":{"containers":[{"name":"c","args":["a","b"],"resources":{"limits":{"cpu":"500m"}}}]}})";
  CHECK(applied(R"({"metadata":{"finalizers":["x/ours"],"ownerReferences":[{"uid":"2"}]},"status":{"a":1}})",
                live));
  CHECK(applied(R"({"spec":{"hostPID":false,"containers":[{"env":[],"resources":{"limits":{"cpu":0.5}}}]}})",
                live));
  CHECK_FALSE(applied(R"({"metadata":{"finalizers":["x/new"]}})", live));
  CHECK_FALSE(applied(R"({"spec":{"containers":[{"args":["a"]}]}})", live));
  CHECK_FALSE(applied(R"({"spec":{"containers":[]}})", live));
  CHECK_FALSE(applied(R"({"spec":{"automountServiceAccountToken":false}})", live));
}

TEST_CASE("Nothing is applied to an absent or partial object") {
  CHECK_FALSE(is_applied(JsonView("{}"), Object(), "us"));
  CHECK_FALSE(is_applied(JsonView("{}"), Object::from_compact("{}", true), "us"));
}

TEST_CASE("Only built-in kinds drop zeroes and rewrite quantities") {
  const auto live = [](const std::string& api_version) {
    return R"({"apiVersion":")" + api_version + R"(","spec":{"limits":{"cpu":"1"}}})";
  };
  const auto* intent = GENERATE(R"({"spec":{"paused":false}})", R"({"spec":{"limits":{"cpu":"1000m"}}})");
  CHECK(applied(intent, live("apps/v1")));
  CHECK_FALSE(applied(intent, live("gateway.networking.k8s.io/v1")));
}

TEST_CASE("One changed or dropped key is found in a very large map") {
  Json intent;
  Json fields;
  for (int index = 0; index < 20'000; ++index) {
    intent["data"][std::to_string(index)] = "v";
    fields["f:data"]["f:" + std::to_string(index)] = Json::object();
  }
  Json live = intent;
  live["metadata"]["managedFields"] = {{{"manager", "us"}, {"fieldsV1", fields}}};
  const auto live_text = to_text(live);
  CHECK(applied(to_text(intent), live_text));
  intent["data"]["12345"] = "other";
  CHECK_FALSE(applied(to_text(intent), live_text));
  intent["data"].erase("12345");
  CHECK_FALSE(applied(to_text(intent), live_text));
}

TEST_CASE("A migration unites the old managers' fields with ours, and leaves the other entries") {
  const auto live = Object::parse(R"({"metadata":{"resourceVersion":"7","managedFields":[
    {"manager":"us","operation":"Apply","apiVersion":"v1","fieldsV1":{"f:a":{},"f:b":{"f:x":{}}}},
    {"manager":"old","operation":"Update","apiVersion":"v1","fieldsV1":{"f:a":{"f:x":{}},"f:b":{"f:y":{}}}},
    {"manager":"old","operation":"Update","apiVersion":"v0","fieldsV1":{"f:renamed":{}}},
    {"manager":"old","operation":"Update","subresource":"status"},
    {"manager":"user","operation":"Update"}]}})");
  const std::vector<std::string> old{"old"};
  CHECK(parse_json(migration_patch(live, old, "us").value_or("null")) == parse_json(R"([
    {"op":"replace","path":"/metadata/managedFields","value":[
      {"manager":"old","operation":"Update","subresource":"status"},
      {"manager":"user","operation":"Update"},
      {"manager":"us","operation":"Apply","apiVersion":"v1",
       "fieldsV1":{"f:a":{".":{},"f:x":{}},"f:b":{"f:x":{},"f:y":{}}}}]},
    {"op":"replace","path":"/metadata/resourceVersion","value":"7"}])"));
  CHECK_FALSE(migration_patch(live, old, "us", "scale"));
}

}  // namespace
}  // namespace troupe
