#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/runtimes/deployment.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>
#include <troupe/actors/modelmesh/runtimes/scaling.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::modelmesh {
namespace {

std::optional<Object> owner_of(Context& ctx, const Setup& setup) {
  if (auto own = ctx.get(runtime_kind, ctx.key())) return own;
  return setup.cluster_runtimes ? ctx.get(cluster_runtime_kind, ctx.key().name) : std::nullopt;
}

/// Removes the runtime's autoscalers and Deployments, but for those called `kept`.
Task<> remove_others(Context& ctx, std::string_view kept, Removal removal) {
  for (const auto& kind : {kinds::horizontal_pod_autoscaler, kinds::deployment}) {
    for (const auto& object : ctx.list(kind)) {
      if (object.name() != kept && runtime_of(object) == ctx.key().name) co_await ctx.remove(object, removal);
    }
  }
}

/// What the namespace's models ask of one runtime.
struct Use {
  bool has_models = false;
  std::set<std::string> claims;
  bool has_unknown_claims = false;
};

Use use_of(const Runtime& runtime, const Config& config, const Demand& demand, bool is_running) {
  const auto labels = labels_of(runtime, config.rest_proxy);
  Use use{.has_models = is_running && demand.has_unknown_types,
          .has_unknown_claims = demand.has_unknown_claims};
  for (const auto& [type, claims] : demand.types) {
    if (!supports(labels, type)) continue;
    use.has_models = true;
    use.claims.insert(claims.begin(), claims.end());
  }
  return use;
}

/// The claim that an entry of the storage Secret names; empty if it is of another type. Throws Error.
std::string claim_in(const Bytes& text) {
  const auto entry = Object::parse(text.value);
  if (!entry["type"].is("pvc")) return "";
  auto name = entry["name"].string();
  if (!is_dns_subdomain(name)) throw Error("not the name of a claim");
  return name;
}

/// False if an entry cannot be read.
bool add_claims_in(Context& ctx, const Secret& storage, std::set<std::string>& claims) {
  bool read_all = true;
  for (const auto& [key, entry] : storage.data) {
    try {
      if (auto claim = claim_in(entry); !claim.empty()) claims.insert(std::move(claim));
    } catch (const Error&) {
      read_all = false;
      ctx.log(log::Level::warn, "skipped a storage entry that is not a JSON object, or names no valid claim",
              {{"secret", storage.metadata.name}, {"key", key}});
    }
  }
  return read_all;
}

Task<std::set<std::string>> claims_to_mount(Context& ctx, const Setup& setup, const Config& config,
                                            const Use& use, std::set<std::string> mounted) {
  std::set<std::string> claims;
  const auto storage = co_await find_secret(ctx, setup, {ctx.key().ns, config.storage_secret});
  // What cannot be read may be what asked for a claim that is mounted.
  if ((storage && !add_claims_in(ctx, *storage, claims)) ||
      (config.allow_any_claim && use.has_unknown_claims))
    claims.merge(mounted);
  if (!config.allow_any_claim) co_return claims;
  // A claim that does not exist would keep the pods from starting, and so stop every other model.
  for (const auto& claim : use.claims) {
    if (ctx.get(kinds::persistent_volume_claim, claim)) claims.insert(claim);
  }
  co_return claims;
}

Task<PodInputs> pod_inputs(Context& ctx, const Setup& setup, const Config& config, const Runtime& runtime,
                           const Use& use, const Object& live) {
  PodInputs inputs{runtime, config,
                   co_await claims_to_mount(ctx, setup, config, use, mounted_claims(live, runtime.spec))};
  // A misspelt name must not replace pods with ones that cannot start.
  if (live && mounted_etcd_secret(live) != config.etcd_secret)
    co_await require_secret(ctx, setup, {ctx.key().ns, config.etcd_secret});
  if (!config.tls_secret.empty()) {
    const auto secret = co_await require_secret(ctx, setup, {ctx.key().ns, config.tls_secret});
    inputs.tls_has_authority = secret.data.contains("ca.crt");
  }
  const auto product = runtime.annotation("productConfig").value_or("");
  if (!product.empty() && !co_await ctx.fetch(kinds::config_map, product))
    throw Error(fmt::format("there is no ConfigMap {:?}, which the annotation productConfig names", product));
  co_return inputs;
}

Task<> reconcile_autoscaler(Context& ctx, const Runtime& runtime,
                            const std::optional<Autoscaling>& autoscaling, const Key& key) {
  const auto live = ctx.get(kinds::horizontal_pod_autoscaler, key);
  if (live && runtime_of(*live) != runtime.metadata.name) {
    if (autoscaling)
      ctx.log(log::Level::warn, "left someone else's autoscaler as it is", {{"autoscaler", key.name}});
    co_return;
  }
  if (!autoscaling) {
    if (live)
      co_await ctx.remove(*live, {.reason = "its runtime has no pods, or asks for no autoscaler",
                                  .cause = runtime.metadata.origin});
    co_return;
  }
  const auto wanted = wanted_autoscaler(runtime, *autoscaling, key);
  if (!live) {
    co_await ctx.create(wanted);
  } else if (autoscaling->is_guessed) {
    ctx.log(log::Level::warn,
            "left the autoscaler as it is, since an annotation that steers it is no integer");
  } else if (!scales_alike(*live, wanted)) {
    auto edited = live->tree();
    edited["metadata"].update(wanted["metadata"]);
    edited["spec"] = wanted["spec"];
    co_await ctx.update(*live, edited);
  }
}

/// Nothing once the autoscaler has set a number, so that an apply cannot undo its next one.
std::optional<int> replicas_under(const Autoscaling& autoscaling, const Object& live) {
  const auto now = static_cast<int>(live["spec"]["replicas"].integer().value_or(0));
  if (now == 0) return autoscaling.least;
  return others_set_replicas(live) ? std::nullopt : std::optional(now);
}

bool has_pods(const Object& deployment) { return deployment["spec"]["replicas"].integer() > 0; }

/// The last count may be of a kind that has been unreadable since. That throws here.
void require_readable_models(Context& ctx, const Setup& setup) {
  for (const auto& source : setup.sources) source->for_each(ctx, ctx.key().ns, [](const Model& /*model*/) {});
}

Task<Outcome> run_pods(Context& ctx, const Setup& setup, const Config& config, const Runtime& runtime,
                       const Demand& demand) {
  const Key key{ctx.key().ns, deployment_name(config, runtime.metadata.name)};
  auto cached = ctx.get(kinds::deployment, key);
  const auto use = use_of(runtime, config, demand, cached && has_pods(*cached));
  const auto grace = config.scale_to_zero
                         ? ctx.state<GracePeriod>().left(use.has_models, ctx.instant(), config.grace_period)
                         : std::nullopt;
  validate(runtime.spec, config);
  auto autoscaling = autoscaling_of(runtime);

  // One that has lost its label is not in the cache, and an autoscaler's first number may not be yet.
  if (cached && autoscaling && !others_set_replicas(*cached)) cached.reset();
  const auto live = (cached ? cached : co_await ctx.fetch(kinds::deployment, key)).value_or(Object());
  if (live.terminating()) co_return done();
  if (live && (live.controller() ? runtime_of(live) != runtime.metadata.name : !is_ours(live)))
    refuse_foreign(ctx, live);
  auto inputs = co_await pod_inputs(ctx, setup, config, runtime, use, live);
  keep_variant(inputs, live, setup.variant);
  if (grace == 0s && has_pods(live)) require_readable_models(ctx, setup);

  std::optional<int> replicas = runtime.spec.replicas.value_or(config.pods_per_runtime);
  if (grace == 0s) replicas = 0;
  if (replicas == 0) autoscaling.reset();
  if (autoscaling) replicas = replicas_under(*autoscaling, live);
  const auto wanted = wanted_deployment(inputs, key.ns, live, replicas);

  co_await reconcile_autoscaler(ctx, runtime, autoscaling, key);
  co_await ctx.apply(wanted, Ownership::none);
  co_await remove_others(ctx, key.name, for_configuration(setup, "inferenceServiceName has changed"));
  co_return grace > 0s ? after(*grace) : done_with_secrets(setup);
}

}  // namespace

Task<Outcome> reconcile_runtime(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().ns;
  const auto config = served.read(ctx, ns);
  if (!config) co_return until_served(ctx, setup, ns);
  const auto owner = owner_of(ctx, setup);
  // The garbage collector removes what it owned.
  if (!owner) co_return forget();
  if (owner->terminating()) co_return done();

  if (is_single_model(*owner) || (*owner)["spec"]["disabled"].boolean() == true) {
    co_await remove_others(ctx, "",
                           {.reason = "its runtime is disabled, or not multiModel", .cause = *owner});
    co_return done();
  }
  // Until the models have been counted, a runtime that has some would look idle.
  const auto demand = demands.read(ctx, ns);
  if (!demand) co_return done();
  const auto runtime = decode<Runtime>(*owner);
  try {
    co_return co_await run_pods(ctx, setup, *config, runtime, *demand);
  } catch (const Json::exception& error) {
    refuse_runtime(fmt::format("a part of its pod has the wrong type: {}", error.what()));
  }
}

}  // namespace troupe::modelmesh
