#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/json.hpp>
#include <troupe/base/json_scan.hpp>
#include <troupe/base/json_view.hpp>

#include "tests/base/random_json.hpp"

namespace troupe {
namespace {

using Catch::Contains;

std::string nested(std::size_t depth) { return std::string(depth, '[') + "1" + std::string(depth, ']'); }

/// The tree, through the view's accessors alone.
Json read_back(JsonView view) {
  if (view.is_string()) return view.string();
  if (const auto flag = view.boolean()) return *flag;
  if (const auto integer = view.integer()) return *integer;
  if (const auto number = view.number()) return *number;
  if (!view) return nullptr;
  Json tree = view.is_array() ? Json::array() : Json::object();
  for (const JsonView element : view.elements()) tree.push_back(read_back(element));
  for (const auto& [name, value] : view.members()) tree[name.string()] = read_back(view[name.string()]);
  return tree;
}

TEST_CASE("text that is not one JSON value is refused without being quoted") {
  const std::string text = GENERATE("", " ", R"({"a":hunter2})", R"({"a":"hunter2")", R"("hunter2" 1)",
                                    "[1,]", "\"hunter2\xFF\"", "01");
  CHECK_THROWS_WITH(check_json(text), Contains("invalid JSON") && !Contains("hunter2"));
  CHECK_THROWS_AS(minify_json(text), Error);
  CHECK_THROWS_AS(parse_json(text), Error);
}

TEST_CASE("JSON may nest up to the limit, in small and large documents") {
  const std::string padding(GENERATE(0, 100'000), ' ');
  CHECK(minify_json(padding + nested(max_json_depth)) == nested(max_json_depth));
  CHECK_THROWS_WITH(check_json(padding + nested(max_json_depth + 1)), Contains("nested deeper than 256"));
  CHECK_THROWS_WITH(parse_json(nested(1'000'000)), Contains("nested deeper"));
}

TEST_CASE("minifying drops a BOM and the space between tokens, and keeps the space in strings") {
  CHECK(minify_json("\xEF\xBB\xBF{ \"a b\" :\t[1, \"\\\" \"]\r\n}\n") == R"({"a b":[1,"\" "]})");
  CHECK(minify_json("{\"a\":1}\n") == R"({"a":1})");
}

TEST_CASE("strings are written with escapes for just what YAML would misread") {
  CHECK(to_text("/\U0001F600\u00E9") == "\"/\U0001F600\u00E9\"");
  CHECK(to_text("\x01\x7F\u0085\u2028\uFFFE\n\"\\") == R"("\u0001\u007f\u0085\u2028\ufffe\n\"\\")");
}

TEST_CASE("invalid UTF-8 is written as replacement characters") {
  CHECK(to_text("a\xFFz") == "\"a\uFFFDz\"");
  CHECK(to_text("\xC0\x80") == "\"\uFFFD\uFFFD\"");
  CHECK(to_text("\xED\xA0\x80") == "\"\uFFFD\uFFFD\uFFFD\"");
  CHECK(to_text("\xE2\x82") == "\"\uFFFD\uFFFD\"");
}

TEST_CASE("a byte is written alike wherever in a string it stands") {
  const std::string plain(17, 'a');
  for (int byte = 0; byte < 256; ++byte) {
    const auto alone = to_text(std::string(1, static_cast<char>(byte)));
    for (std::size_t at = 0; at <= plain.size(); ++at) {
      const auto text = std::string(plain).insert(at, 1, static_cast<char>(byte));
      REQUIRE(to_text(text) == '"' + std::string(plain).insert(at, alone, 1, alone.size() - 2) + '"');
    }
  }
}

TEST_CASE("a value ends at the same place however its escapes and brackets fall on the scanner's blocks") {
  const std::string tricky =
      GENERATE(R"("\\")", R"("\"]")", R"("\\\"]")", R"("{}]")", "{}", "[[]]", "[{},[]]");
  for (std::size_t padding = 0; padding < 140; ++padding) {
    const auto first = "[\"" + std::string(padding, 'x') + "\"," + tricky + "]";
    const auto text = "{\"first\":" + first + ",\"last\":1}";
    REQUIRE(JsonView(text)["first"].text() == first);
    REQUIRE(JsonView(text)["last"].integer() == 1);
  }
}

TEST_CASE("a cursor goes into a member, and notices text that is cut short") {
  const std::string_view text = R"({"a":[1,{}],"b":{"c":2,"d":"}"},"e":null})";
  JsonCursor cursor(text);
  REQUIRE((cursor.enter('{') && cursor.enter_member("b")));
  std::string read;
  for (int level = 0; level < 2; ++level) {
    while (cursor.more()) {
      read += cursor.take_name().raw_string();
      read += cursor.take_value().text();
    }
  }
  CHECK(read == R"(c2d"}"enull)");
  CHECK_FALSE(cursor.cut_short());

  for (std::size_t size = 1; size < text.size(); ++size) {
    JsonCursor cut(text.substr(0, size));
    REQUIRE((cut.enter('{') && !cut.enter_member("absent")));
    REQUIRE(cut.cut_short());
  }
}

