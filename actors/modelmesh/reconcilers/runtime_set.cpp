// What a namespace's runtimes share: the ConfigMap and the Secret that their pods mount.
#include <troupe/actors/modelmesh/reconcilers/etcd_copies.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/reconcilers/reprieve.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>
#include <troupe/actors/modelmesh/runtimes/runtime.hpp>

namespace troupe::modelmesh {
namespace {

using Runtimes = std::map<std::string, Object>;

/// A ServingRuntime hides the cluster's of the same name, even if it is not for the mesh.
Runtimes runtimes_in(Context& ctx, const Setup& setup, const std::string& ns) {
  Runtimes found;
  if (setup.cluster_runtimes) {
    for (const auto& runtime : ctx.list(cluster_runtime_kind, {.ns = ""})) {
      if (!is_single_model(runtime)) found[std::string(runtime.name())] = runtime;
    }
  }
  for (const auto& runtime : ctx.list(runtime_kind, {.ns = ns})) found[std::string(runtime.name())] = runtime;
  return found;
}

/// One that cannot be decoded is reported by its own pass.
std::vector<Runtime> decodable(const Runtimes& objects) {
  std::vector<Runtime> runtimes;
  for (const auto& [name, object] : objects) {
    try {
      if (!object.partial()) runtimes.push_back(decode<Runtime>(object));
    } catch (const Error&) {
      continue;
    }
  }
  return runtimes;
}

/// The runtimes of one kind that the namespace has had.
struct Known {
  std::set<std::string> names;
  Reprieve reprieve;
};

/// Gives each new runtime a pass. Returns when to ask again, if some have gone with their CRD.
Task<std::optional<Duration>> take_stock(Context& ctx, const Runtimes& runtimes) {
  auto& known = ctx.state<std::map<Kind, Known>>();
  for (const auto& [name, runtime] : runtimes) {
    if (known[runtime.kind()].names.insert(name).second)
      ctx.waker().wake(runtime_controller, {ctx.key().name, name}, "the namespace has this runtime");
  }
  const auto has_gone = [&](const std::string& name) { return !runtimes.contains(name); };
  std::optional<Duration> wait;
  for (auto& [kind, of_kind] : known) {
    if (std::ranges::none_of(of_kind.names, has_gone)) {
      of_kind.reprieve = {};
    } else if (const auto left = co_await of_kind.reprieve.left(ctx, kind)) {
      wait = left;
    } else {
      std::erase_if(of_kind.names, has_gone);
    }
  }
  co_return wait;
}

bool runs_unwatched_runtimes(Context& ctx, const Setup& setup, const std::string& ns) {
  return !setup.cluster_runtimes &&
         std::ranges::any_of(ctx.list(kinds::deployment, {.ns = ns}), is_of_cluster_runtime);
}

/// With `keep_types`, no type that is there is dropped.
Task<> write_constraints(Context& ctx, const Setup& setup, const Config& config,
                         const std::vector<Runtime>& runtimes, bool keep_types) {
  co_await ctx.upsert<ConfigMap>({ctx.key().name, constraints_name}, [&](ConfigMap& map) {
    if (const auto& live = map.metadata.origin; live && !is_ours(live)) refuse_foreign(ctx, live);
    for (const auto& [key, value] : standard_labels()) map.metadata.labels[key] = value;
    auto& types = map.binary_data["type_constraints"].value;
    types = type_constraints(runtimes, config.rest_proxy, escapes_of(setup.variant), keep_types ? types : "");
    map.binary_data["dataplane_api_config"] = {dataplane_config()};
  });
}

}  // namespace

Task<> remove_shared_mounts(Context& ctx, const Setup& setup, Key etcd_secret, Removal removal) {
  const auto constraints = ctx.get(kinds::config_map, {etcd_secret.ns, constraints_name});
  if (constraints && is_ours(*constraints)) co_await ctx.remove(*constraints, removal);
  co_await remove_etcd_copies(ctx, setup, etcd_secret, removal);
}

Task<Outcome> reconcile_runtime_set(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().name;
  const auto config = served.read(ctx, ns);
  if (!config) {
    ctx.state<std::map<Kind, Known>>().clear();
    co_return until_served(ctx, setup, ns);
  }
  const auto objects = runtimes_in(ctx, setup, ns);
  const auto runtimes = decodable(objects);
  const bool had_none = ctx.state<std::map<Kind, Known>>().empty();
  const auto wait = co_await take_stock(ctx, objects);
  const bool sees_all =
      !wait && runtimes.size() == objects.size() && !runs_unwatched_runtimes(ctx, setup, ns);

  const Key secret_key{ns, config->etcd_secret};
  if (objects.empty()) {
    // They may have gone with their CRD before this term.
    const bool lacks_kind = had_none && (!ctx.serves(runtime_kind) ||
                                         (setup.cluster_runtimes && !ctx.serves(cluster_runtime_kind)));
    if (sees_all && !lacks_kind)
      co_await remove_shared_mounts(ctx, setup, secret_key, {.reason = "its namespace has no runtime"});
    co_return wait ? after(*wait) : done();
  }
  // A conflict over one does not hold back the other.
  const auto written = co_await attempt(write_constraints(ctx, setup, *config, runtimes, !sees_all));
  if (ns != setup.ns) co_await copy_etcd_secret(ctx, setup, secret_key);
  if (!written) throw Error(written.error());
  co_return wait&& setup.watch_secrets ? after(*wait) : done_with_secrets(setup);
}

}  // namespace troupe::modelmesh
