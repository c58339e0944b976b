#include <troupe/base/log.hpp>

#include "fixture.hpp"
#include "tests/support/certificates.hpp"
#include "tests/support/wire.hpp"

namespace troupe::test {
namespace {

TEST_CASE_METHOD(Cluster, "a token or a password is sent, unless the request has its own") {
  config.token = "t-1";
  CHECK(fetch(*connect()).body == "Bearer t-1");
  CHECK(fetch(*connect(), {.target = "/", .headers = {{"authorization", "Own"}}}).body == "Own");
  config.token.clear();
  config.username = "me";
  config.password = "p@ss";
  CHECK(fetch(*connect()).body == "Basic bWU6cEBzcw==");
}

TEST_CASE_METHOD(Cluster, "no credential goes to a plain http server") {
  const RecordingServer plain(executor, {});
  config = {.server = plain.url(), .token = "t-1", .token_file = folder.write("token", "t-2")};
  CHECK(fetch(*LiveNetwork(executor, {}).connect(config)).body == "ok");
  CHECK(plain.header("Authorization").empty());
}

TEST_CASE_METHOD(Cluster, "impersonation becomes headers, with extra keys escaped") {
  config.impersonate = {
      .user = "jane", .uid = "7", .groups = {"a", "b"}, .extra = {{"acme.test/x y", {"1", "2"}}}};
  fetch(*connect());
  auto headers = server.requests().at(0).headers;
  std::erase_if(headers, [](const auto& header) { return !header.first.starts_with("Impersonate"); });
  CHECK(headers == HttpHeaders{{"Impersonate-User", "jane"},
                               {"Impersonate-Uid", "7"},
                               {"Impersonate-Group", "a"},
                               {"Impersonate-Group", "b"},
                               {"Impersonate-Extra-acme.test%2Fx%20y", "1"},
                               {"Impersonate-Extra-acme.test%2Fx%20y", "2"}});
}

TEST_CASE_METHOD(Cluster, "a configuration that cannot work is refused when connecting") {
  std::string cause;
  SECTION("a missing file") {
    config.token_file = folder.path() / "absent";
    cause = "tokenFile: ";
  }
  SECTION("a token of two lines") {
    config.token = "secret\nX: y";
    cause = "line break";
  }
  SECTION("a user name of two lines") {
    config.impersonate.user = "secret\nX: y";
    cause = "Impersonate-User";
  }
  SECTION("a password in the URL") {
    config.server = "https://me:secret@127.0.0.1";
    cause = "must not hold";
  }
  CHECK_THROWS_WITH(connect(), Contains(cause) && !Contains("secret"));
}

TEST_CASE_METHOD(Cluster,
                 "a token file wins, is read again within a minute, and is kept through a bad read") {
  std::atomic<int> warnings = 0;
  const auto capture = log::redirect([&](std::string_view line) {
    if (line.contains("tokenFile") && !line.contains("second")) ++warnings;
  });
  config.token = "static";
  config.token_file = folder.write("token", "\xEF\xBB\xBF first\r\n");
  const auto api = connect();
  folder.write("token", "second");
  clock.advance(49s);
  CHECK(fetch(*api).body == "Bearer first");
  clock.advance(1s);
  CHECK(fetch(*api).body == "Bearer second");
  folder.write("token", "\n");
  clock.advance(1min);
  CHECK(fetch(*api).body == "Bearer second");
  std::filesystem::remove(config.token_file);
  clock.advance(1min);
  CHECK(fetch(*api).body == "Bearer second");
  CHECK(warnings == 2);
  CHECK(clock.timers() == 0);
}

TEST_CASE_METHOD(Cluster, "a 401 causes one reading of the token file and one retry") {
  config.token_file = folder.write("token", "revoked");
  const auto api = connect();
  CHECK(fetch(*api).status == 401);
  CHECK(server.requests().size() == 2);
  folder.write("token", "fresh");
  CHECK(fetch(*api, {.method = "POST", .target = "/", .body = "payload"}).body == "Bearer fresh");
  CHECK(server.requests().at(3).body == "payload");
}

TEST_CASE_METHOD(Cluster, "a 401 for a fixed token is not retried") {
  config.token = "revoked";
  CHECK(fetch(*connect()).status == 401);
  CHECK(server.requests().size() == 1);
}

TEST_CASE_METHOD(Cluster, "a new client certificate closes all connections once its key is there too") {
  const WireServer names([&](Wire& wire, int) {
    if (!wire.accept_tls({certificate, certificate.certificate_pem})) return;
    for (std::string request; !(request = wire.read_message()).empty();) {
      wire.write(request.contains("/watch") ? "HTTP/1.1 200 OK\r\n\r\n" : ok_reply(wire.client_name()));
    }
  });
  const auto first = issue(certificate, {"first"});
  const auto second = issue(certificate, {"second"});
  config.server = names.address();
  config.certificate_file = folder.write("tls.crt", first.certificate_pem);
  config.key_file = folder.write("tls.key", first.key_pem);
  const auto api = connect();
  const auto watch = fetch(*api, {.target = "/watch", .stream = true});

  folder.write("tls.crt", second.certificate_pem);
  clock.advance(1min);
  CHECK(fetch(*api).body == "first");
  CHECK(names.finished() == 0);
  folder.write("tls.key", second.key_pem);
  clock.advance(1min);
  CHECK(fetch(*api).body == "second");
  CHECK(read_next(*watch.stream).error().kind() == ErrorKind::interrupted);
  CHECK(eventually([&] { return names.finished() == 2; }));
}

TEST_CASE_METHOD(Cluster, "a CA file is read again") {
  config.ca_data.clear();
  config.ca_file = folder.write("ca.crt", self_signed_certificate({"other.test"}).certificate_pem);
  const auto api = connect();
  CHECK_THAT(failure_of(*api).what(), Contains("not trusted"));
  folder.write("ca.crt", certificate.certificate_pem);
  clock.advance(1min);
  CHECK(fetch(*api).status == 200);
}

TEST_CASE_METHOD(Cluster, "proxy-url replaces the environment, and gzip is for distant servers") {
  const RecordingServer from_environment(executor, {});
  const RecordingServer from_config(executor, {});
  environment = {{"HTTP_PROXY", from_environment.url()}};
  config = {.server = "http://service.test"};
  fetch(*connect());
  CHECK(from_environment.header("Accept-Encoding") == "gzip");

  environment["NO_PROXY"] = "*";
  config.proxy_url = from_config.url();
  config.disable_compression = true;
  fetch(*connect());
  CHECK(from_config.header("Host") == "service.test");
  CHECK(from_config.header("Accept-Encoding").empty());

  config = {.server = from_config.url()};
  fetch(*connect());
  CHECK(from_config.header("Accept-Encoding").empty());
  CHECK(from_environment.requests().size() == 1);
}

}  // namespace
}  // namespace troupe::test
