// The controller of a whole route.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/domains/bearer.hpp>
#include <troupe/actors/kuscia/domains/domain_key.hpp>
#include <troupe/actors/kuscia/domains/rights.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>
#include <troupe/actors/kuscia/routes/controllers.hpp>
#include <troupe/actors/kuscia/routes/gateways.hpp>
#include <troupe/actors/kuscia/routes/rules.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::kuscia {
namespace {

// Each is written with the key that it marks, so that one which a user wrote can be told from it.
constexpr const char* source_key_mark = "kuscia.secretflow/source-key-from-cert";
constexpr const char* destination_key_mark = "kuscia.secretflow/destination-key-from-cert";

/// By mark. For the keys that the original copied, which have none.
struct CertifiedKeys {
  StringMap seen;
};

std::string end_name(const RouteSpec& spec) { return spec.source + "-" + spec.destination; }
std::string interop_name(const RouteSpec& spec) { return spec.source + "-2-" + spec.destination; }

/// One pass over one route.
class RoutePass {
 public:
  RoutePass(Context& ctx, ClusterDomainRoute route, const Options& options)
      : ctx_(ctx),
        options_(options),
        route_(std::move(route)),
        source_(member_named(ctx, route_.spec.source, options)),
        destination_(member_named(ctx, route_.spec.destination, options)) {}

  Task<Outcome> run() {
    // First, so that nothing that is wrong with the new ends keeps the old ones working.
    co_await remove_unwanted();
    co_await revoke(spec().source, &TokenConfig::source_public_key);
    co_await revoke(spec().destination, &TokenConfig::destination_public_key);
    if (!source_ || !destination_)
      co_return co_await refuse("DomainNotFound", (source_ ? destination_ : source_).error().what());
    const Domain& source = *source_;
    const Domain& destination = *destination_;
    co_await complete_spec(source, destination);
    co_await remove_ends_with_old_keys();
    if (!has_namespace(source) || !has_namespace(destination)) {
      co_return co_await refuse("DomainNotFound",
                                "the namespace of one of its Domains is missing or terminating");
    }
    co_await authorise(source);
    if (const auto problem = problem_with(spec()); !problem.empty())
      co_return co_await refuse("ValidateFailed", problem);

    RouteEnds ends;
    for (const auto& [domain, end] : {std::pair(&source, &ends.source), {&destination, &ends.destination}}) {
      if (domain->is_partner()) continue;
      const Key key{domain->metadata.name, end_name(spec())};
      *end = co_await keep_end(key);
      if (!*end)
        co_return co_await refuse("ErrResourceExists",
                                  fmt::format("DomainRoute {} belongs to something else", key.str()));
    }
    co_await report(ends);
    co_await create_interop_config(ends);
    co_return deadlines_.outcome();
  }

 private:
  const RouteSpec& spec() const { return route_.spec; }
  std::string bearer() const { return value_of(spec().request_headers_to_add, authorization_header); }

  bool has_namespace(const Domain& domain) {
    const auto space = ctx_.get(kinds::namespace_, domain.metadata.name);
    return space && !space->terminating();
  }

  /// While a Domain is missing, its end is left to revoke().
  bool may_want_end(const Key& key) const {
    const auto is_end = [&](const std::string& name, const Result<Domain>& domain) {
      return key.ns == name && !(domain && domain->is_partner());
    };
    return key.name == end_name(spec()) &&
           (is_end(spec().source, source_) || is_end(spec().destination, destination_));
  }

  bool may_want_interop_config() const {
    if (spec().inter_conn_protocol == "bfia" || (source_ && source_->is_partner())) return false;
    return !destination_ || (destination_->is_partner() && destination_->spec.master == spec().destination);
  }

  Task<> remove_unwanted() {
    for (const auto& end : ctx_.children(DomainRoute::kind)) {
      if (!may_want_end(end.key()))
        co_await ctx_.remove(end, {.reason = "its route has no such end any more"});
    }
    for (const auto& config : ctx_.children(InteropConfig::kind)) {
      if (config.name() != interop_name(spec()) || !may_want_interop_config())
        co_await ctx_.remove(config, {.reason = "its route needs it no more"});
    }
  }

