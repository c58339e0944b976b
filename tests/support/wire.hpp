// Blocking loopback sockets, for stand-ins that must control every byte. They share no code with the product.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <thread>

#include <openssl/types.h>

#include <troupe/k8s/http/self_signed.hpp>

namespace troupe::test {

struct WireTls {
  Certificate certificate;
  std::string client_ca;  ///< If set, the client must show a certificate that it signed.
  int max_version = 0;
};

/// One end of a connection. A read gives up after a minute.
class Wire {
 public:
  explicit Wire(int fd);
  static Wire to_port(int port);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  bool accept_tls(const WireTls& tls);
  std::string server_name() const;
  /// The common name in the client's certificate.
  std::string client_name() const;

  /// These give less than was asked for, perhaps nothing, once the peer has closed.
  std::string read(std::size_t size);
  std::string read_through(std::string_view marker);
  /// Headers, and a body of the Content-Length.
  std::string read_message();
  /// Throws if the peer stays open for a minute.
  std::string read_to_end();
  void write(std::string_view bytes);
  /// Answers every request with `body` until the peer closes.
  void keep_answering(std::string_view body);
  /// Copies bytes both ways, to a port on loopback, until one side closes.
  void relay_to(int port);
  int fd() const { return fd_; }

 private:
  bool fill();

  int fd_;
  SSL* tls_ = nullptr;
  std::string input_;
  bool timed_out_ = false;
};

/// Listens on 127.0.0.1 and runs `script` on a thread for each connection, numbered from 0.
class WireServer {
 public:
  using Script = std::function<void(Wire& wire, int number)>;

  explicit WireServer(Script script);
  ~WireServer();

  int port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  int accepted() const { return accepted_; }
  /// How many scripts have returned.
  int finished() const { return finished_; }

 private:
  void accept_all();

  Script script_;
  int fd_;
  int port_;
  std::atomic<int> accepted_ = 0;
  std::atomic<int> finished_ = 0;
  std::list<Wire> wires_;
  std::list<std::jthread> scripts_;
  std::thread acceptor_;
};

/// Holds a port on 127.0.0.1 that refuses connections, or, once silenced, never answers them.
class DeadPort {
 public:
  DeadPort();
  DeadPort(const DeadPort&) = delete;
  DeadPort& operator=(const DeadPort&) = delete;
  ~DeadPort();

  void silence();
  std::string address() const;

 private:
  int fd_;
  std::list<Wire> backlog_;
};

/// A 200 response. Each of `headers` ends in CRLF.
std::string ok_reply(std::string_view body, std::string_view headers = {});

}  // namespace troupe::test
