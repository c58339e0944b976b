#include <catch2/catch.hpp>

#include <troupe/base/redaction.hpp>

namespace troupe {
namespace {

TEST_CASE("A URL's user, password and query are masked, and so is a bearer token") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"Get <https://u:hush@a.test/x?sig=hush>: EOF", "Get <https://(masked)@a.test/x?(masked)>: EOF"},
      {"http://hush@[::1]:80?hush", "http://(masked)@[::1]:80?(masked)"},
      {"http://u:hu/sh@a.test/x", "http://(masked)@a.test/x"},
      {"no route for /api?key=hush here", "no route for /api?(masked) here"},
      {"Authorization:Bearer hush-hush\nnext", "Authorization:Bearer (masked)\nnext"},
  }));
  CHECK(redact(text) == expected);
}

TEST_CASE("Text that only resembles a credential is left as it is") {
  const std::string text = GENERATE("", "oci://a.test:5000/image@sha256:0a", "is it a/b? ask me@a.test",
                                    "a Bearer token is missing", "^a(?=b)");
  CHECK(redact(text) == text);
}

TEST_CASE("A known secret is masked wherever it stands, unless it is short enough to be part of a word") {
  CHECK(mask_secrets("hush/hush, xhush/hushx, hush%2Fhush, Conflict", {"hush/hush", "on", ""}) ==
        "(masked), x(masked)x, (masked), Conflict");
}

}  // namespace
}  // namespace troupe
