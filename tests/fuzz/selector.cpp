// A line of labels in JSON, and then a label selector, as text or as JSON.

#include <algorithm>

#include <troupe/k8s/objects/selector.hpp>

#include "tests/fuzz/support/fuzz.hpp"

namespace troupe::fuzz {
namespace {

bool satisfies(const Json& labels, const Json& expression) {
  const Json& value = member(labels, expression.at("key"));
  const Json& values = member(expression, "values");
  const bool listed = std::ranges::any_of(values, [&](const Json& each) { return each == value; });
  const std::string op = expression.at("operator");
  if (op == "In" || op == "NotIn") return listed == (op == "In");
  return value.is_null() == (op == "DoesNotExist");
}

bool selects(const Json& selector, const Json& labels) {
  if (selector.is_null()) return false;
  for (const auto& [key, value] : member(selector, "matchLabels").items()) {
    if (member(labels, key) != value) return false;
  }
  return std::ranges::all_of(member(selector, "matchExpressions"),
                             [&](const Json& expression) { return satisfies(labels, expression); });
}

void check_selector(const Selector& selector, const StringMap& labels) {
  require(Selector::parse(selector.str()) == selector, "a selector reads back");
  require(selector.matches(JsonView(Json(labels).dump())) == selector.matches(labels),
          "labels match alike as JSON and as a map");
}

}  // namespace

void check_input(std::string_view input) {
  StringMap labels;
  const Json given = reference_json(take_line(input)).value_or(Json());
  if (given.is_object()) {
    for (const auto& [key, value] : given.items()) labels[key] = string_in(value);
  }
  if (const auto selector = result_of([&] { return Selector::matching(labels); })) {
    check_selector(*selector, labels);
    require(selector->matches(labels), "labels match the selector that was made of them");
  }
  if (const auto selector = result_of([&] { return Selector::parse(input); })) {
    check_selector(*selector, labels);
    require(selector->matches_everything() == trim(input).empty(), "only blank text selects everything");
  }
  const auto tree = reference_json(input);
  if (!tree) return;
  const auto compact = minify_json(input);
  if (const auto selector = result_of([&] { return Selector::from_label_selector(JsonView(compact)); })) {
    check_selector(*selector, labels);
    require(selector->matches(labels) == selects(*tree, Json(labels)), "a selector means what its JSON says");
  }
}

}  // namespace troupe::fuzz
