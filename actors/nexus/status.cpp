#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/status.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::nexus {
namespace {

const std::string ready_type = "Ready";
const std::string shard_type_prefix = "shard." + api_group + "/";

namespace reason {
const std::string ready = "AlgorithmReady";
const std::string synced = "Synced";
const std::string missing = "ErrResourceMissing";
const std::string exists = "ErrResourceExists";
const std::string sync_error = "ErrResourceSyncError";
const std::string unreachable = "ShardUnreachable";
const std::string paused = "Paused";
const std::string bad_annotation = "InvalidAnnotation";
const std::string no_shard = "NoShardSelected";
const std::string halted = "RolloutHalted";
const std::string withdrawing = "WithdrawalPending";
const std::string copied_source = "SourceIsACopy";
const std::string shard_kubeconfig = "SourceIsAShardKubeconfig";
}  // namespace reason

std::string title(const Object& object) {
  return fmt::format(R"({} "{}")", object.kind() == workgroup_kind ? "Workgroup" : "Algorithm",
                     object.name());
}

std::string missing_message(const Object& object, const Reference& reference) {
  return fmt::format(R"(Resource {:?} referenced by {} "{}" is missing in the controller cluster)",
                     reference.name, object.kind().name, object.name());
}

std::string synced_message(const Kind& kind) {
  if (kind == legacy_kind) return "Machine Learning Algorithm synced successfully";
  return fmt::format("Resource of type {} synced successfully", kind.name);
}

bool is_ours(const Condition& condition) {
  return condition.type == ready_type || condition.type.starts_with(shard_type_prefix);
}

Condition shard_condition(const ShardResult& result) {
  Condition condition{.type = shard_type_prefix + to_label_value(result.shard),
                      .status = ConditionStatus::False,
                      .reason = reason::sync_error,
                      .message = result.error ? result.error->what() : ""};
  if (result.report.contains(report::conflict)) condition.reason = reason::exists;
  if (result.error && result.error->no_answer()) condition.reason = reason::unreachable;
  return condition;
}

bool is_news(const Condition& condition, const SyncStatus& earlier) {
  const auto* before = find_condition(earlier.conditions, condition.type);
  if (before == nullptr || before->reason != condition.reason) return true;
  // An outage words itself in several ways, and is still one outage.
  return condition.reason != reason::unreachable && before->message != condition.message;
}

void notify_of_failure(const Object& object, const ShardResult& result, const Condition& condition,
                       std::vector<Notice>& notices) {
  const auto named = result.report.find(report::resource);
  const auto resource = named == result.report.end() ? object.name() : named->second;
  if (condition.reason == reason::exists)
    notices.push_back({EventType::warning, reason::exists, condition.message});
  notices.push_back(
      {EventType::warning, reason::sync_error,
       fmt::format(
           R"(Synchronization/update of a resource "{}" referenced by {} "{}" failed with a fatal error {} (shard {}))",
           resource, object.kind().name, object.name(), condition.message, result.shard)});
}

/// Ours in the order given, keeping the times of those whose status has not moved, and then anyone else's.
std::vector<Condition> merge(std::vector<Condition> ours, const SyncStatus& earlier, std::int64_t generation,
                             Time now) {
  std::vector<Condition> merged;
  for (auto& condition : ours) {
    if (const auto* before = find_condition(earlier.conditions, condition.type)) merged.push_back(*before);
    condition.observed_generation = generation;
    set_condition(merged, std::move(condition), now);
  }
  std::ranges::copy_if(earlier.conditions, std::back_inserter(merged), std::not_fn(is_ours));
  return merged;
}

}  // namespace

bool had_a_copy(const std::string& shard, const SyncStatus& earlier) {
  return std::ranges::count(earlier.synced_to_clusters, shard) > 0 ||
         find_condition(earlier.conditions, shard_type_prefix + to_label_value(shard)) != nullptr;
}

std::vector<std::string> halted_by(const SyncStatus& earlier) {
  const auto* ready = find_condition(earlier.conditions, ready_type);
  if (ready == nullptr || ready->reason != reason::halted) return {};
  std::vector<std::string> shards;
  for (const auto& condition : earlier.conditions) {
    if (condition.type.starts_with(shard_type_prefix) && condition.reason != reason::withdrawing)
      shards.push_back(condition.type.substr(shard_type_prefix.size()));
  }
  return shards;
}

SyncStatus initial_status(const Object& object, SyncStatus earlier, Time now) {
  earlier.conditions =
      merge({{ready_type, ConditionStatus::False, reason::ready, title(object) + " initializing"}}, earlier,
            object.generation(), now);
  return earlier;
}

bool is_conclusive(const Spread& spread, const SyncStatus& earlier) {
  const auto is_pending = [](const ShardResult& result) {
    return result.state == ShardResult::State::pending;
  };
  return std::ranges::none_of(spread.results, is_pending) &&
         std::ranges::none_of(spread.withdrawals, [&](const ShardResult& result) {
           return is_pending(result) && had_a_copy(result.shard, earlier);
         });
}

