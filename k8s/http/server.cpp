#include <algorithm>
#include <cerrno>
#include <unordered_set>

#include <netinet/in.h>

#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/http/server_session.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {
namespace {

Socket listen_at(LiveExecutor& executor, SocketAddress address) {
  auto socket = Socket::open(executor, address.family());
  socket.set_option(SOL_SOCKET, SO_REUSEADDR, 1);
  if (address.family() == AF_INET6) socket.set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (::bind(socket.fd(), address.get(), address.size) != 0 || ::listen(socket.fd(), SOMAXCONN) != 0) {
    throw Error(system_message(errno));
  }
  return socket;
}

bool has_ipv6(LiveExecutor& executor) {
  try {
    return Socket::open(executor, AF_INET6).fd() >= 0;
  } catch (const Error&) {
    return false;
  }
}

Socket listen_at(LiveExecutor& executor, const std::string& text) {
  try {
    auto address = parse_host_port(text);
    if (!address) throw Error(ErrorKind::usage, "expected HOST:PORT, [IPV6]:PORT or :PORT");
    if (address->host.empty()) address->host = has_ipv6(executor) ? "::" : "0.0.0.0";
    const auto found = resolve_host(address->host, address->port);
    // As in Go, "localhost" means 127.0.0.1.
    const auto ipv4 = std::ranges::find(found, AF_INET, &SocketAddress::family);
    return listen_at(executor, ipv4 != found.end() ? *ipv4 : found.front());
  } catch (const Error& error) {
    throw error.during("cannot listen on " + text);
  }
}

int local_port(const Socket& socket) {
  SocketAddress address;
  ::getsockname(socket.fd(), address.get(), &address.size);
  return ntohs(address.family() == AF_INET ? reinterpret_cast<sockaddr_in*>(address.get())->sin_port
                                           : reinterpret_cast<sockaddr_in6*>(address.get())->sin6_port);
}

}  // namespace

class HttpServer::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(LiveExecutor& executor, HttpServerOptions options, std::shared_ptr<Transport> handler)
      : executor_(executor),
        strand_(make_strand(executor)),
        options_(std::make_shared<const HttpServerOptions>(std::move(options))),
        socket_(listen_at(executor, options_->address)),
        port_(local_port(*socket_)),
        handler_(std::move(handler)) {
    if (!options_->certificate_pem.empty() || !options_->key_pem.empty() ||
        !options_->client_ca_pem.empty()) {
      use_certificate(options_->certificate_pem, options_->key_pem);
    }
  }

  int port() const { return port_; }

  void use_certificate(const std::string& certificate, const std::string& key) {
    auto tls =
        TlsContext::for_server({.ca = options_->client_ca_pem, .certificate = certificate, .key = key});
    const std::scoped_lock lock(mutex_);
    tls_ = std::move(tls);
  }

  void start() {
    strand_->post([self = shared_from_this(), fd = socket_->fd()] {
      self->accepting_ = Fiber(self->strand_, self->accept_all(fd));
    });
  }

  void stop() {
    std::unique_lock lock(mutex_);
    const auto handler = std::exchange(handler_, nullptr);
    const auto sessions = std::exchange(sessions_, {});
    lock.unlock();
    // Frees the port now, though the socket itself is closed on the strand.
    ::shutdown(socket_->fd(), SHUT_RDWR);
    for (const auto& session : sessions) session->stop();
    strand_->post([self = shared_from_this()] {
      self->accepting_.cancel();
      self->socket_.reset();
    });
  }

 private:
  Task<> accept_all(int listening) {
    while (true) {
      co_await socket_->wait(Socket::Direction::in, no_deadline);
      const auto accepted = co_await attempt(accept_one(listening));
      if (accepted) continue;
      log::warn("cannot accept a connection",
                {{"address", options_->address}, {"error", accepted.error().what()}});
      co_await sleep_for(1s);  // Out of file descriptors, most likely.
    }
  }

  Task<> accept_one(int listening) {
    const int fd = ::accept4(listening, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    // EINVAL is from stop().
    if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED || errno == EINVAL)) co_return;
    if (fd < 0) throw Error(system_message(errno));
    Socket socket(executor_, fd);
    socket.tune_for_http();
    while (is_full() && !close_slowest([](const ServerSession&) { return true; })) co_await sleep_for(10ms);
    serve(std::move(socket));
  }

  void serve(Socket socket) {
    const std::scoped_lock lock(mutex_);
    if (!handler_) return;
    auto tls = tls_ ? tls_->server_session() : nullptr;
    const auto session = std::make_shared<ServerSession>(executor_, options_, handler_, std::move(socket));
    sessions_.insert(session);
    // `on_end` keeps this alive for as long as the session runs.
    session->start(
        std::move(tls),
        [self = shared_from_this(), session] {
          const std::scoped_lock held(self->mutex_);
          self->sessions_.erase(session);
        },
        [this] { limit_unfinished_bodies(); });
  }

  bool is_full() {
    const std::scoped_lock lock(mutex_);
    return sessions_.size() >= options_->max_connections;
  }

  void limit_unfinished_bodies() {
    std::size_t total = 0;
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& session : sessions_) total += session->unfinished_bytes();
    }
    if (total > options_->max_unfinished_bytes)
      close_slowest([](const ServerSession& session) { return session.unfinished_bytes() > 0; });
  }

  /// Returns false if no such session waits for its peer.
  bool close_slowest(bool (*eligible)(const ServerSession&)) {
    std::shared_ptr<ServerSession> slowest;
    auto earliest = no_deadline;
    const std::scoped_lock lock(mutex_);
    for (const auto& session : sessions_) {
      const auto since = session->waiting_since();
      if (since >= earliest || !eligible(*session)) continue;
      slowest = session;
      earliest = since;
    }
    if (!slowest) return false;
    slowest->stop();
    sessions_.erase(slowest);
    log::debug("closed a slow client's connection to make room", {{"address", options_->address}});
    return true;
  }

  LiveExecutor& executor_;
  std::shared_ptr<Strand> strand_;
  std::shared_ptr<const HttpServerOptions> options_;
  std::optional<Socket> socket_;
  int port_;
  Fiber accepting_;

  std::mutex mutex_;
  std::shared_ptr<Transport> handler_;  ///< Null once stopped.
  std::optional<TlsContext> tls_;
  std::unordered_set<std::shared_ptr<ServerSession>> sessions_;
};

HttpServer::HttpServer(LiveExecutor& executor, HttpServerOptions options,
                       std::shared_ptr<Transport> handler) {
  if (!handler) throw Error("an HTTP server needs a handler");
  listener_ = std::make_shared<Listener>(executor, std::move(options), std::move(handler));
  listener_->start();
}

HttpServer::~HttpServer() { listener_->stop(); }

int HttpServer::port() const { return listener_->port(); }

void HttpServer::replace_certificate(const std::string& certificate_pem, const std::string& key_pem) {
  listener_->use_certificate(certificate_pem, key_pem);
}

}  // namespace troupe
