#include <random>

#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>

#include "tests/support/temp_dir.hpp"

namespace troupe {
namespace {

using Catch::Contains;

TEST_CASE("Text is trimmed, split and compared without regard to the locale") {
  CHECK(trim(" \t a b\r\n") == "a b");
  CHECK(trim(" \n").empty());
  CHECK(split(",a,,b,", ',') == std::vector<std::string_view>{"", "a", "", "b", ""});
  CHECK(split("", ',').empty());
  CHECK(to_lower("AZ@[É") == "az@[É");
  CHECK(equal_ignoring_case("Content-Type", "content-TYPE"));
  CHECK_FALSE(equal_ignoring_case("a", "ab"));
}

TEST_CASE("Truncation never cuts a character") {
  CHECK(truncate_utf8("a😀b", 4) == "a");
  CHECK(truncate_utf8("a😀b", 5) == "a😀");
  CHECK(truncate_utf8("é", 1).empty());
  CHECK(truncate_utf8("ab", 2) == "ab");
}

TEST_CASE("Escaped text has no meaning in a URL") {
  CHECK(url_escape("aZ0-._~ /?&=%+\né") == "aZ0-._~%20%2F%3F%26%3D%25%2B%0A%C3%A9");
}

TEST_CASE("Base64 carries any bytes") {
  CHECK(base64_encode("foob") == "Zm9vYg==");
  CHECK(base64_decode("Zm9v\r\nYmE=\n") == "fooba");
  std::mt19937 random(1);
  for (std::string bytes; bytes.size() < 200; bytes += static_cast<char>(random())) {
    REQUIRE(base64_decode(base64_encode(bytes)) == bytes);
  }
}

TEST_CASE("Broken base64 is refused without being quoted") {
  const std::string text = GENERATE("Zm9", "Zg=v", "Z===", "====", "Zg==Zg==", "Zm9v    ", "Zm-_");
  CHECK_THROWS_WITH(base64_decode(text), Contains("not base64") && !Contains(text));
}

TEST_CASE("A file is read whole, or refused with its path and the cause") {
  const test::TempDir folder;
  const std::string content(40000, '\0');
  const auto path = folder.write("data", content);
  CHECK(read_file(path, content.size()) == content);
  CHECK_THROWS_WITH(read_file(path, content.size() - 1), Contains(path) && Contains("larger than 39999"));
  CHECK_THROWS_WITH(read_file("/dev/zero"), Contains("larger than"));
  CHECK_THROWS_WITH(read_file(folder.path() / "absent"), Contains("absent: No such file"));
  CHECK_THROWS_WITH(read_file(folder.path()), Contains("Is a directory"));
}

}  // namespace
}  // namespace troupe
