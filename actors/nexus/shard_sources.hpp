#pragma once

#include <troupe/actors/nexus/options.hpp>
#include <troupe/actors/nexus/plan.hpp>

namespace troupe::nexus {

/// Keeps the Secrets and ConfigMaps of one algorithm on one shard.
class ShardSources {
 public:
  /// `algorithm` is the shard's copy.
  ShardSources(Context& ctx, const Object& algorithm, const Options& options, bool just_created = false)
      : ctx_(ctx), algorithm_(algorithm), options_(options), known_alive_(just_created) {}

  /// Goes through them all, and then throws the first failure.
  Task<> ensure(const std::vector<Object>& sources, bool may_create);
  /// Gives up those that the algorithm owns and that are not among `sources`.
  Task<> release_others(const std::vector<Object>& sources);

 private:
  Task<Handle> take_turn(const Object& object);
  /// False if someone else's object has the name.
  Task<bool> ensure_one(const Object& source, bool may_create);
  Task<> release(const Object& owned);
  bool is_outdated(const Object& source);
  bool is_ours(const Object& copy);
  Task<std::vector<OwnerReference>> living_owners(const Object& copy);

  Context& ctx_;
  const Object& algorithm_;
  const Options& options_;
  bool known_alive_;
};

/// Tells the hub that this name is someone else's, and gives the error to throw.
Error report_conflict(Context& ctx, std::string_view name);

}  // namespace troupe::nexus
