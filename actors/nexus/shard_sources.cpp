#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/equality.hpp>
#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/shard_sources.hpp>

namespace troupe::nexus {
namespace {

const std::string opaque = "Opaque";

/// The sources that have been in this algorithm's plans.
struct Carried {
  std::set<std::pair<Kind, std::string>> names;
};

/// Empty for a ConfigMap.
std::string type_of_copy(const Object& source) {
  // The shard would fill such a Secret with a token of its own, or delete it.
  return source["type"].is("kubernetes.io/service-account-token") ? opaque : source["type"].string();
}

void copy_content(Json& copy, const Object& source) {
  for (const auto* field : {"data", "binaryData"}) {
    copy.erase(field);
    if (!source[field].empty()) copy[field] = parse_json(source[field].text());
  }
}

}  // namespace

Task<> take_back_kubeconfig(Context& ctx, const Object& copy, const Options& options) {
  if (copy.terminating() || labelled(copy, options) != Labelled::ours) co_return;
  co_await ctx.remove(copy, {.reason = "it holds a shard's kubeconfig", .grounds = Grounds::deliberate});
}

// Algorithms that share a source take turns, so that each reads the last one's write rather than conflicting.
Task<Handle> ShardSources::take_turn(const Object& object) {
  return ctx_.lock(fmt::format("{} {} {}", ctx_.cluster_name(), object.kind().name, object.key().str()));
}

// Anyone may name a copy as an owner, so that alone does not make an object ours.
bool ShardSources::may_take(const Object& copy, const Object& source) {
  if (const auto owner = whose(ctx_, copy, options_); owner != Labelled::no) return owner == Labelled::ours;
  if (copy.uid() == source.uid()) return true;  // From the hub's backup.
  return same_data(copy, source) && std::ranges::any_of(owners_of(copy), [&](const OwnerReference& owner) {
           const auto* kind = algorithm_kind_of(owner);
           const auto algorithm = kind == nullptr ? std::nullopt : ctx_.get(*kind, owner.name);
           return algorithm && algorithm->uid() == owner.uid &&
                  whose(ctx_, *algorithm, options_) == Labelled::ours;
         });
}

Task<Owners> ShardSources::living_owners(const Object& copy) {
  Owners living;
  for (auto& owner : owners_of(copy)) {
    const auto* kind = algorithm_kind_of(owner);
    if (kind != nullptr && ctx_.serves(*kind)) {
      auto algorithm = ctx_.get(*kind, owner.name);
      // Caches of two kinds are not in step, so only the server can say that it is gone.
      if (!algorithm || algorithm->uid() != owner.uid) algorithm = co_await ctx_.fetch(*kind, owner.name);
      if (!algorithm || algorithm->uid() != owner.uid) continue;
    }
    living.push_back(std::move(owner));
  }
  co_return living;
}

// Two algorithms' plans may hold different states of a source that they share, while a pass on the hub is
// held up. If both wrote theirs, they would never stop.
Task<bool> ShardSources::is_outdated(const Object& source) {
  const auto current = co_await ctx_.hub().load(source.kind(), source.key());
  co_return !current || !same_data(*current, source) || type_of_copy(*current) != type_of_copy(source);
}

Task<Object> ShardSources::ensure_one(const Object& source, bool may_create) {
  const Handle turn = co_await take_turn(source);
  const auto kind = source.kind();
  auto copy = ctx_.get(kind, source.key());
  // Only what has a copy's label is cached.
  if (!copy) copy = co_await ctx_.fetch(kind, source.key());
  if (!copy && !may_create) co_return {};
  if (copy && !may_take(*copy, source)) co_return *copy;
  if (copy && copy->terminating())
    throw Error(fmt::format("{} {} is being deleted", kind.name, source.name()));

  auto owners = copy ? co_await living_owners(*copy) : Owners();
  const auto others = owners.size();
  add_owner(owners, algorithm_);
  if (owners.size() > others && !known_alive_) {
    co_await require_alive(ctx_, algorithm_);
    known_alive_ = true;
  }
  const auto type = type_of_copy(source);
  // A type cannot be changed. The original made every copy Opaque, and those are left so.
  const bool keeps_type = copy && (type.empty() || (*copy)["type"].is(opaque) || (*copy)["type"].is(type) ||
                                   co_await is_outdated(source));
  const bool keeps_data = copy && (same_data(*copy, source) || co_await is_outdated(source));
  if (keeps_type && keeps_data && owners == owners_of(*copy) && has_marks(ctx_, *copy, options_))
    co_return {};

  Json wanted = copy ? copy->tree() : blank_copy(source);
  add_marks(ctx_, wanted, options_);
  set_owners(wanted, owners);
  if (!keeps_data) copy_content(wanted, source);
  if (keeps_type) {
    co_await ctx_.update(*copy, wanted);
    co_return {};
  }
  if (!type.empty()) wanted["type"] = type;
  if (copy) {
    co_await ctx_.remove(
        *copy,
        {.guarded = true, .reason = "it is made anew, with another type", .grounds = Grounds::deliberate});
  }
  co_await ctx_.create(wanted);
  co_return {};
}

Task<> ShardSources::ensure(const std::vector<Object>& sources, bool may_create) {
  std::optional<Error> first_failure;
  for (const auto& source : sources) {
    const auto ensured = co_await attempt(ensure_one(source, may_create));
    if ((!ensured || *ensured) && !first_failure) {
      ctx_.report(report::resource, std::string(source.name()));
      first_failure = ensured ? report_conflict(ctx_, *ensured) : ensured.error();
    }
    if (!ensured && ensured.error().no_answer()) break;  // Each of the rest would wait for its own timeout.
  }
  if (first_failure) throw Error(*first_failure);
}

Task<> ShardSources::release(const Object& owned, Removal removal) {
  const Handle turn = co_await take_turn(owned);
  const auto copy = ctx_.get(owned.kind(), owned.key());
  if (!copy || whose(ctx_, *copy, options_) != Labelled::ours) co_return;
  auto owners = owners_of(*copy);
  if (std::erase_if(owners, [&](const OwnerReference& owner) { return owner.uid == algorithm_.uid(); }) == 0)
    co_return;
  if (owners.empty()) co_return co_await ctx_.remove(*copy, std::move(removal));
  auto edited = copy->tree();
  set_owners(edited, owners);
  co_await ctx_.update(*copy, edited);
}

bool ShardSources::went_unseen(const Object& copy) {
  return !ctx_.state<Carried>().names.contains({copy.kind(), std::string(copy.name())}) ||
         ctx_.hub().vanished(copy.kind(), copy.key());
}

Task<> ShardSources::release_others(const Plan& plan) {
  std::set<std::pair<Kind, std::string_view>> used;
  for (const auto& source : plan.sources) {
    used.emplace(source.kind(), source.name());
    if (!options_.prune) ctx_.state<Carried>().names.emplace(source.kind(), source.name());
  }
  for (const auto& kind : source_kinds) {
    for (const auto& owned : ctx_.list(kind, {.owner_uid = std::string(algorithm_.uid())})) {
      if (used.contains({kind, owned.name()})) continue;
      ctx_.report(report::resource, std::string(owned.name()));
      // An optional source may be missing from the hub by accident.
      const bool is_named =
          std::ranges::any_of(references_of(plan.original), [&](const Reference& reference) {
            return reference.kind == kind && reference.name == owned.name();
          });
      if (is_named && !options_.prune && went_unseen(owned)) continue;
      co_await release(owned, {.guarded = true,
                               .reason = is_named ? "" : "no algorithm uses it any more",
                               .grounds = is_named ? Grounds::orphaned : Grounds::deliberate});
    }
  }
}

}  // namespace troupe::nexus
