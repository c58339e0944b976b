// A JSONPath query, and on a second line perhaps the document that it reads.

#include <cmath>

#include <troupe/actors/optimize/template/jsonpath.hpp>

#include "tests/fuzz/support/fuzz.hpp"

namespace troupe::fuzz {
namespace {

constexpr std::string_view usual_document =
    R"({"total":7,"a.b":"2.5","items":[{"name":"x","ok":true,"n":1},{"name":"y","n":-2,"in":[3,[4]]},null]})";

Result<double> find(std::string_view query, std::string_view document) {
  return result_of([&] { return optimize::jsonpath_number(query, JsonView(document)); });
}

std::string subscript(const std::string& name) {
  std::string text = "['";
  for (const char byte : name) text += {'\\', byte};
  return text + "']";
}

void check_every_number(const Json& value, const std::string& path, std::string_view document) {
  if (path.size() + 2 > optimize::max_jsonpath_bytes) return;
  if (value.is_number()) {
    require(find("{" + path + "}", document) == value.get<double>(), "a number is found at its path");
  }
  if (!value.is_structured()) return;
  for (const auto& [key, inner] : value.items()) {
    check_every_number(inner, path + (value.is_array() ? "[" + key + "]" : subscript(key)), document);
  }
}

}  // namespace

void check_input(std::string_view input) {
  const auto query = take_line(input);
  const auto text = input.empty() ? usual_document : input;
  const auto tree = reference_json(text);
  if (!tree) return;
  const auto document = minify_json(text);
  const auto number = find(query, document);
  require(!number || std::isfinite(*number), "a result is finite");
  // Sorted and escaped, the document may cost a few steps more, which may be over the limit.
  const auto respelled = find(query, tree->dump(-1, ' ', /*ensure_ascii=*/true));
  require(same_outcome(number, respelled) ||
              std::string_view((number ? respelled : number).error().what()).ends_with(" steps"),
          "the order of members and the spelling of strings make no difference");
  if (!input.empty()) check_every_number(*tree, "", document);
}

}  // namespace troupe::fuzz
