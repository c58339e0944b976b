#include <algorithm>
#include <set>

#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/policy.hpp>
#include <troupe/actors/nexus/reconcilers.hpp>
#include <troupe/actors/nexus/shard_sources.hpp>

namespace troupe::nexus {
namespace {

// It decodes every Secret that was copied.
constexpr Duration kubeconfig_sweep_period = 10min;

std::vector<Object> find_orphans(Context& ctx, const Options& options) {
  const Filter sweep{.ns = "", .subscribe = false};
  std::vector<Object> orphans;
  for (const auto& kind : copied_kinds) {
    if (!ctx.serves(kind)) continue;
    std::set<Key> on_hub;
    for (const auto& original : ctx.hub().list(kind, sweep)) on_hub.insert(original.key());
    for (auto& copy : ctx.list(kind, sweep)) {
      if (copy.terminating() || is_kept(copy) || labelled(copy, options) != Labelled::ours ||
          on_hub.contains(copy.key()))
        continue;
      // A deletion that this process saw has a plan of its own.
      if (!ctx.has_work(channel_for(kind), copy.key())) orphans.push_back(std::move(copy));
    }
  }
  return orphans;
}

struct Unstamped {
  std::size_t told_of = 0;
};

void warn_of_unstamped(Context& ctx, const std::vector<Object>& orphans) {
  const auto count = orphans.size() - static_cast<std::size_t>(std::ranges::count_if(orphans, is_copy));
  if (std::exchange(ctx.state<Unstamped>().told_of, count) >= count) return;
  ctx.log(log::Level::warn,
          "copies without a stamp lack an original; they are pruned only if the hub's namespace has the "
          "annotation "
          "troupe.internal/replaces=unstamped",
          {{"copies", std::to_string(count)}});
}

// The core checks the stamp, waits for the grace period and asks the brake.
Task<> prune(Context& ctx, const Object& orphan, const Options& options) {
  if (options.prune) co_return co_await ctx.remove(orphan, {.grounds = Grounds::orphaned});
  ctx.log(log::Level::info, "would prune a copy, but prune is off",
          {{"kind", orphan.kind().name}, {"copy", orphan.key().str()}});
}

struct KubeconfigSweep {
  Instant due = Instant::min();
};

// For copies that no plan speaks of: those of a paused or kept algorithm, made before their shard joined.
Task<> sweep_for_kubeconfigs(Context& ctx, const Options& options) {
  auto& due = ctx.state<KubeconfigSweep>().due;
  if (ctx.instant() < due) co_return;
  Result<void> outcome;
  for (const auto& copy : ctx.list(kinds::secret, {.ns = "", .subscribe = false})) {
    if (!ctx.is_shard_kubeconfig(copy)) continue;
    if (auto taken = co_await attempt(take_back_kubeconfig(ctx, copy, options)); !taken)
      outcome = std::move(taken);
  }
  if (!outcome) throw Error(outcome.error());
  due = ctx.instant() + kubeconfig_sweep_period;
}

}  // namespace

Task<Outcome> prune_shard(Context& ctx, const Options& options) {
  const auto orphans = find_orphans(ctx, options);
  warn_of_unstamped(ctx, orphans);
  auto outcome = co_await attempt(sweep_for_kubeconfigs(ctx, options));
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
