#pragma once

#include <map>

#include <troupe/actors/core/api/shards.hpp>
#include <troupe/base/await.hpp>

namespace troupe::testing {

/// The labels of the shards that Simulation::shards() gave, as a folder of files would hold them.
class ShardLabels : public std::enable_shared_from_this<ShardLabels> {
 public:
  /// Publishes those shards with their labels, and again after each change.
  ShardSource source_of(std::vector<ShardEntry> entries);

  void set(const std::string& shard, StringMap labels);
  void hide(const std::string& shard, UnknownLabels why);
  void show_all();
  /// The shards that have any.
  std::vector<std::string> labelled() const;

 private:
  static Task<> follow(std::shared_ptr<ShardLabels> self, std::vector<ShardEntry> entries,
                       ShardSource::Publish publish);
  void announce();

  std::map<std::string, StringMap> labels_;
  std::map<std::string, UnknownLabels> hidden_;
  std::map<std::uint64_t, Reply<void>> followers_;
  std::uint64_t waits_ = 0;
};

}  // namespace troupe::testing
