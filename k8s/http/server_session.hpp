#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <troupe/k8s/http/connection.hpp>
#include <troupe/k8s/http/message.hpp>
#include <troupe/k8s/http/server.hpp>

namespace troupe {

/// Serves the requests of one connection, on a strand of its own.
class ServerSession : public std::enable_shared_from_this<ServerSession> {
 public:
  ServerSession(Executor& executor, std::shared_ptr<const HttpServerOptions> options,
                std::shared_ptr<Transport> handler, Socket socket);

  /// `tls` may be null. `on_end` runs once the connection is closed, and `on_large_body` as such a one grows.
  void start(TlsSession tls, Job on_end, std::function<void()> on_large_body);
  /// From any thread. When it returns, the session holds nothing of the handler's, and is about to close.
  void stop();

  /// From any thread. Since when only the peer has held it up; `no_deadline` while the handler does.
  Instant waiting_since() const { return waiting_since_; }
  /// From any thread. What has come of a large body that is not yet whole.
  std::size_t unfinished_bytes() const { return unfinished_bytes_; }

 private:
  Task<> run(TlsSession tls);
  /// Returns whether the connection can take another request.
  Task<bool> serve_request();
  Task<HttpRequest> read_request(MessageReader& reader);
  Task<std::string> read_body(MessageReader& reader, Instant limit);
  Task<> refuse(const Error& error);
  Task<HttpResponse> ask_handler(HttpRequest request);
  Task<> write_stream(bool chunked);
  Task<> write(std::string_view bytes);
  Task<> stop_when_peer_leaves();
  Instant deadline() const;
  void begin_waiting_for_peer();
  void drop_handler_work();

  std::shared_ptr<Strand> strand_;
  std::shared_ptr<const HttpServerOptions> options_;
  std::optional<Connection> connection_;
  Job on_end_;
  std::function<void()> on_large_body_;
  std::atomic<Instant> waiting_since_;
  std::atomic<std::size_t> unfinished_bytes_ = 0;

  std::mutex handler_mutex_;  ///< Held during every call into the handler.
  std::shared_ptr<Transport> handler_;
  Handle handling_;
  std::shared_ptr<BodyStream> stream_;

  Fiber fiber_;
};

}  // namespace troupe
