// The types by which a family reaches remote clusters.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <troupe/base/task.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/auth/cluster_config.hpp>

namespace troupe {

struct ShardEntry {
  std::string name;
  Result<ClusterConfig> config;  ///< An error fails this shard alone.
};

/// Publishes the whole set of shards, at start and whenever it may have changed, for as long as it runs.
using ShardSource = std::function<Task<>(std::function<void(std::vector<ShardEntry>)> publish)>;

/// Each `*.kubeconfig` in the folder is a shard, named by the file up to its first dot. Of two files with one
/// such name the first wins. While the folder cannot be read, the shards stay as they were.
ShardSource kubeconfig_directory(std::filesystem::path folder, Duration rescan = 5s);

/// Carries `Work` from a reconciler on the hub to one on every shard. `Work` must have operator==.
template <class Work>
struct Channel {
  std::string name;  ///< Also names the controller on the shards.
};

/// How far one shard has come with the latest work for a key.
struct ShardResult {
  enum class State : std::uint8_t { pending, done, failed };

  std::string shard;
  State state = State::pending;
  /// Set if it failed; `no_answer()` if the shard cannot be reached.
  std::optional<Error> error;
  /// What the shard's pass gave to `report()`.
  StringMap report;
};

}  // namespace troupe
