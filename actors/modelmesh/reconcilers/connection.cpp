#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/rpc/etcd.hpp>

namespace troupe::modelmesh {
namespace {

/// Of one namespace. Dropping them ends them.
struct Watches {
  std::shared_ptr<Etcd> etcd;
  std::string prefix;
  Handle vmodels;
  Handle models;
};

/// It closes when no namespace uses it.
struct SharedEtcd {
  std::mutex mutex;
  std::weak_ptr<Etcd> current;
};

/// Sorted. `port` is a name or a number.
std::vector<std::string> ready_addresses(const Object& endpoints, std::string_view port) {
  // A port's name may be digits too, whatever its number.
  const bool is_number = port.find_first_not_of("0123456789") == std::string_view::npos;
  std::set<std::string> addresses;
  for (const auto subset : endpoints["subsets"].elements()) {
    for (const auto offered : subset["ports"].elements()) {
      if (is_number ? offered["port"].text() != port : !offered["name"].is(port)) continue;
      for (const auto pod : subset["addresses"].elements()) {
        const auto ip = pod["ip"].string();
        addresses.insert(
            fmt::format("{}:{}", ip.contains(':') ? "[" + ip + "]" : ip, offered["port"].text()));
      }
    }
  }
  return {addresses.begin(), addresses.end()};
}

/// Only a selector keeps Endpoints to pods of their own namespace.
void require_own_service(Context& ctx, const Key& key) {
  const auto service = ctx.get(kinds::service, key);
  if (!service || !(*service)["spec"]["selector"][service_label].is(key.name))
    throw Error(fmt::format("there is no Service {} that selects the mesh's pods", key.str()));
}

std::vector<std::string> addresses_of(Context& ctx, const Config& config, const std::string& ns) {
  if (!config.mesh_endpoint) require_own_service(ctx, {ns, config.service});
  const auto where = config.mesh_endpoint.value_or(
      MeshEndpoint{.service = {ns, config.service}, .port = std::to_string(config.port)});
  if (!where.address.empty()) return {where.address};
  const auto endpoints = ctx.get(kinds::endpoints, where.service);
  if (!endpoints) throw Error(fmt::format("the Service {} has no Endpoints object yet", where.service.str()));
  return ready_addresses(*endpoints, where.port);
}

InferenceUrls urls_of(const Config& config, const std::string& ns) {
  InferenceUrls urls{fmt::format("grpc://{}.{}:{}", config.service, ns, config.port)};
  if (config.rest_proxy) {
    urls.http = fmt::format("{}://{}.{}:{}", config.tls_secret.empty() ? "http" : "https", config.service, ns,
                            config.rest_port);
  }
  return urls;
}

/// Keeps the channel of `before` if that still fits.
Task<Mesh> find_mesh(Context& ctx, const Setup& setup, const Config& config, const Mesh* before) {
  const auto& ns = ctx.key().name;
  Mesh mesh{.urls = urls_of(config, ns), .is_shared = setup.cluster_scope && config.mesh_endpoint};
  try {
    if (!config.tls_secret.empty()) {
      mesh.target.tls = mesh_tls(co_await require_secret(ctx, setup, {setup.ns, config.tls_secret}));
      mesh.target.authority = config.service + "." + ns;
    }
    mesh.target.addresses = addresses_of(ctx, config, ns);
    if (before != nullptr && before->target == mesh.target) mesh.channel = before->channel;
    if (!mesh.channel && !mesh.target.addresses.empty()) mesh.channel = setup.network->open(mesh.target);
  } catch (const Error& error) {
    // A read that failed says nothing about the mesh.
    if (error.kind() != ErrorKind::general) throw;
    mesh.problem = error.what();
  }
  co_return mesh;
}

bool has_only_grown(const Mesh& before, const Mesh& now) {
  return before.channel && now.channel && before.urls == now.urls && before.target.tls == now.target.tls &&
         now.target.addresses.size() > before.target.addresses.size() &&
         std::ranges::includes(now.target.addresses, before.target.addresses);
}

std::shared_ptr<Etcd> etcd_for(Context& ctx, const Setup& setup, EtcdConfig config) {
  auto& shared = ctx.shared<SharedEtcd>();
  const std::scoped_lock lock(shared.mutex);
  auto etcd = shared.current.lock();
  if (!etcd || etcd->config() != config)
    shared.current = etcd = std::make_shared<Etcd>(setup.network, std::move(config));
  return etcd;
}

OnVModel waking_models(Context& ctx, const Setup& setup) {
  StringMap controllers;
  for (const auto& source : setup.sources) controllers[source->id()] = controller_of(*source);
  return [waker = ctx.waker(), ns = ctx.key().name, controllers](const VModelName& vmodel) {
    const auto controller = controllers.find(vmodel.owner);
    if (controller != controllers.end()) {
      waker.wake(controller->second, {ns, vmodel.id}, "a key in etcd");
    } else {
      log::warn("ignored a model of an unknown source",
                {{"namespace", ns}, {"name", vmodel.id}, {"source", vmodel.owner}});
    }
  };
}

Task<> watch_etcd(Context& ctx, const Setup& setup, const Config& config) {
  const auto& ns = ctx.key().name;
  const auto etcd = etcd_for(
      ctx, setup, read_etcd_config(co_await require_secret(ctx, setup, {setup.ns, config.etcd_secret})));
  const auto& root = etcd->config().root_prefix;
  const auto prefix =
      fmt::format("{}/mm/{}", ns == setup.ns ? root : namespace_prefix(root, ns), config.service);
  auto& watches = ctx.state<Watches>();
  if (watches.etcd == etcd && watches.prefix == prefix) co_return;
  const auto wake = waking_models(ctx, setup);
  watches = {etcd, prefix, ctx.background("vmodels in " + ns, follow_vmodels(etcd, {ns, prefix}, wake)),
             ctx.background("models in " + ns, follow_models(etcd, {ns, prefix}, wake))};
}

}  // namespace

RpcTls mesh_tls(Secret secret) {
  auto& data = secret.data;
  if (data["tls.crt"].value.empty() || data["tls.key"].value.empty())
    throw Error(fmt::format("the Secret {} needs both tls.crt and tls.key", secret.metadata.key().str()));
  return {.roots = data["tls.crt"].value + "\n" + data["ca.crt"].value,
          .system_roots = true,
          .certificate = data["tls.crt"].value,
          .key = data["tls.key"].value};
}

Task<Outcome> connect_mesh(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().name;
  const auto config = served.read(ctx, ns);
  if (!config || !service_owner(ctx, setup, ns)) {
    meshes.publish(ctx, ns, std::nullopt);
    ctx.state<Watches>() = {};
    co_return until_served(ctx, setup, ns);
  }

  const auto before = meshes.peek(ctx, ns);
  auto mesh = co_await find_mesh(ctx, setup, *config, before.get());
  if (before && has_only_grown(*before, mesh)) {
    meshes.replace_quietly(ctx, ns, std::move(mesh));
    ctx.waker().raise(more_pods_signal(ns));
  } else {
    meshes.publish(ctx, ns, std::move(mesh));
  }
  // Only now, so that a model which etcd names finds a mesh to be deleted from.
  co_await watch_etcd(ctx, setup, *config);
  co_return done_with_secrets(setup);
}

}  // namespace troupe::modelmesh
