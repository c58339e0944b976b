#include <troupe/actors/core/cache/loaded_objects.hpp>

namespace troupe {

LoadedObjects::Held LoadedObjects::find(const Object& projected, Timeline::Era era) const {
  const std::scoped_lock lock(mutex_);
  const auto known = objects_.find(projected.key());
  auto held = known == objects_.end() ? nullptr : known->second.lock();
  if (!held || held->era != era) return nullptr;
  const auto version = projected.resource_version();
  return held->asked_at == version || held->object.resource_version() == version ? held : nullptr;
}

LoadedObjects::Held LoadedObjects::add(const Object& projected, Timeline::Era era, Object whole) {
  auto held = std::make_shared<const Whole>(std::move(whole), std::string(projected.resource_version()), era);
  const std::scoped_lock lock(mutex_);
  objects_[projected.key()] = held;
  if (objects_.size() > sweep_at_) {
    std::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * objects_.size();
  }
  return held;
}

}  // namespace troupe
