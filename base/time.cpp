#include <algorithm>
#include <cstdint>
#include <optional>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>

namespace troupe {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view decimal_digits = "0123456789";

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of(decimal_digits));
  text.remove_prefix(digits.size());
  return digits;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

/// In `shape`, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(
      text, shape, [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; });
}

int number(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

/// `unit` times 0.`digits`, rounded down. Working from the last digit keeps it exact at any length.
std::uint64_t fraction_of(std::uint64_t unit, std::string_view digits) {
  std::uint64_t value = 0;
  for (; !digits.empty(); digits.remove_suffix(1)) value = (value + unit * (digits.back() - '0')) / 10;
  return value;
}

std::optional<chrono::minutes> zone_offset(std::string_view zone) {
  if (zone == "Z") return 0min;
  if (!has_shape(zone, "+00:00") && !has_shape(zone, "-00:00")) return std::nullopt;
  const chrono::hours hours(number(zone.substr(1, 2)));
  const chrono::minutes minutes(number(zone.substr(4, 2)));
  if (hours > 23h || minutes > 59min) return std::nullopt;
  return (hours + minutes) * (zone[0] == '-' ? -1 : 1);
}

std::string date_and_clock(Time time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}"), static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

constexpr std::uint64_t microsecond = 1000;
constexpr std::uint64_t millisecond = 1000 * microsecond;
constexpr std::uint64_t second = 1000 * millisecond;
constexpr std::uint64_t minute = 60 * second;
constexpr std::uint64_t hour = 60 * minute;

/// Zero if there is no such unit.
std::uint64_t nanoseconds_in(std::string_view unit) {
  if (unit == "ns") return 1;
  if (unit == "us" || unit == "\u00b5s" || unit == "\u03bcs") return microsecond;
  if (unit == "ms") return millisecond;
  if (unit == "s") return second;
  if (unit == "m") return minute;
  if (unit == "h") return hour;
  return 0;
}

/// `value / unit` without trailing zeros; `unit` is a power of ten.
std::string decimal(std::uint64_t value, std::uint64_t unit) {
  auto text = std::to_string(value / unit);
  if (value % unit == 0) return text;
  text += '.' + std::to_string(unit + value % unit).substr(1);
  text.erase(text.find_last_not_of('0') + 1);
  return text;
}

}  // namespace

MicroTime parse_time(std::string_view text) {
  const auto invalid = [&] {
    return Error(fmt::format(R"("{}" is not a time like 2006-01-02T15:04:05Z)", truncate_utf8(text, 64)));
  };
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  if (!has_shape(text.substr(0, shape.size()), shape)) throw invalid();
  const auto two_digits = [&](std::size_t at) { return number(text.substr(at, 2)); };
  const auto date = chrono::year(number(text.substr(0, 4))) / two_digits(5) / two_digits(8);
  const chrono::hours hours(two_digits(11));
  const chrono::minutes minutes(two_digits(14));
  const chrono::seconds seconds(two_digits(17));

  auto rest = text.substr(shape.size());
  chrono::microseconds fraction{};
  if (take(rest, '.')) {
    const auto digits = take_digits(rest);
    if (digits.empty()) throw invalid();
    fraction = chrono::microseconds(fraction_of(1'000'000, digits));
  }
  const auto offset = zone_offset(rest);
  if (!offset || !date.ok() || hours > 23h || minutes > 59min || seconds > 59s) throw invalid();
  return chrono::sys_days(date) + hours + minutes + seconds + fraction - *offset;
}

std::string format_time(Time time) { return date_and_clock(time) + 'Z'; }

std::string format_micro_time(MicroTime time) {
  const auto whole = chrono::floor<chrono::seconds>(time);
  return fmt::format("{}.{:06}Z", date_and_clock(whole), (time - whole).count());
}

Duration parse_duration(std::string_view text) {
  const auto invalid = [&](std::string_view cause) {
    return Error(fmt::format(R"("{}" is not a duration like 1h30m: {})", truncate_utf8(text, 64), cause));
  };
  auto rest = text;
  const bool negative = take(rest, '-');
  if (!negative) take(rest, '+');
  if (rest == "0") return {};

  const auto limit = static_cast<std::uint64_t>(Duration::max().count()) + (negative ? 1 : 0);
  std::uint64_t total = 0;
  do {
    const auto whole_digits = take_digits(rest);
    const auto fraction_digits = take(rest, '.') ? take_digits(rest) : "";
    if (whole_digits.empty() && fraction_digits.empty()) throw invalid("a number is missing");
    const auto unit_name = rest.substr(0, rest.find_first_of(".0123456789"));
    rest.remove_prefix(unit_name.size());
    const auto unit = nanoseconds_in(unit_name);
    if (unit == 0) throw invalid("each number needs a unit of ns, us, ms, s, m or h");

    std::uint64_t whole = 0;
    for (const char digit : whole_digits) {
      if (whole > limit / 10) throw invalid("it is over 292 years");
      whole = whole * 10 + (digit - '0');
    }
    if (whole > (limit - total) / unit) throw invalid("it is over 292 years");
    total += whole * unit + fraction_of(unit, fraction_digits);
    if (total > limit) throw invalid("it is over 292 years");
  } while (!rest.empty());
  return Duration(static_cast<std::int64_t>(negative ? 0 - total : total));
}

std::string format_duration(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  const bool negative = duration < Duration::zero();
  const auto count = static_cast<std::uint64_t>(duration.count());
  const auto size = negative ? 0 - count : count;
  std::string text = negative ? "-" : "";
  if (size < microsecond) return text + decimal(size, 1) + "ns";
  if (size < millisecond) return text + decimal(size, microsecond) + "\u00b5s";
  if (size < second) return text + decimal(size, millisecond) + "ms";
  if (size >= hour) text += std::to_string(size / hour) + 'h';
  if (size >= minute) text += std::to_string(size % hour / minute) + 'm';
  return text + decimal(size % minute, second) + 's';
}

}  // namespace troupe
