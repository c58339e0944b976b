// Whether a namespace is served, left as it is, or loses its mesh.
#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/etcd_copies.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>

namespace troupe::modelmesh {
namespace {

// A pass that began while the namespace was served may still make something after the marked Service has
// gone.
constexpr Duration wait_for_stragglers = 1min;

struct Memory {
  bool serving = false;
  Instant counts_as_served_until;
};

std::vector<Object> mesh_services(Context& ctx, const std::string& ns) {
  auto services = ctx.list(kinds::service, {.ns = ns});
  std::erase_if(services, [](const Object& service) { return !is_mesh_service(service); });
  return services;
}

bool is_marked(const Object& object, const Setup& setup) {
  return object.metadata()["annotations"][served_by_annotation].is(setup.ns);
}

bool is_in_namespace_scope(const Object& service) {
  return service.controller() && !service.controller()["kind"].is(kinds::namespace_.name);
}

/// Why this controller's configuration may not be the one that the mesh behind `service` is meant to have.
Task<std::string> doubt_about(Context& ctx, const Setup& setup, const Config& config, const Object& service) {
  if (auto loss = lost_configuration(setup, config, service); !loss.empty()) co_return loss;
  const std::string ns(service.ns());
  if (ns == setup.ns || is_marked(service, setup)) co_return "";
  if (!co_await find_secret(ctx, setup, {setup.ns, config.etcd_secret})) {
    co_return fmt::format("it has a mesh already, and there is no Secret {}/{}: is NAMESPACE right?",
                          setup.ns, config.etcd_secret);
  }
  const auto secret = co_await find_secret(ctx, setup, {ns, config.etcd_secret});
  if (!secret || is_ours(secret->metadata.origin) ||
      !co_await ctx.fetch(kinds::config_map, {ns, user_config_name}))
    co_return "";
  co_return fmt::format("its mesh has its own {} and {}: run with NAMESPACE={}, or delete them",
                        config.etcd_secret, user_config_name, ns);
}

Task<Outcome> serve(Context& ctx, const Setup& setup, const Config& config) {
  const auto& ns = ctx.key().name;
  for (const auto& service : mesh_services(ctx, ns)) {
    const auto doubt = co_await doubt_about(ctx, setup, config, service);
    if (doubt.empty()) continue;
    served.publish(ctx, ns, std::nullopt);
    refuse(ctx, service, "NotServed", fmt::format("the namespace {} is left as it is, since {}", ns, doubt));
  }
  ctx.state<Memory>().serving = true;
  served.publish(ctx, ns, config);
  co_return done();
}

Task<bool> was_served(Context& ctx, const Setup& setup, const std::vector<Object>& services) {
  const auto has_mark = [&](const Object& object) { return is_marked(object, setup); };
  if (ctx.instant() < ctx.state<Memory>().counts_as_served_until || std::ranges::any_of(services, has_mark))
    co_return true;
  // Without a watch, this would be a request for each namespace of the cluster.
  if (!setup.watch_secrets) co_return false;
  co_return std::ranges::any_of(co_await etcd_copies_in(ctx, setup, ctx.key().name),
                                [&](const Secret& copy) { return has_mark(copy.metadata.origin); });
}

Task<> tear_down(Context& ctx, const Setup& setup, const Config& config, const Object& space) {
  const std::string ns(space.name());
  const auto services = mesh_services(ctx, ns);
  const bool disabled = space.label(enabled_label) == "false";
  if (!disabled && !co_await was_served(ctx, setup, services)) co_return;

  const Removal removal{.reason = disabled ? "its namespace is labelled modelmesh-enabled=false"
                                           : "its namespace has lost the label modelmesh-enabled",
                        .cause = space};
  if (std::ranges::any_of(services, is_in_namespace_scope)) {
    // That mesh is another controller's. Any editor can make such a Service, so it keeps no credentials here.
    for (const auto& copy : co_await etcd_copies_in(ctx, setup, ns)) co_await ctx.remove(copy, removal);
    co_return;
  }
  for (const auto& kind : {kinds::horizontal_pod_autoscaler, kinds::deployment}) {
    for (const auto& object : ctx.list(kind, {.ns = ns})) {
      if (!runtime_of(object).empty()) co_await ctx.remove(object, removal);
    }
  }
  co_await remove_shared_mounts(ctx, setup, {ns, config.etcd_secret}, removal);
  // Last, since its mark is what tells a successor to finish this.
  for (const auto& service : services) co_await ctx.remove(service, removal);
}

}  // namespace

std::string lost_configuration(const Options& options, const Config& config, const Object& service) {
  const auto layers = service.metadata()["annotations"][configured_by_annotation].string();
  for (const auto layer : split(layers, ',')) {
    if (!config.missing_layers.contains(std::string(layer))) continue;
    return fmt::format(
        "its mesh was configured by {}, which is missing or empty in {}: put that back, or remove the "
        "annotation {} from the Service {}",
        layer, options.ns, configured_by_annotation, service.name());
  }
  return "";
}

Task<Outcome> reconcile_namespace(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().name;
  const auto config = configs.read(ctx, "");
  if (!config) co_return done();
  if (!setup.cluster_scope) co_return co_await serve(ctx, setup, *config);

  const auto space = ctx.get(kinds::namespace_, ns);
  if (!space || space->terminating()) {
    served.publish(ctx, ns, std::nullopt);
    co_return forget();
  }
  const auto label = space->label(enabled_label);
  if (label ? label == "true" : ns == setup.ns) co_return co_await serve(ctx, setup, *config);

  served.publish(ctx, ns, std::nullopt);
  if (label && label != "false") {
    refuse(ctx, *space, "NotServed",
           fmt::format("the namespace {} is left as it is, since its label {} is neither true nor false", ns,
                       enabled_label),
           ErrorKind::terminal);
  }
  auto& memory = ctx.state<Memory>();
  if (std::exchange(memory.serving, false))
    memory.counts_as_served_until = ctx.instant() + wait_for_stragglers;
  co_await tear_down(ctx, setup, *config, *space);
  co_return done();
}

}  // namespace troupe::modelmesh
