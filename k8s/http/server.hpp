#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include <troupe/k8s/http/live_executor.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

struct HttpServerOptions {
  std::string address = "127.0.0.1:0";  ///< "HOST:PORT", "[::1]:9", or ":8080" for every interface.
  std::string certificate_pem;          ///< With `key_pem`, turns TLS on.
  std::string key_pem;
  std::string client_ca_pem;  ///< If set, clients must show a certificate that it signed.

  std::size_t max_body_bytes = std::size_t{7} << 20;     ///< More is answered with 413.
  std::size_t max_header_bytes = std::size_t{16} << 10;  ///< More is answered with 431.
  /// One more closes the connection whose peer has kept us waiting longest, so that slow clients cannot keep
  /// others out. It waits only while all are being served.
  std::size_t max_connections = 4096;
  /// Of the bodies that are still coming, on all connections. More closes the oldest of them.
  std::size_t max_unfinished_bytes = std::size_t{64} << 20;
  /// For a handshake, a whole request, or taking one piece of a response.
  Duration slow_client_timeout = 30s;
  Duration idle_timeout = 90s;            ///< Between the requests of a connection.
  std::optional<HttpResponse> too_large;  ///< The answer in place of a plain-text 413.
};

/// Serves HTTP/1.1 until destroyed. Requests reach the handler with `stream` set; a response's stream is sent
/// in chunks. When the peer leaves, the handler's Handle or stream is dropped. A handler's failure is a 500.
class HttpServer {
 public:
  /// Throws Error if it cannot listen, or the certificate is unusable.
  HttpServer(LiveExecutor& executor, HttpServerOptions options, std::shared_ptr<Transport> handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Frees the port and closes every connection. Waits for handler calls that other threads have begun, so
  /// never destroy it from inside one.
  ~HttpServer();

  int port() const;
  /// Connections made from now on get this certificate. Throws Error, and keeps the old one, if it is
  /// unusable.
  void replace_certificate(const std::string& certificate_pem, const std::string& key_pem);

 private:
  class Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace troupe
