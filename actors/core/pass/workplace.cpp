#include <algorithm>

#include <troupe/actors/core/pass/workplace.hpp>

namespace troupe::detail {
namespace {

CacheSpec cache_spec(const FamilyState& family, const Access& access, const ControllerSpec& controller) {
  CacheSpec spec{
      .kind = access.kind,
      .namespaces = access.view.ns.empty() ? family.options().namespaces : std::vector{access.view.ns},
      .selector = Selector::parse(access.view.selector),
      .name = access.view.name,
      .projection = access.view.projection,
      .managers = family.hosted().managers};
  if (!spec.projection.empty()) {
    if (access.owns) spec.projection.emplace_back("metadata.ownerReferences");
    if (controller.kind == access.kind && !controller.finalizer.empty())
      spec.projection.emplace_back("metadata.finalizers");
    if (!spec.selector.matches_everything()) spec.projection.emplace_back("metadata.labels");
  }
  for (auto* names : {&spec.namespaces, &spec.projection}) {
    std::ranges::sort(*names);
    names->erase(std::ranges::unique(*names).begin(), names->end());
  }
  return spec;
}

std::vector<Binding> bind_all(const FamilyState& family, Cluster& cluster,
                              const std::vector<Access>& declared, const ControllerSpec& controller) {
  std::vector<Binding> bindings;
  bindings.reserve(declared.size());
  for (const auto& access : declared) {
    bindings.push_back(
        {&access, access.cached() ? cluster.cache(cache_spec(family, access, controller)) : nullptr});
  }
  return bindings;
}

}  // namespace

const Binding* Site::find(const Kind& kind) const {
  const auto found =
      std::ranges::find_if(bindings, [&](const Binding& binding) { return binding.access->kind == kind; });
  return found == bindings.end() ? nullptr : &*found;
}

Workplace::Workplace(std::shared_ptr<FamilyState> family_state, const std::shared_ptr<Cluster>& cluster,
                     std::uint64_t shard_id, std::shared_ptr<Router> router)
    : family(std::move(family_state)),
      cluster(cluster),
      shard_id(shard_id),
      router(std::move(router)),
      events(cluster->client(), family->event_options()) {
  for (const auto& controller : family->family().controllers()) {
    const auto& spec = controller.spec();
    if (spec.on_shards != (shard_id != 0)) continue;
    BoundController bound{.spec = spec,
                          .metrics = family->hosted().metrics.at(spec.name),
                          .local = {.cluster = cluster,
                                    .bindings = bind_all(*family, *cluster, spec.access, spec),
                                    .dynamic = spec.dynamic,
                                    .confined = spec.reach.has_value()},
                          .hub = {.cluster = family->hub(),
                                  .bindings = bind_all(*family, *family->hub(), spec.hub_access, spec),
                                  .is_hub_of_shard = true}};
    if (spec.kind) bound.primary = bound.local.find(*spec.kind)->cache;
    // A delete on a shard is judged by what became of its original.
    if (bound.primary && shard_id == 0 && family->options().shards) bound.primary->remember_deletions();
    for (const auto& [access, cache] : bound.hub.bindings) {
      if (cache) cache->remember_deletions();
    }
    controllers.push_back(std::move(bound));
  }
}

bool Workplace::is_local(const Cache& cache) const {
  return shard_id == 0 || std::ranges::any_of(controllers, [&](const BoundController& controller) {
           const auto* binding = controller.local.find(cache.spec().kind);
           return binding != nullptr && binding->cache.get() == &cache;
         });
}

std::vector<std::pair<std::shared_ptr<Cache>, bool>> Workplace::caches() const {
  std::vector<std::pair<std::shared_ptr<Cache>, bool>> found;
  for (const auto& cache : family->shard_caches()) {
    if (cache && shard_id == 0) found.emplace_back(cache, false);
  }
  for (const auto& controller : controllers) {
    for (const Site* site : {&controller.local, &controller.hub}) {
      for (const auto& [access, cache] : site->bindings) {
        if (!cache) continue;
        const auto known =
            std::ranges::find_if(found, [&](const auto& entry) { return entry.first == cache; });
        if (known == found.end()) {
          found.emplace_back(cache, access->view.optional);
        } else {
          known->second = known->second && access->view.optional;
        }
      }
    }
  }
  return found;
}

}  // namespace troupe::detail
