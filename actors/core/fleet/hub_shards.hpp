#pragma once

#include <atomic>

#include <troupe/actors/core/api/shards.hpp>
#include <troupe/actors/core/cache/cache.hpp>

namespace troupe {

/// The shards that objects on the hub describe.
class HubShards {
 public:
  /// `on_change` is called on any thread, and not again until entries() has been.
  HubShards(std::shared_ptr<Cache> cache, ShardSource::EntryOf entry_of, std::function<void()> on_change);

  /// Empty until the cache is filled.
  std::optional<std::vector<ShardEntry>> entries();

 private:
  struct Known {
    std::string version;
    std::optional<ShardEntry> entry;
  };

  std::optional<ShardEntry> read(const Object& object) const;

  std::shared_ptr<Cache> cache_;
  ShardSource::EntryOf entry_of_;
  std::shared_ptr<std::atomic<bool>> told_ = std::make_shared<std::atomic<bool>>(false);
  std::map<Key, Known> known_;
  Handle listening_;
};

}  // namespace troupe
