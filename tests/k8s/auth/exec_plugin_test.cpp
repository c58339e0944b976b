#include <csignal>
#include <list>

#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>

#include "fixture.hpp"
#include "tests/support/certificates.hpp"
#include "tests/support/wire.hpp"

namespace troupe::test {
namespace {

std::string credential(const Json& status) {
  return to_text({{"apiVersion", exec_api_v1}, {"kind", "ExecCredential"}, {"status", status}});
}

/// The plugin runs in the test's folder, counts its runs and, by default, prints the file "output".
struct Plugin : Cluster {
  Plugin() {
    environment["PATH"] = folder.path().string() + ":/usr/bin:/bin";
    config.exec = {.command = "plugin"};
    script("cat output");
  }
  void script(const std::string& body) const {
    const auto file = folder.write("plugin", "#!/bin/sh\ncd \"${0%/*}\"\necho >> runs\n" + body + "\n");
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  }
  void prints(const Json& status) const { folder.write("output", credential(status)); }
  std::string file(const char* name) const {
    return std::filesystem::exists(folder.path() / name) ? read_file(folder.path() / name) : "";
  }
  std::size_t runs() const { return file("runs").size(); }
};

TEST_CASE_METHOD(Plugin, "a plugin gets its arguments as they are, its environment and the cluster") {
  script(
      R"(printf '%s|' "$@" "$A" "$B" > seen; cat >> seen; printf %s "$KUBERNETES_EXEC_INFO" > info; cat output)");
  prints({{"token", "t-1"}});
  environment.insert({{"A", "outer"}, {"B", "outer"}});
  config.exec = {.command = "plugin",
                 .args = {"two words", "$A;*"},
                 .env = {{"B", "inner"}, {"KUBERNETES_EXEC_INFO", "mine"}},
                 .provide_cluster_info = GENERATE(false, true),
                 .cluster_extension = R"({"audience":"x"})"};
  CHECK(fetch(*connect()).body == "Bearer t-1");
  CHECK(file("seen") == "two words|$A;*|outer|inner|");
  Json spec{{"interactive", false}};
  if (config.exec->provide_cluster_info) {
    spec["cluster"] = {{"server", config.server},
                       {"certificate-authority-data", base64_encode(config.ca_data)},
                       {"config", {{"audience", "x"}}}};
  }
  CHECK(file("info") == to_text({{"apiVersion", exec_api_v1}, {"kind", "ExecCredential"}, {"spec", spec}}));
}

TEST_CASE_METHOD(Plugin, "a plugin may print YAML of the older version") {
  config.exec = {.api_version = std::string(exec_api_v1beta1), .command = "plugin"};
  folder.write(
      "output",
      "apiVersion: client.authentication.k8s.io/v1beta1\nkind: ExecCredential\nstatus:\n  token: t-1\n");
  CHECK(fetch(*connect()).body == "Bearer t-1");
}

TEST_CASE_METHOD(Plugin, "a plugin's credential is kept until it expires, or for ever") {
  prints({{"token", "first"}, {"expirationTimestamp", "2030-01-01T01:00:00Z"}});
  const auto api = connect();
  CHECK(runs() == 0);
  CHECK(fetch(*api).body == "Bearer first");
  prints({{"token", "second"}});
  clock.advance(59min);
  CHECK(fetch(*api).body == "Bearer first");
  clock.advance(1min);
  CHECK(fetch(*api).body == "Bearer second");
  clock.advance(10000h);
  fetch(*api);
  CHECK(runs() == 2);
  CHECK(clock.timers() == 0);
}

TEST_CASE_METHOD(Plugin, "many requests that get a 401 share one run of the plugin") {
  script("if [ -e used ]; then cat output; else touch used; cat old; fi");
  folder.write("old", credential({{"token", "revoked"}}));
  prints({{"token", "fresh"}});
  const auto api = connect();
  std::list<Pending> requests;
  for (int i = 0; i < 20; ++i) requests.emplace_back(*api);
  for (auto& request : requests) CHECK(request.response().body == "Bearer fresh");
  CHECK(runs() == 2);
}

TEST_CASE_METHOD(Plugin, "a late 401 for an older credential does not run the plugin again") {
  const auto refusal = "HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n";
  std::atomic<bool> holding = false;
  std::atomic<bool> release = false;
  const WireServer slow([&](Wire& wire, int number) {
    if (!wire.accept_tls({certificate})) return;
    for (std::string request; !(request = wire.read_message()).empty();) {
      holding = true;
      if (number == 0 && !eventually([&] { return release.load(); })) return;
      wire.write(request.contains("revoked") ? refusal : ok_reply("in"));
    }
  });
  config.server = slow.address();
  prints({{"token", "revoked"}});
  const auto api = connect();
  Pending late(*api);
  REQUIRE(eventually([&] { return holding.load(); }));
  prints({{"token", "fresh"}});
  CHECK(fetch(*api).body == "in");
  release = true;
  CHECK(late.response().body == "in");
  CHECK(runs() == 2);
}

TEST_CASE_METHOD(Plugin, "a plugin's new certificate is used on a new connection") {
  const WireServer names([&](Wire& wire, int) {
    if (wire.accept_tls({certificate, certificate.certificate_pem})) wire.keep_answering(wire.client_name());
  });
  config.server = names.address();
  const auto api = connect();
  for (const char* name : {"first", "second"}) {
    const auto user = issue(certificate, {name});
    prints({{"clientCertificateData", user.certificate_pem},
            {"clientKeyData", user.key_pem},
            {"expirationTimestamp", "2020-01-01T00:00:00Z"}});
    CHECK(fetch(*api).body == name);
  }
}

TEST_CASE_METHOD(Plugin, "a plugin is not run beside a fixed credential") {
  config.token = "revoked";
  CHECK(fetch(*connect()).body == "Bearer revoked");
  CHECK(runs() == 0);
}

TEST_CASE_METHOD(Plugin, "a plugin's failure names the cause, never its output, and is not remembered") {
  const auto [body, output, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"cat output; exit 3", "secret", "exited with status 3"},
      {"yes secret", "", "printed more than"},
      {"cat output", "{secret: [", "not JSON or YAML"},
      {"cat output", "secret", "must be a map"},
      {"cat output", "kind: ExecCredential\napiVersion: secret", "apiVersion must be"},
      {"cat output", credential(nullptr), "no token and no certificate"},
      {"cat output", credential({{"clientKeyData", "secret"}}), "or neither"},
      {"cat output", credential({{"clientKeyData", "secret"}, {"clientCertificateData", "secret"}}),
       "no PEM"},
      {"cat output", credential({{"token", "secret"}, {"expirationTimestamp", "secret"}}), "RFC 3339"},
      {"cat output", credential({{"token", "secret\nX: y"}}), "line break"},
  }));
  script(body);
  folder.write("output", output);
  const auto api = connect();
  const auto error = failure_of(*api);
  CHECK(error.kind() == ErrorKind::unreachable);
  CHECK_THAT(error.what(), Contains("exec plugin \"plugin\"") && Contains(cause) && !Contains("secret"));
  script("cat output");
  prints({{"token", "t-1"}});
  CHECK(fetch(*api).body == "Bearer t-1");
}

TEST_CASE_METHOD(Plugin, "a missing plugin shows its install hint") {
  config.exec = {.command = "absent-plugin", .install_hint = "Install it\nfirst.\n"};
  CHECK(failure_of(*connect()).what() ==
        std::string("exec plugin \"absent-plugin\": not found: Install it first."));
}

TEST_CASE_METHOD(Plugin, "a plugin that hangs is killed at its time limit, or when its transport goes") {
  script("echo $$ > pid; exec sleep 600");
  auto api = connect();
  Pending request(*api);
  REQUIRE(eventually([&] { return file("pid").ends_with('\n'); }));
  SECTION("time limit") {
    clock.advance(1min);
    CHECK_THAT(request.error().what(), Contains("gave no credential in 1m0s"));
  }
  SECTION("transport goes") {
    request.cancel();
    api.reset();
  }
  CHECK(eventually([&] { return ::kill(std::stoi(file("pid")), 0) != 0; }));
}

}  // namespace
}  // namespace troupe::test
