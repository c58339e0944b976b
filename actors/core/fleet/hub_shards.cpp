#include <troupe/actors/core/fleet/hub_shards.hpp>

namespace troupe {

HubShards::HubShards(std::shared_ptr<Cache> cache, ShardSource::EntryOf entry_of,
                     std::function<void()> on_change)
    : cache_(std::move(cache)), entry_of_(std::move(entry_of)) {
  const auto tell = [told = told_, on_change = std::move(on_change)] {
    if (!told->exchange(true)) on_change();
  };
  const auto router = std::make_shared<Router>([tell](const Wake& /*wake*/) { tell(); });
  router->map(cache_.get(), 0, [](const Object& object) { return std::vector{object.key()}; }, false);
  listening_ = cache_->listen(router, tell);
  tell();
}

std::optional<ShardEntry> HubShards::read(const Object& object) const {
  try {
    return entry_of_(object);
  } catch (...) {
    const auto error = current_error();
    return ShardEntry{.name = std::string(object.name()),
                      .config = std::unexpected(error),
                      .unknown_labels = {{error.what()}}};
  }
}

std::optional<std::vector<ShardEntry>> HubShards::entries() {
  *told_ = false;
  if (cache_->state() != CacheState::synced) return std::nullopt;
  std::vector<Object> objects;
  cache_->for_each([&](const Object& object) { objects.push_back(object); });

  auto earlier = std::exchange(known_, {});
  for (const auto& object : objects) {
    auto same = earlier.extract(object.key());
    if (same && same.mapped().version == object.resource_version()) {
      known_.insert(std::move(same));
    } else {
      known_[object.key()] = {std::string(object.resource_version()), read(object)};
    }
  }
  std::vector<ShardEntry> all;
  for (const auto& [key, known] : known_) {
    if (known.entry) all.push_back(*known.entry);
  }
  return all;
}

}  // namespace troupe
