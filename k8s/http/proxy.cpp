#include <algorithm>

#include <fmt/format.h>

#include <troupe/base/parse_number.hpp>
#include <troupe/k8s/http/connection.hpp>
#include <troupe/k8s/http/message.hpp>
#include <troupe/k8s/http/proxy.hpp>

namespace troupe {
namespace {

std::string_view setting(const StringMap& environment, const std::string& name) {
  for (const auto& spelling : {name, to_lower(name)}) {
    const auto found = environment.find(spelling);
    if (found != environment.end() && !found->second.empty()) return found->second;
  }
  return {};
}

bool in_network(const std::string& ip, std::string_view cidr) {
  const auto slash = cidr.find('/');
  const auto network = ip_bytes(std::string(cidr.substr(0, slash)));
  const auto bits = parse_number<std::size_t>(cidr.substr(slash + 1));
  if (!bits || ip.empty() || ip.size() != network.size() || *bits > ip.size() * 8) return false;
  for (std::size_t bit = 0; bit < *bits; ++bit) {
    if (((ip[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

/// Whether one entry of NO_PROXY covers the server.
bool exempts(std::string_view entry, const HostPort& server) {
  if (entry == "*") return true;
  const auto ip = ip_bytes(server.host);
  if (entry.contains('/')) return in_network(ip, entry);
  auto pattern = parse_host_port(entry).value_or(HostPort{std::string(entry), server.port});
  if (pattern.host.empty() || pattern.port != server.port) return false;
  if (!ip.empty()) return ip == ip_bytes(pattern.host);
  if (pattern.host.starts_with("*.")) pattern.host.erase(0, 1);
  if (pattern.host.starts_with('.')) return server.host.ends_with(pattern.host);
  return server.host == pattern.host || server.host.ends_with("." + pattern.host);
}

Task<> open_http_tunnel(Connection& connection, const Url& proxy, const HostPort& target, Instant deadline) {
  std::string request = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", target.text());
  if (const auto authorization = proxy_authorization(proxy); !authorization.empty()) {
    append_header(request, "Proxy-Authorization", authorization);
  }
  co_await connection.write(request + "\r\n", deadline);
  MessageReader reply(MessageReader::Expect::response_without_body, std::size_t{64} << 10);
  co_await reply.read_head(connection, deadline);
  const int status = reply.head().status;
  if (status / 100 != 2)
    throw Error(fmt::format("CONNECT was answered with {} {}", status, reason_phrase(status)));
}

// SOCKS5 is RFC 1928; its passwords are RFC 1929.
namespace socks {

constexpr char version = 5;
constexpr char anonymous = 0;
constexpr char with_password = 2;
constexpr char password_version = 1;
constexpr char connect = 1;
constexpr char ipv4 = 1;
constexpr char name = 3;
constexpr char ipv6 = 4;

Task<std::string> receive(Connection& connection, std::size_t size, Instant deadline) {
  while (connection.input().size() < size) {
    if (!co_await connection.fill(deadline)) throw Error("the connection was closed");
  }
  std::string bytes(connection.input().substr(0, size));
  connection.consume(size);
  co_return bytes;
}

std::string counted(const std::string& text) {
  if (text.size() > 255) throw Error("SOCKS5 allows 255 bytes for a host, a user or a password");
  return static_cast<char>(text.size()) + text;
}

Task<> log_in(Connection& connection, const Url& proxy, Instant deadline) {
  const auto methods = proxy.user.empty() ? std::string{anonymous} : std::string{anonymous, with_password};
  co_await connection.write(version + counted(methods), deadline);
  const auto choice = co_await receive(connection, 2, deadline);
  if (choice[0] != version) throw Error("the answer is not SOCKS5");
  if (!methods.contains(choice[1])) throw Error("it wants credentials that the proxy's URL does not give");
  if (choice[1] == anonymous) co_return;
  co_await connection.write(password_version + counted(proxy.user) + counted(proxy.password), deadline);
  const auto verdict = co_await receive(connection, 2, deadline);
  if (verdict[1] != 0) throw Error("it refused the user name and password");
}

Task<> open_tunnel(Connection& connection, const Url& proxy, const HostPort& target, Instant deadline) {
  co_await log_in(connection, proxy, deadline);
  std::string request{version, connect, 0};
  const auto ip = ip_bytes(target.host);
  request += ip.empty() ? name + counted(target.host) : (ip.size() == 4 ? ipv4 : ipv6) + ip;
  request += {static_cast<char>(target.port >> 8), static_cast<char>(target.port & 0xff)};
  co_await connection.write(request, deadline);

  const auto reply = co_await receive(connection, 4, deadline);
  if (reply[1] != 0) throw Error(fmt::format("it could not connect (SOCKS5 code {:d})", reply[1]));
  std::size_t address_size = reply[3] == ipv4 ? 4 : 16;
  if (reply[3] == name)
    address_size = static_cast<unsigned char>((co_await receive(connection, 1, deadline))[0]);
  co_await receive(connection, address_size + 2, deadline);
}

}  // namespace socks
}  // namespace

std::optional<Url> proxy_from_environment(const Url& server, const StringMap& environment) {
  const std::string variable = server.tls() ? "HTTPS_PROXY" : "HTTP_PROXY";
  const auto proxy = setting(environment, variable);
  if (proxy.empty() || is_loopback(server.address.host)) return std::nullopt;
  const auto covers_server = [&](std::string_view entry) {
    return exempts(to_lower(trim(entry)), server.address);
  };
  if (std::ranges::any_of(split(setting(environment, "NO_PROXY"), ','), covers_server)) return std::nullopt;
  try {
    return parse_proxy_url(proxy);
  } catch (const Error& error) {
    throw Error(variable + " " + error.what());
  }
}

std::string proxy_authorization(const Url& proxy) {
  return proxy.user.empty() ? "" : "Basic " + base64_encode(proxy.user + ":" + proxy.password);
}

Task<> open_tunnel(Connection& connection, const Url& proxy, const HostPort& target, Instant deadline) {
  return proxy.scheme == "socks5" ? socks::open_tunnel(connection, proxy, target, deadline)
                                  : open_http_tunnel(connection, proxy, target, deadline);
}

}  // namespace troupe
