// What an object's annotations ask for: where it goes, in what order, and whether it stays.
#pragma once

#include <set>

#include <troupe/actors/core/api/shards.hpp>
#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe::nexus {

inline const std::string keep_annotation = api_group + "/keep-on-delete";

using ShardNames = std::vector<std::string>;

/// The shards of one stage.
struct Wave {
  ShardNames selected;
  ShardNames deselected;
  /// If not empty, why a rollout cannot get past it.
  std::string obstacle;
};

struct Policy {
  /// The shards that a selector matches, or else the next `count`.
  struct Stage {
    Selector selector;
    std::size_t count = 0;
  };

  std::set<std::string> names;  ///< None for any.
  Selector selector;
  std::vector<Stage> rollout;
  bool paused = false;

  bool places() const { return !names.empty() || !selector.matches_everything(); }
  /// Empty if that depends on labels which are not known.
  std::optional<bool> selects(const ShardInfo& shard) const;
  /// The order in which the shards get a change, or lose their copies.
  std::vector<Wave> waves(const std::vector<ShardInfo>& shards) const;
};

/// Throws Error, which names the annotation.
Policy policy_of(const Object& object);
/// Of an original or a copy. A misspelt key or value counts as yes.
bool is_kept(const Object& object);

}  // namespace troupe::nexus
