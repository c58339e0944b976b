#pragma once

#include <troupe/actors/core/pass/pacer.hpp>
#include <troupe/actors/core/supervision/family_state.hpp>

namespace troupe::detail {

struct Binding {
  const Access* access;
  std::shared_ptr<Cache> cache;  ///< Null unless the access is cached.
};

/// What one controller may reach in one cluster.
struct Site {
  std::shared_ptr<Cluster> cluster;
  std::vector<Binding> bindings;
  bool dynamic = false;
  bool confined = false;
  bool is_hub_of_shard = false;

  const Binding* find(const Kind& kind) const;
};

struct BoundController {
  const ControllerSpec& spec;
  std::shared_ptr<ControllerMetrics> metrics;
  Site local;
  Site hub;
  std::shared_ptr<Cache> primary;  ///< Of the controller's own kind, if it has one.
};

/// A family's controllers, bound to the caches of one cluster. One supervisor and its object actors share it.
struct Workplace {
  /// `shard_id` is zero on the hub.
  Workplace(std::shared_ptr<FamilyState> family, const std::shared_ptr<Cluster>& cluster,
            std::uint64_t shard_id, std::shared_ptr<Router> router);

  /// Each cache in use, once, and whether it may be unserved.
  std::vector<std::pair<std::shared_ptr<Cache>, bool>> caches() const;
  /// It follows this cluster, and not the hub of this shard.
  bool is_local(const Cache& cache) const;

  std::shared_ptr<FamilyState> family;
  std::shared_ptr<Cluster> cluster;
  std::uint64_t shard_id;
  std::shared_ptr<Router> router;
  std::vector<BoundController> controllers;
  mutable EventRecorder events;
  mutable Pacer pacer;
  mutable std::mutex shared_mutex;
  mutable std::map<std::type_index, std::shared_ptr<void>> shared;
  /// How many deletions each cache had seen when its CRD was last found not to be going.
  mutable std::map<const Cache*, std::uint64_t> vetted_deletions;
};

}  // namespace troupe::detail
