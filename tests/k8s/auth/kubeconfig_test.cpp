#include <catch2/catch.hpp>

#include <troupe/k8s/auth/kubeconfig.hpp>

#include "tests/support/temp_dir.hpp"

namespace troupe::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

std::string kubeconfig(const std::string& cluster, const std::string& user = "") {
  return "current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
         "clusters: [{name: c, cluster: {" +
         cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
}
std::string with_user(const std::string& user) { return kubeconfig("server: 'https://a.test'", user); }
std::string with_cluster(const std::string& keys) { return kubeconfig("server: 'https://a.test', " + keys); }
ClusterConfig parse(const std::string& text) { return parse_kubeconfig(text, {.file = "/etc/kube/config"}); }

std::string exec_of(const std::string& version, const std::string& keys) {
  return with_user("exec: {apiVersion: client.authentication.k8s.io/" + version + ", " + keys + "}");
}

TEST_CASE("every key of a kubeconfig is read, with paths beside the file") {
  const std::string text = R"(# a comment
apiVersion: v1
kind: Config
unknown: ignored
current-context: other
contexts:
- {name: other, context: {cluster: absent}}
- {name: x, context: {cluster: c, user: u, namespace: team}}
clusters:
- name: c
  cluster:
    server: https://a.test/prefix
    certificate-authority: ca.crt
    tls-server-name: b.test
    proxy-url: socks5://p.test
    disable-compression: true
    extensions: [{name: client.authentication.k8s.io/exec, extension: {a: 1}}, {name: other, extension: 2}]
users:
- name: u
  user:
    token: t
    tokenFile: /run/token
    client-certificate: certs/me.crt
    client-key-data: a2V5
    as: jane
    as-uid: "7"
    as-groups: [g]
    as-user-extra: {k: [v]}
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: bin/login
      args: [a]
      env: [{name: A, value: b}]
      installHint: hint
      interactiveMode: Always
      provideClusterInfo: true
)";
  const ClusterConfig expected{.server = "https://a.test/prefix",
                               .default_namespace = "team",
                               .token = "t",
                               .token_file = "/run/token",
                               .ca_file = "/etc/kube/ca.crt",
                               .tls_server_name = "b.test",
                               .proxy_url = "socks5://p.test",
                               .disable_compression = true,
                               .certificate_file = "/etc/kube/certs/me.crt",
                               .key_data = "key",
                               .exec = ExecConfig{.command = "/etc/kube/bin/login",
                                                  .args = {"a"},
                                                  .env = {{"A", "b"}},
                                                  .install_hint = "hint",
                                                  .interactive = ExecConfig::Interactive::always,
                                                  .provide_cluster_info = true,
                                                  .cluster_extension = R"({"a":1})"},
                               .impersonate = {"jane", "7", {"g"}, {{"k", {"v"}}}}};
  std::string from_windows = "\xEF\xBB\xBF";
  for (const char c : text) from_windows += c == '\n' ? "\r\n" : std::string(1, c);
  for (const auto& saved : {text, from_windows}) {
    CHECK(parse_kubeconfig(saved, {.file = "/etc/kube/config", .context = "x"}) == expected);
  }
}

TEST_CASE("a bare exec command is left for PATH, and only the older version has a default mode") {
  const auto exec = parse(exec_of("v1beta1", "command: login")).exec.value_or(ExecConfig());
  CHECK(exec.command == "login");
  CHECK(exec.interactive == ExecConfig::Interactive::if_available);
  CHECK_THROWS_WITH(parse(exec_of("v1", "command: login")), Contains("exec.interactiveMode must be"));
}

TEST_CASE("a wrong kubeconfig gets one line that names the file and the key, and no secret") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "current-context is not set"},
      {"secret", "must be a map"},
      {"users: [secret: {", "line"},
      {"kind: Secret", "kind must be Config"},
      {"clusters: secret", "clusters must be a list"},
      {"current-context: \"a\\nb\"", "there is no context"},
      {"users: [{name: u}, {name: u}]", "users has the name \"u\" twice"},
      {"current-context: x\ncontexts: [{name: x, context: {cluster: c}}]", "cluster \"c\" is not defined"},
      {"current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
       "clusters: [{name: c, cluster: {server: a.test}}]",
       "user \"u\" is not defined"},
      {kubeconfig("server: a.test", R"(as: x, as-user-extra: {"a\nb": 1})"), "a b must be a list"},
      {kubeconfig(""), "cluster \"c\": server is not set"},
      {kubeconfig("server: 'ftp://secret'"), "server must start with"},
      {kubeconfig("server: 'https://a b/secret'"), "server is not a valid URL"},
      {kubeconfig("server: 'https://a.test:65536'"), "server has a port"},
      {kubeconfig("server: 'https://a.test:64x3'"), "server has a port"},
      {kubeconfig("server: 'https://me:secret/x@a.test'"), "server has a port"},
      {with_cluster("proxy-url: 'ftp://me:secret@p.test'"), "proxy-url must start with"},
      {with_cluster("certificate-authority: a, certificate-authority-data: YQ=="), "are both set"},
      {with_cluster("certificate-authority: a, insecure-skip-tls-verify: true"),
       "insecure-skip-tls-verify and"},
      {with_cluster("insecure-skip-tls-verify: secret"), "must be true or false"},
      {with_user("client-key-data: secret!"), "client-key-data is not valid base64"},
      {with_user("client-certificate: a"), "needs client-key"},
      {with_user("client-certificate: a, client-certificate-data: YQ=="), "client-certificate-data are both"},
      {with_user("client-key: a, client-key-data: YQ=="), "client-key-data are both"},
      {with_user("token: secret, username: me"), "user \"u\": a token and a username"},
      {with_user("token: [secret]"), "token must be a string"},
      {with_user("as-groups: [g]"), "need the key \"as\""},
      {with_user("auth-provider: {name: oidc, config: {id-token: secret}}"),
       "auth-provider \"oidc\" is not supported"},
      {with_user("auth-provider: {name: oidc}, exec: {}"), "and exec are both set"},
      {exec_of("v1alpha1", "command: a"), "exec.apiVersion must be"},
      {exec_of("v1beta1", "args: []"), "exec.command is not set"},
      {exec_of("v1beta1", "command: a, env: [{value: secret}]"), "exec.env[0].name"},
  }));
  CHECK_THROWS_WITH(parse(text), StartsWith("/etc/kube/config: ") && Contains(cause) && !Contains("secret") &&
                                     !Contains("\n"));
}

