#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <troupe/base/error.hpp>
#include <troupe/base/yaml.hpp>

#include "tests/base/random_json.hpp"
#include "tests/base/tricky_yaml.hpp"

namespace troupe {
namespace {

using Catch::Contains;

TEST_CASE("scalars, keys, anchors and merges read as they do in kubectl") {
  for (const auto& [yaml, json] : test::tricky_yaml) {
    CAPTURE(yaml);
    CHECK(to_text(parse_yaml(yaml)) == to_text(parse_json(json)));
  }
}

TEST_CASE("documents are split at their markers, and empty ones are skipped") {
  CHECK(to_text(parse_yaml_documents(
            "---\na: 1\n--- # two\n# nothing\n---\n{\"b\": 2}\n---\nc: 3\n...\n---\n")) ==
        R"([{"a":1},{"b":2},{"c":3}])");
  CHECK(parse_yaml("# nothing\n").is_null());
  CHECK(parse_yaml("").is_null());
  CHECK_THROWS_WITH(parse_yaml("a: 1\n---\nb: 2"), Contains("found 2"));
}

TEST_CASE("JSON reads as YAML, also with its own escapes and as a stream") {
  CHECK(parse_yaml("{\n\t\"a\": \"\\ud83d\\ude00\\/\"\n}")["a"] == "\U0001F600/");
  CHECK(to_text(parse_yaml_documents("{\"a\": 1}\n{\"b\": 2}\n")) == R"([{"a":1},{"b":2}])");
}

TEST_CASE("a BOM, CRLF and CR make no difference to YAML") {
  CHECK(to_text(parse_yaml("# A comment.\ra: 1\r\rb: 2")) == R"({"a":1,"b":2})");
  CHECK(parse_yaml_documents("\xEF\xBB\xBF---\r\na: |\r\n  x\r\n  y\r\n---\r\nb: 'c'\r\n") ==
        parse_yaml_documents("a: |\n  x\n  y\n---\nb: c"));
}

TEST_CASE("a YAML error gives the line and the cause, and no value") {
  const auto [yaml, expected] = GENERATE(table<std::string, std::string>({
      {"a: 1\n---\nb: 2\nc: hunter2: x", "line 4: illegal map value"},
      {"a: 1\nb: \"hunter2\nc: 3\n", "line 2: a quote"},
      {"a: *hunter2", "line 1: the referenced anchor is not defined"},
      {"a: 1\n--- hunter2", "line 2: only a comment"},
      {"a: 1\nb: .inf", "line 2: JSON has no infinity"},
      {"a: !!int hunter2", "not a !!int"},
      {"a: !!binary hunter2", "base64"},
      {"a: &x [*x]", "contains itself"},
      {"<<: hunter2", "needs a map"},
      {"[hunter2]: 1", "a key must be"},
      {"  a: 1\nb: hunter2", "line 2: unexpected text"},
      {",", "unexpected text"},
      {"a: [hunter2", "end of sequence"},
      {"a: 1\nb: hunter2\x01", "line 2: control characters"},
      {"a: 1\nb: hunter2\xE9", "line 2: a character is not UTF-8"},
      {"a:\n\tb: hunter2\n\tc: 1", "is indented with a tab"},
      {"a:\u00A0hunter2\nb: 1", "line 1 has a no-break space"},
      {"a: 1\nb:\u00A0hunter2", "no-break space"},
      {"a:\n\u00A0 b: hunter2", "line 2: there is a no-break space"},
  }));
  CAPTURE(yaml);
  CHECK_THROWS_WITH(parse_yaml(yaml), Contains(expected) && !Contains("hunter2"));
}

TEST_CASE("aliases that multiply are refused") {
  std::string yaml = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level)
    yaml += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  CHECK_THROWS_WITH(parse_yaml(yaml), Contains("aliases expand too far"));
}

TEST_CASE("YAML may nest up to the limit, also through aliases") {
  const auto nested = [](std::size_t depth, const char* inside) {
    return std::string(depth, '[') + inside + std::string(depth, ']');
  };
  CHECK(to_text(parse_yaml(nested(max_json_depth, "x"))) == nested(max_json_depth, "\"x\""));
  CHECK_THROWS_WITH(parse_yaml(nested(max_json_depth + 1, "x")), Contains("nested deeper"));
  CHECK_THROWS_WITH(parse_yaml(nested(100'000, "x")), Contains("nested deeper"));
  CHECK_THROWS_WITH(parse_yaml("a: &a " + nested(200, "x") + "\nb: " + nested(200, "*a")),
                    Contains("nested deeper"));
}

TEST_CASE("YAML is written in block style, with quotes only where they are needed") {
  CHECK(to_yaml(parse_json(R"({"a":[{"b":"two words","c":"no"},[]],"n":"1e3"})")) ==
        "a:\n  - b: two words\n    c: \"no\"\n  - []\n\"n\": \"1e3\"\n");
}

TEST_CASE("any value survives being written as YAML") {
  test::RandomJson random(4);
  for (int round = 0; round < 500; ++round) {
    const Json value = round == 0 ? Json{{std::string(2000, 'k'), {{"a", 1}}}} : random.value();
    CAPTURE(to_yaml(value));
    REQUIRE(parse_yaml(to_yaml(value)) == value);
  }
}

}  // namespace
}  // namespace troupe
