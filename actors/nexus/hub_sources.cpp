#include <algorithm>

#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/hub_sources.hpp>
#include <troupe/actors/nexus/ownership.hpp>

namespace troupe::nexus {
namespace {

// A source with an owner is deleted with it, which is rarely what its author meant: so that is opt-in.
Task<> set_source_owners(Context& ctx, const Object& source, const Object& algorithm, bool used,
                         const Options& options) {
  const Handle turn = co_await ctx.lock(std::string(source.uid()));
  const auto current = co_await ctx.load(source.kind(), source.key());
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

}  // namespace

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

}  // namespace troupe::nexus
