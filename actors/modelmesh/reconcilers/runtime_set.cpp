// What a namespace's runtimes share: the ConfigMap and the Secret that their pods mount.
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/rpc/etcd_config.hpp>
#include <troupe/actors/modelmesh/runtimes/runtime.hpp>

namespace troupe::modelmesh {
namespace {

bool is_ours(const Object& object) { return object.label(managed_by_label) == controller_name; }

/// A ServingRuntime hides the cluster's of the same name, even if it is not for the mesh.
std::map<std::string, Object> runtimes_in(Context& ctx, const Setup& setup, const std::string& ns) {
  std::map<std::string, Object> found;
  if (setup.cluster_runtimes) {
    for (const auto& runtime : ctx.list(cluster_runtime_kind, {.ns = ""})) {
      if (runtime["spec"]["multiModel"].boolean() == true) found[std::string(runtime.name())] = runtime;
    }
  }
  for (const auto& runtime : ctx.list(runtime_kind, {.ns = ns})) found[std::string(runtime.name())] = runtime;
  return found;
}

/// One that cannot be decoded is reported by its own pass.
std::vector<Runtime> decodable(const std::map<std::string, Object>& objects) {
  std::vector<Runtime> runtimes;
  for (const auto& [name, object] : objects) {
    try {
      runtimes.push_back(decode<Runtime>(object));
    } catch (const Error&) {
      continue;
    }
  }
  return runtimes;
}

Task<> copy_etcd_secret(Context& ctx, const Setup& setup, const Key& key) {
  const auto original = co_await require_secret(ctx, setup, {setup.ns, key.name});
  const auto data = etcd_data_for(original, key.ns, escapes_of(setup.variant));
  const auto fill = [&](Secret& copy) {
    copy.metadata.labels[managed_by_label] = controller_name;
    for (const auto& earlier : etcd_file_keys(copy)) copy.data.erase(earlier);
    for (const auto& [name, value] : data) copy.data[name] = value;
  };
  co_await ctx.upsert<Secret>(key, fill);
}

Task<> clear(Context& ctx, const Setup& setup, const Key& secret_key) {
  const auto constraints = ctx.get(kinds::config_map, {secret_key.ns, constraints_name});
  if (constraints && is_ours(*constraints)) co_await ctx.remove(*constraints);
  if (secret_key.ns == setup.ns) co_return;
  const auto secret = co_await find_secret(ctx, setup, secret_key);
  if (secret && is_ours(secret->metadata.origin)) co_await ctx.remove(*secret);
}

}  // namespace

Task<Outcome> reconcile_runtime_set(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().name;
  const auto config = configs.read(ctx, "");
  if (!config) co_return done();
  if (setup.cluster_scope && !ctx.get(kinds::namespace_, ns)) co_return forget();

  const auto runtimes =
      is_enabled(ctx, setup, ns) ? runtimes_in(ctx, setup, ns) : std::map<std::string, Object>();
  auto& known = ctx.state<std::set<std::string>>();
  std::erase_if(known, [&](const std::string& name) { return !runtimes.contains(name); });
  for (const auto& [name, runtime] : runtimes) {
    if (known.insert(name).second)
      ctx.waker().wake(runtime_controller, {ns, name}, "the namespace has this runtime");
  }

  const Key secret_key{ns, config->etcd_secret};
  if (runtimes.empty()) {
    co_await clear(ctx, setup, secret_key);
    co_return done();
  }
  co_await ctx.upsert<ConfigMap>({ns, constraints_name}, [&](ConfigMap& map) {
    for (const auto& [key, value] : standard_labels()) map.metadata.labels[key] = value;
    map.binary_data["type_constraints"] = {
        type_constraints(decodable(runtimes), config->rest_proxy, escapes_of(setup.variant))};
    map.binary_data["dataplane_api_config"] = {dataplane_config()};
  });
  if (ns != setup.ns) co_await copy_etcd_secret(ctx, setup, secret_key);
  co_return done_with_secrets(setup);
}

}  // namespace troupe::modelmesh
