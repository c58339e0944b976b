#include <random>

#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/time.hpp>

namespace troupe {
namespace {

using Catch::Contains;

TEST_CASE("Times are read with any offset and fraction, and written in UTC") {
  CHECK(parse_time("2006-01-02T15:04:05Z") == Time(1136214245s));
  CHECK(format_time(Time(1136214245s)) == "2006-01-02T15:04:05Z");
  const auto [given, written] = GENERATE(table<std::string, std::string>({
      {"2024-03-01T01:00:00.5+05:30", "2024-02-29T19:30:00.500000Z"},
      {"1969-12-31T16:59:59.123456789-07:00", "1969-12-31T23:59:59.123456Z"},
      {"0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000000Z"},
      {"9999-12-31T23:59:59Z", "9999-12-31T23:59:59.000000Z"},
  }));
  CHECK(format_micro_time(parse_time(given)) == written);
}

TEST_CASE("What is not an RFC 3339 time is refused") {
  const auto* text = GENERATE("", "2024-01-01", "2024-01-01T00:00:00", "2023-02-29T00:00:00Z",
                              "2024-01-01T24:00:00Z", "2024-01-01T00:00:00.Z", "2024-01-01T00:00:00+0100",
                              "2024-01-01 00:00:00Z", "2024-01-01T00:00:00Zx");
  CHECK_THROWS_WITH(parse_time(text), Contains("is not a time"));
}

TEST_CASE("Durations are read and written as Go does") {
  const auto [given, written] = GENERATE(table<std::string, std::string>({
      {"0", "0s"},
      {"+90m", "1h30m0s"},
      {"1.5s", "1.5s"},
      {"-.03s", "-30ms"},
      {"1.h1m", "1h1m0s"},
      {"1100ns", "1.1µs"},
      {"1us1µs", "2µs"},
      {"0.3333333333333333333334h", "20m0s"},
      {"9223372036854775807ns", "2562047h47m16.854775807s"},
      {"-9223372036854775808ns", "-2562047h47m16.854775808s"},
  }));
  CHECK(format_duration(parse_duration(given)) == written);
}

TEST_CASE("A written duration reads back the same") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 640; ++round) {
    const Duration duration(static_cast<std::int64_t>(random()) >> (round % 64));
    REQUIRE(parse_duration(format_duration(duration)) == duration);
  }
}

TEST_CASE("A wrong duration is refused with the cause") {
  for (const auto* text : {"", "-", "s", ".s"}) CHECK_THROWS_WITH(parse_duration(text), Contains("missing"));
  for (const auto* text : {"5", "1d", "1 s", "1h-1m"})
    CHECK_THROWS_WITH(parse_duration(text), Contains("unit"));
  for (const auto* text : {"9223372036854775808ns", "99999999999999999999999s", "2000000h2000000h"}) {
    CHECK_THROWS_WITH(parse_duration(text), Contains("292 years"));
  }
}

}  // namespace
}  // namespace troupe
