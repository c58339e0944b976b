// The controller of one end of a route.
#include <troupe/actors/kuscia/domains/standing.hpp>
#include <troupe/actors/kuscia/routes/controllers.hpp>
#include <troupe/actors/kuscia/routes/gateways.hpp>
#include <troupe/actors/kuscia/routes/rules.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::kuscia {
namespace {

Task<> add_labels(Context& ctx, DomainRoute route) {
  route.metadata.labels[label::route_source] = route.spec.source;
  route.metadata.labels[label::route_destination] = route.spec.destination;
  co_await ctx.update(route);
}

/// For a route made by hand, which no ClusterDomainRoute deletes. It may also lead to a domain that never had
/// a Domain here; only the namespace tells the two apart.
Task<bool> has_lost_peer(Context& ctx, const DomainRoute& route, std::string peer, const Options& options,
                         Deadlines& deadlines) {
  if (route.metadata.origin.controller()["kind"].is(ClusterDomainRoute::kind.name)) co_return false;
  const auto space = ctx.get(kinds::namespace_, peer);
  std::vector<Object> given;
  if (space && space->label(label::domain_deleted)) given.push_back(route.metadata.origin);
  co_return co_await is_revoked(ctx, peer, given, options, deadlines);
}

Task<Outcome> roll_tokens(Context& ctx, const DomainRoute& route, const Options& options) {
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
  const auto& peer = is_source ? spec.destination : spec.source;
  auto status = route.status;
  if (co_await has_lost_peer(ctx, route, peer, options, deadlines)) {
    status.token_status = {};
  } else {
    status.token_status = is_source ? step_at_source(stored, config, gateways, deadlines, ctx.random())
                                    : step_at_destination(stored, config, gateways, deadlines);
  }
  if (status.token_status == stored) co_return deadlines.outcome();
  co_await ctx.set_status(route, status);
  co_return again();
}

}  // namespace

void add_domain_route_controller(Family& family, const Options& options) {
  auto& controller = family.controller<DomainRoute>(
      "domain-route-controller",
      [options](Context& ctx, const DomainRoute& route) { return roll_tokens(ctx, route, options); });
  declare_standing(controller);
  controller.resync(route_resync_period)
      .writes(DomainRoute::kind, Writes::update)
      .reads(Gateway::kind, views::gateway_health);
}

}  // namespace troupe::kuscia
