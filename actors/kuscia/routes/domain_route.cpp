// The controller of one end of a route.
#include <troupe/actors/kuscia/domains/bearer.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>
#include <troupe/actors/kuscia/routes/controllers.hpp>
#include <troupe/actors/kuscia/routes/gateways.hpp>
#include <troupe/actors/kuscia/routes/rules.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

// On a route made by hand: its far end, once that has had a Domain. It outlasts the Domain's namespace.
constexpr const char* member_mark = "kuscia.secretflow/peer-domain";

const std::string& peer_of(const DomainRoute& route) {
  return route.metadata.ns == route.spec.source ? route.spec.destination : route.spec.source;
}

bool is_made_by_hand(const DomainRoute& route) {
  return !route.metadata.origin.controller()["kind"].is(ClusterDomainRoute::kind.name);
}

/// A route that the original has labelled gets no mark, so that taking over writes nothing.
Task<> add_labels(Context& ctx, DomainRoute& route) {
  auto edited = route;
  auto& metadata = edited.metadata;
  if (metadata.labels.try_emplace(label::route_source, route.spec.source).second) {
    metadata.labels[label::route_destination] = route.spec.destination;
    if (is_made_by_hand(route)) metadata.annotations.try_emplace(member_mark);
  }
  const auto& peer = peer_of(route);
  if (metadata.annotations.contains(member_mark) && is_dns_label(peer) && ctx.get(Domain::kind, peer))
    metadata.annotations[member_mark] = peer;
  if (metadata.labels != route.metadata.labels || metadata.annotations != route.metadata.annotations)
    route = co_await ctx.update(edited);
}

/// As much of its author's work stays as can. Only a route with tokens is closed by taking a key away.
Task<> close_to(Context& ctx, DomainRoute& route, std::string domain) {
  if (route.spec.authentication_type != "Token") {
    const auto reason = "it has lost the Domain " + domain;
    co_await ctx.remove(route.metadata.origin, {.guarded = true, .reason = reason});
    co_return;
  }
  auto edited = route;
  if (auto& config = edited.spec.token_config)
    (domain == route.spec.source ? config->source_public_key : config->destination_public_key).clear();
  auto& headers = edited.spec.request_headers_to_add;
  if (is_bearer_of(value_of(headers, authorization_header), domain)) headers.erase(authorization_header);
  if (edited.spec != route.spec) route = co_await ctx.update(edited);
  if (route.status.token_status == TokenStatus()) co_return;
  auto status = route.status;
  status.token_status = {};
  co_await ctx.set_status(route, status);
}

/// For a route made by hand, which no ClusterDomainRoute closes. Says whether it is closed.
Task<bool> close_to_deleted(Context& ctx, DomainRoute route, const Options& options, Deadlines& deadlines) {
  if (!is_made_by_hand(route)) co_return false;
  bool closed = false;
  const std::vector ends{route.spec.source, route.spec.destination};
  for (const auto& domain : ends) {
    const bool was_member = value_of(route.metadata.annotations, member_mark) == domain;
    if (!co_await was_deleted(ctx, domain, route.metadata.origin, options, deadlines, was_member)) continue;
    co_await close_to(ctx, route, domain);
    closed = true;
  }
  co_return closed;
}

Task<Outcome> roll_tokens(Context& ctx, DomainRoute route, const Options& options) {
  co_await add_labels(ctx, route);
  const auto& spec = route.spec;
  const bool is_source = route.metadata.ns == spec.source;
  if (!is_source && route.metadata.ns != spec.destination) co_return done();
  Deadlines deadlines(ctx.now());
  if (co_await close_to_deleted(ctx, route, options, deadlines)) co_return deadlines.outcome();
  if (!spec.needs_token() || !spec.token_config || !problem_with(spec).empty()) co_return deadlines.outcome();
  const auto& config = *spec.token_config;
  if (config.source_public_key.empty() || config.destination_public_key.empty())
    co_return deadlines.outcome();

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

void add_domain_route_controller(Family& family, const Options& options) {
  auto& controller = family.controller<DomainRoute>(
      "domain-route-controller",
      [options](Context& ctx, const DomainRoute& route) { return roll_tokens(ctx, route, options); });
  declare_standing(controller);
  controller.resync(route_resync_period)
      .writes(DomainRoute::kind, Writes::update | Writes::remove)
      .reads(Gateway::kind, views::gateway_health);
}

}  // namespace troupe::kuscia
