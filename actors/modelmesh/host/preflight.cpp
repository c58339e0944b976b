#include <fmt/format.h>

#include <troupe/actors/modelmesh/host/preflight.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/rpc/etcd_config.hpp>
#include <troupe/actors/modelmesh/rpc/trust.hpp>
#include <troupe/k8s/client/client.hpp>

namespace troupe::modelmesh {
namespace {

Task<Object> require(Client& client, Kind kind, Key key) {
  const auto found = co_await client.get(kind, key);
  if (!found) throw Error(fmt::format("there is no {} {}", kind.name, key.str()));
  co_return *found;
}

Task<Config> read_config(Client& client, const Options& options) {
  const auto config_map = co_await client.get(kinds::config_map, {options.ns, user_config_name});
  try {
    co_return load_config(options, user_config_text(config_map));
  } catch (const Error& error) {
    throw error.during("the configuration is bad");
  }
}

void require_usable(const RpcTls& tls, const Secret& secret) {
  try {
    const Trust trust(tls, "any.host");
  } catch (const Error& error) {
    throw error.during("the Secret " + secret.metadata.key().str());
  }
}

}  // namespace

Task<> preflight(Client& client, Options options) {
  const auto& ns = options.ns;
  const auto config = co_await read_config(client, options);
  if (const auto service = co_await client.get(kinds::service, {ns, config.service})) {
    if (const auto loss = lost_configuration(options, config, *service); !loss.empty()) throw Error(loss);
  }
  const auto etcd = decode<Secret>(co_await require(client, kinds::secret, {ns, config.etcd_secret}));
  if (const auto tls = read_etcd_config(etcd).members.front().tls) require_usable(*tls, etcd);
  if (!config.tls_secret.empty()) {
    const auto secret = decode<Secret>(co_await require(client, kinds::secret, {ns, config.tls_secret}));
    require_usable(mesh_tls(secret), secret);
  }
  if (!options.cluster_scope) co_await require(client, kinds::deployment, {ns, options.deployment});
}

}  // namespace troupe::modelmesh
