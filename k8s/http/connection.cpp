#include <array>
#include <cerrno>
#include <utility>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <troupe/base/await.hpp>
#include <troupe/k8s/http/connection.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_read_bytes = std::size_t{32} << 10;
/// After this many reads without a wait, other jobs get a turn.
constexpr unsigned reads_per_turn = 16;

}  // namespace

/// Joins OpenSSL to a Connection. OpenSSL's own socket BIO would raise SIGPIPE.
struct SocketBio {
  static Connection& owner(BIO* bio) { return *static_cast<Connection*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* buffer, std::size_t size, std::size_t* moved) {
    auto& connection = owner(bio);
    BIO_clear_retry_flags(bio);
    *moved = connection.receive_raw(buffer, size);
    if (*moved == 0 && connection.socket_error_ == 0 && !connection.socket_ended_) BIO_set_retry_read(bio);
    return *moved > 0 ? 1 : 0;
  }

  static int write(BIO* bio, const char* bytes, std::size_t size, std::size_t* moved) {
    auto& connection = owner(bio);
    BIO_clear_retry_flags(bio);
    *moved = connection.send_raw({bytes, size});
    if (*moved == 0 && connection.socket_error_ == 0) BIO_set_retry_write(bio);
    return *moved > 0 ? 1 : 0;
  }

  static long control(BIO* bio, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && owner(bio).socket_ended_) ? 1 : 0;
  }

  static BIO* make(Connection& connection) {
    static const BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "troupe socket");
      BIO_meth_set_read_ex(made, read);
      BIO_meth_set_write_ex(made, write);
      BIO_meth_set_ctrl(made, control);
      return made;
    }();
    BIO* bio = BIO_new(method);
    if (bio == nullptr) return nullptr;
    BIO_set_data(bio, &connection);
    BIO_set_init(bio, 1);
    return bio;
  }
};

Connection::~Connection() {
  if (!tls_) return;
  if (SSL_is_init_finished(tls_.get()) == 1 && socket_error_ == 0 && !ended_) SSL_shutdown(tls_.get());
  tls_.reset();
  ERR_clear_error();
}

Task<> Connection::start_tls(TlsSession session, Instant deadline) {
  // Such bytes would later pass for ones that TLS had protected.
  if (!input_.empty()) throw Error("data came before the handshake");
  BIO* below = tls_ ? BIO_new(BIO_f_ssl()) : SocketBio::make(*this);
  if (below == nullptr) throw Error(take_tls_error());
  tunnelled_ = tls_ != nullptr;
  if (tls_) BIO_set_ssl(below, tls_.release(), BIO_CLOSE);
  tls_ = std::move(session);
  SSL_set_bio(tls_.get(), below, below);
  while (true) {
    ERR_clear_error();
    const int result = SSL_do_handshake(tls_.get());
    if (result == 1) co_return;
    if (const auto failure = tls_failure(result); !failure.empty()) {
      const auto verdict = SSL_get_verify_result(tls_.get());
      if (verdict == X509_V_OK || SSL_get_verify_mode(tls_.get()) == SSL_VERIFY_NONE) throw Error(failure);
      throw Error(std::string("the certificate is not trusted: ") + X509_verify_cert_error_string(verdict));
    }
    co_await socket_.wait(blocked_on_, deadline);
  }
}

Task<bool> Connection::fill(Instant deadline) {
  if (++reads_since_pause_ > reads_per_turn) {
    reads_since_pause_ = 0;
    co_await sleep_for(Duration::zero());
    if (Instant::clock::now() >= deadline) throw Error("timed out");
  }
  if (drained()) {
    reads_since_pause_ = 0;
    co_await socket_.wait(Socket::Direction::in, deadline);
  }
  while (receive() == 0) {
    if (!read_failure_.empty()) throw Error(read_failure_);
    if (ended_) co_return false;
    reads_since_pause_ = 0;
    co_await socket_.wait(blocked_on_, deadline);
  }
  co_return true;
}

// The outer session of a tunnel may hold bytes that the inner one knows nothing of.
bool Connection::drained() const {
  return socket_drained_ && !ended_ && !tunnelled_ && (!tls_ || SSL_has_pending(tls_.get()) == 0);
}

void Connection::consume(std::size_t size) {
  input_.erase(0, size);
  if (input_.empty()) input_.shrink_to_fit();
}

bool Connection::quiet() {
  if (!input_.empty()) return false;
  // Asking the socket costs a fraction of asking OpenSSL.
  if (char next = 0; drained() && ::recv(socket_.fd(), &next, 1, MSG_PEEK) < 0) return errno == EAGAIN;
  return receive() == 0 && !ended_;
}

Task<> Connection::write(std::string_view bytes, Instant deadline) {
  while (!(bytes = write_some(bytes)).empty()) co_await socket_.wait(blocked_on_, deadline);
}

std::string_view Connection::write_some(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = send(bytes);
    if (sent == 0) break;
    bytes.remove_prefix(sent);
  }
  return bytes;
}

std::size_t Connection::receive_raw(char* buffer, std::size_t size) {
  const auto received = ::recv(socket_.fd(), buffer, size, 0);
  socket_drained_ = received > 0 && std::cmp_less(received, size);
  if (received > 0) return static_cast<std::size_t>(received);
  socket_ended_ = received == 0;
  if (received < 0 && errno != EAGAIN) socket_error_ = errno;
  blocked_on_ = Socket::Direction::in;
  return 0;
}

std::size_t Connection::send_raw(std::string_view bytes) {
  const auto sent = ::send(socket_.fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    bytes_sent_ += static_cast<std::size_t>(sent);
    return static_cast<std::size_t>(sent);
  }
  if (errno != EAGAIN) socket_error_ = errno;
  blocked_on_ = Socket::Direction::out;
  return 0;
}

std::size_t Connection::receive() {
  if (ended_) return 0;
  thread_local std::array<char, max_read_bytes> buffer;
  std::size_t total = 0;
  if (tls_) {
    ERR_clear_error();
    int result = 0;
    do {  // Each call gives one record, and a busy watch sends many small ones.
      result = SSL_read(tls_.get(), buffer.data() + total, static_cast<int>(buffer.size() - total));
      if (result > 0) total += static_cast<std::size_t>(result);
    } while (result > 0 && total < buffer.size() && SSL_has_pending(tls_.get()) == 1);
    if (result <= 0) {
      const bool clean_end = SSL_get_error(tls_.get(), result) == SSL_ERROR_ZERO_RETURN;
      if (!clean_end) read_failure_ = tls_failure(result);
      ended_ = clean_end || !read_failure_.empty();
    }
  } else {
    total = receive_raw(buffer.data(), buffer.size());
    if (total == 0 && socket_error_ != 0) read_failure_ = system_message(socket_error_);
    ended_ = socket_ended_ || !read_failure_.empty();
  }
  input_.append(buffer.data(), total);
  return total;
}

std::size_t Connection::send(std::string_view bytes) {
  if (!tls_) {
    const auto sent = send_raw(bytes);
    if (socket_error_ != 0) throw Error(system_message(socket_error_));
    return sent;
  }
  ERR_clear_error();
  std::size_t sent = 0;
  if (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &sent) == 1) return sent;
  if (const auto failure = tls_failure(0); !failure.empty()) throw Error(failure);
  return 0;
}

std::string Connection::tls_failure(int result) {
  const int error = SSL_get_error(tls_.get(), result);
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return {};
  if (error == SSL_ERROR_SSL) return take_tls_error();
  return socket_error_ != 0 ? system_message(socket_error_) : "the connection was closed";
}

}  // namespace troupe
