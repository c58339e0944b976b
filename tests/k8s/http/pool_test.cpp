#include <latch>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <troupe/k8s/http/dialer.hpp>

#include "fixture.hpp"

namespace troupe::test {
namespace {

void say_number(Wire& wire, int number) { wire.keep_answering(std::to_string(number)); }

/// Leaves the client with this many idle connections, if it keeps them.
void open_connections(Transport& client, int count) {
  std::vector<HttpResponse> held;
  held.reserve(count);
  for (int i = 0; i < count; ++i) held.push_back(fetch(client, {.target = "/", .stream = true}));
  for (const auto& response : held) read_until(*response.stream);
}

TEST_CASE_METHOD(Live, "requests share a connection until idle ones are closed") {
  const WireServer server(say_number);
  const auto client = client_of(server);
  CHECK(fetch(*client).body == "0");
  CHECK(read_until(*fetch(*client, {.target = "/", .stream = true}).stream) == "0");
  CHECK(fetch(*client).body == "0");
  client->close_idle_connections();
  CHECK(fetch(*client).body == "1");
}

TEST_CASE_METHOD(Live, "a connection is not reused after the server says close or sends too much") {
  const auto reply = GENERATE(ok_reply("a", "Connection: close\r\n"), ok_reply("a") + ok_reply("stray"));
  const WireServer server([&](Wire& wire, int) {
    while (!wire.read_message().empty()) wire.write(reply);
  });
  const auto client = client_of(server);
  CHECK(fetch(*client).body == "a");
  CHECK(fetch(*client).body == "a");
  CHECK(server.accepted() == 2);
}

TEST_CASE_METHOD(Live, "an idle connection that the server closes is dropped without waiting for a request") {
  const WireServer server([](Wire& wire, int number) {
    wire.read_message();
    wire.write(ok_reply(std::to_string(number)));
    ::shutdown(wire.fd(), SHUT_WR);
    wire.read_to_end();
  });
  const auto client = client_of(server);
  CHECK(fetch(*client).body == "0");
  REQUIRE(eventually([&] { return server.finished() == 1; }));
  CHECK(fetch(*client, {.method = "POST", .target = "/"}).body == "1");
}

TEST_CASE_METHOD(Live,
                 "when a pooled connection proves dead, all are dropped and only a read is sent again") {
  // Like a new load balancer: the old connections look open until they are used.
  const WireServer server([](Wire& wire, int number) {
    if (number >= 3) return say_number(wire, number);
    wire.read_message();
    wire.write(ok_reply("old"));
    wire.read_message();
  });
  const auto client = client_of(server);
  open_connections(*client, 3);
  const HttpRequest write{.method = "POST", .target = "/"};
  SECTION("a read") { CHECK(fetch(*client).body == "3"); }
  SECTION("a write") {
    CHECK(failure_of(*client, write).kind() == ErrorKind::interrupted);
    CHECK(server.accepted() == 3);
  }
  CHECK(fetch(*client, write).body == "3");
  CHECK(eventually([&] { return server.finished() == 3; }));
}

TEST_CASE_METHOD(Live, "idle connections are bounded in number and in age") {
  const WireServer server(say_number);
  SECTION("number") {
    const auto client = client_of(server, {.max_idle_connections = 2});
    open_connections(*client, 5);
    CHECK(eventually([&] { return server.finished() == 3; }));
    open_connections(*client, 2);
    CHECK(server.accepted() == 5);
  }
  SECTION("age") {
    const auto client = client_of(server, {.idle_timeout = 20ms});
    for (int round = 1; round <= 2; ++round) {
      fetch(*client);
      CHECK(eventually([&] { return server.finished() == round; }));
    }
  }
}

TEST_CASE_METHOD(Live, "a port that refuses or ignores us is unreachable") {
  DeadPort port;
  const bool silent = GENERATE(false, true);
  if (silent) port.silence();
  const auto error =
      failure_of(*client_of("http://" + port.address(), {.dial_timeout = silent ? 50ms : 30s}));
  CHECK(error.kind() == ErrorKind::unreachable);
  CHECK(error.what() ==
        port.address() + ": cannot connect: " + (silent ? "timed out" : "Connection refused"));
}

TEST_CASE_METHOD(Live, "a dialled socket sends at once and notices a peer that has vanished") {
  const WireServer server(stay_silent);
  const HttpClientOptions options{.server = parse_server_url("http://" + server.address())};
  const auto strand = make_strand(executor);
  Dialer dialer(executor, strand, options);
  std::promise<std::unique_ptr<Connection>> dialled;
  const auto dial = [&] -> Task<> { dialled.set_value(co_await dialer.dial()); };
  Fiber fiber;
  strand->post([&] { fiber = Fiber(strand, dial()); });
  const auto connection = await(dialled.get_future());
  std::latch dropped(1);
  strand->post([&] {
    fiber.cancel();
    dropped.count_down();
  });
  dropped.wait();

  const auto option = [&](int level, int name) {
    int value = 0;
    socklen_t size = sizeof(value);
    ::getsockopt(connection->socket().fd(), level, name, &value, &size);
    return value;
  };
  CHECK(option(IPPROTO_TCP, TCP_NODELAY) != 0);
  CHECK(option(SOL_SOCKET, SO_KEEPALIVE) != 0);
  CHECK(option(IPPROTO_TCP, TCP_KEEPIDLE) == 30);
  CHECK(option(IPPROTO_TCP, TCP_USER_TIMEOUT) == 45'000);
}

}  // namespace
}  // namespace troupe::test
