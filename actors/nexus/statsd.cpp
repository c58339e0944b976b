#include <cstring>

#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/statsd.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/log.hpp>

namespace troupe::nexus {
namespace {

/// Unconnected, so that the agent may start later, or start again.
class DatagramSocket {
 public:
  explicit DatagramSocket(std::string_view url) {
    if (url.starts_with("unix://") || url.starts_with("unixgram://")) {
      use_path(url.substr(url.find("://") + 3));
    } else {
      use_host(url.starts_with("udp://") ? url.substr(6) : url);
    }
    descriptor_ = socket(address_.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor_ < 0) throw Error("cannot open a socket");
  }
  DatagramSocket(const DatagramSocket&) = delete;
  DatagramSocket& operator=(const DatagramSocket&) = delete;
  ~DatagramSocket() { close(descriptor_); }

  void send(std::string_view text) const {
    sendto(descriptor_, text.data(), text.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address_),
           length_);
  }

 private:
  void use_path(std::string_view path) {
    sockaddr_un local{.sun_family = AF_UNIX};
    if (path.size() >= sizeof local.sun_path) throw Error("the socket's path is too long");
    path.copy(local.sun_path, path.size());
    length_ = sizeof local;
    std::memcpy(&address_, &local, length_);
  }

  void use_host(std::string_view host) {
    std::string port = "8125";
    if (const auto colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
      port = host.substr(colon + 1);
      host = host.substr(0, colon);
    }
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    const addrinfo hints{.ai_socktype = SOCK_DGRAM};
    addrinfo* found = nullptr;
    if (const int problem = getaddrinfo(std::string(host).c_str(), port.c_str(), &hints, &found))
      throw Error(gai_strerror(problem));
    length_ = found->ai_addrlen;
    std::memcpy(&address_, found->ai_addr, length_);
    freeaddrinfo(found);
  }

  int descriptor_ = -1;
  sockaddr_storage address_{};
  socklen_t length_ = 0;
};

}  // namespace

std::function<void(const PassRecord&)> statsd_reporter(const std::string& url) {
  // The release that served the legacy kind had a prefix of its own.
  const StringMap prefixes{{to_lower(template_kind.name), "nexus_configuration_controller"},
                           {to_lower(workgroup_kind.name), "nexus_configuration_controller"},
                           {to_lower(legacy_kind.name), "ncc"}};
  try {
    return [prefixes, agent = std::make_shared<const DatagramSocket>(url)](const PassRecord& pass) {
      const auto prefix = prefixes.find(pass.controller);
      if (prefix == prefixes.end()) return;
      agent->send(fmt::format("{0}.reconcile_latency:{1:.3f}|g\n{0}.workqueue_length:{2}|g\n", prefix->second,
                              to_seconds(pass.took) * 1000, pass.queued));
    };
  } catch (const Error& error) {
    log::warn("DD_DOGSTATSD_URL cannot be used; sending no DogStatsD metrics", {{"error", error.what()}});
    return nullptr;
  }
}

}  // namespace troupe::nexus
