#include <algorithm>
#include <cerrno>
#include <unordered_set>

#include <netinet/in.h>

#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/semaphore.hpp>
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
        slots_(options_->max_connections),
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
      auto slot = co_await slots_.acquire();
      co_await socket_->wait(Socket::Direction::in, no_deadline);
      const auto accepted = accept_one(listening, std::move(slot));
      if (accepted) continue;
      log::warn("cannot accept a connection",
                {{"address", options_->address}, {"error", accepted.error().what()}});
      co_await sleep_for(1s);  // Out of file descriptors, most likely.
    }
  }

  Result<void> accept_one(int listening, Handle slot) try {
    const std::scoped_lock lock(mutex_);
    if (!handler_) return {};
    const int fd = ::accept4(listening, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return {};
    if (fd < 0) throw Error(system_message(errno));
    Socket socket(executor_, fd);
    socket.tune_for_http();
    auto tls = tls_ ? tls_->server_session() : nullptr;
    const auto session = std::make_shared<ServerSession>(executor_, options_, handler_, std::move(socket));
    sessions_.insert(session);
    session->start(std::move(tls), [self = shared_from_this(), session, slot = std::move(slot)] {
      const std::scoped_lock held(self->mutex_);
      self->sessions_.erase(session);
    });
    return {};
  } catch (...) {
    return std::unexpected(current_error());
  }

  LiveExecutor& executor_;
  std::shared_ptr<Strand> strand_;
  std::shared_ptr<const HttpServerOptions> options_;
  std::optional<Socket> socket_;
  int port_;
  Semaphore slots_;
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
