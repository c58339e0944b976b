#include <troupe/k8s/http/dialer.hpp>
#include <troupe/k8s/http/proxy.hpp>

namespace troupe {

Dialer::Dialer(LiveExecutor& executor, std::shared_ptr<Strand> strand, const HttpClientOptions& options)
    : executor_(executor),
      strand_(std::move(strand)),
      options_(options),
      awaiting_lookup_(std::make_shared<std::vector<Reply<Addresses>>>()) {
  if (options.server.tls()) tls_ = TlsContext::for_client(options.tls);
  // As with kubectl, the cluster's CA vouches for an https proxy too. The proxy sees no client certificate.
  if (options.proxy && options.proxy->tls()) {
    proxy_tls_ = TlsContext::for_client({.ca = options.tls.ca, .insecure = options.tls.insecure});
  }
}

bool Dialer::forwards_through_proxy() const {
  return options_.proxy && options_.proxy->scheme != "socks5" && !options_.server.tls();
}

Task<std::unique_ptr<Connection>> Dialer::dial() {
  const HostPort& server = options_.server.address;
  auto connection = co_await (options_.proxy ? connect_through(*options_.proxy) : connect(server));
  if (tls_) {
    const auto& name = options_.tls_server_name.empty() ? server.host : options_.tls_server_name;
    co_await shake_hands(*connection, tls_->client_session(name));
  }
  co_return connection;
}

Task<Dialer::Addresses> Dialer::resolve(const HostPort& peer) {
  if (!options_.proxy && !options_.addresses.empty()) {
    Addresses given;
    for (const auto& address : options_.addresses) given.push_back(resolve_host(address, peer.port).front());
    co_return given;
  }
  if (!ip_bytes(peer.host).empty()) co_return resolve_host(peer.host, peer.port);
  const auto look_up = [strand = strand_, waiting = awaiting_lookup_, peer] {
    Result<Addresses> found;
    try {
      found = resolve_host(peer.host, peer.port);
    } catch (...) {
      found = std::unexpected(current_error());
    }
    strand->post([waiting, found = std::move(found)] {
      for (const auto& reply : std::exchange(*waiting, {})) reply(found);
    });
  };
  co_return co_await wait_for<Addresses>([&](const Reply<Addresses>& reply) {
    if (awaiting_lookup_->empty()) executor_.offload_to(LiveExecutor::Pool::dns, look_up);
    awaiting_lookup_->push_back(reply);
    return executor_.after(options_.dial_timeout, [reply, host = peer.host] {
      reply(std::unexpected(Error("cannot resolve " + host + ": timed out")));
    });
  });
}

Task<std::unique_ptr<Connection>> Dialer::connect(const HostPort& peer) {
  const auto deadline = executor_.now() + options_.dial_timeout;
  const auto addresses = co_await resolve(peer);
  std::string failure;
  auto untried = std::ssize(addresses);
  for (const auto& address : addresses) {
    try {
      auto socket = Socket::open(executor_, address.family());
      socket.tune_for_http();
      // Each address gets a share of the time, so that a silent one leaves some for the rest.
      const auto now = executor_.now();
      co_await socket.connect(address, now + ((deadline - now) / untried));
      co_return std::make_unique<Connection>(std::move(socket));
    } catch (const Error& error) {
      if (failure.empty()) failure = error.what();
    }
    --untried;
  }
  throw Error("cannot connect: " + failure);
}

Task<std::unique_ptr<Connection>> Dialer::connect_through(const Url& proxy) {
  try {
    auto connection = co_await connect(proxy.address);
    if (proxy_tls_) co_await shake_hands(*connection, proxy_tls_->client_session(proxy.address.host));
    if (!forwards_through_proxy()) {
      co_await open_tunnel(*connection, proxy, options_.server.address,
                           executor_.now() + options_.handshake_timeout);
    }
    co_return connection;
  } catch (const Error& error) {
    throw error.during("proxy " + proxy.address.text());
  }
}

Task<> Dialer::shake_hands(Connection& connection, TlsSession session) {
  try {
    co_await connection.start_tls(std::move(session), executor_.now() + options_.handshake_timeout);
  } catch (const Error& error) {
    throw error.during("TLS handshake");
  }
}

}  // namespace troupe
