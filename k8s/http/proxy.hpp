#pragma once

#include <optional>
#include <string>

#include <troupe/base/task.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {

class Connection;

/// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for a server. Throws Error if it is malformed.
std::optional<Url> proxy_from_environment(const Url& server, const StringMap& environment);

/// The value of the Proxy-Authorization header; empty if the URL names no user.
std::string proxy_authorization(const Url& proxy);

/// Asks the proxy at the other end of `connection` to join it to `target`, by CONNECT or SOCKS5.
Task<> open_tunnel(Connection& connection, const Url& proxy, const HostPort& target, Instant deadline);

}  // namespace troupe
