#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <troupe/k8s/http/socket.hpp>
#include <troupe/k8s/http/tls.hpp>

namespace troupe {

/// A byte stream over a socket, plain or in TLS, used from one strand. Failures are thrown as Error.
///
/// OpenSSL works straight on the non-blocking socket, and bytes are read only once they are there. So a
/// waiting connection holds no buffer, where Asio's TLS stream would hold about 70 KB.
class Connection {
 public:
  explicit Connection(Socket socket) : socket_(std::move(socket)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Shakes hands. A second call nests a session in the first, for a tunnel through an https proxy.
  Task<> start_tls(TlsSession session, Instant deadline);

  /// Adds to input(). False at the end of the stream.
  Task<bool> fill(Instant deadline);
  std::string_view input() const { return input_; }
  void consume(std::size_t size);
  /// Whether it is open and has nothing to read, as an idle connection should.
  bool quiet();

  Task<> write(std::string_view bytes, Instant deadline);
  /// Sends what it can without waiting, and returns the rest.
  std::string_view write_some(std::string_view bytes);
  /// How much has been handed to the kernel, which tells whether a failed request may have been sent.
  std::uint64_t bytes_sent() const { return bytes_sent_; }
  const Socket& socket() const { return socket_; }

 private:
  friend struct SocketBio;

  /// These return how many bytes they moved; with none, the socket is blocked, ended or broken.
  std::size_t receive_raw(char* buffer, std::size_t size);
  std::size_t send_raw(std::string_view bytes);
  std::size_t receive();
  std::size_t send(std::string_view bytes);

  /// Nothing more had come when it was last read, so the next read should wait first.
  bool drained() const;

  /// Why an OpenSSL call made no progress; empty if it only has to wait.
  std::string tls_failure(int result);

  Socket socket_;
  TlsSession tls_;
  std::string input_;
  std::string read_failure_;
  std::uint64_t bytes_sent_ = 0;
  int socket_error_ = 0;
  unsigned reads_since_pause_ = 0;
  Socket::Direction blocked_on_ = Socket::Direction::in;
  bool socket_drained_ = false;
  bool tunnelled_ = false;
  bool socket_ended_ = false;
  bool ended_ = false;
};

}  // namespace troupe
