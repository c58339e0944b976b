#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <troupe/actors/modelmesh/rpc/trust.hpp>
#include <troupe/k8s/http/certificates.hpp>

namespace troupe::modelmesh {

Trust::Trust(const RpcTls& tls, std::string host)
    : store_(X509_STORE_new(), X509_STORE_free), host_(std::move(host)) {
  if (host_.empty()) throw Error("there is no host name to check a certificate against");
  try {
    if (!tls.certificate.empty() || !tls.key.empty()) read_keyed_chain(tls.certificate, tls.key);
  } catch (const Error& error) {
    throw error.during("the client's identity");
  }
  const auto roots = read_certificates(tls.roots);
  if (roots.empty() && !tls.system_roots) throw Error("the CA's certificate is not PEM");
  for (const auto& root : roots) X509_STORE_add_cert(store_.get(), root.get());
  // The folder is read as needed; the bundle would cost every namespace a megabyte.
  if (tls.system_roots)
    X509_LOOKUP_add_dir(X509_STORE_add_lookup(store_.get(), X509_LOOKUP_hash_dir()), nullptr,
                        X509_FILETYPE_DEFAULT);
  X509_STORE_set_flags(store_.get(), X509_V_FLAG_PARTIAL_CHAIN);
  X509_STORE_set_purpose(store_.get(), X509_PURPOSE_SSL_SERVER);
}

std::optional<std::string> Trust::objection_to(std::string_view chain) const {
  const auto certificates = read_certificates(chain);
  if (certificates.empty()) return "the server sent no certificate";
  const std::shared_ptr<STACK_OF(X509)> offered(sk_X509_new_null(), [](auto* list) { sk_X509_free(list); });
  for (const auto& certificate : certificates) sk_X509_push(offered.get(), certificate.get());
  const std::shared_ptr<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  const bool good =
      X509_STORE_CTX_init(check.get(), store_.get(), certificates.front().get(), offered.get()) == 1 &&
      require_host(X509_STORE_CTX_get0_param(check.get()), host_) && X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (good) return std::nullopt;
  return "the server's certificate is not good for " + host_ + ": " +
         X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
}

}  // namespace troupe::modelmesh
