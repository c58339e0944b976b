#include <algorithm>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/auth/config_fields.hpp>
#include <troupe/k8s/auth/credentials.hpp>
#include <troupe/k8s/auth/subprocess.hpp>

namespace troupe {
namespace {

bool is_interactive(const ExecConfig& exec) {
  if (exec.interactive == ExecConfig::Interactive::never) return false;
  const bool terminal = ::isatty(STDIN_FILENO) == 1;
  if (!terminal && exec.interactive == ExecConfig::Interactive::always) {
    throw Error("interactiveMode is Always, but standard input is not a terminal");
  }
  return terminal;
}

Json cluster_info(const ClusterConfig& config, const ExecConfig& exec, const std::string& ca) {
  Json cluster{{"server", config.server}};
  if (!config.tls_server_name.empty()) cluster["tls-server-name"] = config.tls_server_name;
  if (config.insecure_skip_tls_verify) cluster["insecure-skip-tls-verify"] = true;
  if (!ca.empty()) cluster["certificate-authority-data"] = base64_encode(ca);
  if (!config.proxy_url.empty()) cluster["proxy-url"] = config.proxy_url;
  if (config.disable_compression) cluster["disable-compression"] = true;
  if (!exec.cluster_extension.empty()) cluster["config"] = parse_json(exec.cluster_extension);
  return cluster;
}

Subprocess prepare(const ClusterConfig& config, const ExecConfig& exec, const StringMap& environment,
                   const std::string& ca) {
  const auto program = find_program(exec.command, environment);
  if (!program) {
    std::string hint(trim(exec.install_hint));
    std::ranges::replace_if(hint, [](unsigned char c) { return c < ' '; }, ' ');
    throw Error(hint.empty() ? "not found" : "not found: " + hint);
  }
  Subprocess process{.program = *program,
                     .args = exec.args,
                     .environment = environment,
                     .interactive = is_interactive(exec)};
  for (const auto& [name, value] : exec.env) process.environment[name] = value;
  Json info{{"apiVersion", exec.api_version}, {"kind", "ExecCredential"}};
  info["spec"]["interactive"] = process.interactive;
  if (exec.provide_cluster_info) info["spec"]["cluster"] = cluster_info(config, exec, ca);
  process.environment["KUBERNETES_EXEC_INFO"] = to_text(info);
  return process;
}

std::optional<MicroTime> read_expiry(const ConfigFields& status) {
  const auto text = status.text("expirationTimestamp");
  if (text.empty()) return std::nullopt;
  try {
    return parse_time(text);
  } catch (const Error&) {
    throw status.error("expirationTimestamp", "is not an RFC 3339 time");
  }
}

void take_output(const std::string& output, const ExecConfig& exec, Credentials& credentials) {
  Json document;
  try {
    document = parse_yaml(output);
  } catch (const Error&) {
    throw Error("its output is not JSON or YAML");
  }
  const ConfigFields root(document, "in its output, ");
  if (root.text("kind") != "ExecCredential") throw root.error("kind", "must be ExecCredential");
  if (root.text("apiVersion") != exec.api_version)
    throw root.error("apiVersion", "must be " + exec.api_version);
  const auto status = root.map("status");
  const auto token = status.text("token");
  credentials.authorization = token.empty() ? "" : bearer(token);
  credentials.tls.certificate = status.text("clientCertificateData");
  credentials.tls.key = status.text("clientKeyData");
  credentials.expiry = read_expiry(status);
  if (credentials.tls.certificate.empty() != credentials.tls.key.empty()) {
    throw root.error("status", "must hold both clientCertificateData and clientKeyData, or neither");
  }
  if (token.empty() && credentials.tls.key.empty())
    throw root.error("status", "holds no token and no certificate");
}

}  // namespace

void run_exec_plugin(const ClusterConfig& config, const StringMap& environment, const std::stop_token& stop,
                     Credentials& credentials) {
  if (!config.exec || stop.stop_requested()) return;
  const auto output = run_for_output(prepare(config, *config.exec, environment, credentials.tls.ca), stop);
  take_output(output, *config.exec, credentials);
}

}  // namespace troupe
