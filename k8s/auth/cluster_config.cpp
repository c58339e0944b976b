#include <troupe/base/error.hpp>
#include <troupe/k8s/auth/cluster_config.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {
namespace {

void refuse_if(bool wrong, const char* message) {
  if (wrong) throw Error(message);
}

void check_url(const std::string& key, const std::string& text, Url (*parse)(std::string_view)) {
  try {
    parse(text);
  } catch (const Error& error) {
    throw Error(key + " " + error.what());
  }
}

void check_cluster(const ClusterConfig& config) {
  refuse_if(config.server.empty(), "server is not set");
  check_url("server", config.server, parse_server_url);
  if (!config.proxy_url.empty()) check_url("proxy-url", config.proxy_url, parse_proxy_url);
  refuse_if(!config.ca_file.empty() && !config.ca_data.empty(),
            "certificate-authority and certificate-authority-data are both set; keep one");
  refuse_if(config.insecure_skip_tls_verify && (!config.ca_file.empty() || !config.ca_data.empty()),
            "insecure-skip-tls-verify and a certificate-authority are both set; keep one");
}

void check_user(const ClusterConfig& config) {
  refuse_if(!config.certificate_file.empty() && !config.certificate_data.empty(),
            "client-certificate and client-certificate-data are both set; keep one");
  refuse_if(!config.key_file.empty() && !config.key_data.empty(),
            "client-key and client-key-data are both set; keep one");
  refuse_if(config.has_certificate() && config.key_file.empty() && config.key_data.empty(),
            "client-certificate needs client-key or client-key-data");
  refuse_if(config.has_token() && config.has_password(),
            "a token and a username or password are both set; keep one");
  const auto& as = config.impersonate;
  refuse_if(as.user.empty() && as != Impersonation(),
            "as-uid, as-groups and as-user-extra need the key \"as\"");
  if (!config.exec) return;
  refuse_if(config.exec->command.empty(), "exec.command is not set");
  refuse_if(
      config.exec->api_version != exec_api_v1 && config.exec->api_version != exec_api_v1beta1,
      "exec.apiVersion must be client.authentication.k8s.io/v1 or client.authentication.k8s.io/v1beta1");
}

}  // namespace

void check_cluster_config(const ClusterConfig& config) {
  check_cluster(config);
  check_user(config);
}

}  // namespace troupe
