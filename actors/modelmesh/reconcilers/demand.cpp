// What a namespace's models ask of its runtimes.
#include <troupe/actors/modelmesh/models/registration.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/reconcilers/reprieve.hpp>

namespace troupe::modelmesh {
namespace {

// Every change to any model asks for a count of all. Resting in proportion keeps that a small share of the
// time.
constexpr Duration rest_for_each_model = 200us;

struct Counting {
  struct OfSource {
    Demand demand;
    Reprieve reprieve;
  };

  Instant not_before;
  std::map<std::string, OfSource> by_source;
};

void count(const Model& model, Demand& demand) {
  auto& claims = demand.types[type_label(model.spec)];
  if (auto claim = claim_of(model.spec); !claim.empty()) claims.insert(std::move(claim));
  // Its last valid version serves on, from a runtime and a claim that the spec may no longer tell.
  const bool may_be_in_mesh =
      model.origin.partial() || model.status.active_model_state != ModelState::Pending;
  if (model.problem.empty() || !may_be_in_mesh) return;
  demand.has_unknown_claims = true;
  if (model.spec.model_type.name.empty()) demand.has_unknown_types = true;
}

Demand sum(Demand all, const Demand& more) {
  for (const auto& [type, claims] : more.types) all.types[type].insert(claims.begin(), claims.end());
  all.has_unknown_types = all.has_unknown_types || more.has_unknown_types;
  all.has_unknown_claims = all.has_unknown_claims || more.has_unknown_claims;
  return all;
}

}  // namespace

Task<Outcome> count_demand(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().name;
  auto& counting = ctx.state<Counting>();
  if (!served.read(ctx, ns)) {
    counting = {};
    demands.publish(ctx, ns, std::nullopt);
    co_return until_served(ctx, setup, ns);
  }
  // Having read no model, this pass is not woken by any until then.
  if (ctx.instant() < counting.not_before) co_return after(counting.not_before - ctx.instant());

  Demand all;
  auto outcome = done();
  std::int64_t models = 0;
  for (const auto& source : setup.sources) {
    Demand demand;
    source->for_each(ctx, ns, [&](const Model& model) {
      ++models;
      count(model, demand);
    });
    auto& [before, reprieve] = counting.by_source[source->id()];
    const auto both = sum(before, demand);
    if (both == demand || !source->kind()) {
      reprieve = {};
    } else if (const auto wait = co_await reprieve.left(ctx, *source->kind())) {
      ctx.log(log::Level::warn,
              "models have gone with their CRD, so they stay in the mesh and their runtimes stay up",
              {{"kind", source->kind()->name}});
      demand = both;
      outcome = after(*wait);
    }
    before = demand;
    all = sum(std::move(all), demand);
  }
  demands.publish(ctx, ns, std::move(all));
  counting.not_before = ctx.instant() + models * rest_for_each_model;
  co_return outcome;
}

}  // namespace troupe::modelmesh
