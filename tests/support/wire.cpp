#include "tests/support/wire.hpp"

#include <array>
#include <csignal>
#include <memory>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <netinet/in.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include "tests/support/certificates.hpp"

namespace troupe::test {
namespace {

int new_socket() { return ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

/// Calls `connect` or `bind` with a loopback address.
int at_loopback(int (*call)(int, const sockaddr*, socklen_t), int port) {
  const int fd = new_socket();
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (call(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) return fd;
  ::close(fd);
  throw std::runtime_error("cannot use loopback port " + std::to_string(port));
}

int port_of(int fd) {
  sockaddr_in address{};
  socklen_t size = sizeof(address);
  ::getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

}  // namespace

Wire::Wire(int fd) : fd_(fd) {
  const timeval minute{.tv_sec = 60};
  ::setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &minute, sizeof(minute));
}

Wire Wire::to_port(int port) { return Wire(at_loopback(::connect, port)); }

Wire::~Wire() {
  SSL_free(tls_);
  ::close(fd_);
}

bool Wire::accept_tls(const WireTls& tls) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  SSL_CTX_set_security_level(context.get(), 0);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_VERSION);
  SSL_CTX_set_max_proto_version(context.get(), tls.max_version);
  SSL_CTX_clear_mode(context.get(), SSL_MODE_AUTO_RETRY);
  SSL_CTX_use_certificate(context.get(), read_certificate(tls.certificate.certificate_pem).get());
  SSL_CTX_use_PrivateKey(context.get(), read_key(tls.certificate.key_pem).get());
  if (!tls.client_ca.empty()) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), read_certificate(tls.client_ca).get());
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
  tls_ = SSL_new(context.get());
  SSL_set_fd(tls_, fd_);
  return SSL_accept(tls_) == 1;
}

std::string Wire::server_name() const {
  const char* name = SSL_get_servername(tls_, TLSEXT_NAMETYPE_host_name);
  return name != nullptr ? name : "";
}

std::string Wire::client_name() const {
  std::array<char, 256> name{};
  if (const X509* peer = SSL_get0_peer_certificate(tls_)) {
    X509_NAME_get_text_by_NID(X509_get_subject_name(peer), NID_commonName, name.data(), name.size());
  }
  return name.data();
}

bool Wire::fill() {
  std::array<char, 16384> buffer{};
  errno = 0;
  const auto size = tls_ != nullptr ? SSL_read(tls_, buffer.data(), buffer.size())
                                    : ::recv(fd_, buffer.data(), buffer.size(), 0);
  timed_out_ = errno == EAGAIN;
  if (size > 0) input_.append(buffer.data(), static_cast<std::size_t>(size));
  return size > 0;
}

std::string Wire::read(std::size_t size) {
  while (input_.size() < size && fill()) {
  }
  auto bytes = input_.substr(0, size);
  input_.erase(0, size);
  return bytes;
}

std::string Wire::read_through(std::string_view marker) {
  while (!input_.contains(marker)) {
    if (!fill()) return std::exchange(input_, {});
  }
  return read(input_.find(marker) + marker.size());
}

std::string Wire::read_message() {
  constexpr std::string_view header = "Content-Length: ";
  auto head = read_through("\r\n\r\n");
  if (!head.contains(header)) return head;
  return head + read(std::stoul(head.substr(head.find(header) + header.size())));
}

std::string Wire::read_to_end() {
  auto rest = read(std::string::npos);
  if (timed_out_) throw std::runtime_error("the peer did not close");
  return rest;
}

void Wire::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = tls_ != nullptr ? SSL_write(tls_, bytes.data(), static_cast<int>(bytes.size()))
                                      : ::send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) return;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void Wire::keep_answering(std::string_view body) {
  while (!read_message().empty()) write(ok_reply(body));
}

void Wire::relay_to(int port) {
  auto other = to_port(port);
  const auto pass = [](Wire& from, Wire& to) {
    const bool open = from.fill();
    to.write(std::exchange(from.input_, {}));
    return open;
  };
  std::array<pollfd, 2> ends{{{.fd = fd_, .events = POLLIN}, {.fd = other.fd_, .events = POLLIN}}};
  while (::poll(ends.data(), ends.size(), 60'000) > 0) {
    if (ends[0].revents != 0 && !pass(*this, other)) return;
    if (ends[1].revents != 0 && !pass(other, *this)) return;
  }
}

WireServer::WireServer(Script script)
    : script_(std::move(script)), fd_(at_loopback(::bind, 0)), port_(port_of(fd_)) {
  ::listen(fd_, SOMAXCONN);
  acceptor_ = std::thread([this] { accept_all(); });
}

void WireServer::accept_all() {
  // OpenSSL's writes raise it. Blocked only in these threads, so that one from the product is still fatal.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  for (int fd = 0; (fd = ::accept4(fd_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    scripts_.emplace_back([this, &wire = wires_.emplace_back(fd), number = accepted_++] {
      script_(wire, number);
      ::shutdown(wire.fd(), SHUT_RDWR);
      ++finished_;
    });
  }
}

WireServer::~WireServer() {
  ::shutdown(fd_, SHUT_RDWR);
  acceptor_.join();
  for (const auto& wire : wires_) ::shutdown(wire.fd(), SHUT_RDWR);
  scripts_.clear();
  ::close(fd_);
}

DeadPort::DeadPort() : fd_(at_loopback(::bind, 0)) {}

DeadPort::~DeadPort() { ::close(fd_); }

// Linux drops the SYNs for a listener whose queue is full.
void DeadPort::silence() {
  ::listen(fd_, 0);
  backlog_.emplace_back(at_loopback(::connect, port_of(fd_)));
}

std::string DeadPort::address() const { return "127.0.0.1:" + std::to_string(port_of(fd_)); }

std::string ok_reply(std::string_view body, std::string_view headers) {
  return fmt::format("HTTP/1.1 200 OK\r\n{}Content-Length: {}\r\n\r\n{}", headers, body.size(), body);
}

}  // namespace troupe::test
