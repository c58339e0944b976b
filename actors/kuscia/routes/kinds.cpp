#include <troupe/actors/kuscia/routes/kinds.hpp>

namespace troupe::kuscia {
namespace {

std::vector<PrinterColumn> route_columns() {
  return {{.name = "Source", .json_path = ".spec.source"},
          {.name = "Destination", .json_path = ".spec.destination"},
          {.name = "Host", .json_path = ".spec.endpoint.host"},
          {.name = "Authentication", .json_path = ".spec.authenticationType"}};
}

}  // namespace

void RoutePort::schema(Schema<RoutePort>& s) {
  s.field(&RoutePort::name).required();
  s.field(&RoutePort::protocol).required().one_of({"HTTP", "GRPC"});
  s.field(&RoutePort::port).required().minimum(1).maximum(65535);
  s.field(&RoutePort::is_TLS).omit_zero();
}

void RouteEndpoint::schema(Schema<RouteEndpoint>& s) {
  s.describe("Where the destination's gateways listen. A change discards the route's tokens.");
  s.field(&RouteEndpoint::host)
      .describe("A host name or an IPv4 address.")
      .pattern(R"(^([A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?(\.[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?)*)?$)");
}

void TokenConfig::schema(Schema<TokenConfig>& s) {
  s.field(&TokenConfig::token_gen_method).required().one_of({"RSA-GEN", "UID-RSA-GEN"});
  s.field(&TokenConfig::rolling_update_period).describe("Seconds between tokens; 0 for never.").minimum(0);
  s.field(&TokenConfig::source_public_key).describe("Filled in from the source's certificate.");
  s.field(&TokenConfig::destination_public_key).describe("Filled in from the destination's certificate.");
}

void BodyEncryption::schema(Schema<BodyEncryption>& s) {
  s.field(&BodyEncryption::algorithm).required().one_of({"AES", "SM4"});
}

void TransitDomain::schema(Schema<TransitDomain>& s) { s.field(&TransitDomain::domain_ID).required(); }

void Transit::schema(Schema<Transit>& s) {
  s.field(&Transit::transit_method).one_of({"THIRD-DOMAIN", "REVERSE-TUNNEL"});
}

void RouteSpec::schema(Schema<RouteSpec>& s) {
  s.field(&RouteSpec::source).required().describe("The domain that calls.");
  s.field(&RouteSpec::destination).required().describe("The domain that is called.");
  s.field(&RouteSpec::authentication_type).required().describe("Token, MTLS or None.");
}

void RouteToken::schema(Schema<RouteToken>& s) { s.field(&RouteToken::is_ready).required(); }

void DomainRouteStatus::schema(Schema<DomainRouteStatus>& s) {
  s.field(&DomainRouteStatus::is_destination_authorized).required();
  s.field(&DomainRouteStatus::is_destination_unreachable).required();
}

void DomainRoute::crd(CrdOptions& c) {
  c.short_names = {"dr"};
  c.columns = route_columns();
}

void EndpointHealth::schema(Schema<EndpointHealth>& s) {
  s.field(&EndpointHealth::endpoint_healthy).required();
}

void ClusterDomainRoute::crd(CrdOptions& c) {
  c.scope = CrdOptions::Scope::cluster;
  c.short_names = {"cdr"};
  c.columns = route_columns();
  c.columns.push_back({.name = "Ready", .json_path = R"(.status.conditions[?(@.type=="Ready")].status)"});
}

void GatewayLink::schema(Schema<GatewayLink>& s) {
  s.field(&GatewayLink::name).required();
  s.field(&GatewayLink::type).required();
  s.field(&GatewayLink::total_endpoints_count).required();
  s.field(&GatewayLink::healthy_endpoints_count).required();
}

void GatewayStatus::schema(Schema<GatewayStatus>& s) {
  s.field(&GatewayStatus::address).required();
  s.field(&GatewayStatus::version).required();
  s.field(&GatewayStatus::public_key).required();
  s.field(&GatewayStatus::uptime).required();
  s.field(&GatewayStatus::heartbeat_time).required();
}

void Gateway::crd(CrdOptions& c) {
  c.short_names = {"gw"};
  c.columns = {{.name = "CreationTime", .json_path = ".metadata.creationTimestamp"},
               {.name = "UpTime", .json_path = ".status.uptime"},
               {.name = "HeartbeatTime", .json_path = ".status.heartbeatTime"},
               {.name = "Address", .json_path = ".status.address"},
               {.name = "Version", .json_path = ".status.version"}};
}

void InteropConfigSpec::schema(Schema<InteropConfigSpec>& s) {
  s.field(&InteropConfigSpec::host).required().describe("The partner.");
  s.field(&InteropConfigSpec::members).required().describe("The local domains that work with it.");
}

void InteropConfig::schema(Schema<InteropConfig>& s) { s.field(&InteropConfig::spec).required(); }

void InteropConfig::crd(CrdOptions& c) {
  c.scope = CrdOptions::Scope::cluster;
  c.short_names = {"interop"};
}

}  // namespace troupe::kuscia
