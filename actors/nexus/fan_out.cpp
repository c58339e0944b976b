#include <algorithm>

#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/reconcilers.hpp>
#include <troupe/actors/nexus/status.hpp>

namespace troupe::nexus {
namespace {

struct Remembered {
  std::optional<std::int64_t> first_generation;
  /// What was last written, if the CRD has no schema for it and the server dropped it.
  std::optional<SyncStatus> pruned;
};

Plan plan_for(Context& ctx, const Object& object) {
  Plan plan{object.kind(), object};
  for (auto& reference : references_of(object)) {
    if (auto source = ctx.get(reference.kind, reference.name)) {
      plan.sources.push_back(std::move(*source));
    } else if (!reference.optional) {
      plan.missing.push_back(std::move(reference));
    }
  }
  return plan;
}

Task<> store_status(Context& ctx, const Object& object, const SyncStatus& status) {
  const auto stored = co_await ctx.set_status(object, status);
  ctx.state<Remembered>().pruned =
      stored["status"]["conditions"].empty() ? std::optional(status) : std::nullopt;
}

Task<> update_status(Context& ctx, const Plan& plan, const std::vector<ShardResult>& results) {
  const Object& object = plan.original;
  auto& [first_generation, pruned] = ctx.state<Remembered>();
  if (!first_generation) first_generation = object.generation();
  auto earlier = object["status"] ? decode<SyncStatus>(object["status"]) : pruned.value_or(SyncStatus());
  if (earlier.conditions.empty() && pruned) earlier = *pruned;
  if (earlier.conditions.empty()) {
    earlier = initial_status(object, earlier, ctx.now());
    co_await store_status(ctx, object, earlier);
  }
  if (std::ranges::count(results, ShardResult::State::pending, &ShardResult::state) > 0) co_return;

  auto verdict = judge(plan, results, earlier, ctx.now());
  if (says_the_same(earlier, verdict.status, *first_generation)) co_return;
  co_await store_status(ctx, object, verdict.status);
  for (auto& [type, reason, message] : verdict.notices)
    ctx.event(object, type, std::move(reason), std::move(message));
}

// A source with an owner is deleted with it, which is rarely what its author meant: so that is opt-in.
Task<> set_source_owners(Context& ctx, const Object& source, const Object& algorithm, bool used,
                         const Options& options) {
  const Handle turn = co_await ctx.lock(std::string(source.uid()));
  const auto current = ctx.get(source.kind(), source.key());
  if (!current) co_return;
  const auto before = owners_of(*current);
  auto owners = before;
  std::erase_if(owners, [&](const OwnerReference& owner) {
    return options.adopt_sources ? !used && owner.uid == algorithm.uid()
                                 : algorithm_kind_of(owner) != nullptr;
  });
  if (options.adopt_sources && used) add_owner(owners, algorithm);
  if (owners == before) co_return;
  if (owners.size() > before.size()) co_await require_alive(ctx, algorithm);
  auto edited = current->tree();
  set_owners(edited, owners);
  co_await ctx.update(*current, edited);
}

Task<> settle_source_owners(Context& ctx, const Plan& plan, const Options& options) {
  if (plan.kind == workgroup_kind) co_return;
  for (const auto& source : plan.sources)
    co_await set_source_owners(ctx, source, plan.original, true, options);
  for (const auto& kind : source_kinds) {
    for (const auto& owned : ctx.list(kind, {.owner_uid = std::string(plan.original.uid())})) {
      if (std::ranges::find(plan.sources, owned.uid(), &Object::uid) != plan.sources.end()) continue;
      co_await set_source_owners(ctx, owned, plan.original, false, options);
    }
  }
}

}  // namespace

Task<Outcome> fan_out(Context& ctx, const Kind& kind, const Options& options) {
  const auto channel = channel_for(kind);
  const auto object = ctx.get(kind, ctx.key());
  if (!object && (!ctx.serves(kind) || ctx.vanished(kind, ctx.key()))) {
    ctx.withdraw(channel);  // The hub may be empty by accident, so this is left to pruning and its limit.
    co_return forget();
  }
  if (!object || object->terminating()) {
    ctx.dispatch_last(channel, {kind});
    co_return forget();
  }

  const auto plan = plan_for(ctx, *object);
  const auto results = ctx.dispatch(channel, plan);
  const auto owners_settled = co_await attempt(settle_source_owners(ctx, plan, options));
  co_await update_status(ctx, plan, results);
  if (!owners_settled) throw Error(owners_settled.error());
  co_return done();
}

}  // namespace troupe::nexus
