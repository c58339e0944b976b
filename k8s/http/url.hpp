#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

struct HostPort {
  std::string host;  ///< An IPv6 address has no brackets.
  std::uint16_t port = 0;

  /// "host:port" or "[::1]:port".
  std::string text() const;
  bool operator==(const HostPort&) const = default;
};

/// Reads "host:port", "[::1]:port" or ":port".
std::optional<HostPort> parse_host_port(std::string_view text);

/// The URL of a server or a proxy.
struct Url {
  std::string scheme;
  HostPort address;
  std::string path;  ///< Escaped, with no slash at its end.
  std::string user;
  std::string password;

  bool tls() const { return scheme == "https"; }
  /// The value of the Host header.
  std::string authority() const;
};

/// An http or https URL; https if it has no scheme. Errors never quote it, as it may hold a password.
Url parse_server_url(std::string_view text);
/// An http, https or socks5 URL; http if it has no scheme.
Url parse_proxy_url(std::string_view text);

/// The 4 or 16 bytes of an IP address, or nothing for a name.
std::string ip_bytes(const std::string& host);
bool is_loopback(const std::string& host);

}  // namespace troupe
