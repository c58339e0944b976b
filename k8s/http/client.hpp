#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/k8s/http/live_executor.hpp>
#include <troupe/k8s/http/tls.hpp>
#include <troupe/k8s/http/transport.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {

struct HttpClientOptions {
  Url server;
  std::optional<Url> proxy;
  TlsSettings tls;
  std::string tls_server_name;  ///< Checked in place of the server's host.
  bool compression = true;
  /// If there are any, and no proxy, these IP addresses are dialled in place of the server's.
  std::vector<std::string> addresses;

  Duration dial_timeout = 30s;       ///< For DNS and TCP together.
  Duration handshake_timeout = 10s;  ///< For each of TLS and a proxy's tunnel.
  Duration idle_timeout = 90s;
  std::size_t max_idle_connections = 25;
  std::size_t max_header_bytes = std::size_t{256} << 10;
  /// For a body that is not streamed, before and after inflating.
  std::size_t max_body_bytes = std::size_t{512} << 20;
};

/// HTTP/1.1 to one server over a pool of connections. It never calls back inside `send`.
/// Make it with make_shared: its streams keep it alive. Destroying it fails the requests that are unanswered.
class HttpClient final : public Transport, public std::enable_shared_from_this<HttpClient> {
 public:
  /// Throws Error if the TLS settings are unusable.
  HttpClient(LiveExecutor& executor, HttpClientOptions options);
  ~HttpClient() override;

  Handle send(HttpRequest request, OnResponse on_response) override;
  void close_idle_connections() override;
  /// Closes every connection, also those in use. Throws Error, and changes nothing, if `tls` is unusable.
  void replace_tls(const TlsSettings& tls);

 private:
  class Engine;
  std::shared_ptr<Engine> engine_;
};

}  // namespace troupe
