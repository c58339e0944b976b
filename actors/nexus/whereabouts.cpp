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

Task<Whereabouts> look(Context& ctx, const Plan& plan) {
  if (!plan.original) co_return co_await compare(ctx, plan.kind, ctx.key(), "");
  std::vector originals{plan.original};
  originals.insert(originals.end(), plan.sources.begin(), plan.sources.end());
  for (const auto& original : originals) {
    const auto kind = original.kind();
    // A shard's cache lacks the sources that are no copies, and the hub's lacks their data.
    const auto here = kind == plan.kind ? ctx.get(kind, original.key()) : std::nullopt;
    const bool shares_uid = here && here->uid() == original.uid();
    if (shares_uid && is_same(here, ctx.hub().get(kind, original.key()))) continue;
    const auto found = co_await compare(ctx, kind, original.key(), original.uid());
    if (found != Whereabouts::mirror) co_return found;
  }
  co_return Whereabouts::mirror;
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