TEST_CASE("an untrusted kubeconfig may not run programs or name files") {
  const KubeconfigOrigin origin{.file = "Secret ns/a", .trusted = false};
  const auto text = GENERATE(exec_of("v1beta1", "command: a"), with_user("auth-provider: {name: a}"),
                             with_user("tokenFile: a"), with_user("client-key: a"),
                             with_user("client-certificate: a, client-key-data: YQ=="),
                             with_cluster("certificate-authority: a"));
  CHECK_THROWS_WITH(parse_kubeconfig(text, origin), StartsWith("Secret ns/a: ") && Contains("untrusted"));
  CHECK(parse_kubeconfig(with_user("token: t"), origin) ==
        ClusterConfig{.server = "https://a.test", .token = "t"});
}

struct Machine {
  TempDir folder;
  ConfigSearch search{.environment = {{"HOME", folder.path()}},
                      .service_account_dir = folder.path() / "account"};

  void become_pod(const std::string& host) {
    search.environment["KUBERNETES_SERVICE_HOST"] = host;
    search.environment["KUBERNETES_SERVICE_PORT"] = "443";
    for (const char* name : {"account/token", "account/ca.crt"}) folder.write(name, "x");
    folder.write("account/namespace", "team\n");
  }
  ClusterConfig load() const { return load_cluster_config(search); }
};

TEST_CASE_METHOD(Machine, "the explicit file comes before KUBECONFIG, the pod and the home folder") {
  CHECK_THROWS_WITH(load(), StartsWith("no cluster is configured") && Contains(".kube/config"));
  folder.write(".kube/config", kubeconfig("server: home.test"));
  search.environment["KUBERNETES_SERVICE_HOST"] = "no-port.test";
  CHECK(load().server == "home.test");
  become_pod("pod.test");
  CHECK(load().server == "https://pod.test:443");
  search.environment["KUBECONFIG"] = folder.write("listed", kubeconfig("server: listed.test"));
  CHECK(load().server == "listed.test");
  search.kubeconfig = folder.path() / "explicit";
  CHECK_THROWS_WITH(load(), Contains("explicit"));
  folder.write("explicit", "current-context: x");
  CHECK_THROWS_WITH(load(), Contains("there is no context"));
  folder.write("explicit", kubeconfig("server: explicit.test"));
  CHECK(load().server == "explicit.test");
}

TEST_CASE_METHOD(Machine, "a pod uses its service account, also on IPv6") {
  become_pod("fd00::1");
  CHECK(load() == ClusterConfig{.server = "https://[fd00::1]:443",
                                .default_namespace = "team",
                                .token_file = folder.path() / "account/token",
                                .ca_file = folder.path() / "account/ca.crt"});
  search.environment["POD_NAMESPACE"] = "other";
  CHECK(load().default_namespace == "other");
  search.context = "staging";
  CHECK_THROWS_WITH(load(), Contains("no contexts"));
}

TEST_CASE_METHOD(Machine, "of the files in KUBECONFIG, the first to name an entry supplies all of it") {
  const auto first = folder.write("a/config", "users: [{name: u, user: {tokenFile: token}}]").string();
  const auto second =
      folder.write("b/config", kubeconfig("server: b.test, certificate-authority: ca", "as: jane")).string();
  const auto third = folder.write("c/config", "current-context: other").string();
  const auto absent = (folder.path() / "absent").string();
  auto& list = search.environment["KUBECONFIG"];
  list = ":" + absent + ":" + first + "::" + first + ":" + second + ":" + third;
  CHECK(load() == ClusterConfig{.server = "b.test",
                                .token_file = folder.path() / "a/token",
                                .ca_file = folder.path() / "b/ca"});
  folder.write("c/config", "{");
  CHECK_THROWS_WITH(load(), StartsWith(third));
  list = absent;
  CHECK_THROWS_WITH(load(), Contains("KUBECONFIG"));
}

}  // namespace
}  // namespace troupe::test
