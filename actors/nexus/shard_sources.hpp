#pragma once

#include <troupe/actors/nexus/options.hpp>
#include <troupe/actors/nexus/plan.hpp>

namespace troupe::nexus {

/// Deletes the copy of a shard's kubeconfig, if it is ours.
Task<> take_back_kubeconfig(Context& ctx, const Object& copy, const Options& options);

/// Keeps the Secrets and ConfigMaps of one algorithm on one shard.
class ShardSources {
 public:
  /// `algorithm` is the shard's copy.
  ShardSources(Context& ctx, const Object& algorithm, const Options& options, bool just_created = false)
      : ctx_(ctx), algorithm_(algorithm), options_(options), known_alive_(just_created) {}

  /// Goes through them all, and then throws the first failure.
  Task<> ensure(const std::vector<Object>& sources, bool may_create);
  /// Gives up our copies that the algorithm owns and that are not among the plan's sources.
  Task<> release_others(const Plan& plan);

 private:
  Task<Handle> take_turn(const Object& object);
  /// Gives someone else's object, if one has the name.
  Task<Object> ensure_one(const Object& source, bool may_create);
  Task<> release(const Object& owned, Removal removal);
  bool went_unseen(const Object& copy);
  Task<bool> is_outdated(const Object& source);
  bool may_take(const Object& copy, const Object& source);
  Task<std::vector<OwnerReference>> living_owners(const Object& copy);

  Context& ctx_;
  const Object& algorithm_;
  const Options& options_;
  bool known_alive_;
};

}  // namespace troupe::nexus
