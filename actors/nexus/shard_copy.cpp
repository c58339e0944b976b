#include <atomic>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/equality.hpp>
#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/policy.hpp>
#include <troupe/actors/nexus/reconcilers.hpp>
#include <troupe/actors/nexus/shard_sources.hpp>

namespace troupe::nexus {
namespace {

struct ShardIdentity {
  std::atomic<bool> is_remote = false;
};

/// A copy as it was created. If the shard pruned its spec then, writing the same again at once cannot help.
struct Created {
  Object original;
  std::string version;
  Time at;
};

enum class Whereabouts : std::uint8_t { remote, hub, unknown };

// A shard's kubeconfig may point at the hub. Its cache is then a second view of the same objects, a little
// ahead or behind, and "repairing" the difference would bring back what a user has just deleted.
Task<Whereabouts> locate(Context& ctx, const Plan& plan) {
  auto& is_remote = ctx.shared<ShardIdentity>().is_remote;
  if (is_remote) co_return Whereabouts::remote;
  const auto here = co_await ctx.fetch(plan.kind, ctx.key());
  if (here && here->uid() == plan.original.uid()) co_return Whereabouts::hub;
  const auto on_hub = co_await ctx.hub().fetch(plan.kind, ctx.key());
  if (!on_hub || on_hub->uid() != plan.original.uid()) co_return Whereabouts::unknown;
  is_remote = true;
  co_return Whereabouts::remote;
}

// The mark is on the copy, since whoever prunes later cannot ask the original.
Json with_marks(Json copy, const Plan& plan, const Options& options) {
  add_labels(copy, options);
  auto& metadata = copy["metadata"];
  if (plan.keep) {
    metadata["annotations"][keep_annotation] = "true";
  } else if (metadata.contains("annotations")) {
    metadata["annotations"].erase(keep_annotation);
  }
  return copy;
}

Task<Outcome> remove_copy(Context& ctx, const Plan& plan, const Options& options) {
  const auto copy = ctx.get(plan.kind, ctx.key());
  if (!copy || labelled(*copy, options) != Labelled::ours) co_return done();
  if (!plan.withdrawn && is_kept(*copy)) co_return done();
  if (!ctx.shared<ShardIdentity>().is_remote) {
    const auto on_hub = co_await ctx.hub().fetch(plan.kind, ctx.key());
    if (on_hub && on_hub->uid() == copy->uid()) co_return done();
  }
  if (plan.keep) {
    co_await ctx.update(*copy, with_marks(copy->tree(), plan, options));
  } else {
    co_await ctx.remove(*copy);
  }
  co_return done();
}

Json with_spec(Json copy, const Object& original) {
  copy.erase("spec");
  if (original["spec"]) copy["spec"] = parse_json(original["spec"].text());
  return copy;
}

Task<Object> create_copy(Context& ctx, const Plan& plan, const Options& options) {
  const Object& original = plan.original;
  const auto copy = co_await ctx.create(with_marks(with_spec(blank_copy(original), original), plan, options));
  if (!same_spec(copy["spec"], original["spec"])) {
    ctx.state<Created>() = {original, std::string(copy.resource_version()), ctx.now()};
  }
  co_return copy;
}

bool just_pruned(Context& ctx, const Object& copy, const Object& original) {
  const auto& created = ctx.state<Created>();
  return created.version == copy.resource_version() && created.original["spec"] == original["spec"] &&
         ctx.now() - created.at <= resync_period;
}

Task<> update_copy(Context& ctx, Object copy, const Plan& plan, const Options& options) {
  const Object& original = plan.original;
  const bool current = same_spec(copy["spec"], original["spec"]);
  const bool marked = has_labels(copy, options) && is_kept(copy) == plan.keep;
  if (current ? !marked : !just_pruned(ctx, copy, original)) {
    copy = co_await ctx.update(
        copy, with_marks(current ? copy.tree() : with_spec(copy.tree(), original), plan, options));
  }
  if (!same_spec(copy["spec"], original["spec"])) {
    throw Error("the shard stored a different spec: its CRD may be older than the hub's");
  }
}

}  // namespace

Task<Outcome> copy_to_shard(Context& ctx, const Plan& plan, const Options& options) {
  if (!plan.original) co_return co_await remove_copy(ctx, plan, options);
  if (!ctx.serves(plan.kind))
    throw Error(fmt::format("the shard does not serve {}: install its CRD", plan.kind.name));
  auto copy = ctx.get(plan.kind, ctx.key());
  if (copy && copy->uid() == plan.original.uid()) co_return done();
  const auto whereabouts = co_await locate(ctx, plan);
  if (whereabouts == Whereabouts::hub) co_return done();
  if (whereabouts == Whereabouts::unknown) co_return again();  // A newer plan is on its way.

  const auto owner = copy ? labelled(*copy, options) : Labelled::no;
  if (owner == Labelled::other_hub) throw report_conflict(ctx, ctx.key().name);
  if (copy && copy->terminating())
    throw Error(fmt::format("{} {} is being deleted", plan.kind.name, copy->name()));
  if (!plan.missing.empty()) {
    if (copy) co_await ShardSources(ctx, *copy, options).ensure(plan.sources, false);
    co_return done();
  }

  // First, since its UID goes into the sources' owner references. Its spec changes only once they are there.
  const bool is_new = !copy;
  if (is_new) copy = co_await create_copy(ctx, plan, options);
  ShardSources sources(ctx, *copy, options, is_new);
  co_await sources.ensure(plan.sources, true);
  co_await update_copy(ctx, *copy, plan, options);
  if (plan.kind != workgroup_kind) co_await sources.release_others(plan.sources);
  co_return done();
}

}  // namespace troupe::nexus
