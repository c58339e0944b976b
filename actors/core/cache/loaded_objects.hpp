#pragma once

#include <map>
#include <memory>
#include <mutex>

#include <troupe/actors/core/cache/timeline.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// The whole objects behind a cache's projections, each for as long as someone holds it. Safe on any thread.
class LoadedObjects {
 public:
  struct Whole {
    Object object;
    /// The cache's version when it was fetched, which the object may be ahead of.
    std::string asked_at;
    /// After a restore, the same version may come again with other content.
    Timeline::Era era;
  };
  using Held = std::shared_ptr<const Whole>;

  /// Null unless it is as new as `projected`.
  Held find(const Object& projected, Timeline::Era era) const;
  Held add(const Object& projected, Timeline::Era era, Object whole);

 private:
  mutable std::mutex mutex_;
  std::map<Key, std::weak_ptr<const Whole>> objects_;
  std::size_t sweep_at_ = 0;
};

}  // namespace troupe
