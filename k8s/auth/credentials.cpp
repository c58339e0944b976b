#include <troupe/base/log.hpp>
#include <troupe/k8s/auth/credentials.hpp>
#include <troupe/k8s/http/message.hpp>

namespace troupe {
namespace {

/// Reads each file that the configuration names into `credentials`; calls `on_error` for one that fails.
template <class OnError>
void read_files(const ClusterConfig& config, Credentials& credentials, OnError on_error) {
  const auto read = [&](const char* key, const std::filesystem::path& file, std::string& into, auto convert) {
    if (file.empty()) return;
    try {
      const auto content = read_file(file);
      constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
      std::string_view text = content;
      if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
      if (text.contains('\0')) throw Error(file.string() + " is not plain text; save it as UTF-8");
      if (trim(text).empty()) throw Error(file.string() + " is empty");
      into = convert(text);
    } catch (const Error& error) {
      on_error(error.during(key), into);
    }
  };
  read("tokenFile", config.token_file, credentials.authorization, bearer);
  read("certificate-authority", config.ca_file, credentials.tls.ca, std::identity());
  read("client-certificate", config.certificate_file, credentials.tls.certificate, std::identity());
  read("client-key", config.key_file, credentials.tls.key, std::identity());
}

void warn_of(const Error& error) {
  log::warn("cannot read a credential's file; keeping the last value", {{"error", error.what()}});
}

}  // namespace

std::string bearer(std::string_view token) {
  if (!is_header_value(trim(token))) throw Error("the token holds a line break or another control character");
  return "Bearer " + std::string(trim(token));
}

Credentials load_credentials(const ClusterConfig& config) {
  Credentials credentials{.tls = {.ca = config.ca_data,
                                  .certificate = config.certificate_data,
                                  .key = config.key_data,
                                  .insecure = config.insecure_skip_tls_verify}};
  if (!config.token.empty()) credentials.authorization = bearer(config.token);
  if (config.has_password()) {
    credentials.authorization = "Basic " + base64_encode(config.username + ":" + config.password);
  }
  read_files(config, credentials, [](const Error& error, const std::string& fallback) {
    if (fallback.empty()) throw Error(error);
    warn_of(error);
  });
  return credentials;
}

void reload_files(const ClusterConfig& config, Credentials& credentials) {
  read_files(config, credentials, [](const Error& error, const std::string& /*kept*/) { warn_of(error); });
}

HttpHeaders impersonation_headers(const Impersonation& as) {
  HttpHeaders headers;
  if (!as.user.empty()) headers.emplace_back("Impersonate-User", as.user);
  if (!as.uid.empty()) headers.emplace_back("Impersonate-Uid", as.uid);
  for (const auto& group : as.groups) headers.emplace_back("Impersonate-Group", group);
  for (const auto& [key, values] : as.extra) {
    for (const auto& value : values) headers.emplace_back("Impersonate-Extra-" + url_escape(key), value);
  }
  for (const auto& [name, value] : headers) {
    if (!is_header_value(value)) throw Error("the value for " + name + " holds a control character");
  }
  return headers;
}

}  // namespace troupe
