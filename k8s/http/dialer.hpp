#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <troupe/base/await.hpp>
#include <troupe/k8s/http/client.hpp>
#include <troupe/k8s/http/connection.hpp>

namespace troupe {

/// Makes connections to one server: DNS, TCP, the proxy's tunnel and TLS. Used from one strand.
class Dialer {
 public:
  /// `options` must outlive it. Throws Error if the TLS settings are unusable.
  Dialer(LiveExecutor& executor, std::shared_ptr<Strand> strand, const HttpClientOptions& options);

  Task<std::unique_ptr<Connection>> dial();
  void replace_tls(TlsContext tls) { tls_ = std::move(tls); }
  /// Whether requests go to the proxy with a full URL, which is how HTTP proxies take plain HTTP.
  bool forwards_through_proxy() const;

 private:
  using Addresses = std::vector<SocketAddress>;

  Task<Addresses> resolve(const HostPort& peer);
  Task<std::unique_ptr<Connection>> connect(const HostPort& peer);
  Task<std::unique_ptr<Connection>> connect_through(const Url& proxy);
  Task<> shake_hands(Connection& connection, TlsSession session);

  LiveExecutor& executor_;
  std::shared_ptr<Strand> strand_;
  const HttpClientOptions& options_;
  std::optional<TlsContext> tls_;
  std::optional<TlsContext> proxy_tls_;
  /// Dials share the look-up that is under way, so a name that hangs holds one DNS thread.
  std::shared_ptr<std::vector<Reply<Addresses>>> awaiting_lookup_;
};

}  // namespace troupe
