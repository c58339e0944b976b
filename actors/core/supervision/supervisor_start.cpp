// How a supervisor waits for its caches and finds its first keys.
#include <fmt/format.h>

#include <troupe/actors/core/supervision/supervisor.hpp>

namespace troupe {
namespace {

std::vector<Key> own_key(const Object& object) { return {object.key()}; }

KeysOf controller_key(const Kind& owner_kind, std::shared_ptr<Client> client) {
  return [owner_kind, client = std::move(client)](const Object& child) -> std::vector<Key> {
    const auto owner = child.controller();
    if (!owner["kind"].is(owner_kind.name) ||
        Kind::group_of(owner["apiVersion"].raw_string()) != owner_kind.group()) {
      return {};
    }
    const auto resource = client->discovery().known(owner_kind);
    if (!resource) return {};
    return {{std::string(resource->namespaced ? child.ns() : ""), owner["name"].string()}};
  };
}

}  // namespace

Supervisor::Supervisor(ActorRef<Supervisor> self, std::shared_ptr<FamilyState> family,
                       const std::shared_ptr<Cluster>& cluster, Options options)
    : self_(std::move(self)),
      options_(std::move(options)),
      router_(std::make_shared<Router>([self = self_](Wake wake) { self.send(std::move(wake)); })),
      workplace_(
          std::make_shared<const detail::Workplace>(std::move(family), cluster, options_.shard_id, router_)),
      scheduling_(options_.shard_id == 0 ? workplace_->family->options().scheduling
                                         : workplace_->family->options().shard_scheduling),
      retries_(scheduling_.back_off),
      roster_(workplace_->controllers),
      resyncs_(workplace_->controllers.size()) {}

Supervisor::~Supervisor() {
  router_->close();
  for (SlotId id = 0; id < roster_.slot_count(); ++id) {
    const auto& slot = roster_.slot(id);
    if (slot.pending) workplace_->controllers[*roster_.controller_of(id)].metrics->depth(slot.backlog, -1);
  }
}

void Supervisor::start() {
  if (options_.shard_id == 0) workplace_->family->board().wake_through(router_);
  feeds_.push_back(workplace_->family->host().inspectors.add_supervisor(
      [self = self_](const Inquiry& inquiry, auto reply) { self.send(Inspect{inquiry, std::move(reply)}); }));
  for (const auto& [cache, optional] : workplace_->caches()) {
    feeds_.push_back(cache->listen(router_, [self = self_] { self.send(CachesChanged{}); }));
  }
  receive(CachesChanged{});
}

void Supervisor::receive(CachesChanged /*message*/) {
  if (started_) return report_obstacle();
  SupervisorStatus status{.started = true};
  for (const auto& [cache, optional] : workplace_->caches()) {
    const auto state = cache->state();
    if (state == CacheState::synced || (state == CacheState::unserved && optional)) continue;
    status.started = false;
    if (status.obstacle) continue;
    status.obstacle = cache->trouble();
    if (state == CacheState::unserved) status.obstacle = not_served(cache->spec().kind);
  }
  if (status.started) begin_work();
  if (options_.on_status) options_.on_status(status);
  if (started_) report_obstacle();
}

// Passes go on with what can still be read. Outages and a server's own errors are left to the probe of
// health.
void Supervisor::report_obstacle() {
  std::optional<Error> obstacle;
  for (const auto& [cache, optional] : workplace_->caches()) {
    if (obstacle || !workplace_->is_local(*cache)) continue;
    const auto trouble = cache->trouble();
    const int code = trouble ? trouble->status().code : 0;
    if (code == 401 || code == 403 || code == 404) obstacle = trouble;
    if (!obstacle && !optional && cache->state() == CacheState::unserved)
      obstacle = not_served(cache->spec().kind);
  }
  const std::string text = obstacle ? obstacle->what() : "";
  if (std::exchange(told_obstacle_, text) != text && options_.on_status) options_.on_status({true, obstacle});
}

void Supervisor::begin_work() {
  started_ = true;
  workplace_->family->board().listen(
      workplace_->cluster->name(), options_.shard_id,
      [self = self_](const std::string& channel, const Key& key) { self.send(WorkChanged{channel, key}); });
  for (std::size_t index = 0; index < workplace_->controllers.size(); ++index) begin_controller(index);
  dispatch();
}

// Each mapping is made before its cache is read, so that no change falls between the two.
void Supervisor::begin_controller(std::size_t index) {
  const auto& controller = workplace_->controllers[index];
  const auto& spec = controller.spec;
  const auto wake_first = [&](Key key) { wake(roster_.slot_for(index, std::move(key)), {}, true); };
  if (controller.primary) {
    router_->map(controller.primary.get(), index, own_key, true);
    controller.primary->for_each_key(wake_first);
  }
  for (const auto& [kind, keys_of] : spec.mappings) {
    const auto& cache = controller.local.find(kind)->cache;
    if (!cache)
      throw Error(fmt::format(R"(controller "{}" cannot take keys from {}, which it reads live)", spec.name,
                              kind.name));
    router_->map(cache.get(), index, keys_of, true);
    cache->for_each([&](const Object& object) {
      for (auto& key : derive_keys(keys_of, object)) wake_first(std::move(key));
    });
  }
  for (const auto& [access, cache] : controller.local.bindings) {
    if (!access->owns || !cache || !spec.kind) continue;
    router_->map(cache.get(), index, controller_key(*spec.kind, controller.local.cluster->client()), false);
  }
  if (spec.receive) {
    for (auto& key : workplace_->family->board().keys(spec.name, workplace_->cluster->name()))
      wake_first(std::move(key));
  }
  for (const auto& source : spec.sources) {
    feeds_.push_back(source([router = router_, index](Key key, std::string why) {
      router->deliver({.cause = {CauseType::outside, std::move(why)}, .keys = {{index, std::move(key)}}});
    }));
  }
  if (workplace_->family->host().periodic_resync) arm_resync(index);
}

void Supervisor::arm_resync(std::size_t controller) {
  const auto period = workplace_->controllers[controller].spec.resync;
  resyncs_[controller] = self_.send_after(
      self_.executor().between(period - period / 10, period + period / 10), Resync{controller});
}

}  // namespace troupe