TEST_CASE("a document over 32 MiB is refused") {
  CHECK_THROWS_WITH(check_json(std::string((32 << 20) + 1, '1')), Contains("over the limit of 32 MiB"));
}

TEST_CASE("any value survives writing, minifying and viewing") {
  test::RandomJson random(1);
  for (int round = 0; round < 500; ++round) {
    const Json value = random.value();
    const auto text = to_text(value);
    const auto escaped = minify_json(value.dump(2, ' ', /*ensure_ascii=*/true));
    REQUIRE(parse_json(text) == value);
    REQUIRE(read_back(JsonView(text)) == value);
    REQUIRE(read_back(JsonView(escaped)) == value);
    REQUIRE(JsonView(text) == JsonView(escaped));
    const Json other = random.value(1);
    REQUIRE((JsonView(text) == JsonView(to_text(other))) == (value == other));
  }
}

TEST_CASE("a merge patch holds only what differs") {
  const auto from = parse_json(R"({"same":{"a":1},"gone":1,"list":[1,2],"deep":{"a":1,"b":2}})");
  const auto to = parse_json(R"({"same":{"a":1},"new":{},"list":[1],"deep":{"a":1,"b":3}})");
  CHECK(to_text(merge_patch_between(from, to)) == R"({"deep":{"b":3},"gone":null,"list":[1],"new":{}})");
  CHECK(merge_patch_between(from, from) == Json::object());
}

TEST_CASE("the merge patch between two objects turns one into the other") {
  test::RandomJson random(2);
  random.nulls = false;
  for (int round = 0; round < 500; ++round) {
    Json from = random.object();
    const Json to = random.object();
    from.merge_patch(merge_patch_between(from, to));
    REQUIRE(from == to);
  }
}

TEST_CASE("look-ups in a view chain through what is absent") {
  const JsonView view(R"({"a":{"x":"}\\"},"ab":[{"b":1}],"b":null,"\u0063":true})");
  CHECK(view["a"]["x"].string() == "}\\");
  CHECK(view["b"].type() == JsonView::Type::null);
  CHECK(view["c"].boolean() == true);
  CHECK(view["x"]["y"].type() == JsonView::Type::absent);
  CHECK(view["ab"]["b"].empty());
  CHECK_FALSE(view["ab"].empty());
  CHECK_FALSE(JsonView(R"("\n")").is("\\n"));
}

TEST_CASE("a view gives an integer only for a whole number that fits") {
  CHECK(JsonView("3.0").integer() == 3);
  CHECK(JsonView("1e3").integer() == 1000);
  CHECK(JsonView("-9223372036854775808").integer() == INT64_MIN);
  CHECK_FALSE(JsonView("9223372036854775808").integer());
  CHECK_FALSE(JsonView("1.5").integer());
  CHECK_FALSE(JsonView("\"1\"").integer());
}

TEST_CASE("views are equal whatever the order of members and the spelling") {
  CHECK(JsonView(R"({"a":1,"b":[1.0,"A"],"c":0.5})") == JsonView(R"({"a":1,"c":5e-1,"b":[1,"\u0041"]})"));
  CHECK(JsonView(R"({"a":1})") != JsonView(R"({"a":1,"b":null})"));
  CHECK(JsonView(R"({"a":1,"b":2})") != JsonView(R"({"b":1,"a":2})"));
  CHECK(JsonView("[1,2]") != JsonView("[2,1]"));
  CHECK(JsonView("9007199254740993") != JsonView("9007199254740992"));
  CHECK(JsonView("null") != JsonView());
}

TEST_CASE("large objects in opposite orders compare equal") {
  constexpr int size = 20'000;
  std::string up = "{";
  std::string down = "{";
  for (int index = 0; index <= size; ++index) {
    const char* end = index == size ? "\":0}" : "\":0,";
    up += '"' + std::to_string(index) + end;
    down += '"' + std::to_string(size - index) + end;
  }
  CHECK((JsonView(up) == JsonView(down)));
}

/// Reads all of it, and says whether every part lay within it.
bool stays_inside(JsonView view) {
  const auto inside = [&](JsonView part) {
    return part.text().empty() || (part.text().begin() > view.text().begin() &&
                                   part.text().end() < view.text().end() && stays_inside(part));
  };
  return view.string().size() <= 2 * view.text().size() && std::ranges::all_of(view.elements(), inside) &&
         std::ranges::all_of(view.members(), [&](const JsonMember& member) {
           return inside(member.name) && inside(member.value);
         });
}

TEST_CASE("a view of damaged text stays within the text") {
  test::RandomJson random(3);
  for (int round = 0; round < 2000; ++round) {
    auto text = to_text(random.object());
    text.insert(random.below(text.size()), random.string());
    text.resize(1 + random.below(text.size()));
    REQUIRE(stays_inside(JsonView(text)));
  }
}

}  // namespace
}  // namespace troupe
