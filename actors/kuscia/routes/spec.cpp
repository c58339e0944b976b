// What makes a route's spec valid, and which changes its tokens outlive.
#include <troupe/actors/kuscia/routes/rules.hpp>
#include <troupe/base/error.hpp>

namespace troupe::kuscia {
namespace {

void require_base64(std::string_view field, const std::string& value) {
  try {
    base64_decode(value);
  } catch (const Error& error) {
    throw error.during(field);
  }
}

void validate(const RouteSpec& spec) {
  if (spec.source.empty() || spec.destination.empty())
    throw Error("source and destination must not be empty");
  if (spec.authentication_type == "MTLS") {
    const auto tls = spec.m_TLS_config.value_or(MutualTls());
    if (tls.source_client_cert.empty()) throw Error("MTLS needs mTLSConfig.sourceClientCert");
    require_base64("mTLSConfig.sourceClientCert", tls.source_client_cert);
    require_base64("mTLSConfig.tlsCA", tls.tls_CA);
    require_base64("mTLSConfig.sourceClientPrivateKey", tls.source_client_private_key);
  } else if (spec.authentication_type != "Token" && spec.authentication_type != "None") {
    throw Error("authenticationType must be Token, MTLS or None");
  }
  if (spec.token_config) {
    require_base64("tokenConfig.sourcePublicKey", spec.token_config->source_public_key);
    require_base64("tokenConfig.destinationPublicKey", spec.token_config->destination_public_key);
  } else if (spec.needs_token()) {
    throw Error("Token authentication and bodyEncryption need tokenConfig");
  }
}

}  // namespace

std::string problem_with(const RouteSpec& spec) {
  try {
    validate(spec);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

bool discards_tokens(const RouteSpec& before, const RouteSpec& after) {
  if (before.endpoint != after.endpoint) return true;
  if (!before.token_config || !after.token_config) return before.token_config != after.token_config;
  return before.token_config->source_public_key != after.token_config->source_public_key ||
         before.token_config->destination_public_key != after.token_config->destination_public_key;
}

}  // namespace troupe::kuscia
