// Copies each ConfigMap and Secret that is annotated `replicator.example.com/to: SELECTOR` to the shards
// whose labels match. An empty selector matches all.
#pragma once

#include <troupe/troupe.hpp>

namespace replicator {

using namespace troupe;

inline const std::string to_annotation = "replicator.example.com/to";
inline const std::string copy_label = "replicator.example.com/copy";

template <class T>
bool is_shared(const std::optional<T>& original) {
  return original && original->metadata.annotations.contains(to_annotation);
}

/// On the hub. The work is the copy that a shard should hold, or nothing.
template <class T>
Task<Outcome> hand_out(Context& ctx, const Channel<std::optional<T>>& copies) {
  const auto original = ctx.get<T>(ctx.key());
  if (!is_shared(original)) {
    ctx.withdraw(copies);
    co_return forget();
  }
  // A bad selector throws, so the shards keep what they have.
  const auto selector = Selector::parse(original->metadata.annotations.at(to_annotation));
  std::vector<std::string> selected;
  std::vector<std::string> others;
  for (const auto& shard : ctx.shards()) {
    // One whose labels are unknown is in neither list, and stays as it is.
    if (const auto matches = shard.matches(selector)) (*matches ? selected : others).push_back(shard.name);
  }
  if (selected.empty() && !others.empty()) throw Error(ErrorKind::terminal, "the selector matches no shard");

  T copy = *original;
  copy.metadata = {.labels = {{copy_label, "true"}}};
  copy.immutable.reset();
  for (const auto& result : ctx.dispatch_to(copies, {{copy, selected, true}, {std::nullopt, others}})) {
    if (result.error)
      ctx.event(*original, EventType::warning, "NotCopied", result.shard + ": " + result.error->what());
  }
  co_return done();
}

/// On each shard, whose cache holds only the copies.
template <class T>
Task<Outcome> hold(Context& ctx, const std::optional<T>& wanted) {
  if (!wanted) {
    if (const auto copy = ctx.get<T>(ctx.key())) co_await ctx.remove(*copy);
    co_return done();
  }
  co_await ctx.upsert<T>(ctx.key(), [&](T& copy) {
    auto metadata = copy.metadata;
    if (!metadata.uid.empty() && !metadata.labels.contains(copy_label))
      throw Error("someone else has that name");
    metadata.labels[copy_label] = "true";
    copy = *wanted;
    copy.metadata = std::move(metadata);
  });
  co_return done();
}

/// On each shard, for each copy there: also finds those whose original went while this was not running.
template <class T>
Task<Outcome> sweep(Context& ctx, const T& copy) {
  if (!is_shared(ctx.hub().get<T>(ctx.key()))) co_await ctx.remove(copy);
  co_return done();
}

template <class T>
void replicate(Family& family, const std::string& name) {
  const Channel<std::optional<T>> copies{name + "-copy"};
  const View only_copies{.selector = copy_label};
  family.key_controller(name, T::kind, [copies](Context& ctx, const Key&) { return hand_out(ctx, copies); });
  family.shard_controller(copies, hold<T>)
      .reads(T::kind, only_copies)
      .writes(T::kind, Writes::create | Writes::update | Writes::remove);
  auto& sweeper = family.controller<T>(name + "-sweep", sweep<T>).on_shards();
  sweeper.reads(T::kind, only_copies).writes(T::kind, Writes::remove).reads_hub(T::kind);
}

inline Family make_family(ShardSource shards) {
  Family family("replicator", {.shards = std::move(shards)});
  replicate<ConfigMap>(family, "configmap");
  replicate<Secret>(family, "secret");
  return family;
}

}  // namespace replicator
