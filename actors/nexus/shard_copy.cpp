#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/equality.hpp>
#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/policy.hpp>
#include <troupe/actors/nexus/reconcilers.hpp>
#include <troupe/actors/nexus/shard_sources.hpp>
#include <troupe/actors/nexus/whereabouts.hpp>

namespace troupe::nexus {
namespace {

/// An object that stood for the copy, being just the same as the original.
struct Mirrored {
  std::string uid;
};

/// A copy as it was created. If the shard pruned its spec then, writing the same again at once cannot help.
struct Created {
  Object original;
  std::string version;
  Time at;
};

// The mark is on the copy, since whoever prunes later cannot ask the original.
Json with_marks(const Context& ctx, Json copy, const Plan& plan, const Options& options) {
  add_marks(ctx, copy, options);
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
  if (!copy) co_return done();
  const auto owner = whose(ctx, *copy, options);
  if (owner == Labelled::other_hub || (owner == Labelled::no && ctx.state<Mirrored>().uid != copy->uid()))
    co_return done();
  if (!plan.withdrawn && is_kept(*copy)) co_return done();
  const auto whereabouts = co_await locate(ctx, plan);
  if (whereabouts != Whereabouts::remote) co_return whereabouts == Whereabouts::mirror ? done() : again();
  if (plan.keep) {
    co_await ctx.update(*copy, with_marks(ctx, copy->tree(), plan, options));
  } else {
    ctx.report(report::has_copy, "");
    // The core treats an orphan whose original it saw being deleted as a deliberate deletion.
    co_await ctx.remove(*copy, {.grounds = plan.withdrawn ? Grounds::withdrawn : Grounds::orphaned});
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
  const auto copy =
      co_await ctx.create(with_marks(ctx, with_spec(blank_copy(original), original), plan, options));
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

Task<Object> mark_copy(Context& ctx, Object copy, const Plan& plan, const Options& options) {
  if (has_marks(ctx, copy, options) && is_kept(copy) == plan.keep) co_return copy;
  co_return co_await ctx.update(copy, with_marks(ctx, copy.tree(), plan, options));
}

Task<> update_spec(Context& ctx, Object copy, const Plan& plan, const Options& options) {
  const Object& original = plan.original;
  if (!just_pruned(ctx, copy, original))
    copy = co_await ctx.update(copy, with_marks(ctx, with_spec(copy.tree(), original), plan, options));
  if (!same_spec(copy["spec"], original["spec"])) {
    throw Error("the shard stored a different spec: its CRD may be older than the hub's");
  }
}

// Whoever made one without labels may have meant something else by the name.
bool may_take(const Context& ctx, const Object& copy, const Object& original, const Options& options) {
  const auto owner = whose(ctx, copy, options);
  if (owner != Labelled::no) return owner == Labelled::ours;
  return copy.uid() == original.uid() || same_spec(copy["spec"], original["spec"]);
}

}  // namespace

Task<Outcome> copy_to_shard(Context& ctx, const Plan& plan, const Options& options) {
  if (!plan.original) co_return co_await remove_copy(ctx, plan, options);
  if (!ctx.serves(plan.kind))
    throw Error(fmt::format("the shard does not serve {}: install its CRD", plan.kind.name));
  auto copy = ctx.get(plan.kind, ctx.key());
  const auto whereabouts = co_await locate(ctx, plan);
  if (whereabouts == Whereabouts::unknown) co_return again();
  if (whereabouts == Whereabouts::mirror) {
    ctx.state<Mirrored>().uid = plan.original.uid();
    co_return done();
  }

  if (copy && !may_take(ctx, *copy, plan.original, options)) throw report_conflict(ctx, *copy);
  if (copy && copy->terminating())
    throw Error(fmt::format("{} {} is being deleted", plan.kind.name, copy->name()));
  const bool is_current = !copy || same_spec((*copy)["spec"], plan.original["spec"]);
  if (copy && (is_current || !plan.is_complete())) copy = co_await mark_copy(ctx, *copy, plan, options);
  if (!plan.is_complete()) {
    for (const auto& name : plan.refused) {
      if (const auto leaked = ctx.get(kinds::secret, name))
        co_await take_back_kubeconfig(ctx, *leaked, options);
    }
    if (copy) co_await ShardSources(ctx, *copy, options).ensure(plan.sources, false);
    co_return done();
  }

  // First, since its UID goes into the sources' owner references. Its spec changes only once they are there.
  const bool is_new = !copy;
  if (is_new) copy = co_await create_copy(ctx, plan, options);
  ShardSources sources(ctx, *copy, options, is_new);
  co_await sources.ensure(plan.sources, true);
  if (!same_spec((*copy)["spec"], plan.original["spec"])) co_await update_spec(ctx, *copy, plan, options);
  if (plan.kind != workgroup_kind) co_await sources.release_others(plan);
  co_return done();
}

}  // namespace troupe::nexus
