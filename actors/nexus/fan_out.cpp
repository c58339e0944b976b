#include <algorithm>

#include <troupe/actors/nexus/hub_sources.hpp>
#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/reconcilers.hpp>
#include <troupe/actors/nexus/status.hpp>
#include <troupe/base/result_of.hpp>

namespace troupe::nexus {
namespace {

struct Remembered {
  std::optional<std::int64_t> first_generation;
  /// What was last written, if the CRD has no schema for it and the server dropped it.
  std::optional<SyncStatus> pruned;
  bool keep = false;
  bool is_copy = false;
};

Task<Plan> plan_for(Context& ctx, const Object& object) {
  Plan plan{.kind = object.kind(), .original = object, .keep = is_kept(object)};
  for (auto& reference : references_of(object)) {
    auto source = co_await ctx.load(reference.kind, reference.name);
    if (source && ctx.is_shard_kubeconfig(*source)) {
      plan.refused.push_back(std::move(reference.name));
    } else if (source) {
      plan.sources.push_back(std::move(*source));
    } else if (!reference.optional) {
      plan.missing.push_back(std::move(reference));
    }
  }
  co_return plan;
}

bool is_lasting(const Error& error) {
  const int code = error.status().code;
  return code == 400 || code == 403 || code == 422;
}

Result<Policy> read_policy(const Object& object) {
  return result_of([&] { return policy_of(object); });
}

/// False if the write was put off, since another keeps undoing it.
Task<bool> store_status(Context& ctx, const Object& object, const SyncStatus& status) {
  const auto stored = co_await ctx.set_status(object, status);
  const bool is_pruned = stored["status"]["conditions"].empty();
  ctx.state<Remembered>().pruned = is_pruned ? std::optional(status) : std::nullopt;
  co_return is_pruned || stored.resource_version() != object.resource_version();
}

SyncStatus stored_status(Context& ctx, const Object& object) {
  const auto& pruned = ctx.state<Remembered>().pruned;
  auto stored = object["status"] ? decode<SyncStatus>(object["status"]) : SyncStatus();
  return stored.conditions.empty() && pruned ? *pruned : stored;
}

/// `judge` gives nothing while it is too early to say.
Task<> update_status(Context& ctx, const Object& object,
                     std::function<std::optional<Verdict>(const SyncStatus& earlier)> judge) {
  auto& first_generation = ctx.state<Remembered>().first_generation;
  if (!first_generation) first_generation = object.generation();
  auto earlier = stored_status(ctx, object);
  if (earlier.conditions.empty()) {
    earlier = initial_status(object, earlier, ctx.now());
    co_await store_status(ctx, object, earlier);
  }

  auto verdict = judge(earlier);
  if (!verdict || says_the_same(earlier, verdict->status, *first_generation)) co_return;
  if (!co_await store_status(ctx, object, verdict->status)) co_return;
  for (auto& [type, reason, message] : verdict->notices)
    ctx.event(object, type, std::move(reason), std::move(message));
}

}  // namespace

Task<Outcome> fan_out(Context& ctx, const Kind& kind, const Options& options) {
  const auto channel = channel_for(kind);
  const auto object = ctx.get(kind, ctx.key());
  if (!object && (!ctx.serves(kind) || ctx.vanished(kind, ctx.key()))) {
    ctx.withdraw(channel);  // The hub may be empty by accident, so this is left to pruning and its brake.
    co_return forget();
  }
  auto& remembered = ctx.state<Remembered>();
  const bool was_copy = remembered.is_copy;
  if (object) {
    remembered.keep = is_kept(*object);
    remembered.is_copy = is_any_hubs_copy(*object);
  }
  if (remembered.is_copy) {
    ctx.withdraw(channel);
    if (!object) co_return forget();
    // Its status is left alone, since it is its own hub's to write.
    if (!was_copy) {
      ctx.log(log::Level::error, not_an_original(*object));
      ctx.event(*object, EventType::warning, "NotAnOriginal", not_an_original(*object));
    }
    co_return done();
  }
  const bool keep = remembered.keep;
  if (!object || object->terminating()) {
    ctx.dispatch_last(channel, {.kind = kind, .keep = keep});
    co_return object&& keep ? done() : forget();  // Its last pass must know to keep, too.
  }

  const auto policy = read_policy(*object);
  if (!policy || policy->paused) {
    ctx.withdraw(channel);
    co_await update_status(ctx, *object, [&](const SyncStatus& earlier) {
      return judge_held(*object, policy, earlier, ctx.now());
    });
    co_return done();
  }
  const auto plan = co_await plan_for(ctx, *object);
  if (const auto copy = std::ranges::find_if(plan.sources, is_any_hubs_copy); copy != plan.sources.end()) {
    ctx.withdraw(channel);
    co_await update_status(ctx, *object, [&](const SyncStatus& earlier) {
      return judge_copy(*object, *copy, earlier, ctx.now());
    });
    co_return done();
  }
  auto sent = spread(ctx, plan, *policy, stored_status(ctx, *object));
  const auto owners_settled = co_await attempt(settle_source_owners(ctx, plan, options));
  if (!owners_settled && is_lasting(owners_settled.error()))
    sent.refusal_on_hub = owners_settled.error().what();
  co_await update_status(ctx, *object, [&](const SyncStatus& earlier) {
    return is_conclusive(sent, earlier) ? std::optional(judge(plan, sent, earlier, ctx.now())) : std::nullopt;
  });
  if (!owners_settled) throw Error(owners_settled.error());
  co_return sent.look_again_in ? after(*sent.look_again_in) : done();
}

}  // namespace troupe::nexus
