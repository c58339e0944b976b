#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <sys/socket.h>

#include <troupe/base/task.hpp>
#include <troupe/k8s/http/live_executor.hpp>

namespace troupe {

inline constexpr Instant no_deadline = Instant::max();

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  int family() const { return storage.ss_family; }
};

/// The addresses of a host, at least one. Blocks unless the host is an IP address. Throws Error.
std::vector<SocketAddress> resolve_host(const std::string& host, std::uint16_t port);

/// Such as "127.0.0.1" or "::1". Empty unless it is an IP address.
std::string numeric_host(const sockaddr& address);

/// What an `errno` value means.
std::string system_message(int code);

/// Owns a non-blocking TCP socket. One coroutine may wait in each direction; all of them on one strand.
class Socket {
 public:
  enum class Direction : std::uint8_t { in, out };

  Socket(LiveExecutor& executor, int fd);
  /// A new, unconnected socket. Throws Error.
  static Socket open(LiveExecutor& executor, int family);
  Socket(Socket&&) noexcept;
  ~Socket();

  int fd() const;
  void set_option(int level, int name, int value) const;
  /// Sends small writes at once, and has the kernel give up on a peer that has been gone for 45 seconds.
  void tune_for_http() const;

  /// May also return when nothing is ready. Throws Error at the deadline.
  Task<> wait(Direction direction, Instant deadline);
  Task<> connect(SocketAddress address, Instant deadline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace troupe