  /// Once the domain is no member any more, the route keeps nothing that would let it in or reach it.
  Task<> revoke(std::string domain, std::string TokenConfig::* key) {
    auto edited = route_;
    if (auto& config = edited.spec.token_config) ((*config).*key).clear();
    if (is_bearer_of(bearer(), domain)) edited.spec.request_headers_to_add.erase(authorization_header);
    auto made = ctx_.children(DomainRoute::kind);
    std::ranges::move(ctx_.children(InteropConfig::kind), std::back_inserter(made));
    auto given = made;
    // Without the label it has never been set up, and still waits for its Domains.
    if (edited.spec != spec() && route_.metadata.labels.contains(label::route_source))
      given.push_back(route_.metadata.origin);
    if (!co_await is_revoked(ctx_, domain, given, options_, deadlines_)) co_return;
    const auto reason = fmt::format("its route has lost the Domain {}", domain);
    for (const auto& object : made) co_await ctx_.remove(object, {.reason = reason});
    if (edited.spec != spec()) route_ = co_await ctx_.update(edited);
  }

  /// At once, so that no trouble with the spec or with the other end keeps a revoked key working.
  Task<> remove_ends_with_old_keys() {
    const auto wanted = route_.metadata.origin["spec"]["tokenConfig"];
    for (const auto& end : ctx_.children(DomainRoute::kind)) {
      const auto held = end["spec"]["tokenConfig"];
      const auto differs = [&](const char* key) { return held[key].string() != wanted[key].string(); };
      if (held && wanted && (differs("sourcePublicKey") || differs("destinationPublicKey")))
        co_await ctx_.remove(end, {.reason = "its route has a new key"});
    }
  }

  /// A route that never got as far as a status gets none. One that did must not go on looking ready.
  Task<Outcome> refuse(std::string reason, std::string message) {
    if (has_ready_condition(route_.status)) {
      auto status = route_.status;
      set_ready_condition(status, {reason, message}, ctx_.now());
      if (ctx_.children(DomainRoute::kind).empty()) status.token_status = {};
      co_await ctx_.set_status(route_, status);
    }
    ctx_.log(log::Level::warn, "the route cannot be set up", {{"reason", reason}, {"cause", message}});
    co_return deadlines_.outcome();
  }

  void copy_key(const Domain& domain, std::string& field, StringMap& annotations, const char* mark) {
    auto& seen = ctx_.state<CertifiedKeys>().seen[mark];
    if (domain.spec.cert.empty()) {
      // A key goes with the certificate that it came from. One that a user wrote stays.
      if (annotations.erase(mark) > 0 || field == seen) field.clear();
      return;
    }
    const auto key = key_of(ctx_, domain);
    if (key && field != key->text()) annotations[mark] = "true";
    if (key) seen = field = key->text();
    if (!key && bad_certificate_.empty())
      bad_certificate_ = fmt::format("Domain {}: {}", domain.metadata.name, key.error().what());
  }

  Task<> complete_spec(const Domain& source, const Domain& destination) {
    auto edited = route_;
    auto& labels = edited.metadata.labels;
    auto& annotations = edited.metadata.annotations;
    labels[label::route_source] = spec().source;
    labels[label::route_destination] = spec().destination;
    if (destination.is_partner()) labels[label::route_partner] = spec().destination;
    if (source.is_partner()) labels[label::route_partner] = spec().source;
    if (auto& config = edited.spec.token_config) {
      copy_key(source, config->source_public_key, annotations, source_key_mark);
      copy_key(destination, config->destination_public_key, annotations, destination_key_mark);
    }
    if (labels != route_.metadata.labels || annotations != route_.metadata.annotations ||
        edited.spec != spec())
      route_ = co_await ctx_.update(edited);
  }

  /// Our gateway adds this header to a partner's requests, so they reach the API server as its account.
  Task<> authorise(const Domain& source) {
    auto edited = route_;
    auto& headers = edited.spec.request_headers_to_add;
    const bool is_due = bearer().empty() ? source.is_kuscia_partner()
                                         : is_outdated_bearer(bearer(), source, route_.metadata.origin);
    if (!source.has_account()) {
      if (is_bearer_of(bearer(), source.metadata.name)) headers.erase(authorization_header);
    } else if (is_due) {
      co_await ensure_role(ctx_, source, options_.root_dir);
      co_await ensure_account(ctx_, source);
      auto fresh = co_await issue_bearer(ctx_, source, route_.metadata.origin);
      headers[authorization_header] = std::move(fresh);
    }
    if (edited.spec != spec()) route_ = co_await ctx_.update(edited);
  }

