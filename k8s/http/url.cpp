#include <array>

#include <arpa/inet.h>
#include <boost/url/parse.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {
namespace {

std::uint16_t default_port(std::string_view scheme) {
  if (scheme == "https") return 443;
  return scheme == "http" ? 80 : 1080;
}

std::string bracketed(const std::string& host) { return host.contains(':') ? "[" + host + "]" : host; }

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

Url parse_url(std::string_view text, const std::string& default_scheme) {
  std::string full(trim(text));
  if (!full.contains("://")) full = default_scheme + "://" + full;
  const auto parsed = boost::urls::parse_uri(full);
  if (!parsed) throw Error("is not a valid URL");
  Url url{.scheme = to_lower(std::string(parsed->scheme())),
          .path = std::string(parsed->encoded_path()),
          .user = parsed->user(),
          .password = parsed->password()};
  url.address.host = to_lower(without_brackets(std::string(parsed->encoded_host())));
  if (url.address.host.empty()) throw Error("has no host");
  const auto port = parsed->port().empty() ? default_port(url.scheme)
                                           : parse_number<std::uint16_t>(std::string(parsed->port()));
  // Boost 1.81 ends a port at its first letter, and takes the rest for the path.
  const bool has_letters = !url.path.empty() && !url.path.starts_with('/');
  if (!port || *port == 0 || has_letters) throw Error("has a port that is not from 1 to 65535");
  url.address.port = *port;
  if (parsed->has_query() || parsed->has_fragment()) throw Error("must not have a query or a fragment");
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

}  // namespace

std::string HostPort::text() const { return bracketed(host) + ":" + std::to_string(port); }

std::optional<HostPort> parse_host_port(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto host = text.substr(0, colon);
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!port || (host.contains(':') && host == without_brackets(host))) return std::nullopt;
  return HostPort{std::string(without_brackets(host)), *port};
}

std::string Url::authority() const {
  return address.port == default_port(scheme) ? bracketed(address.host) : address.text();
}

Url parse_server_url(std::string_view text) {
  auto url = parse_url(text, "https");
  if (url.scheme != "http" && url.scheme != "https") throw Error("must start with https:// or http://");
  if (!url.user.empty() || !url.password.empty()) throw Error("must not hold a user name or a password");
  return url;
}

Url parse_proxy_url(std::string_view text) {
  auto url = parse_url(text, "http");
  if (url.scheme == "socks5h") url.scheme = "socks5";  // The proxy resolves names either way.
  if (url.scheme != "http" && url.scheme != "https" && url.scheme != "socks5") {
    throw Error("must start with http://, https:// or socks5://");
  }
  return url;
}

std::string ip_bytes(const std::string& host) {
  std::array<char, 16> bytes{};
  if (inet_pton(AF_INET, host.c_str(), bytes.data()) == 1) return {bytes.data(), 4};
  if (inet_pton(AF_INET6, host.c_str(), bytes.data()) == 1) return {bytes.data(), 16};
  return {};
}

bool is_loopback(const std::string& host) {
  const auto bytes = ip_bytes(host);
  return host == "localhost" || (bytes.size() == 4 && bytes[0] == 127) || bytes == ip_bytes("::1");
}

}  // namespace troupe
