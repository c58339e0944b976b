// gRPC as bytes in and bytes out. This is all that the family knows of it, so a test can stand in for it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/base/error.hpp>
#include <troupe/base/executor.hpp>
#include <troupe/base/text.hpp>

namespace troupe::modelmesh {

inline constexpr Duration rpc_timeout = 10s;

/// Those that callers tell apart. Any other of gRPC's may come too.
enum class RpcCode : std::uint8_t {
  ok = 0,
  already_exists = 6,
  failed_precondition = 9,
  internal = 13,
  unavailable = 14
};

struct RpcReply {
  RpcCode code = RpcCode::ok;
  std::string body;  ///< Or, unless the code is `ok`, the error's text.

  /// Throws Error, naming the method, unless the code is `ok`.
  const std::string& value(std::string_view method) const;
};

/// All PEM.
struct RpcTls {
  std::string roots;
  bool system_roots = false;
  std::string certificate;  ///< The client's, if it has one.
  std::string key;

  bool operator==(const RpcTls&) const = default;
};

struct RpcTarget {
  /// One "host:port"; or several "ip:port" of one IP version, which take calls in turn.
  std::vector<std::string> addresses;
  /// What the server's certificate must name, if that is not the host.
  std::string authority;
  std::optional<RpcTls> tls;
  /// Pings, so that a stream on a dead connection ends. The server must allow them.
  bool keep_alive = false;

  bool operator==(const RpcTarget&) const = default;
};

struct RpcRequest {
  std::string method;
  std::string body;
  StringMap metadata;
};

/// Safe on any thread. Callbacks come on any thread, and must not block. Dropping a Handle cancels its call,
/// and none comes after.
class RpcChannel {
 public:
  using OnReply = std::function<void(RpcReply)>;

  virtual ~RpcChannel() = default;
  virtual Handle call(RpcRequest request, OnReply on_reply) = 0;
  /// Sends the one request on a stream that stays open. `on_message` returns whether it wants more.
  virtual Handle stream(RpcRequest request, std::function<bool(const std::string&)> on_message,
                        OnReply on_end) = 0;
};

class RpcNetwork {
 public:
  virtual ~RpcNetwork() = default;
  /// Connects at the first call. Throws Error if the certificates cannot be used.
  virtual std::shared_ptr<RpcChannel> open(const RpcTarget& target) = 0;
};

/// The real one. It starts no thread until a channel is opened.
std::shared_ptr<RpcNetwork> grpc_network();

}  // namespace troupe::modelmesh
