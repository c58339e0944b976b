#pragma once

#include <troupe/actors/core/api/family.hpp>

namespace troupe::nexus {

/// The defaults are those of the original's chart.
struct Options {
  /// Names this hub in the labels of its copies.
  std::string alias = "controller-cluster";
  std::vector<std::string> adopt_aliases;
  std::string shard_config_path = "/app/config/shards";  ///< Empty for none.
  /// Namespaces on the hub whose Secrets are shards; empty for none.
  std::string shard_secrets;
  std::string cluster_api_secrets;
  bool trust_shard_secrets = false;
  std::string ns = "nexus";  ///< Empty for all.
  int workers = 2;
  BackOff back_off{.base = 30ms, .max = 5s, .retries_per_second = 50, .retry_burst = 300};
  bool adopt_sources = false;
  bool prune = true;
  int prune_limit = BrakeOptions().limit;
  Duration prune_grace = BrakeOptions().grace;
};

inline constexpr Duration resync_period = 30s;

}  // namespace troupe::nexus