Verdict judge_copy(const Object& object, const Object& copy, const SyncStatus& earlier, Time now) {
  Verdict verdict{earlier};
  const Condition ready{ready_type, ConditionStatus::False, reason::copied_source, not_an_original(copy)};
  if (is_news(ready, earlier)) verdict.notices.push_back({EventType::warning, ready.reason, ready.message});
  verdict.status.conditions = merge({ready}, earlier, object.generation(), now);
  return verdict;
}

Verdict judge_held(const Object& object, const Result<Policy>& policy, const SyncStatus& earlier, Time now) {
  Verdict verdict{earlier};
  std::vector<Condition> conditions{
      {ready_type, ConditionStatus::Unknown, reason::paused, title(object) + " is paused"}};
  if (!policy) {
    conditions = {{ready_type, ConditionStatus::False, reason::bad_annotation, policy.error().what()}};
    if (is_news(conditions.front(), earlier))
      verdict.notices.push_back({EventType::warning, reason::bad_annotation, policy.error().what()});
  }
  verdict.status.conditions = merge(std::move(conditions), earlier, object.generation(), now);
  return verdict;
}

Verdict judge(const Plan& plan, const Spread& spread, const SyncStatus& earlier, Time now) {
  const Object& object = plan.original;
  Verdict verdict;
  auto& [status, notices] = verdict;
  for (const auto& source : plan.sources) {
    (source.kind() == kinds::secret ? status.synced_secrets : status.synced_configurations)
        .emplace_back(source.name());
  }

  std::vector<Condition> conditions{
      {ready_type, ConditionStatus::True, reason::ready, title(object) + " ready"}};
  std::vector<std::string_view> failing;
  for (const auto& result : spread.results) {
    if (result.state == ShardResult::State::failed) {
      failing.emplace_back(result.shard);
      conditions.push_back(shard_condition(result));
      if (is_news(conditions.back(), earlier)) notify_of_failure(object, result, conditions.back(), notices);
    } else if (plan.is_complete() && plan.kind != workgroup_kind) {
      status.synced_to_clusters.push_back(result.shard);
    }
  }
  std::string lingering;
  for (const auto& result : spread.withdrawals) {
    const bool has_copy = result.report.contains(report::has_copy);
    if (result.state != ShardResult::State::failed || !(has_copy || had_a_copy(result.shard, earlier)))
      continue;
    conditions.push_back(shard_condition(result));
    conditions.back().reason = reason::withdrawing;
    if (has_copy && lingering.empty())
      lingering =
          fmt::format("{} is still on {}: {}", title(object), result.shard, conditions.back().message);
  }

  Condition& ready = conditions.front();
  const auto warn_if_news = [&] {
    if (is_news(ready, earlier)) notices.push_back({EventType::warning, ready.reason, ready.message});
  };
  if (!plan.refused.empty()) {
    ready = {
        ready_type, ConditionStatus::False, reason::shard_kubeconfig,
        fmt::format("Secret {:?} holds a shard's kubeconfig, and is never copied", plan.refused.front())};
    warn_if_news();
  } else if (!plan.missing.empty()) {
    ready = {ready_type, ConditionStatus::False, reason::missing,
             missing_message(object, plan.missing.front())};
    warn_if_news();
  } else if (spread.selects_nothing && failing.empty()) {
    ready = {ready_type, ConditionStatus::False, reason::no_shard, title(object) + " selects no shard"};
    warn_if_news();
  } else if (!spread.obstacle.empty()) {
    ready = {ready_type, ConditionStatus::False, reason::halted,
             fmt::format("{} must wait: {}", title(object), spread.obstacle)};
    warn_if_news();
  } else if (spread.held_back > 0) {
    ready = {ready_type, ConditionStatus::False, reason::halted,
             fmt::format("{} is not synced to: {}; {} more must wait", title(object),
                         fmt::join(failing, ", "), spread.held_back)};
  } else if (!failing.empty()) {
    ready = {ready_type, ConditionStatus::False, conditions[1].reason,
             fmt::format("{} is not synced to: {}", title(object), fmt::join(failing, ", "))};
  } else if (!lingering.empty()) {
    ready = {ready_type, ConditionStatus::False, reason::withdrawing, lingering};
    warn_if_news();
  } else if (!spread.refusal_on_hub.empty()) {
    ready = {ready_type, ConditionStatus::False, reason::sync_error,
             fmt::format("{} cannot set its sources' owners on the hub: {}", title(object),
                         spread.refusal_on_hub)};
    warn_if_news();
  } else {
    notices.push_back({EventType::normal, reason::synced, synced_message(plan.kind)});
  }
  status.conditions = merge(std::move(conditions), earlier, object.generation(), now);
  return verdict;
}

bool says_the_same(SyncStatus stored, const SyncStatus& wanted, std::int64_t first_generation) {
  for (auto* names : {&stored.synced_secrets, &stored.synced_configurations, &stored.synced_to_clusters}) {
    std::ranges::sort(*names);
  }
  for (auto& condition : stored.conditions) {
    if (is_ours(condition) && !condition.observed_generation)
      condition.observed_generation = first_generation;
  }
  return stored == wanted;
}

}  // namespace troupe::nexus
