#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/format.h>

#include <troupe/actors/optimize/template/functions.hpp>
#include <troupe/actors/optimize/template/literals.hpp>

namespace troupe::optimize::tmpl {
namespace {

// Like sprig, both conversions give 0 for what is not a number.

double to_real(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* integer = std::get_if<Integer>(&value)) return static_cast<double>(integer->value);
  if (const auto* text = std::get_if<std::string>(&value)) return parse_real(*text).value_or(0);
  return std::holds_alternative<bool>(value) && std::get<bool>(value) ? 1 : 0;
}

std::int64_t to_integer(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) return integer->value;
  if (const auto* text = std::get_if<std::string>(&value)) return parse_integer(*text).value_or(0);
  const auto real = to_real(value);
  if (std::isnan(real) || real < -0x1p63 || real >= 0x1p63)
    throw Error(fmt::format("{} does not fit an integer", real));
  return static_cast<std::int64_t>(real);
}

/// Wide enough for any one operation. The result then wraps to 64 bits, as in Go.
using Wide = __int128_t;

Wide divisor(Wide number) {
  if (number == 0) throw Error("division by zero");
  return number;
}

template <auto Operation>
Value fold_integers(const Call& call) {
  if (call.arguments.empty()) return Integer{0, "int64"};
  auto result = to_integer(call[0]);
  for (const auto& argument : call.arguments.subspan(1)) {
    result = static_cast<std::int64_t>(Operation(Wide{result}, Wide{to_integer(argument)}));
  }
  return Integer{result, "int64"};
}

using Digits =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

/// Exactly `digits` × 10^`exponent`, so that 0.1 + 0.2 is 0.3.
struct Decimal {
  Digits digits;
  int exponent = 0;
};

constexpr int max_decimal_digits = 1000;

Digits shifted(const Digits& digits, int places) {
  return digits * pow(Digits(10), static_cast<unsigned>(places));
}

/// The shortest decimal that reads back as the number.
Decimal to_decimal(double number) {
  if (!std::isfinite(number)) throw Error(fmt::format("{} is not a finite number", number));
  std::array<char, 32> buffer{};
  std::string text(buffer.data(),
                   std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr);
  const auto point = text.find('.');
  const auto e = text.find('e');
  const int exponent = std::stoi(text.substr(e + 1)) - static_cast<int>(point < e ? e - point - 1 : 0);
  std::erase(text, '.');
  return {std::stoll(text), exponent};
}

Decimal plus(const Decimal& left, const Decimal& right) {
  const int exponent = std::min(left.exponent, right.exponent);
  return {shifted(left.digits, left.exponent - exponent) + shifted(right.digits, right.exponent - exponent),
          exponent};
}

Decimal minus(const Decimal& left, const Decimal& right) {
  return plus(left, {-right.digits, right.exponent});
}

Decimal times(const Decimal& left, const Decimal& right) {
  return {left.digits * right.digits, left.exponent + right.exponent};
}

/// To 16 places, halves away from zero.
Decimal divided(const Decimal& left, const Decimal& right) {
  if (right.digits == 0) throw Error("division by zero");
  const int shift = left.exponent - right.exponent + 16;
  const Digits above = shifted(abs(left.digits), std::max(shift, 0));
  const Digits below = shifted(abs(right.digits), std::max(-shift, 0));
  return {(2 * above + below) / (2 * below) * left.digits.sign() * right.digits.sign(), -16};
}

template <auto Operation>
Value fold_decimals(const Call& call) {
  if (call.arguments.empty()) return 0.0;
  auto result = to_decimal(to_real(call[0]));
  for (const auto& argument : call.arguments.subspan(1)) {
    result = Operation(result, to_decimal(to_real(argument)));
    const auto digits = result.digits == 0 ? 0 : msb(abs(result.digits)) * 3 / 10;
    if (digits > max_decimal_digits || std::abs(result.exponent) > max_decimal_digits) {
      throw Error(fmt::format("a number of over {} digits", max_decimal_digits));
    }
    call.budget.spend(8 + digits / 4);
  }
  // Unlike from_chars, strtod gives infinity or zero out of range. No decimal point, so no locale.
  return std::strtod(fmt::format("{}e{}", result.digits.str(), result.exponent).c_str(), nullptr);
}

/// Sprig's: a negative number always goes down.
Value round_to_places(const Call& call) {
  const double scale = std::pow(10.0, call.small_integer(1));
  const double threshold = call.arguments.size() > 2 ? to_real(call[2]) : 0.5;
  const double scaled = scale * to_real(call[0]);
  return (scaled - std::trunc(scaled) >= threshold ? std::ceil(scaled) : std::floor(scaled)) / scale;
}

constexpr auto any = Function::any;

constexpr auto functions = std::to_array<Function>({
    {"add", 0, any, fold_integers<std::plus{}>},
    {"sub", 2, 2, fold_integers<std::minus{}>},
    {"mul", 1, any, fold_integers<std::multiplies{}>},
    {"div", 2, 2, fold_integers<[](Wide left, Wide right) { return left / divisor(right); }>},
    {"mod", 2, 2, fold_integers<[](Wide left, Wide right) { return left % divisor(right); }>},
    {"min", 1, any, fold_integers<[](Wide left, Wide right) { return std::min(left, right); }>},
    {"max", 1, any, fold_integers<[](Wide left, Wide right) { return std::max(left, right); }>},
    {"addf", 0, any, fold_decimals<plus>},
    {"subf", 1, any, fold_decimals<minus>},
    {"mulf", 1, any, fold_decimals<times>},
    {"divf", 1, any, fold_decimals<divided>},
    {"floor", 1, 1, [](const Call& call) -> Value { return std::floor(to_real(call[0])); }},
    {"ceil", 1, 1, [](const Call& call) -> Value { return std::ceil(to_real(call[0])); }},
    {"round", 2, any, round_to_places},
    {"int", 1, 1, [](const Call& call) -> Value { return Integer{to_integer(call[0])}; }},
    {"float64", 1, 1, [](const Call& call) -> Value { return to_real(call[0]); }},
});

}  // namespace

std::span<const Function> number_functions() { return functions; }

}  // namespace troupe::optimize::tmpl
