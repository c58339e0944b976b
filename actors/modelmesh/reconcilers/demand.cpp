// What a namespace's models ask of its runtimes.
#include <troupe/actors/modelmesh/models/registration.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>

namespace troupe::modelmesh {
namespace {

// Every change to any model asks for a count of all. Resting in proportion keeps that a small share of the
// time.
constexpr Duration rest_for_each_model = 200us;

struct Counting {
  Instant not_before;
};

}  // namespace

Task<Outcome> count_demand(Context& ctx, const Setup& setup) {
  const auto& ns = ctx.key().name;
  if (!is_enabled(ctx, setup, ns)) {
    demands.publish(ctx, ns, std::nullopt);
    co_return forget();
  }
  // Having read no model, this pass is not woken by any until then.
  auto& not_before = ctx.state<Counting>().not_before;
  if (ctx.instant() < not_before) co_return after(not_before - ctx.instant());

  Demand demand;
  std::int64_t models = 0;
  for (const auto& source : setup.sources) {
    source->for_each(ctx, ns, [&](const Model& model) {
      ++models;
      auto& claims = demand.types[type_label(model.spec)];
      if (auto claim = claim_of(model.spec); !claim.empty()) claims.insert(std::move(claim));
    });
  }
  demands.publish(ctx, ns, std::move(demand));
  not_before = ctx.instant() + models * rest_for_each_model;
  co_return done();
}

}  // namespace troupe::modelmesh
