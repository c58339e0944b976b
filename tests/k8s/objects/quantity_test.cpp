#include <random>

#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe {
namespace {

Quantity q(std::string_view text) { return Quantity::parse(text); }

TEST_CASE("a quantity prints in canonical form") {
  const auto [text, canonical] = GENERATE(table<std::string, std::string>({
      {"0.5", "500m"},
      {"1.5Gi", "1536Mi"},
      {"1024Mi", "1Gi"},
      {"1000m", "1"},
      {"12e6", "12e6"},
      {"1E", "1E"},
      {"1E4", "10e3"},
      {"0Gi", "0"},
      {"-1.5", "-1500m"},
      {"-2048Ki", "-2Mi"},
      {"0.5Ki", "512"},
      {"1e-99", "1e-9"},
      {"0.0000000001", "1n"},
      {"-0.0000000011", "-2n"},
      {"9Ei", "9223372036854775807"},
      {"0e2000000000", "0"},
      {"5000E", "5000E"},
  }));
  CHECK(q(text).str() == canonical);
}

TEST_CASE("a malformed or huge quantity is refused") {
  for (const char* text : {"", "1K", "1ki", "Gi", ".", "1 Gi", "1e", "1e+-1", "1.2.3", "--1", "1e1.5"}) {
    CHECK_THROWS_WITH(q(text), Catch::Contains("invalid quantity"));
  }
  CHECK_THROWS_WITH(q("1e2000000000"), Catch::Contains("too large"));
  CHECK_THROWS_WITH(q(std::string(10'000, '9')), Catch::Contains("too large"));
  CHECK_THROWS_WITH(q("9e26") + q("9e26"), Catch::Contains("too large"));
  CHECK_THROWS_WITH(q("10E").value(), Catch::Contains("too large"));
}

TEST_CASE("quantities compare and add by exact value") {
  CHECK(q("1Ki") == Quantity(1024));
  CHECK(q("1G") < q("1Gi"));
  CHECK(q("9007199254740993") > q("9007199254740992"));
  CHECK(q("0.1") + q("0.2") == q("0.3"));
  CHECK((Quantity() + q("1Gi") - q("512Mi")).str() == "512Mi");
  CHECK(q("1001m").value() == 2);
  CHECK(q("-1001m").value() == -2);
  CHECK(q("1.5").milli_value() == 1500);
}

TEST_CASE("any quantity reads back from what it prints") {
  std::mt19937_64 random(5);
  const std::vector<std::string> suffixes{"", "n", "m", "k", "T", "Ki", "Gi", "Pi", "e-4", "e7"};
  for (int round = 0; round < 2000; ++round) {
    std::string text = std::to_string(static_cast<int>(random() % 10'000) - 5000) + ".";
    text += std::to_string(random() % 8 * 125);
    text += suffixes[random() % suffixes.size()];
    CAPTURE(text);
    REQUIRE(q(q(text).str()) == q(text));
  }
}

}  // namespace
}  // namespace troupe
