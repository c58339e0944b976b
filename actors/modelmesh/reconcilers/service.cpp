#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>

namespace troupe::modelmesh {
namespace {

/// With the server's defaults, so that it can be compared with what is stored.
Json service_spec(const Config& config) {
  Json spec{{"type", "ClusterIP"},
            {"sessionAffinity", "None"},
            {"internalTrafficPolicy", "Cluster"},
            {"selector", {{service_label, config.service}}}};
  if (config.headless) spec["clusterIP"] = "None";
  const auto add_port = [&](const char* name, int number) {
    spec["ports"].push_back({{"name", name}, {"port", number}, {"protocol", "TCP"}, {"targetPort", name}});
  };
  add_port("grpc", config.port);
  if (config.rest_proxy) add_port("http", config.rest_port);
  if (config.metrics) add_port("prometheus", config.metrics_port);
  return spec;
}

/// What later terms know this mesh by.
Json marked(Json service, const Setup& setup, const Config& config) {
  auto& annotations = service["metadata"]["annotations"];
  annotations[served_by_annotation] = setup.ns;
  annotations.erase(configured_by_annotation);
  if (!config.layers.empty())
    annotations[configured_by_annotation] = fmt::format("{}", fmt::join(config.layers, ","));
  return service;
}

Json restored(const Object& live, const Config& config) {
  auto service = live.tree();
  auto spec = service_spec(config);
  for (const auto* allocated : {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"}) {
    if (service["spec"].contains(allocated)) spec[allocated] = service["spec"][allocated];
  }
  service["spec"] = std::move(spec);
  service["metadata"]["labels"] = service_labels(config.service);
  return service;
}

/// Empty while the old one is on its way out.
Task<Object> ensure_service(Context& ctx, const Setup& setup, const Config& config, const Object& owner) {
  const Key key{ctx.key().name, config.service};
  auto live = ctx.get(kinds::service, key);
  // One that has lost its label is not in the cache.
  if (!live) live = co_await ctx.fetch(kinds::service, key);
  if (!live) {
    auto service = owned_object(kinds::service, key, service_labels(config.service), owner);
    service["spec"] = service_spec(config);
    co_return co_await ctx.create(marked(std::move(service), setup, config));
  }
  if (!is_mesh_service(*live) && !live->controller()["uid"].is(owner.uid())) refuse_foreign(ctx, *live);
  if (!live->terminating() && (*live)["spec"]["clusterIP"].is("None") == config.headless)
    co_return co_await ctx.update(*live, marked(restored(*live, config), setup, config));
  co_await ctx.remove(*live, for_configuration(setup, "headlessService has changed"));
  co_return Object();
}

Task<> reconcile_monitor(Context& ctx, const Setup& setup, const Config& config, const Object& service) {
  const Key key{std::string(service.ns()), monitor_name};
  const auto live = ctx.get(service_monitor_kind, key);
  const bool is_foreign = live && !is_ours(*live) && !live->controller()["uid"].is(service.uid());
  if (!config.service_monitor) {
    if (live && !is_foreign)
      co_await ctx.remove(*live, for_configuration(setup, "the configuration has turned it off"));
    co_return;
  }
  if (is_foreign) refuse_foreign(ctx, *live);
  const auto fresh = owned_object(service_monitor_kind, key, service_labels(config.service), service);
  auto monitor = live ? live->tree() : fresh;
  for (const auto* field : {"labels", "ownerReferences"})
    monitor["metadata"][field] = fresh["metadata"][field];
  auto& spec = monitor["spec"];
  spec["selector"] = {{"matchLabels", {{service_label, config.service}}}};
  spec["namespaceSelector"] = {{"matchNames", Json::array({key.ns})}};
  spec["endpoints"] = Json::array({{{"port", "prometheus"},
                                    {"interval", "30s"},
                                    {"scheme", config.metrics_scheme},
                                    {"tlsConfig", {{"insecureSkipVerify", true}}}}});
  if (live) {
    co_await ctx.update(*live, monitor);
  } else {
    co_await ctx.create(monitor);
  }
}

}  // namespace

Task<Outcome> reconcile_service(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().name;
  const auto config = served.read(ctx, ns);
  if (!config) co_return until_served(ctx, setup, ns);
  const auto owner = service_owner(ctx, setup, ns);
  if (!owner && setup.cluster_scope) co_return forget();
  if (!owner) {
    ctx.log(log::Level::warn, "no model is served until the controller's own Deployment exists",
            {{"deployment", setup.deployment}});
    co_return done();
  }

  const auto service = co_await ensure_service(ctx, setup, *config, *owner);
  if (!service) co_return again();
  for (const auto& other : ctx.list(kinds::service, {.ns = ns})) {
    if (other.name() != config->service && is_mesh_service(other))
      co_await ctx.remove(other, for_configuration(setup, "inferenceServiceName has changed"));
  }
  if (setup.service_monitors && ctx.serves(service_monitor_kind))
    co_await reconcile_monitor(ctx, setup, *config, service);
  co_return done();
}

}  // namespace troupe::modelmesh
