#include <array>
#include <cerrno>
#include <cstring>
#include <optional>
#include <system_error>

#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <troupe/base/await.hpp>
#include <troupe/k8s/http/event_loop.hpp>
#include <troupe/k8s/http/socket.hpp>

namespace troupe {
namespace {

using Descriptor = boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;

/// An Asio wait outlives the coroutine that began it and serves the next one. So handing an idle connection
/// to a request costs no system call.
class Waiter {
 public:
  /// Returns whether an Asio wait must be started.
  bool set(const Reply<bool>& reply) {
    const std::scoped_lock lock(mutex_);
    return !std::exchange(reply_, reply).has_value();
  }
  void wake() {
    std::unique_lock lock(mutex_);
    const auto reply = std::exchange(reply_, std::nullopt);
    lock.unlock();
    if (reply) (*reply)(true);
  }

 private:
  std::mutex mutex_;
  std::optional<Reply<bool>> reply_;
};

}  // namespace

std::string system_message(int code) { return std::system_category().message(code); }

std::vector<SocketAddress> resolve_host(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first); code != 0) {
    throw Error("cannot resolve " + host + ": " + gai_strerror(code));
  }
  const Handle release([first] { freeaddrinfo(first); });
  std::vector<SocketAddress> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    auto& address = addresses.emplace_back();
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    address.size = entry->ai_addrlen;
  }
  return addresses;
}

std::string numeric_host(const sockaddr& address) {
  std::array<char, NI_MAXHOST> text{};
  const socklen_t size = address.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  return getnameinfo(&address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0 ? text.data()
                                                                                                : "";
}

struct Socket::State {
  LiveExecutor& executor;
  Descriptor descriptor;
  std::shared_ptr<Waiter> reader = std::make_shared<Waiter>();
  std::shared_ptr<Waiter> writer = std::make_shared<Waiter>();
};

Socket::Socket(LiveExecutor& executor, int fd) {
  Handle close_on_failure([fd] { ::close(fd); });
  state_ = std::make_unique<State>(executor, Descriptor(executor.loop().io().get_executor()));
  state_->descriptor.assign(fd);
  close_on_failure.detach();
}

Socket Socket::open(LiveExecutor& executor, int family) {
  const int fd = ::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) throw Error(system_message(errno));
  return {executor, fd};
}

Socket::Socket(Socket&&) noexcept = default;
Socket::~Socket() = default;

int Socket::fd() const { return state_->descriptor.native_handle(); }

// A sandboxed kernel may lack an option; the socket works without it.
void Socket::set_option(int level, int name, int value) const {
  ::setsockopt(fd(), level, name, &value, sizeof(value));
}

void Socket::tune_for_http() const {
  set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set_option(IPPROTO_TCP, TCP_KEEPCNT, 3);
  // Keep-alive is off while sent data waits for its acknowledgement; this covers that case.
  set_option(IPPROTO_TCP, TCP_USER_TIMEOUT, 45'000);
}

Task<> Socket::wait(Direction direction, Instant deadline) {
  const bool ready = co_await wait_for<bool>([&](const Reply<bool>& reply) {
    const bool in = direction == Direction::in;
    const auto& waiter = in ? state_->reader : state_->writer;
    if (waiter->set(reply)) {
      state_->descriptor.async_wait(
          in ? Descriptor::wait_read : Descriptor::wait_write,
          [waiter, &loop = state_->executor.loop()](const boost::system::error_code&) {
            loop.run_turn([waiter] { waiter->wake(); });
          });
    }
    if (deadline == no_deadline) return Handle();
    return state_->executor.after(deadline - state_->executor.now(), [reply] { reply(false); });
  });
  if (!ready) throw Error("timed out");
}

Task<> Socket::connect(SocketAddress address, Instant deadline) {
  // Called again, connect gives the outcome of the first call.
  while (::connect(fd(), address.get(), address.size) != 0 && errno != EISCONN) {
    if (errno != EINPROGRESS && errno != EALREADY) throw Error(system_message(errno));
    co_await wait(Direction::out, deadline);
  }
}

}  // namespace troupe
