// The controller of one end of a route.
#include <troupe/actors/kuscia/routes/controllers.hpp>
#include <troupe/actors/kuscia/routes/gateways.hpp>
#include <troupe/actors/kuscia/routes/rules.hpp>

namespace troupe::kuscia {
namespace {

Task<> add_labels(Context& ctx, DomainRoute route) {
  route.metadata.labels[label::route_source] = route.spec.source;
  route.metadata.labels[label::route_destination] = route.spec.destination;
  co_await ctx.update(route);
}

Task<Outcome> roll_tokens(Context& ctx, const DomainRoute& route) {
  const auto& spec = route.spec;
  if (!route.metadata.labels.contains(label::route_source)) co_await add_labels(ctx, route);
  const bool is_source = route.metadata.ns == spec.source;
  if (!is_source && route.metadata.ns != spec.destination) co_return done();
  if (!spec.needs_token() || !spec.token_config || !problem_with(spec).empty()) co_return done();
  const auto& config = *spec.token_config;
  if (config.source_public_key.empty() || config.destination_public_key.empty()) co_return done();

  Deadlines deadlines(ctx.now());
  const auto gateways = read_gateways(ctx, route.metadata.ns);
  const auto& stored = route.status.token_status;
  auto status = route.status;
  status.token_status = is_source ? step_at_source(stored, config, gateways, deadlines, ctx.random())
                                  : step_at_destination(stored, config, gateways, deadlines);
  if (status.token_status == stored) co_return deadlines.outcome();
  co_await ctx.set_status(route, status);
  co_return again();
}

}  // namespace

void add_domain_route_controller(Family& family, const Options& /*options*/) {
  family.controller<DomainRoute>("domain-route-controller", roll_tokens)
      .resync(route_resync_period)
      .writes(DomainRoute::kind, Writes::update)
      .reads(Gateway::kind, views::gateway_health);
}

}  // namespace troupe::kuscia
