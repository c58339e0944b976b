#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include "fixture.hpp"

namespace troupe::test {
namespace {

constexpr std::string_view chunked_head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
constexpr std::string_view gzip_header = "Content-Encoding: gzip\r\n";

std::string gzip(std::string_view text) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(text.data()),
                  .avail_in = static_cast<uInt>(text.size())};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, text.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

TEST_CASE_METHOD(Live, "a request carries the path prefix, and framing that the caller cannot override") {
  const WireServer server(echo);
  const auto client = client_of("http://" + server.address() + "/k8s/c-1/", {.compression = false});
  CHECK(fetch(*client, {.method = "PUT",
                        .target = "/api?a=%20",
                        .headers = {{"X-A", "b"}, {"content-length", "0"}, {"Transfer-Encoding", "chunked"}},
                        .body = "hello"})
            .body == "PUT /k8s/c-1/api?a=%20 HTTP/1.1\r\nHost: " + server.address() +
                         "\r\nX-A: b\r\nUser-Agent: troupe\r\nContent-Length: 5\r\n\r\nhello");
}

TEST_CASE_METHOD(Live, "text that would end a line of the request is refused before anything is sent") {
  const WireServer server(echo);
  const auto error = failure_of(
      *client_of(server),
      GENERATE(HttpRequest{.target = "/secret HTTP/1.1\r\nX: y"}, HttpRequest{.target = "/secret b"},
               HttpRequest{.target = "secret"}, HttpRequest{.method = "GET /secret", .target = "/"},
               HttpRequest{.target = "/", .headers = {{"X", "secret\r\nY: z"}}},
               HttpRequest{.target = "/", .headers = {{"X", std::string("secret\0", 7)}}},
               HttpRequest{.target = "/", .headers = {{"X: secret\r\nY", "z"}}}));
  CHECK(error.kind() == ErrorKind::unreachable);
  CHECK_THAT(error.what(), !Contains("secret"));
  CHECK(server.accepted() == 0);
}

TEST_CASE_METHOD(Live, "a body is read however it is framed and cut") {
  const std::string reply =
      GENERATE(ok_reply("hello"), std::string("HTTP/1.0 200 OK\r\n\r\nhello"),
               "HTTP/1.1 100 Continue\r\n\r\n" + ok_reply("hello"),
               std::string(chunked_head) + "2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nT: v\r\n\r\n");
  const auto piece = GENERATE(as<std::size_t>(), 1, 7, 1000);
  const WireServer server([&](Wire& wire, int) {
    wire.read_message();
    for (std::size_t at = 0; at < reply.size(); at += piece) {
      wire.write(reply.substr(at, piece));
      std::this_thread::sleep_for(200us);
    }
  });
  CHECK(fetch(*client_of(server)).body == "hello");
}

TEST_CASE_METHOD(Live, "any status is a whole response, and a redirect is not followed") {
  const int status = GENERATE(302, 404, 503);
  const WireServer server(
      replying(fmt::format("HTTP/1.1 {} X\r\nLocation: /b\r\nContent-Length: 2\r\n\r\nno", status)));
  const auto response = fetch(*client_of(server), {.target = "/", .stream = true});
  CHECK(response.status == status);
  CHECK(response.body == "no");
  CHECK_FALSE(response.stream);
}

TEST_CASE_METHOD(Live, "the answer to HEAD has no body, whatever its length says") {
  const WireServer server(replying("HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n"));
  CHECK(fetch(*client_of(server), {.method = "HEAD", .target = "/"}).body.empty());
}

TEST_CASE_METHOD(Live, "a damaged or oversized response is an interruption that names the cause") {
  const auto [reply, cause] = GENERATE(table<std::string, std::string>({
      {"SSH-2.0-OpenSSH\r\n\r\n", "malformed HTTP"},
      {"", "closed"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc", "in the middle"},
      {std::string(chunked_head) + "3\r\nabc\r\n", "in the middle"},
      {ok_reply("", "X: " + std::string(3000, 'x') + "\r\n"), "headers are over the limit of 2000"},
      {std::string(chunked_head) + "1;" + std::string(3000, 'x'), "over the limit of 2000"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 1001\r\n\r\n", "body is over the limit of 1000"},
      {std::string(chunked_head) + "400\r\n" + std::string(1024, 'x'), "body is over the limit of 1000"},
      {ok_reply(gzip(std::string(1001, 'x')), gzip_header), "inflates to over the limit of 1000"},
      {ok_reply(gzip("hello").substr(0, 15), gzip_header), "cut short"},
      {ok_reply("not gzip", gzip_header), "damaged"},
  }));
  const WireServer server(replying(reply));
  const auto error = failure_of(*client_of(server, {.max_header_bytes = 2000, .max_body_bytes = 1000}));
  CHECK(error.kind() == ErrorKind::interrupted);
  CHECK_THAT(error.what(), Contains(cause) && Contains(server.address()));
}

TEST_CASE_METHOD(Live, "bodies and headers past the parser's own defaults are taken") {
  const std::string body(std::size_t{20} << 20, 'b');
  const WireServer server(replying(ok_reply(body, "Warning: " + std::string(50'000, 'w') + "\r\n")));
  CHECK((fetch(*client_of(server)).body == body));
}

TEST_CASE_METHOD(Live, "gzip is inflated through all its members, streamed or not") {
  const std::string first(std::size_t{64} << 10, 'a');
  const WireServer server(replying(ok_reply(gzip(first) + gzip("") + gzip("last"), gzip_header)));
  const bool stream = GENERATE(false, true);
  const auto response = fetch(*client_of(server), {.target = "/", .stream = stream});
  CHECK(((stream ? read_until(*response.stream) : response.body) == first + "last"));
  CHECK(find_header(response.headers, "Content-Encoding").empty());
}

TEST_CASE_METHOD(Live, "gzip is asked for, except on a stream") {
  const WireServer server(echo);
  const auto client = client_of(server);
  CHECK_THAT(fetch(*client).body, Contains("Accept-Encoding: gzip"));
  CHECK_THAT(read_until(*fetch(*client, {.target = "/", .stream = true}).stream), !Contains("gzip"));
}

TEST_CASE_METHOD(Live, "an answer that comes before the request is all sent is given") {
  const RecordingServer server(executor, {.max_body_bytes = 10});
  CHECK(
      fetch(*client_of(server.url()), {.method = "POST", .target = "/", .body = std::string(8'000'000, 'x')})
          .status == 413);
}

TEST_CASE_METHOD(Live, "a stream gives data as it comes, has no size limit and outlives its client") {
  const Feed feed;
  const RecordingServer server(executor, {},
                               [feed](const auto&) { return HttpResponse{.stream = feed.stream()}; });
  const auto response =
      fetch(*client_of(server.url(), {.max_body_bytes = 4}), {.target = "/", .stream = true});
  for (const char* line : {"first\n", "second\n"}) {
    feed.push(line);
    CHECK(read_until(*response.stream, "\n") == line);
  }
  SECTION("then ends cleanly") {
    feed.push("");
    CHECK(read_next(*response.stream) == "");
    CHECK(read_next(*response.stream) == "");
  }
  SECTION("then breaks") {
    feed.push(std::unexpected(Error("gone")));
    CHECK(read_next(*response.stream).error().kind() == ErrorKind::interrupted);
  }
}

TEST_CASE_METHOD(Live, "dropping a stream closes its connection and leaves a read unanswered") {
  const WireServer server([](Wire& wire, int) {
    wire.write(wire.read_message().empty() ? "" : chunked_head);
    wire.read_to_end();
  });
  const auto client = client_of(server);
  auto response = fetch(*client, {.target = "/", .stream = true});
  const auto answered = std::make_shared<std::atomic<bool>>(false);
  response.stream->read([answered](const auto&) { *answered = true; });
  response.stream.reset();
  CHECK(eventually([&] { return server.finished() == 1 && answered.use_count() == 1; }));
  CHECK_FALSE(*answered);
}

TEST_CASE_METHOD(Live, "dropping the handle closes the connection and frees the callback uncalled") {
  const WireServer server(stay_silent);
  const auto client = client_of(server);
  const auto answered = std::make_shared<std::atomic<bool>>(false);
  auto handle = client->send({.target = "/"}, [answered](const auto&) { *answered = true; });
  REQUIRE(eventually([&] { return server.accepted() == 1; }));
  handle.cancel();
  CHECK(eventually([&] { return server.finished() == 1 && answered.use_count() == 1; }));
  CHECK_FALSE(*answered);
}

TEST_CASE_METHOD(Live, "requests from many threads, some cancelled, each get their own answer") {
  const auto certificate = self_signed_certificate({"127.0.0.1"});
  const RecordingServer server(executor, serving(certificate),
                               [](const HttpRequest& request) { return HttpResponse{.body = request.body}; });
  const auto client = client_of(server.url(), {.tls = {.ca = certificate.certificate_pem}});
  std::atomic<int> right = 0;
  const auto work = [&](char letter) {
    for (std::size_t i = 0; i < 100; ++i) {
      const HttpRequest request{.method = "POST", .target = "/", .body = std::string(i * i * 10, letter)};
      if (i % 10 == 0) Pending(*client, request).cancel();
      const auto result = Pending(*client, request).result();
      if (result && result->body == request.body) ++right;
    }
  };
  {
    const std::array threads{std::jthread(work, 'a'), std::jthread(work, 'b'), std::jthread(work, 'c')};
  }
  CHECK(right == 300);
}

}  // namespace
}  // namespace troupe::test
