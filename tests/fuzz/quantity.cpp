// Quantity, and the other scalars that arrive as strings: durations, times and base64.

#include <cmath>
#include <cstdlib>
#include <map>

#include <regex.h>

#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/objects/quantity.hpp>

#include "tests/fuzz/support/fuzz.hpp"

namespace troupe::fuzz {
namespace {

/// By the pattern that a CRD gives to a quantity.
bool is_quantity(const std::string& text) {
  static const regex_t pattern = [] {
    regex_t compiled{};
    regcomp(&compiled, "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$",
            REG_EXTENDED | REG_NOSUB);
    return compiled;
  }();
  return !text.contains('\0') && regexec(&pattern, text.c_str(), 0, nullptr, 0) == 0;
}

long double approximate(const std::string& quantity) {
  static const std::map<std::string, long double> factors{
      {"n", 1e-9L},    {"u", 1e-6L},    {"m", 1e-3L},    {"", 1},        {"k", 1e3L},     {"M", 1e6L},
      {"G", 1e9L},     {"T", 1e12L},    {"P", 1e15L},    {"E", 1e18L},   {"Ki", 0x1p10L}, {"Mi", 0x1p20L},
      {"Gi", 0x1p30L}, {"Ti", 0x1p40L}, {"Pi", 0x1p50L}, {"Ei", 0x1p60L}};
  char* suffix = nullptr;
  const long double number = std::strtold(quantity.c_str(), &suffix);
  const long double amount = number * factors.at(suffix);
  return quantity.ends_with('i') ? std::clamp(amount, -0x1p63L, 0x1p63L) : amount;
}

void check_quantity(const std::string& text) {
  const auto parsed = result_of([&] { return Quantity::parse(text); });
  if (!is_quantity(text)) return require(!parsed, "what the pattern refuses is refused");
  const long double amount = approximate(text);
  if (!parsed) {
    const bool huge_exponent = text.size() > 10 && text.find_last_not_of("0123456789") < text.size() - 10;
    return require(huge_exponent || std::abs(amount) > 0.999e27L, "only what is too large is refused");
  }

  const auto canonical = parsed->str();
  require(Quantity::parse(canonical) == *parsed, "the canonical form has the same value");
  require(std::abs(approximate(canonical) - amount) <= 1.001e-9L + (std::abs(amount) * 1e-15L),
          "the value is the C library's, to a billionth");
  const auto millis = result_of([&] { return parsed->milli_value(); });
  require(millis ? std::abs(*millis - (amount * 1000)) <= 1.001L + std::abs(amount * 1e-12L)
                 : std::abs(amount) > 9.2e15L,
          "milli_value is within one of the amount, if that fits");
  if (const auto twice = result_of([&] { return *parsed + *parsed; })) {
    require(*twice - *parsed == *parsed, "subtraction undoes addition");
  }
}

void check_time(std::string_view text) {
  const auto time = result_of([&] { return parse_time(text); });
  if (!time) return;
  // An offset can carry a time out of the years that RFC 3339 can write.
  const auto year = std::chrono::year_month_day(std::chrono::floor<std::chrono::days>(*time)).year();
  if (year < std::chrono::year(0) || year > std::chrono::year(9999)) return;
  const auto written = format_micro_time(*time);
  require(parse_time(written) == *time, "a time reads back");
  require(!text.ends_with('Z') || text.starts_with(written.substr(0, 19)), "a time in UTC keeps its digits");
}

}  // namespace

void check_input(std::string_view input) {
  check_quantity(std::string(input));
  check_time(input);
  if (const auto duration = result_of([&] { return parse_duration(input); })) {
    require(parse_duration(format_duration(*duration)) == *duration, "a duration reads back");
  }
  require(base64_decode(base64_encode(input)) == input, "base64 reads back");
  if (const auto bytes = result_of([&] { return base64_decode(input); })) {
    std::string digits(input);
    std::erase_if(digits, [](char byte) { return byte == '\r' || byte == '\n'; });
    require(base64_encode(*bytes).size() == digits.size(), "base64 that is taken is taken whole");
  }
}

}  // namespace troupe::fuzz
