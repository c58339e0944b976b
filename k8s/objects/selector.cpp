#include <algorithm>
#include <optional>
#include <tuple>

#include <fmt/format.h>

#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {
namespace {

using Requirement = Selector::Requirement;
using enum Selector::Operator;

[[noreturn]] void fail(std::string_view cause) {
  throw Error(fmt::format("invalid label selector: {}", cause));
}

std::optional<std::int64_t> to_integer(std::string_view text) { return parse_number<std::int64_t>(text); }

void check(const Requirement& requirement) {
  const auto& [key, op, values] = requirement;
  if (!is_qualified_name(key)) fail(fmt::format("\"{}\" is not a label key", truncate_utf8(key, 320)));
  for (const auto& value : values) {
    if (!is_label_value(value)) fail(fmt::format("\"{}\" is not a label value", truncate_utf8(value, 80)));
  }
  if ((op == in || op == not_in) && values.empty()) fail(key + " needs values");
  if ((op == exists || op == absent) && !values.empty()) fail(key + " takes no values");
  if ((op == greater || op == less) && !to_integer(values.front())) fail(key + " needs an integer");
}

/// Checked, and in the one order that makes equal selectors compare equal.
std::vector<Requirement> normalized(std::vector<Requirement> requirements) {
  for (auto& requirement : requirements) {
    check(requirement);
    std::ranges::sort(requirement.values);
    requirement.values.erase(std::ranges::unique(requirement.values).begin(), requirement.values.end());
  }
  std::ranges::sort(requirements, {}, [](const Requirement& r) { return std::tie(r.key, r.op, r.values); });
  requirements.erase(std::ranges::unique(requirements).begin(), requirements.end());
  return requirements;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(trim(text)) {}

  std::vector<Requirement> requirements() {
    if (rest_.empty()) return {};
    std::vector<Requirement> all{requirement()};
    while (take(",")) all.push_back(requirement());
    if (!rest_.empty()) fail("expected a comma after the requirement on " + all.back().key);
    return all;
  }

 private:
  bool take(std::string_view symbol) {
    if (!rest_.starts_with(symbol)) return false;
    rest_ = trim(rest_.substr(symbol.size()));
    return true;
  }

  std::string word() {
    std::string text(rest_.substr(0, rest_.find_first_of(" \t\r\n,()=!<>")));
    take(text);
    return text;
  }

  Requirement requirement() {
    if (take("!")) return {.key = word(), .op = absent};
    const auto key = word();
    if (rest_.empty() || rest_.starts_with(',')) return {.key = key, .op = exists};
    if (take("==") || take("=")) return {.key = key, .op = in, .values = {word()}};
    if (take("!=")) return {.key = key, .op = not_in, .values = {word()}};
    if (take(">")) return {.key = key, .op = greater, .values = {word()}};
    if (take("<")) return {.key = key, .op = less, .values = {word()}};
    if (take("in")) return {.key = key, .op = in, .values = values()};
    if (take("notin")) return {.key = key, .op = not_in, .values = values()};
    fail("expected =, !=, in, notin, < or > after " + key);
  }

  /// As on the server, `()` holds the empty value.
  std::vector<std::string> values() {
    if (!take("(")) fail("expected ( before the values");
    std::vector<std::string> all{word()};
    while (take(",")) all.push_back(word());
    if (!take(")")) fail("expected ) after the values");
    return all;
  }

  std::string_view rest_;
};

std::string string_of(JsonView value) {
  if (!value.is_string()) fail("keys and values must be strings");
  return value.string();
}

Requirement from_expression(JsonView expression) {
  Requirement requirement{.key = string_of(expression["key"]), .op = in};
  const JsonView op = expression["operator"];
  if (op.is("NotIn")) {
    requirement.op = not_in;
  } else if (op.is("Exists")) {
    requirement.op = exists;
  } else if (op.is("DoesNotExist")) {
    requirement.op = absent;
  } else if (!op.is("In")) {
    fail("the operator must be In, NotIn, Exists or DoesNotExist");
  }
  const JsonView values = expression["values"];
  if (values && !values.is_array()) fail("values must be a list");
  for (const JsonView value : values.elements()) requirement.values.push_back(string_of(value));
  return requirement;
}

bool holds(const Requirement& requirement, std::optional<std::string_view> value) {
  if (!value) return requirement.op == not_in || requirement.op == absent;
  switch (requirement.op) {
    case in: return std::ranges::binary_search(requirement.values, *value, std::less<>());
    case not_in: return !std::ranges::binary_search(requirement.values, *value, std::less<>());
    case exists: return true;
    case absent: return false;
    case greater: return to_integer(*value) > to_integer(requirement.values.front());
    case less: return to_integer(*value) && to_integer(*value) < to_integer(requirement.values.front());
  }
  return false;
}

std::string text_of(const Requirement& requirement) {
  const auto& [key, op, values] = requirement;
  if (op == exists) return key;
  if (op == absent) return "!" + key;
  if (op == greater || op == less) return key + (op == greater ? ">" : "<") + values.front();
  if (values.size() == 1) return key + (op == in ? "=" : "!=") + values.front();
  return fmt::format("{} {} ({})", key, op == in ? "in" : "notin", fmt::join(values, ","));
}

}  // namespace

Selector Selector::parse(std::string_view text) {
  Selector selector;
  selector.requirements_ = normalized(Parser(text).requirements());
  return selector;
}

Selector Selector::matching(const StringMap& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) {
    check(selector.requirements_.emplace_back(Requirement{.key = key, .op = in, .values = {value}}));
  }
  return selector;
}

Selector Selector::from_label_selector(JsonView selector) {
  if (!selector) return parse("nothing,!nothing");
  const JsonView labels = selector["matchLabels"];
  const JsonView expressions = selector["matchExpressions"];
  // A wrong type must not read as an empty selector, which matches everything.
  if (!selector.is_object()) fail("expected an object");
  if (labels && !labels.is_object()) fail("matchLabels must be an object");
  if (expressions && !expressions.is_array()) fail("matchExpressions must be a list");

  std::vector<Requirement> all;
  for (const auto& [key, value] : labels.members()) {
    all.push_back({.key = key.string(), .op = in, .values = {string_of(value)}});
  }
  for (const JsonView expression : expressions.elements()) all.push_back(from_expression(expression));
  Selector result;
  result.requirements_ = normalized(std::move(all));
  return result;
}

bool Selector::matches(JsonView labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    const JsonView value = labels[requirement.key];
    return holds(requirement, value.is_string() ? std::optional(value.raw_string()) : std::nullopt);
  });
}

bool Selector::matches(const StringMap& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    const auto found = labels.find(requirement.key);
    return holds(requirement,
                 found != labels.end() ? std::optional<std::string_view>(found->second) : std::nullopt);
  });
}

std::string Selector::str() const {
  std::string text;
  for (const auto& requirement : requirements_) text += (text.empty() ? "" : ",") + text_of(requirement);
  return text;
}

}  // namespace troupe
