// The controller of DomainData. Its key is an original's, which may be gone.
#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/data/controllers.hpp>
#include <troupe/actors/kuscia/data/copies.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>

namespace troupe::kuscia {
namespace {

/// Anyone can make an object look like a copy, so only the author's grants say who may learn of the data.
bool is_granted(Context& ctx, const Object& copy) {
  const auto selector = Selector::matching({{label::data_id, std::string(copy.name())}});
  return std::ranges::any_of(
      ctx.list(DomainDataGrant::kind, {.selector = selector, .ns = std::string(copy.ns())}),
      [&](const Object& grant) {
        const auto original = backing_of(ctx, grant);
        return original && original->spec.author == ctx.key().ns &&
               original->spec.domain_data_ID == copy.name() && original->status &&
               original->status->phase == "Ready";
      });
}

/// A copy keeps its own vendor, which tells the grantee that it was granted.
Task<> push_spec(Context& ctx, const Object& original, const Object& copy) {
  const auto stored = decode<DomainDataSpec>(copy["spec"]);
  auto wanted = decode<DomainDataSpec>(original["spec"]);
  wanted.vendor = stored.vendor;
  if (wanted == stored || !is_granted(ctx, copy)) co_return;
  auto edited = copy.tree();
  edited["spec"] = parse_json(original["spec"].text());
  edited["spec"]["vendor"] = stored.vendor;
  co_await ctx.update(copy, edited);
}

Task<Outcome> follow_original(Context& ctx, const Key& key, Duration grace) {
  const auto copies = find_copies(ctx, DomainData::kind);
  if (copies.empty()) co_return forget();
  const auto original = ctx.get(DomainData::kind, key).value_or(Object());
  const bool exists = original && is_original(original);
  if (exists) note_presence(ctx, original);
  if (!exists && !original_was_here(ctx, DomainData::kind)) co_return done();
  if (!original) {
    if (const auto wait = co_await doubt_deletion(ctx, DomainData::kind, key, copies, grace)) co_return *wait;
  }

  // One grantee's trouble does not hold up the others.
  Result<void> all;
  for (const auto& copy : copies) {
    const auto result = co_await attempt(exists ? push_spec(ctx, original, copy)
                                                : ctx.remove(copy, {.reason = "its original is gone"}));
    if (!result) all = result;
  }
  if (!all) throw Error(all.error());
  co_return exists ? done() : forget();
}

}  // namespace

void add_domain_data_controller(Family& family, const Options& options) {
  auto& controller = family.key_controller("domaindata-controller", DomainData::kind,
                                           [grace = options.orphan_grace](Context& ctx, const Key& key) {
                                             return follow_original(ctx, key, grace);
                                           });
  declare_absence(controller);
  controller.resync(data_resync_period)
      .keys_from(DomainData::kind, original_of)
      .writes(DomainData::kind, Writes::update | Writes::remove)
      .reads(DomainDataGrant::kind)
      .reads(Domain::kind, views::domain_specs);
}

}  // namespace troupe::kuscia
