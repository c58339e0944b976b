#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/format.hpp>
#include <troupe/actors/optimize/template/functions.hpp>
#include <troupe/actors/optimize/template/literals.hpp>

namespace troupe::optimize::tmpl {
namespace {

bool is_nil(const Value& value) { return std::holds_alternative<Nil>(value); }
bool is_text(const Value& value) { return std::holds_alternative<std::string>(value); }

/// As in Go, an integer cannot be compared with a float.
std::partial_ordering compare(const Value& left, const Value& right) {
  if (left.index() == right.index()) {
    if (const auto* integer = std::get_if<Integer>(&left))
      return integer->value <=> std::get<Integer>(right).value;
    if (const auto* real = std::get_if<double>(&left)) return *real <=> std::get<double>(right);
    if (const auto* text = std::get_if<std::string>(&left)) return *text <=> std::get<std::string>(right);
  }
  throw Error(fmt::format("can't compare {} with {}", type_name(left), type_name(right)));
}

bool are_equal(const Value& left, const Value& right) {
  if (is_nil(left) || is_nil(right)) return is_nil(left) && is_nil(right);
  if (left.index() == right.index()) {
    if (const auto* flag = std::get_if<bool>(&left)) return *flag == std::get<bool>(right);
    if (const auto* time = std::get_if<Time>(&left)) return *time == std::get<Time>(right);
  }
  return std::is_eq(compare(left, right));
}

Value equals_any(const Call& call) {
  return std::ranges::any_of(call.arguments.subspan(1),
                             [&](const Value& other) { return are_equal(call[0], other); });
}

Value last_argument(const Call& call) { return call.arguments.back(); }

Value length(const Call& call) {
  if (const auto* text = std::get_if<std::string>(&call[0])) return Integer{std::ssize(*text)};
  const auto* tree = std::get_if<Tree>(&call[0]);
  if (tree == nullptr || !(tree->is_list() || tree->is_map())) call.refuse(0, "a string, list or map");
  return Integer{std::ssize(entries(*tree, call.budget))};
}

Value index(const Call& call) {
  if (is_nil(call[0])) call.refuse(0, "a string, list or map");
  auto value = call[0];
  for (const auto& key : call.arguments.subspan(1)) value = item(value, key, call.budget);
  return value;
}

std::string print_all(const Call& call, bool always_spaced) {
  std::string out;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (i > 0 && (always_spaced || (!is_text(call[i - 1]) && !is_text(call[i])))) out += ' ';
    out += print(call[i], call.budget);
    check_output_size(out.size());
  }
  return out;
}

Value quote_all(const Call& call) {
  std::string out;
  for (const auto& argument : call.arguments) {
    if (is_nil(argument)) continue;
    out += (out.empty() ? "" : " ") + quote(print(argument, call.budget));
    check_output_size(out.size());
  }
  return out;
}

Value or_default(const Call& call) {
  return call.arguments.size() > 1 && is_true(call[1]) ? call[1] : call[0];
}

constexpr auto any = Function::any;

constexpr auto functions = std::to_array<Function>({
    {"and", 1, any, last_argument, false},
    {"or", 1, any, last_argument, true},
    {"not", 1, 1, [](const Call& call) -> Value { return !is_true(call[0]); }},
    {"eq", 2, any, equals_any},
    {"ne", 2, 2, [](const Call& call) -> Value { return !are_equal(call[0], call[1]); }},
    {"lt", 2, 2, [](const Call& call) -> Value { return std::is_lt(compare(call[0], call[1])); }},
    {"le", 2, 2, [](const Call& call) -> Value { return std::is_lteq(compare(call[0], call[1])); }},
    {"gt", 2, 2, [](const Call& call) -> Value { return !std::is_lteq(compare(call[0], call[1])); }},
    {"ge", 2, 2, [](const Call& call) -> Value { return !std::is_lt(compare(call[0], call[1])); }},
    {"len", 1, 1, length},
    {"index", 1, any, index},
    {"print", 0, any, [](const Call& call) -> Value { return print_all(call, false); }},
    {"println", 0, any, [](const Call& call) -> Value { return print_all(call, true) + '\n'; }},
    {"printf", 1, any,
     [](const Call& call) -> Value {
       return print_formatted(call.text(0), call.arguments.subspan(1), call.budget);
     }},
    {"quote", 0, any, quote_all},
    {"toString", 1, 1, [](const Call& call) -> Value { return print(call[0], call.budget); }},
    {"default", 1, any, or_default},
    {"ternary", 3, 3, [](const Call& call) -> Value { return call[call.get<bool>(2, "a bool") ? 0 : 1]; }},
});

}  // namespace

std::int32_t Call::small_integer(std::size_t position) const {
  const auto* real = std::get_if<double>(&arguments[position]);
  const auto number =
      real != nullptr ? *real : static_cast<double>(get<Integer>(position, "an integer").value);
  if (number != std::trunc(number) || number < INT32_MIN || number > INT32_MAX)
    refuse(position, "a 32-bit integer");
  return static_cast<std::int32_t>(number);
}

void Call::refuse(std::size_t position, std::string_view wanted) const {
  throw Error(
      fmt::format("argument {} must be {}, not {}", position + 1, wanted, type_name(arguments[position])));
}

std::span<const Function> language_functions() { return functions; }

const Function* find_function(std::string_view name) {
  for (const auto table : {language_functions(), number_functions(), experiment_functions()}) {
    const auto found = std::ranges::find(table, name, &Function::name);
    if (found != table.end()) return &*found;
  }
  return nullptr;
}

}  // namespace troupe::optimize::tmpl