  /// The spec is copied as it is stored, with any field that this version does not know.
  Json with_our_content(Json end) const {
    end["metadata"]["labels"] = route_.metadata.labels;
    end["spec"] = parse_json(route_.metadata.origin["spec"].text());
    return end;
  }

  /// The status of the DomainRoute, or none if another's has its name.
  Task<std::optional<DomainRouteStatus>> keep_end(const Key& key) {
    if (const auto stored = ctx_.get<DomainRoute>(key)) {
      const auto& object = stored->metadata.origin;
      if (!object.controller()["uid"].is(route_.metadata.uid)) co_return std::nullopt;
      if (!object.terminating() && !discards_tokens(stored->spec, spec())) {
        if (stored->spec != spec() || stored->metadata.labels != route_.metadata.labels)
          co_await ctx_.update(object, with_our_content(object.tree()));
        co_return stored->status;
      }
      co_await ctx_.remove(object, {.reason = "its route has a new endpoint or tokenConfig"});
      if (ctx_.get(DomainRoute::kind, key)) co_return DomainRouteStatus();  // A finalizer holds it.
    }
    co_await ctx_.create(
        with_our_content(to_tree(DomainRoute{.metadata = {.name = key.name, .ns = key.ns}})));
    co_return DomainRouteStatus();
  }

  Task<> report(const RouteEnds& ends) {
    auto status = route_.status;
    auto& tokens = status.token_status;
    tokens.source_tokens = ends.source.value_or(DomainRouteStatus()).token_status.tokens;
    tokens.destination_tokens = ends.destination.value_or(DomainRouteStatus()).token_status.tokens;
    if (spec().needs_token() && !bad_certificate_.empty()) {
      set_ready_condition(status, {"InvalidCertificate", bad_certificate_}, ctx_.now());
    } else if (ends.source || !tokens.destination_tokens.empty() || has_ready_condition(status)) {
      // Of a partner's route nothing is known until it first calls.
      set_ready_condition(status, judge(spec(), ends, deadlines_), ctx_.now());
    }
    refresh_endpoints(status, spec(), read_gateways(ctx_, spec().source), deadlines_);
    if (encode(status) != encode(route_.status)) co_await ctx_.set_status(route_, status);
  }

  Task<> create_interop_config(const RouteEnds& ends) {
    if (!may_want_interop_config() || !ends.source) co_return;
    if (spec().needs_token() && ends.source->token_status.tokens.empty()) co_return;
    if (ctx_.get(InteropConfig::kind, interop_name(spec()))) co_return;
    co_await ctx_.create(InteropConfig{.metadata = {.name = interop_name(spec())},
                                       .spec = {.host = spec().destination, .members = {spec().source}}});
  }

  Context& ctx_;
  const Options& options_;
  ClusterDomainRoute route_;
  Result<Domain> source_;
  Result<Domain> destination_;
  Deadlines deadlines_{ctx_.now()};
  std::string bad_certificate_;
};

}  // namespace

void add_cluster_route_controller(Family& family, const Options& options) {
  auto& controller = family.controller<ClusterDomainRoute>(
      "cluster-domain-route-controller",
      [options](Context& ctx, const ClusterDomainRoute& route) -> Task<Outcome> {
        co_return co_await RoutePass(ctx, route, options).run();
      });
  declare_rights(family, controller);
  declare_bearer(controller);
  declare_standing(controller);
  controller.resync(route_resync_period)
      .writes(ClusterDomainRoute::kind, Writes::update)
      .reads(Gateway::kind, views::gateway_health)
      .owns(DomainRoute::kind, {}, Writes::create | Writes::update | Writes::remove)
      .owns(InteropConfig::kind, {}, Writes::create | Writes::remove);
}

}  // namespace troupe::kuscia
