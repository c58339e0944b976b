#include <algorithm>

#include <troupe/actors/nexus/spread.hpp>

namespace troupe::nexus {
namespace {

struct Rollout {
  std::optional<Plan> plan;
  /// These keep the plan even if an earlier stage fails later.
  std::set<std::string> reached;
  bool complete = false;
};

bool all_done(const ShardNames& stage, const std::vector<ShardResult>& results) {
  return std::ranges::all_of(stage, [&](const std::string& shard) {
    const auto result = std::ranges::lower_bound(results, shard, {}, &ShardResult::shard);
    return result != results.end() && result->shard == shard && result->state == ShardResult::State::done;
  });
}

Spread send(Context& ctx, const Plan& plan, const Policy& policy,
            const std::function<bool(const std::string&)>& is_due) {
  Spread sent;
  ShardNames due;
  ShardNames deselected;
  for (const auto& shard : ctx.shards()) {
    if (!policy.selects(shard)) {
      deselected.push_back(shard.name);
    } else if (is_due(shard.name)) {
      due.push_back(shard.name);
    } else {
      ++sent.held_back;
    }
  }
  sent.selects_nothing = policy.places() && due.empty() && sent.held_back == 0;
  const Plan withdrawal{.kind = plan.kind, .withdrawn = true};
  for (auto& result :
       ctx.dispatch_to(channel_for(plan.kind), {{plan, due}, {withdrawal, std::move(deselected)}}))
    (std::ranges::binary_search(due, result.shard) ? sent.results : sent.withdrawals)
        .push_back(std::move(result));
  return sent;
}

Spread roll_out(Context& ctx, const Plan& plan, const Policy& policy) {
  auto& rollout = ctx.state<Rollout>();
  if (rollout.plan != plan) rollout = {plan};
  const auto send_so_far = [&] {
    return send(ctx, plan, policy, [&](const std::string& shard) {
      return rollout.complete || rollout.reached.contains(shard);
    });
  };
  if (rollout.complete) return send_so_far();

  std::optional<Spread> sent;
  for (const auto& stage : policy.stages(ctx.shards())) {
    const auto reached = rollout.reached.size();
    rollout.reached.insert(stage.begin(), stage.end());
    if (!sent || rollout.reached.size() > reached) sent = send_so_far();
    if (!all_done(stage, sent->results)) return *sent;
  }
  rollout.complete = sent.has_value();
  return sent ? *sent : send_so_far();
}

}  // namespace

Spread spread(Context& ctx, const Plan& plan, const Policy& policy) {
  if (!policy.places() && policy.rollout.empty()) return {ctx.dispatch(channel_for(plan.kind), plan)};
  auto sent = policy.rollout.empty() ? send(ctx, plan, policy, [](const std::string&) { return true; })
                                     : roll_out(ctx, plan, policy);
  for (const auto& name : policy.names) {
    if (std::ranges::binary_search(ctx.shards(), name, {}, &ShardInfo::name)) continue;
    sent.results.push_back(
        {name, ShardResult::State::failed, Error(ErrorKind::unreachable, "there is no such shard")});
  }
  std::ranges::sort(sent.results, {}, &ShardResult::shard);
  return sent;
}

}  // namespace troupe::nexus
