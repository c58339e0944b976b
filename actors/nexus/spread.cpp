#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/nexus/status.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::nexus {
namespace {

constexpr auto failed = ShardResult::State::failed;
constexpr auto finished = ShardResult::State::done;

// How long a shard that has gone without taking a change still halts its rollout.
constexpr Duration patience = 2min;

/// A shard that has been sent the plan, has not done it, and holds others back.
struct Unfinished {
  bool had_labels = false;
  std::optional<Instant> away_since;
};

struct Rollout {
  std::optional<Plan> plan;
  /// These keep the plan even if an earlier stage fails later.
  std::set<std::string> reached;
  std::map<std::string, Unfinished> unfinished;
  bool complete = false;
};

/// The deselected shards whose turn has come.
struct Withdrawing {
  std::set<std::string> shards;
};

const ShardResult* find_result(const std::string& shard, const std::vector<ShardResult>& results) {
  const auto found = std::ranges::lower_bound(results, shard, {}, &ShardResult::shard);
  return found != results.end() && found->shard == shard ? &*found : nullptr;
}

/// One pass's dealings with the shards, for an object with a placement or a rollout.
class Spreader {
 public:
  Spreader(Context& ctx, const Plan& plan, const Policy& policy, const SyncStatus& earlier)
      : ctx_(ctx), plan_(plan), policy_(policy), earlier_(earlier) {
    for (const auto& shard : ctx.shards()) {
      const auto is_selected = policy.selects(shard);
      if (is_selected) (*is_selected ? selected_ : deselected_).push_back(shard.name);
      if (!is_selected && may_be_meant(shard))
        unplaced_.push_back(
            {shard.name, failed,
             Error("its labels are unknown: " + shard.unknown_labels.value_or(UnknownLabels()).why)});
    }
    for (const auto& name : policy.names) {
      if (member(name) != nullptr) continue;
      unplaced_.push_back({name, failed, Error(ErrorKind::unreachable, "there is no such shard")});
      may_be_mistyped_ = true;
    }
    may_be_mistyped_ = may_be_mistyped_ || selected_.empty();
  }

  Spread all_at_once() { return with_unplaced(send(selected_, deselected_)); }
  Spread in_stages();

 private:
  const ShardInfo* member(const std::string& name) const {
    const auto found = std::ranges::lower_bound(ctx_.shards(), name, {}, &ShardInfo::name);
    return found != ctx_.shards().end() && found->name == name ? &*found : nullptr;
  }
  // A shard that never had labels is of no concern to a selector that asks for one.
  bool may_be_meant(const ShardInfo& shard) const {
    return !shard.unknown_labels || !shard.unknown_labels->missing || had_a_copy(shard.name, earlier_) ||
           policy_.selector.matches(StringMap());
  }
  Spread send(const ShardNames& due, const ShardNames& losing) const;
  Spread with_unplaced(Spread sent) const;
  bool is_withdrawn(const std::string& shard, const Spread& sent) const;
  void recall_halt(Rollout& rollout) const;
  void await_the_departed(Rollout& rollout, Spread& halt) const;

