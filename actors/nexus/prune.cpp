#include <set>

#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/policy.hpp>
#include <troupe/actors/nexus/reconcilers.hpp>

namespace troupe::nexus {
namespace {

std::vector<Object> find_orphans(Context& ctx, const Options& options) {
  const Filter sweep{.ns = "", .subscribe = false};
  std::vector<Object> orphans;
  for (const auto& kind : copied_kinds) {
    if (!ctx.serves(kind) || !ctx.hub().serves(kind)) continue;
    std::set<Key> on_hub;
    for (const auto& original : ctx.hub().list(kind, sweep)) on_hub.insert(original.key());
    for (auto& copy : ctx.list(kind, sweep)) {
      if (copy.terminating() || is_kept(copy) || labelled(copy, options) != Labelled::ours ||
          on_hub.contains(copy.key()))
        continue;
      // A deletion that this process saw has a plan of its own, and does not count towards the limit.
      if (!ctx.has_work(channel_for(kind), copy.key())) orphans.push_back(std::move(copy));
    }
  }
  return orphans;
}

Task<> prune(Context& ctx, const Object& orphan, const Options& options) {
  if (co_await ctx.hub().fetch(orphan.kind(), orphan.key())) co_return;
  ctx.log(log::Level::info,
          options.prune ? "pruning a copy whose original is gone" : "would prune a copy, but prune is off",
          {{"kind", orphan.kind().name}, {"copy", orphan.key().str()}});
  if (options.prune) co_await ctx.remove(orphan);
}

}  // namespace

Task<Outcome> prune_shard(Context& ctx, const Options& options) {
  const auto orphans = find_orphans(ctx, options);
  if (options.prune && std::cmp_greater(orphans.size(), options.prune_limit)) {
    ctx.log(
        log::Level::error,
        "not pruning: more copies lack an original than prune-limit allows; is the hub empty by accident?",
        {{"orphans", std::to_string(orphans.size())}, {"limit", std::to_string(options.prune_limit)}});
    co_return after(resync_period);
  }
  Result<void> outcome;
  for (const auto& orphan : orphans) {
    auto pruned = co_await attempt(prune(ctx, orphan, options));
    if (pruned) continue;
    outcome = std::move(pruned);
    if (outcome.error().no_answer()) break;
  }
  if (!outcome) throw Error(outcome.error());
  co_return after(resync_period);
}

}  // namespace troupe::nexus
