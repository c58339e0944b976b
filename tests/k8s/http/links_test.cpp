#include <catch2/catch.hpp>

#include <troupe/k8s/http/links.hpp>

using namespace troupe;

TEST_CASE("Two spellings of one origin compare equal, and a look-alike does not") {
  CHECK(origin_of("HTTPS://Example.com/a?b") == origin_of("https://example.com:443"));
  CHECK(origin_of("http://[::1]:8/") == "http://[::1]:8");
  CHECK(origin_of("https://example.com@other.example/") == "https://other.example:443");
  for (const auto* url : {"", "example.com", "ftp://example.com", "http://", "http://a b/"})
    CHECK(origin_of(url).empty());
}

TEST_CASE("A reference is resolved against the URL that was asked") {
  const auto* base = "https://example.com/v1/things/a";
  CHECK(resolve_url(base, "a/parts/7") == "https://example.com/v1/things/a/parts/7");
  CHECK(resolve_url(base, "../other") == "https://example.com/v1/other");
  CHECK(resolve_url(base, "/top?x=1") == "https://example.com/top?x=1");
  CHECK(resolve_url(base, "http://other.example/") == "http://other.example/");
  CHECK(resolve_url(base, "").empty());
  CHECK(resolve_url(base, "no spaces").empty());
}

TEST_CASE("A query parameter is found in an absolute or a relative URL") {
  CHECK(query_parameter("?a=1&b=x%20y", "b") == "x y");
  CHECK(query_parameter("https://example.com/?b=2&b=3", "b") == "2");
  CHECK(query_parameter("", "b").empty());
}

TEST_CASE("Links may repeat, be joined by commas, and have several relations in any case") {
  const HttpHeaders headers{
      {"Location", "</no>; rel=self"},
      {"link", R"(</a,b;c>; title="x, \"y; rel=next"; REL="first SELF", </b>;rel=next)"},
      {"Link", "broken; rel=last, </c> ; rel=last"}};
  CHECK(find_link(headers, "self") == "/a,b;c");
  CHECK(find_link(headers, "next") == "/b");
  CHECK(find_link(headers, "last") == "/c");
  CHECK(find_link(headers, "prev").empty());
}
