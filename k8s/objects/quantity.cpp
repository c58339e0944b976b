#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe {
namespace {

using Wide = __int128_t;

constexpr Wide nanos_per_unit = 1'000'000'000;
constexpr Wide limit = nanos_per_unit * nanos_per_unit * nanos_per_unit * nanos_per_unit;
constexpr Wide max_int64 = std::numeric_limits<std::int64_t>::max();
constexpr std::array<std::string_view, 10> decimal_suffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> binary_suffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

[[noreturn]] void malformed() {
  throw Error("invalid quantity: expected a number and a suffix, such as 500m or 2Gi");
}
[[noreturn]] void too_large() { throw Error("the quantity is too large"); }

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::int64_t parse_exponent(std::string_view suffix) {
  if (suffix.find_first_of("eE") != 0) malformed();
  suffix.remove_prefix(1);
  const bool negative = take_sign(suffix);
  const auto size = parse_number<std::uint32_t>(suffix);
  if (!size) malformed();
  return negative ? -std::int64_t{*size} : *size;
}

/// On the digits, since a fraction of any length can decide the rounding.
void multiply_by_1024(std::string& digits) {
  digits.insert(0, "0000");
  int carry = 0;
  for (auto index = digits.size(); index-- > 0; carry /= 10) {
    carry += (digits[index] - '0') * 1024;
    digits[index] = static_cast<char>('0' + (carry % 10));
  }
}

/// digits * 10^exponent rounded up, or `limit` if it is that much or more.
Wide scaled(std::string_view digits, std::int64_t exponent) {
  const auto whole = static_cast<std::size_t>(
      std::clamp<std::int64_t>(std::ssize(digits) + exponent, 0, std::ssize(digits)));
  Wide value = 0;
  for (const char digit : digits.substr(0, whole)) value = std::min(limit, (value * 10) + (digit - '0'));
  if (digits.find_first_not_of('0', whole) != std::string_view::npos) ++value;
  for (; exponent > 0 && value != 0 && value < limit; --exponent) value *= 10;
  return std::min(limit, value);
}

/// Divides by `base` while it can, at most `most` times, and says how often.
std::size_t remove_factors(Wide& value, int base, std::size_t most) {
  std::size_t count = 0;
  for (; count < most && value % base == 0; ++count) value /= base;
  return count;
}

}  // namespace

Quantity Quantity::parse(std::string_view text) {
  const bool negative = take_sign(text);
  std::string digits(take_digits(text));
  std::int64_t exponent = 9;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const auto fraction = take_digits(text);
    digits += fraction;
    exponent -= std::ssize(fraction);
  }
  if (digits.empty()) malformed();

  auto notation = Notation::decimal;
  if (const auto* decimal = std::ranges::find(decimal_suffixes, text); decimal != decimal_suffixes.end()) {
    exponent += (3 * (decimal - decimal_suffixes.begin())) - 9;
  } else if (const auto* binary = std::ranges::find(binary_suffixes, text); binary != binary_suffixes.end()) {
    notation = Notation::binary;
    for (; binary != binary_suffixes.begin(); --binary) multiply_by_1024(digits);
  } else {
    notation = Notation::exponent;
    exponent += parse_exponent(text);
  }

  Wide nanos = scaled(digits, exponent);
  // The server caps binary amounts in the same way.
  if (notation == Notation::binary) nanos = std::min(nanos, max_int64 * nanos_per_unit);
  if (nanos >= limit) too_large();
  return {negative ? -nanos : nanos, notation};
}

std::string Quantity::str() const {
  if (nanos_ == 0) return "0";
  Wide units = nanos_ / nanos_per_unit;
  if (notation_ == Notation::binary && nanos_ % nanos_per_unit == 0 && (units >= 1024 || units <= -1024)) {
    const auto power = remove_factors(units, 1024, binary_suffixes.size() - 1);
    return fmt::format("{}{}", units, binary_suffixes.at(power));
  }
  Wide mantissa = nanos_;
  if (notation_ == Notation::exponent) {
    const int exponent = (3 * static_cast<int>(remove_factors(mantissa, 1000, 12))) - 9;
    return exponent == 0 ? fmt::format("{}", mantissa) : fmt::format("{}e{}", mantissa, exponent);
  }
  const auto power = remove_factors(mantissa, 1000, decimal_suffixes.size() - 1);
  return fmt::format("{}{}", mantissa, decimal_suffixes.at(power));
}

std::int64_t Quantity::in_units_of(std::int64_t nanos) const {
  const Wide result = (nanos_ + (nanos_ < 0 ? 1 - nanos : nanos - 1)) / nanos;
  if (result > max_int64 || result < -max_int64 - 1) too_large();
  return static_cast<std::int64_t>(result);
}

Quantity& Quantity::operator+=(const Quantity& other) {
  const Wide sum = nanos_ + other.nanos_;
  if (sum >= limit || sum <= -limit) too_large();
  if (nanos_ == 0) notation_ = other.notation_;
  nanos_ = sum;
  return *this;
}

}  // namespace troupe
