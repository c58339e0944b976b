#include <atomic>

#include <troupe/actors/nexus/equality.hpp>
#include <troupe/actors/nexus/whereabouts.hpp>

namespace troupe::nexus {
namespace {

struct ShardIdentity {
  std::atomic<bool> is_remote = false;
};

// Two histories may each reach the same version.
bool is_same(const std::optional<Object>& left, const std::optional<Object>& right) {
  if (!left || !right) return !left && !right;
  return left->uid() == right->uid() && left->resource_version() == right->resource_version() &&
         (*left)["spec"] == (*right)["spec"] && same_data(*left, *right);
}

/// `known_uid` is that of an object that the hub had before this call, if any.
Task<Whereabouts> compare(Context& ctx, Kind kind, Key key, std::string_view known_uid) {
  const auto here = co_await ctx.fetch(kind, key);
  const auto on_hub = co_await ctx.hub().fetch(kind, key);
  if (is_same(here, on_hub)) co_return here || known_uid.empty() ? Whereabouts::mirror : Whereabouts::unknown;
  const bool hub_had_it_throughout = on_hub && on_hub->uid() == known_uid;
  if (hub_had_it_throughout && (!here || here->uid() != known_uid)) co_return Whereabouts::remote;
  const bool stood_still = here && is_same(here, co_await ctx.fetch(kind, key));
  co_return stood_still ? Whereabouts::remote : Whereabouts::unknown;
}

/// No cache holds the sources that are no copies, so they are compared live, and then trusted for a while.
struct MirroredSources {
  std::vector<std::string> versions;
  Instant until;
};

Task<Whereabouts> look_at_sources(Context& ctx, const Plan& plan) {
  constexpr Duration trusted_for = 10min;
  std::vector<std::string> versions;
  versions.reserve(plan.sources.size());
  for (const auto& source : plan.sources) versions.emplace_back(source.resource_version());
  auto& known = ctx.state<MirroredSources>();
  if (known.versions == versions && ctx.instant() < known.until) co_return Whereabouts::mirror;
  for (const auto& source : plan.sources) {
    const auto found = co_await compare(ctx, source.kind(), source.key(), source.uid());
    if (found != Whereabouts::mirror) co_return found;
  }
  known = {std::move(versions), ctx.instant() + trusted_for};
  co_return Whereabouts::mirror;
}

Task<Whereabouts> look(Context& ctx, const Plan& plan) {
  if (!plan.original) co_return co_await compare(ctx, plan.kind, ctx.key(), "");
  const auto here = ctx.get(plan.kind, ctx.key());
  if (!here || here->uid() != plan.original.uid() || !is_same(here, ctx.hub().get(plan.kind, ctx.key()))) {
    const auto found = co_await compare(ctx, plan.kind, ctx.key(), plan.original.uid());
    if (found != Whereabouts::mirror) co_return found;
  }
  co_return co_await look_at_sources(ctx, plan);
}

}  // namespace

Task<Whereabouts> locate(Context& ctx, const Plan& plan) {
  auto& is_remote = ctx.shared<ShardIdentity>().is_remote;
  if (is_remote) co_return Whereabouts::remote;
  const auto found = co_await look(ctx, plan);
  if (found == Whereabouts::remote) is_remote = true;
  co_return found;
}

}  // namespace troupe::nexus
