#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include <troupe/k8s/auth/cluster_config.hpp>
#include <troupe/k8s/http/tls.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// What a configuration's data, files and plugin give at one moment.
struct Credentials {
  std::string authorization;  ///< The header's value, or empty.
  TlsSettings tls;
  std::optional<MicroTime> expiry;  ///< Of what a plugin gave.
};

/// From the configuration's data and files. Throws Error, naming the key, if a file is unreadable or empty.
Credentials load_credentials(const ClusterConfig& config);
/// Reads the files again. What cannot be read keeps its value, with a warning in the log.
void reload_files(const ClusterConfig& config, Credentials& credentials);
/// Runs the configuration's plugin, which blocks, and takes what it prints. Errors never quote that.
void run_exec_plugin(const ClusterConfig& config, const StringMap& environment, const std::stop_token& stop,
                     Credentials& credentials);

/// The Authorization header for a token. Throws Error if no header could hold it.
std::string bearer(std::string_view token);
HttpHeaders impersonation_headers(const Impersonation& as);

}  // namespace troupe
