// A route lets one domain's gateways call another's. A ClusterDomainRoute declares it, and each local end
// gets a DomainRoute, on which the gateways and the controller agree on tokens.
#pragma once

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/common/timed_condition.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::kuscia {

// Specs compare by meaning: a field that Go's encoder writes as empty or zero decodes as an absent one does.

struct RoutePort {
  std::string name;
  std::string protocol;
  std::int32_t port = 0;
  bool is_TLS = false;
  std::string path_prefix;

  bool operator==(const RoutePort&) const = default;
  static void schema(Schema<RoutePort>& s);
};
TROUPE_FIELDS(RoutePort, name, protocol, port, is_TLS, path_prefix)

struct RouteEndpoint {
  std::string host;
  std::vector<RoutePort> ports;

  bool operator==(const RouteEndpoint&) const = default;
  static void schema(Schema<RouteEndpoint>& s);
};
TROUPE_FIELDS(RouteEndpoint, host, ports)

struct TokenConfig {
  std::string token_gen_method;
  std::int64_t rolling_update_period = 0;
  std::string source_public_key;
  std::string destination_public_key;

  bool operator==(const TokenConfig&) const = default;
  static void schema(Schema<TokenConfig>& s);
};
TROUPE_FIELDS(TokenConfig, token_gen_method, rolling_update_period, source_public_key, destination_public_key)

struct MutualTls {
  std::string tls_CA;
  std::string source_client_cert;
  std::string source_client_private_key;

  bool operator==(const MutualTls&) const = default;
};
TROUPE_FIELDS(MutualTls, tls_CA, source_client_cert, source_client_private_key)

struct BodyEncryption {
  std::string algorithm;

  bool operator==(const BodyEncryption&) const = default;
  static void schema(Schema<BodyEncryption>& s);
};
TROUPE_FIELDS(BodyEncryption, algorithm)

struct TransitDomain {
  std::string domain_ID;

  bool operator==(const TransitDomain&) const = default;
  static void schema(Schema<TransitDomain>& s);
};
TROUPE_FIELDS(TransitDomain, domain_ID)

struct Transit {
  std::string transit_method;
  std::optional<TransitDomain> domain;

  bool operator==(const Transit&) const = default;
  static void schema(Schema<Transit>& s);
};
TROUPE_FIELDS(Transit, transit_method, domain)

struct RouteSpec {
  std::string source;
  std::string destination;
  std::string authentication_type;
  std::string inter_conn_protocol;
  RouteEndpoint endpoint;
  std::optional<Transit> transit;
  std::optional<TokenConfig> token_config;
  std::optional<BodyEncryption> body_encryption;
  std::optional<MutualTls> m_TLS_config;
  std::vector<std::string> source_white_IP_list;
  StringMap request_headers_to_add;

  bool needs_token() const { return authentication_type == "Token" || body_encryption; }

  bool operator==(const RouteSpec&) const = default;
  static void schema(Schema<RouteSpec>& s);
};
TROUPE_FIELDS(RouteSpec, source, destination, authentication_type, inter_conn_protocol, endpoint, transit,
              token_config, body_encryption, m_TLS_config, source_white_IP_list, request_headers_to_add)

struct RouteToken {
  std::string token;
  std::int64_t revision = 0;
  bool is_ready = false;
  std::optional<Time> revision_time;
  std::optional<Time> expiration_time;
  std::optional<Time> heart_beat_time;
  /// The gateways that have loaded it.
  std::vector<std::string> effective_instances;

  bool operator==(const RouteToken&) const = default;
  static void schema(Schema<RouteToken>& s);
};
TROUPE_FIELDS(RouteToken, token, revision, is_ready, revision_time, expiration_time, heart_beat_time,
              effective_instances)

struct TokenStatus {
  /// The source's gateway that is to start a round.
  std::string revision_initializer;
  /// The one being agreed on, or the last that was.
  RouteToken revision_token;
  /// Those in use, oldest first.
  std::vector<RouteToken> tokens;

  bool operator==(const TokenStatus&) const = default;
};
TROUPE_FIELDS(TokenStatus, revision_initializer, revision_token, tokens)

struct DomainRouteStatus {
  bool is_destination_authorized = false;
  bool is_destination_unreachable = false;
  TokenStatus token_status;

  static void schema(Schema<DomainRouteStatus>& s);
};
TROUPE_FIELDS(DomainRouteStatus, is_destination_authorized, is_destination_unreachable, token_status)

struct DomainRoute {
  static inline const Kind kind{api_version, "DomainRoute"};
  Metadata metadata;
  RouteSpec spec;
  DomainRouteStatus status;

  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(DomainRoute, metadata, spec, status)

struct RouteTokens {
  std::vector<RouteToken> source_tokens;
  std::vector<RouteToken> destination_tokens;
  std::optional<std::int64_t> revision;
  std::optional<Time> revision_time;
};
TROUPE_FIELDS(RouteTokens, source_tokens, destination_tokens, revision, revision_time)

struct EndpointHealth {
  bool endpoint_healthy = false;

  static void schema(Schema<EndpointHealth>& s);
};
TROUPE_FIELDS(EndpointHealth, endpoint_healthy)

struct ClusterDomainRouteStatus {
  std::vector<TimedCondition> conditions;
  RouteTokens token_status;
  /// By "GATEWAY-PORT".
  std::map<std::string, EndpointHealth> endpoint_statuses;
};
TROUPE_FIELDS(ClusterDomainRouteStatus, conditions, token_status, endpoint_statuses)

struct ClusterDomainRoute {
  static inline const Kind kind{api_version, "ClusterDomainRoute"};
  Metadata metadata;
  RouteSpec spec;
  ClusterDomainRouteStatus status;

  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(ClusterDomainRoute, metadata, spec, status)

struct GatewayLink {
  std::string name;
  std::string type;
  std::int64_t total_endpoints_count = 0;
  std::int64_t healthy_endpoints_count = 0;

  static void schema(Schema<GatewayLink>& s);
};
TROUPE_FIELDS(GatewayLink, name, type, total_endpoints_count, healthy_endpoints_count)

struct GatewayStatus {
  std::string address;
  std::string version;
  std::string public_key;
  std::optional<Time> uptime;
  std::optional<Time> heartbeat_time;
  std::vector<GatewayLink> network_status;

  static void schema(Schema<GatewayStatus>& s);
};
TROUPE_FIELDS(GatewayStatus, address, version, public_key, uptime, heartbeat_time, network_status)

/// One proxy instance of a domain, which writes it.
struct Gateway {
  static inline const Kind kind{api_version, "Gateway"};
  Metadata metadata;
  GatewayStatus status;

  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(Gateway, metadata, status)

struct InteropConfigSpec {
  std::string host;
  std::vector<std::string> members;

  static void schema(Schema<InteropConfigSpec>& s);
};
TROUPE_FIELDS(InteropConfigSpec, host, members)

/// Tells Kuscia's interconn module which partner to mirror.
struct InteropConfig {
  static inline const Kind kind{api_version, "InteropConfig"};
  Metadata metadata;
  InteropConfigSpec spec;

  static void schema(Schema<InteropConfig>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(InteropConfig, metadata, spec)

}  // namespace troupe::kuscia
