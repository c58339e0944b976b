#include <catch2/catch.hpp>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/carry.hpp>

#include "tests/base/random_json.hpp"

namespace troupe {
namespace {

// Values are in YAML's flow style. `u` is the field that the struct does not know.
Json carry(std::string_view original, std::string_view before, std::string_view after) {
  return carry_unknown_fields(parse_yaml(original), parse_yaml(before), parse_yaml(after));
}

TEST_CASE("an edit keeps unknown fields, and the spelling and absence of unchanged ones") {
  CHECK(carry("{s: {cpu: 0.5, a: 1, gone: 1, u: 1}, u: 2}", "{s: {cpu: 500m, a: 1, gone: 1, zero: 0}}",
              "{s: {cpu: 500m, a: 2, new: 1, zero: 0}}") ==
        parse_yaml("{s: {cpu: 0.5, a: 2, new: 1, u: 1}, u: 2}"));
  CHECK(carry("[0.5, 90s, a]", "[500m, 1m30s, a]", "[500m, 1m30s]") == parse_yaml("[0.5, 90s]"));
}

TEST_CASE("a struct that is emptied or first filled keeps its unknown fields") {
  CHECK(carry("{s: {a: 1, u: 1}}", "{s: {a: 1}}", "{}") == parse_yaml("{s: {u: 1}}"));
  CHECK(carry("{s: {u: 1}}", "{}", "{s: {a: 1}}") == parse_yaml("{s: {a: 1, u: 1}}"));
  CHECK(carry("{s: {a: 1, b: []}, l: [{a: 1, u: 1}]}", "{s: {a: 1}, l: [{a: 1}]}", "{}") == Json::object());
  CHECK(carry("{s: {a: 1, u: 1}}", "{s: {a: 1}}", "{s: null}") == Json::object());
}

TEST_CASE("unknown fields follow their elements through a list edit") {
  const auto* original = "[{name: a, v: 1, u: 1}, {name: b, v: 2, u: 2}]";
  const auto* before = "[{name: a, v: 1}, {name: b, v: 2}]";
  CHECK(carry(original, before, "[{name: c}, {name: b, v: 3}, {name: a, v: 1}]") ==
        parse_yaml("[{name: c}, {name: b, v: 3, u: 2}, {name: a, v: 1, u: 1}]"));
  CHECK(carry(original, before, "[{name: b, v: 2}]") == parse_yaml("[{name: b, v: 2, u: 2}]"));
  // A rename keeps them; a replacement does not inherit them.
  CHECK(carry(original, before, "[{name: c, v: 1}, {name: d, v: 9}]") ==
        parse_yaml("[{name: c, v: 1, u: 1}, {name: d, v: 9}]"));
}

TEST_CASE("elements without a key are matched by equality, then by position") {
  const auto* original = "[{v: 1, u: 1}, {v: 2, u: 2}, {v: 3, u: 3}]";
  const auto* before = "[{v: 1}, {v: 2}, {v: 3}]";
  CHECK(carry(original, before, "[{v: 3}, {v: 1}]") == parse_yaml("[{v: 3, u: 3}, {v: 1, u: 1}]"));
  CHECK(carry(original, before, "[{v: 2}, {v: 4}]") == parse_yaml("[{v: 2, u: 2}, {v: 4, u: 3}]"));
}

TEST_CASE("what others changed since the struct was read stays changed") {
  CHECK(carry("{a: 9, b: 1}", "{a: 1, b: 1, c: 1}", "{a: 1, b: 2, c: 1}") == parse_yaml("{a: 9, b: 2}"));
  CHECK(carry("{f: [mine, theirs]}", "{f: [mine]}", "{}") == parse_yaml("{f: [theirs]}"));
  CHECK(carry("{f: [theirs]}", "{f: [mine]}", "{}") == parse_yaml("{f: [theirs]}"));
  CHECK(carry("[b]", "[a, b]", "[a, b, c]") == parse_yaml("[b, c]"));
  CHECK(carry("[a, b]", "[a]", "[a, b]") == parse_yaml("[a, b]"));
  CHECK(carry("[{name: a, v: 1, u: 1}]", "[]", "[{name: a, v: 2}]") == parse_yaml("[{name: a, v: 2, u: 1}]"));
}

TEST_CASE("with nothing unknown, the result is the edit") {
  test::RandomJson random(7);
  random.nulls = false;
  for (int round = 0; round < 2000; ++round) {
    const Json before = random.value();
    const Json after = random.value();
    CAPTURE(before);
    REQUIRE(carry_unknown_fields(before, before, after) == after);
  }
}

}  // namespace
}  // namespace troupe
