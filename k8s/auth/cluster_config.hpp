#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>

namespace troupe {

/// Whom to act as, in place of the user that the credentials name.
struct Impersonation {
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;

  bool operator==(const Impersonation&) const = default;
};

inline constexpr std::string_view exec_api_v1 = "client.authentication.k8s.io/v1";
inline constexpr std::string_view exec_api_v1beta1 = "client.authentication.k8s.io/v1beta1";

/// A program that prints credentials: a kubeconfig's `exec`.
struct ExecConfig {
  enum class Interactive : std::uint8_t { never, if_available, always };

  std::string api_version{exec_api_v1};
  std::string command;  ///< Searched in PATH unless it holds a slash.
  std::vector<std::string> args;
  StringMap env;
  std::string install_hint;
  Interactive interactive = Interactive::never;
  bool provide_cluster_info = false;
  std::string cluster_extension;  ///< JSON for `spec.cluster.config`, or empty.
  Duration time_limit = 1min;

  bool operator==(const ExecConfig&) const = default;
};

/// How to reach one server and prove who we are. Holds credentials: never log it.
/// Each `_data` field is plain PEM, and excludes its `_file` twin.
struct ClusterConfig {
  std::string server;  ///< A URL, perhaps with a path prefix.
  std::string default_namespace = "default";
  std::string token;
  std::filesystem::path token_file;  ///< Wins over `token`.

  std::filesystem::path ca_file;  ///< With no CA, the system's roots are trusted.
  std::string ca_data;
  std::string tls_server_name;
  bool insecure_skip_tls_verify = false;
  std::string proxy_url;  ///< Replaces the environment's proxy settings.
  bool disable_compression = false;
  std::size_t max_reply_bytes = std::size_t{512} << 20;  ///< Of a body that is not streamed.

  std::filesystem::path certificate_file;
  std::string certificate_data;
  std::filesystem::path key_file;
  std::string key_data;
  std::string username;
  std::string password;
  std::optional<ExecConfig> exec;  ///< Unused if there is a token, a password or a certificate.
  Impersonation impersonate;

  /// If there are any, these IP addresses are dialled and the server's name is not looked up.
  std::vector<std::string> addresses;

  bool has_token() const { return !token.empty() || !token_file.empty(); }
  bool has_password() const { return !username.empty() || !password.empty(); }
  bool has_certificate() const { return !certificate_data.empty() || !certificate_file.empty(); }

  bool operator==(const ClusterConfig&) const = default;
};

/// Throws Error, naming the kubeconfig keys, if settings are malformed or contradict each other.
void check_cluster_config(const ClusterConfig& config);

}  // namespace troupe
