#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <troupe/base/error.hpp>
#include <troupe/k8s/http/certificates.hpp>
#include <troupe/k8s/http/tls.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {
namespace {

void trust(SSL_CTX* context, const std::string& pem) {
  const auto roots = read_certificates(pem);
  if (roots.empty()) throw Error("the certificate authority holds no PEM certificate");
  for (const auto& certificate : roots) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate.get());
  }
  // As in Go, any certificate of the bundle is an anchor, even an intermediate one.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
}

// About a megabyte, so it is loaded only when needed, once, and kept for the life of the process.
X509_STORE* system_roots() {
  static X509_STORE* const roots = [] {
    X509_STORE* store = X509_STORE_new();
    X509_STORE_set_default_paths(store);
    return store;
  }();
  return roots;
}

void use_identity(SSL_CTX* context, const TlsSettings& settings) {
  const auto [chain, key] = read_keyed_chain(settings.certificate, settings.key);
  bool usable = SSL_CTX_use_certificate(context, chain.front().get()) == 1 &&
                SSL_CTX_use_PrivateKey(context, key.get()) == 1;
  for (std::size_t i = 1; usable && i < chain.size(); ++i) {
    usable = SSL_CTX_add1_chain_cert(context, chain[i].get()) == 1;
  }
  if (!usable) throw Error("the certificate is unusable: " + take_tls_error());
}

}  // namespace

void FreeTlsSession::operator()(SSL* session) const { SSL_free(session); }

std::string take_tls_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "TLS failed";
}

TlsContext::TlsContext(const TlsSettings& settings) : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw Error("cannot set up TLS: " + take_tls_error());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // HTTP's own framing shows a cut message, and many peers close without saying so.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_TICKET);
  // Releasing buffers saves 34 KB for each waiting connection.
  SSL_CTX_set_mode(context,
                   SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  if (!settings.ca.empty()) trust(context, settings.ca);
  if (!settings.certificate.empty() || !settings.key.empty()) use_identity(context, settings);
}

TlsContext TlsContext::for_client(const TlsSettings& settings) {
  TlsContext tls(settings);
  if (settings.insecure) return tls;
  SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER, nullptr);
  if (settings.ca.empty()) SSL_CTX_set1_cert_store(tls.context_.get(), system_roots());
  return tls;
}

TlsContext TlsContext::for_server(const TlsSettings& settings) {
  if (settings.certificate.empty()) throw Error("serving TLS needs a certificate");
  TlsContext tls(settings);
  if (!settings.ca.empty()) {
    SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
  return tls;
}

TlsSession TlsContext::new_session() const {
  TlsSession session(SSL_new(context_.get()));
  if (!session) throw Error("cannot set up TLS: " + take_tls_error());
  return session;
}

TlsSession TlsContext::client_session(std::string host) const {
  auto session = new_session();
  SSL_set_connect_state(session.get());
  if (host.ends_with('.')) host.pop_back();
  const bool usable = require_host(SSL_get0_param(session.get()), host) &&
                      (!ip_bytes(host).empty() || SSL_set_tlsext_host_name(session.get(), host.c_str()) == 1);
  if (!usable) throw Error("the server's name is not a valid host name");
  return session;
}

TlsSession TlsContext::server_session() const {
  auto session = new_session();
  SSL_set_accept_state(session.get());
  return session;
}

}  // namespace troupe
