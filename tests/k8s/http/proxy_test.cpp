#include <troupe/k8s/http/proxy.hpp>

#include "fixture.hpp"

namespace troupe::test {
namespace {

using namespace std::string_literals;

bool proxied(const std::string& server, const std::string& no_proxy) {
  return proxy_from_environment(parse_server_url(server),
                                {{"HTTPS_PROXY", "p.test:1"}, {"NO_PROXY", no_proxy}})
      .has_value();
}

TEST_CASE("NO_PROXY takes names, addresses, ports and networks") {
  const auto [no_proxy, exempt, other] = GENERATE(table<std::string, std::string, std::string>({
      {"10.0.0.0/8", "10.96.0.1", "11.0.0.1"},
      {"172.16.0.0/12", "172.31.255.1", "172.32.0.1"},
      {"10.1.2.3/32", "10.1.2.3", "10.1.2.2"},
      {"0.0.0.0/0", "192.0.2.1", "[fd00::1]"},
      {"fd00::/9", "[fd7f::1]", "[fd80::1]"},
      {"fd00:0::1", "[fd00::1]", "[fd00::2]"},
      {"[fd00::1]:6443", "[fd00::1]:6443", "[fd00::1]"},
      {"10.0.0.1", "10.0.0.1:6443", "110.0.0.1"},
      {"example.test", "example.test", "badexample.test"},
      {"x/y, 10.0.0.0/33,, Example.TEST ", "a.b.example.test", "10.0.0.0"},
      {".example.test", "a.example.test", "example.test"},
      {"*.example.test", "a.example.test", "example.test"},
      {"example.test:443", "example.test", "example.test:6443"},
      {"", "127.0.0.2", "example.test"},
  }));
  CAPTURE(no_proxy);
  CHECK_FALSE(proxied(exempt, no_proxy));
  CHECK(proxied(other, no_proxy));
  CHECK_FALSE(proxied(other, "*"));
}

TEST_CASE("the proxy follows the scheme, upper case first, and never serves loopback") {
  const StringMap environment{{"HTTPS_PROXY", "upper.test"},
                              {"https_proxy", "lower.test"},
                              {"http_proxy", "plain.test"},
                              {"no_proxy", "own.test"}};
  const auto host = [&](const char* server) {
    return proxy_from_environment(parse_server_url(server), environment).value_or(Url()).address.host;
  };
  CHECK(host("https://a.test") == "upper.test");
  CHECK(host("http://a.test") == "plain.test");
  for (const char* direct : {"own.test", "localhost", "[::1]:6443"}) CHECK(host(direct).empty());
  CHECK_THROWS_WITH(
      proxy_from_environment(parse_server_url("a.test"), {{"HTTPS_PROXY", "ftp://me:secret@p.test"}}),
      "HTTPS_PROXY must start with http://, https:// or socks5://");
}

/// The stand-in proxies join every tunnel to `origin`, whatever it asks for.
struct Proxied : Live {
  Certificate certificate = self_signed_certificate({"api.test", "127.0.0.1"});
  RecordingServer origin{executor, serving(certificate),
                         [](const HttpRequest& request) { return HttpResponse{.body = request.body}; }};
  std::promise<std::string> asked;

  std::shared_ptr<HttpClient> through(const std::string& proxy,
                                      const std::string& url = "https://api.test:6443") {
    return client_of(url, {.proxy = parse_proxy_url(proxy), .tls = {.ca = certificate.certificate_pem}});
  }
  void check_round_trips(Transport& client) {
    for (const std::size_t size : {5, 3'000'000}) {
      const std::string body(size, 'x');
      CHECK((fetch(client, {.method = "POST", .target = "/", .body = body}).body == body));
    }
    CHECK(origin.header("Proxy-Authorization").empty());
  }
};

TEST_CASE_METHOD(Proxied, "an http or https proxy is asked for a tunnel, with the password from its URL") {
  const std::string scheme = GENERATE("http", "https");
  const WireServer proxy([&](Wire& wire, int) {
    if (scheme == "https" && !wire.accept_tls({certificate})) return;
    asked.set_value(wire.read_message());
    wire.write("HTTP/1.1 200 Connection established\r\n\r\n");
    wire.relay_to(origin.port());
  });
  check_round_trips(*through(scheme + "://me:p%40ss@" + proxy.address()));
  CHECK(await(asked.get_future()) ==
        "CONNECT api.test:6443 HTTP/1.1\r\nHost: api.test:6443\r\nProxy-Authorization: Basic "
        "bWU6cEBzcw==\r\n\r\n");
}

TEST_CASE_METHOD(Proxied, "a SOCKS5 proxy is given the password and the unresolved name") {
  const WireServer proxy([&](Wire& wire, int) {
    auto heard = wire.read(4);
    wire.write("\5\2");
    heard += wire.read(9);
    wire.write("\1\0"s);
    asked.set_value(heard + wire.read(15));
    wire.write("\5\0\0\3\2ab\0\0"s);
    wire.relay_to(origin.port());
  });
  check_round_trips(*through("socks5://me:pass@" + proxy.address()));
  CHECK(await(asked.get_future()) == "\5\2\0\2\1\2me\4pass\5\1\0\3\10api.test\x19\x2b"s);
}

TEST_CASE_METHOD(Proxied, "plain HTTP goes to the proxy with its full URL") {
  const WireServer proxy(echo);
  CHECK_THAT(fetch(*through("me:p%40ss@" + proxy.address(), "http://service.test/v1"), {.target = "/a"}).body,
             StartsWith("GET http://service.test/v1/a HTTP/1.1\r\nHost: service.test\r\n") &&
                 Contains("Proxy-Authorization: Basic bWU6cEBzcw=="));
}

TEST_CASE_METHOD(Proxied, "a proxy's refusal names the proxy and not its password") {
  const auto [scheme, reply, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"http", "HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n", "407 Proxy Authentication Required"},
      {"socks5", "\5\xff", "wants credentials"},
      {"socks5", "\5\2\1\1", "refused the user name"},
      {"socks5", "\5\0\5\4\0\1"s, "SOCKS5 code 4"},
      {"socks5", "HTTP/1.1 400", "not SOCKS5"},
  }));
  const WireServer proxy([&](Wire& wire, int) {
    wire.write(reply);
    wire.read_to_end();
  });
  const auto error = failure_of(*through(scheme + "://me:secret@" + proxy.address()));
  CHECK(error.kind() == ErrorKind::unreachable);
  CHECK_THAT(error.what(), Contains("proxy " + proxy.address()) && Contains(cause) && !Contains("secret"));
}

}  // namespace
}  // namespace troupe::test
