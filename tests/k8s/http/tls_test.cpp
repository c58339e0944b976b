#include <openssl/prov_ssl.h>

#include "fixture.hpp"
#include "tests/support/certificates.hpp"

namespace troupe::test {
namespace {

struct Tls : Live {
  Certificate ca = self_signed_certificate({"ca.test"});
  Certificate local = issue(ca, {"server", "IP:127.0.0.1,DNS:localhost,DNS:*.wild.test"});

  Result<HttpResponse> get(const WireTls& tls, HttpClientOptions options,
                           const std::string& host = "127.0.0.1") {
    const WireServer server([&](Wire& wire, int) {
      if (wire.accept_tls(tls))
        wire.keep_answering("sni=" + wire.server_name() + " client=" + wire.client_name());
    });
    return Pending(*client_of("https://" + host + ":" + std::to_string(server.port()), std::move(options)))
        .result();
  }
  HttpClientOptions trusting(std::string name = {}) const {
    return {.tls = {.ca = ca.certificate_pem}, .tls_server_name = std::move(name)};
  }
};

std::string outcome(const Result<HttpResponse>& result) {
  return result ? result->body : result.error().what();
}

TEST_CASE_METHOD(Tls, "a name is sent as SNI, and an address is not") {
  CHECK(outcome(get({local}, trusting())) == "sni= client=");
  CHECK(outcome(get({local}, trusting(), "localhost")) == "sni=localhost client=");
  CHECK(outcome(get({local}, trusting("a.wild.test"))) == "sni=a.wild.test client=");
}

TEST_CASE_METHOD(Tls, "a certificate from the right CA for the wrong name is refused") {
  const auto other = issue(ca, {"localhost", "IP:127.0.0.2,DNS:127.0.0.1"});
  CHECK_THAT(outcome(get({other}, trusting())), Contains("IP address mismatch"));
  CHECK_THAT(outcome(get({issue(ca, {"localhost"})}, trusting(), "localhost")),
             Contains("hostname mismatch"));
  CHECK_THAT(outcome(get({local}, trusting("a.b.wild.test"))), Contains("hostname mismatch"));
  CHECK_THAT(outcome(get({local}, trusting("."))), Contains("not a valid host name"));
}

TEST_CASE_METHOD(Tls, "an IPv6 address matches however it is spelled") {
  const auto six = issue(ca, {"server", "IP:fd00:0:0:0:0:0:0:A"});
  CHECK(outcome(get({six}, trusting("fd00::000a"))) == "sni= client=");
  CHECK_THAT(outcome(get({six}, trusting("fd00::b"))), Contains("IP address mismatch"));
}

TEST_CASE_METHOD(Tls, "an untrusted or expired certificate is unreachable, unless checks are off") {
  const auto stranger = self_signed_certificate({"127.0.0.1"});
  const auto refused = get({stranger}, trusting());
  CHECK_THAT(outcome(refused), Contains("not trusted"));
  CHECK(refused.error().kind() == ErrorKind::unreachable);
  CHECK_THAT(outcome(get({local}, {})), Contains("not trusted"));
  CHECK_THAT(outcome(get({issue(ca, {"old", "IP:127.0.0.1", {}, false, true})}, trusting())),
             Contains("expired"));
  CHECK(get({stranger}, {.tls = {.insecure = true}}));
}

TEST_CASE_METHOD(Tls, "any certificate of a bundle is trusted, an intermediate too") {
  const auto middle = issue(ca, {.common_name = "middle", .authority = true});
  const auto bundle =
      self_signed_certificate({"other.test"}).certificate_pem + "# next\r\n" + middle.certificate_pem;
  CHECK(get({issue(middle, {"server", "IP:127.0.0.1"})}, {.tls = {.ca = bundle}}));
}

TEST_CASE_METHOD(Tls, "TLS older than 1.2 is refused") {
  CHECK(get({.certificate = local, .max_version = TLS1_2_VERSION}, trusting()));
  CHECK_THAT(outcome(get({.certificate = local, .max_version = TLS1_1_VERSION}, trusting())),
             Contains("protocol"));
}

TEST_CASE_METHOD(Tls, "a client certificate is shown with its chain, for each form of key") {
  const auto middle = issue(ca, {.common_name = "middle", .authority = true});
  const auto user =
      issue(middle, {.common_name = "jane", .key_form = GENERATE(KeyForm::pkcs8, KeyForm::ec, KeyForm::rsa)});
  const TlsSettings tls{ca.certificate_pem, user.certificate_pem + middle.certificate_pem, user.key_pem};
  CHECK(outcome(get({local, ca.certificate_pem}, {.tls = tls})) == "sni= client=jane");
}

TEST_CASE_METHOD(Tls, "unusable certificates and keys are refused at once") {
  const auto locked = issue(ca, {.common_name = "jane", .key_form = KeyForm::encrypted});
  const auto make = [&](TlsSettings tls) { client_of("https://127.0.0.1:1", {.tls = std::move(tls)}); };
  CHECK_THROWS_WITH(make({.ca = "text"}), "the certificate authority holds no PEM certificate");
  CHECK_THROWS_WITH(make({"", local.certificate_pem, ca.key_pem}),
                    "the key does not belong to the certificate");
  CHECK_THROWS_WITH(make({"", locked.certificate_pem, locked.key_pem}), Contains("unencrypted"));
}

TEST_CASE_METHOD(Tls, "a handshake that is never answered times out") {
  const WireServer server(stay_silent);
  const auto error =
      failure_of(*client_of(server.address(), {.tls = {.insecure = true}, .handshake_timeout = 50ms}));
  CHECK(error.kind() == ErrorKind::unreachable);
  CHECK_THAT(error.what(), EndsWith("TLS handshake: timed out"));
}

TEST_CASE_METHOD(Tls, "writing to a peer that has left is an error and not a signal") {
  const WireServer server([&](Wire& wire, int) {
    if (wire.accept_tls({local})) wire.read(1);
  });
  const HttpRequest large{.method = "POST", .target = "/", .body = std::string(std::size_t{16} << 20, 'x')};
  CHECK(failure_of(*client_of(server.address(), trusting()), large).kind() == ErrorKind::interrupted);
}

}  // namespace
}  // namespace troupe::test
