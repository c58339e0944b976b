
#include <sys/socket.h>

#include "fixture.hpp"

namespace troupe::test {
namespace {

constexpr std::string_view get = "GET / HTTP/1.1\r\n\r\n";

HttpResponse describe(const HttpRequest& request) {
  return {.body = request.method + request.target + request.body};
}

std::string answer_to(const RecordingServer& server, std::string_view request) {
  auto wire = Wire::to_port(server.port());
  wire.write(request);
  return wire.read_message();
}

struct NeverAnswers final : Transport {
  std::atomic<int> waiting = 0;
  Handle send(HttpRequest /*request*/, OnResponse on_response) override {
    ++waiting;
    return Handle([this, kept = std::move(on_response)] { --waiting; });
  }
};

TEST_CASE_METHOD(Live, "the server answers requests that were sent ahead, in order") {
  const RecordingServer server(executor, {}, describe);
  auto wire = Wire::to_port(server.port());
  wire.write(
      "POST /a?b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\nHEAD /b HTTP/1.1\r\n\r\n"
      "GET /c HTTP/1.1\r\nConnection: close\r\n\r\n");
  CHECK(wire.read_to_end() == ok_reply("POST/a?bx") + "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n" +
                                  ok_reply("GET/c", "Connection: close\r\n"));
}

TEST_CASE_METHOD(Live, "the server invites a body that the client holds back") {
  const RecordingServer server(executor, {}, describe);
  auto wire = Wire::to_port(server.port());
  wire.write("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n");
  CHECK_THAT(wire.read_message(), StartsWith("HTTP/1.1 100"));
  wire.write("x");
  CHECK(wire.read_message() == ok_reply("PUT/x"));
}

TEST_CASE_METHOD(Live, "the server refuses malformed and oversized requests without calling the handler") {
  const RecordingServer server(executor, {.max_body_bytes = 4, .max_header_bytes = 200});
  const auto [request, status] = GENERATE(table<std::string, std::string>({
      {"nonsense\r\n\r\n", "400"},
      {"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "400"},
      {"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", "400"},
      {"POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\n", "413"},
      {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nabcde\r\n0\r\n\r\n", "413"},
      {"GET / HTTP/1.1\r\nX: " + std::string(200, 'x') + "\r\n\r\n", "431"},
  }));
  CHECK_THAT(answer_to(server, request), StartsWith("HTTP/1.1 " + status));
  CHECK(server.requests().empty());
  CHECK(answer_to(server, "POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nabcd") == ok_reply("ok"));
}

TEST_CASE_METHOD(Live, "a handler that throws, or gives a header with a line break, causes a 500") {
  const RecordingServer server(executor, {}, [](const HttpRequest& request) {
    if (request.method == "PUT") throw Error("broken");
    return HttpResponse{.headers = {{"X", "a\r\nInjected: b"}}};
  });
  CHECK_THAT(answer_to(server, "PUT / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 500") && Contains("broken"));
  CHECK_THAT(answer_to(server, get), StartsWith("HTTP/1.1 500") && !Contains("Injected"));
}

TEST_CASE_METHOD(Live, "slow and idle clients are cut off") {
  const bool idle = GENERATE(false, true);
  const RecordingServer server(executor,
                               {.slow_client_timeout = idle ? 1h : 50ms, .idle_timeout = idle ? 50ms : 1h});
  auto wire = Wire::to_port(server.port());
  wire.write(idle ? get : "GET / HT");
  CHECK(wire.read_to_end() == (idle ? ok_reply("ok") : ""));
}

TEST_CASE_METHOD(Live, "a stream is dropped when its peer leaves or stops reading") {
  const Feed feed;
  const RecordingServer server(executor, {.slow_client_timeout = 1s},
                               [feed](const auto&) { return HttpResponse{.stream = feed.stream()}; });
  auto wire = Wire::to_port(server.port());
  wire.write(get);
  CHECK_THAT(wire.read_message(), Contains("Transfer-Encoding: chunked"));
  feed.push("0123456789");
  CHECK(wire.read(15) == "a\r\n0123456789\r\n");
  CHECK_FALSE(feed.dropped());
  SECTION("leaves") { ::shutdown(wire.fd(), SHUT_RDWR); }
  SECTION("stops reading") { feed.push(std::string(std::size_t{32} << 20, 'x')); }
  CHECK(eventually([&] { return feed.dropped(); }));
}

TEST_CASE_METHOD(Live, "an HTTP/1.0 client gets a stream without chunks") {
  const Feed feed;
  for (const char* piece : {"a", "b", ""}) feed.push(piece);
  const RecordingServer server(executor, {},
                               [feed](const auto&) { return HttpResponse{.stream = feed.stream()}; });
  auto wire = Wire::to_port(server.port());
  wire.write("GET / HTTP/1.0\r\n\r\n");
  CHECK_THAT(wire.read_to_end(), EndsWith("Connection: close\r\n\r\nab"));
}

TEST_CASE_METHOD(Live, "a connection past the limit takes the place of the slowest, and never of a watch") {
  const Feed feed;
  const RecordingServer server(executor,
                               {.max_connections = 3, .slow_client_timeout = 1h, .idle_timeout = 1h},
                               [feed](const auto& request) {
                                 return request.target == "/watch" ? HttpResponse{.stream = feed.stream()}
                                                                   : HttpResponse{.body = "ok"};
                               });
  auto watch = Wire::to_port(server.port());
  watch.write("GET /watch HTTP/1.1\r\n\r\n");
  watch.read_message();
  auto slowest = Wire::to_port(server.port());
  auto later = Wire::to_port(server.port());
  later.write(get);
  REQUIRE(later.read_message() == ok_reply("ok"));

  CHECK(answer_to(server, get) == ok_reply("ok"));
  CHECK(slowest.read_to_end().empty());
  later.write(get);
  CHECK(later.read_message() == ok_reply("ok"));
  CHECK_FALSE(feed.dropped());
}

TEST_CASE_METHOD(Live,
                 "while all are being served a connection waits for one to leave, and so cancel its work") {
  const auto handler = std::make_shared<NeverAnswers>();
  const HttpServer server(executor, {.max_connections = 1}, handler);
  auto first = Wire::to_port(server.port());
  first.write(get);
  REQUIRE(eventually([&] { return handler->waiting == 1; }));
  auto second = Wire::to_port(server.port());
  second.write(get);
  CHECK_FALSE(eventually([&] { return handler->waiting == 2; }, 200ms));
  ::shutdown(first.fd(), SHUT_RDWR);
  ::shutdown(second.fd(), SHUT_RDWR);
  auto third = Wire::to_port(server.port());
  third.write("nonsense\r\n\r\n");
  CHECK_THAT(third.read_message(), StartsWith("HTTP/1.1 400"));
  CHECK(handler->waiting == 0);
}

TEST_CASE_METHOD(Live, "a destroyed server has let go of its handler's work and its port") {
  const auto handler = std::make_shared<NeverAnswers>();
  auto server = std::make_unique<HttpServer>(executor, HttpServerOptions(), handler);
  const int port = server->port();
  auto wire = Wire::to_port(port);
  wire.write(get);
  REQUIRE(eventually([&] { return handler->waiting == 1; }));
  server.reset();
  CHECK(handler->waiting == 0);
  CHECK(handler.use_count() == 1);
  const RecordingServer next(executor, {.address = "127.0.0.1:" + std::to_string(port)});
  CHECK(answer_to(next, get) == ok_reply("ok"));
  CHECK(wire.read_to_end().empty());
}

TEST_CASE_METHOD(Live, "a server that cannot listen says where and why") {
  const RecordingServer first(executor, {});
  const auto taken = "127.0.0.1:" + std::to_string(first.port());
  CHECK_THROWS_WITH(RecordingServer(executor, {.address = taken}),
                    "cannot listen on " + taken + ": Address already in use");
  CHECK_THROWS_WITH(RecordingServer(executor, {.address = "8080"}), Contains("expected HOST:PORT"));
  CHECK_THROWS_WITH(RecordingServer(executor, {.key_pem = "text"}), Contains("needs a certificate"));
}

TEST_CASE("a listening address is a port after an optional host") {
  CHECK(parse_host_port(":8080") == HostPort{"", 8080});
  CHECK(parse_host_port("[::1]:9") == HostPort{"::1", 9});
  for (const char* wrong : {"", "host", "host:", "::1", "host:65536", "host:-1"})
    CHECK_FALSE(parse_host_port(wrong));
}

TEST_CASE_METHOD(Live, "a server's certificate can be replaced while it runs") {
  const auto renewed = self_signed_certificate({"127.0.0.1"});
  RecordingServer server(executor, serving(self_signed_certificate({"127.0.0.1"})));
  const auto client = client_of(server.url(), {.tls = {.ca = renewed.certificate_pem}});
  CHECK_THAT(failure_of(*client).what(), Contains("not trusted"));
  server.server().replace_certificate(renewed.certificate_pem, renewed.key_pem);
  CHECK_THROWS(server.server().replace_certificate(renewed.certificate_pem, "text"));
  CHECK(fetch(*client).body == "ok");
}

TEST_CASE_METHOD(Live, "a server with a client CA serves only those that it signed") {
  const auto own = self_signed_certificate({"127.0.0.1"});
  auto options = serving(own);
  options.client_ca_pem = own.certificate_pem;
  const RecordingServer server(executor, options);
  CHECK(failure_of(*client_of(server.url(), {.tls = {.ca = own.certificate_pem}})).no_answer());
  CHECK(fetch(*client_of(server.url(), {.tls = {own.certificate_pem, own.certificate_pem, own.key_pem}}))
            .body == "ok");
}

}  // namespace
}  // namespace troupe::test