  Context& ctx_;
  const Plan& plan_;
  const Policy& policy_;
  const SyncStatus& earlier_;
  ShardNames selected_;
  ShardNames deselected_;
  std::vector<ShardResult> unplaced_;
  /// It selects nothing, or names a shard that is not there: then nothing is withdrawn.
  bool may_be_mistyped_ = false;
};

Spread Spreader::send(const ShardNames& due, const ShardNames& losing) const {
  Spread sent{.held_back = selected_.size() - due.size(),
              .selects_nothing = policy_.places() && selected_.empty()};
  const Plan withdrawal{.kind = plan_.kind, .withdrawn = true};
  // Shards whose labels would matter are in neither list.
  for (auto& result :
       ctx_.dispatch_to(channel_for(plan_.kind),
                        {{plan_, due, true}, {withdrawal, may_be_mistyped_ ? ShardNames() : losing, true}}))
    (std::ranges::binary_search(due, result.shard) ? sent.results : sent.withdrawals)
        .push_back(std::move(result));
  return sent;
}

Spread Spreader::with_unplaced(Spread sent) const {
  sent.results.insert(sent.results.end(), unplaced_.begin(), unplaced_.end());
  std::ranges::sort(sent.results, {}, &ShardResult::shard);
  return sent;
}

// A shard that is down and never had a copy holds nobody up.
bool Spreader::is_withdrawn(const std::string& shard, const Spread& sent) const {
  const auto* result = find_result(shard, sent.withdrawals);
  if (result == nullptr || result->state != failed) return result != nullptr && result->state == finished;
  return !result->report.contains(report::has_copy) && !had_a_copy(shard, earlier_);
}

// A file that is away for a moment must not let a halted change through.
void Spreader::await_the_departed(Rollout& rollout, Spread& halt) const {
  for (auto& [shard, unfinished] : rollout.unfinished) {
    auto& [had_labels, away_since] = unfinished;
    if (const auto* info = member(shard); info != nullptr && !(had_labels && info->unknown_labels)) {
      had_labels = !info->unknown_labels;
      away_since.reset();
      continue;
    }
    if (!away_since) away_since = ctx_.instant();
    const auto wait = *away_since + patience - ctx_.instant();
    if (wait <= 0s) continue;
    halt.obstacle =
        fmt::format("the shard {} has left, or lost its labels, without taking the change", shard);
    // As a failing shard it is in the status, where a successor finds it.
    if (member(shard) == nullptr && !policy_.names.contains(shard))
      halt.results.push_back({shard, failed, Error(ErrorKind::unreachable, "it has left the fleet")});
    halt.look_again_in = wait;
  }
}

void Spreader::recall_halt(Rollout& rollout) const {
  const bool goes_by_labels =
      policy_.places() || std::ranges::count(policy_.rollout, 0, &Policy::Stage::count) > 0;
  for (const auto& stored : halted_by(earlier_)) {
    const auto shard = std::ranges::find(ctx_.shards(), stored,
                                         [](const ShardInfo& each) { return to_label_value(each.name); });
    rollout.unfinished.try_emplace(shard == ctx_.shards().end() ? stored : shard->name, goes_by_labels);
  }
}

Spread Spreader::in_stages() {
  auto& rollout = ctx_.state<Rollout>();
  if (!rollout.plan) recall_halt(rollout);
  if (rollout.plan != plan_) rollout = {.plan = plan_, .unfinished = std::move(rollout.unfinished)};
  auto& withdrawing = ctx_.state<Withdrawing>().shards;
  std::erase_if(withdrawing, [&](const auto& shard) {
    return may_be_mistyped_ || !std::ranges::binary_search(deselected_, shard);
  });
  if (rollout.complete) rollout.reached.insert(selected_.begin(), selected_.end());
  const auto send_so_far = [&] {
    ShardNames due;
    std::ranges::set_intersection(selected_, rollout.reached, std::back_inserter(due));
    return send(due, {withdrawing.begin(), withdrawing.end()});
  };

  std::erase_if(rollout.unfinished,
                [&](const auto& entry) { return std::ranges::binary_search(deselected_, entry.first); });
  Spread halt;
  await_the_departed(rollout, halt);
  auto sent = send_so_far();
  bool goes_on = halt.obstacle.empty();
  bool withdraws = true;
  for (const auto& wave : policy_.waves(ctx_.shards())) {
    if (!goes_on) break;
    if (!wave.obstacle.empty()) {
      withdraws = false;
      goes_on = rollout.complete;
      if (!goes_on || (!may_be_mistyped_ && withdrawing.size() < deselected_.size()))
        halt.obstacle = wave.obstacle;
      continue;
    }
    const auto before = rollout.reached.size() + withdrawing.size();
    rollout.reached.insert(wave.selected.begin(), wave.selected.end());
    if (withdraws) withdrawing.insert(wave.deselected.begin(), wave.deselected.end());
    if (rollout.reached.size() + withdrawing.size() > before) sent = send_so_far();
    withdraws = withdraws && std::ranges::all_of(wave.deselected, [&](const auto& shard) {
                  return is_withdrawn(shard, sent);
                });
    if (rollout.complete) continue;
    for (const auto& shard : wave.selected) {
      const auto* result = find_result(shard, sent.results);
      if (result != nullptr && result->state == finished) continue;
      goes_on = false;
      if (sent.held_back > 0) rollout.unfinished.try_emplace(shard, !member(shard)->unknown_labels);
    }
  }
  rollout.complete = rollout.complete || (goes_on && !selected_.empty());
  for (const auto& result : sent.results) {
    if (result.state == finished) rollout.unfinished.erase(result.shard);
  }
  if (rollout.complete) rollout.unfinished.clear();
  std::ranges::move(halt.results, std::back_inserter(sent.results));
  sent.obstacle = std::move(halt.obstacle);
  sent.look_again_in = halt.look_again_in;
  return with_unplaced(std::move(sent));
}

}  // namespace

Spread spread(Context& ctx, const Plan& plan, const Policy& policy, const SyncStatus& earlier) {
  if (!policy.places() && policy.rollout.empty()) return {ctx.dispatch(channel_for(plan.kind), plan)};
  Spreader spreader(ctx, plan, policy, earlier);
  return policy.rollout.empty() ? spreader.all_at_once() : spreader.in_stages();
}

}  // namespace troupe::nexus
