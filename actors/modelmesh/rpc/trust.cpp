#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <troupe/actors/modelmesh/rpc/trust.hpp>

namespace troupe::modelmesh {
namespace {

using Certificates = std::shared_ptr<STACK_OF(X509)>;

std::shared_ptr<BIO> reader_of(std::string_view text) {
  return {BIO_new_mem_buf(text.empty() ? "" : text.begin(), static_cast<int>(text.size())), BIO_free};
}

/// Or OpenSSL would ask on the terminal.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

Certificates read_certificates(std::string_view pem) {
  const Certificates all(sk_X509_new_null(),
                         [](STACK_OF(X509) * list) { sk_X509_pop_free(list, X509_free); });
  const auto reader = reader_of(pem);
  while (auto* next = PEM_read_bio_X509(reader.get(), nullptr, no_password, nullptr))
    sk_X509_push(all.get(), next);
  ERR_clear_error();
  return all;
}

void require_pair(const std::string& certificate, const std::string& key) {
  const std::shared_ptr<EVP_PKEY> secret(
      PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  const auto chain = read_certificates(certificate);
  if (sk_X509_num(chain.get()) == 0) throw Error("the client's certificate is not PEM");
  if (!secret) throw Error("the client's key is not unencrypted PEM");
  const bool match = X509_check_private_key(sk_X509_value(chain.get(), 0), secret.get()) == 1;
  ERR_clear_error();
  if (!match) throw Error("the client's key is not that of its certificate");
}

}  // namespace

Trust::Trust(const RpcTls& tls, std::string host)
    : store_(X509_STORE_new(), X509_STORE_free), host_(std::move(host)) {
  if (host_.empty()) throw Error("there is no host name to check a certificate against");
  if (!tls.certificate.empty() || !tls.key.empty()) require_pair(tls.certificate, tls.key);
  const auto roots = read_certificates(tls.roots);
  if (sk_X509_num(roots.get()) == 0 && !tls.system_roots) throw Error("the CA's certificate is not PEM");
  for (int i = 0; i < sk_X509_num(roots.get()); ++i)
    X509_STORE_add_cert(store_.get(), sk_X509_value(roots.get(), i));
  // The folder is read as needed; the bundle would cost every namespace a megabyte.
  if (tls.system_roots)
    X509_LOOKUP_add_dir(X509_STORE_add_lookup(store_.get(), X509_LOOKUP_hash_dir()), nullptr,
                        X509_FILETYPE_DEFAULT);
  X509_STORE_set_flags(store_.get(), X509_V_FLAG_PARTIAL_CHAIN);
  X509_STORE_set_purpose(store_.get(), X509_PURPOSE_SSL_SERVER);
}

std::optional<std::string> Trust::objection_to(std::string_view chain) const {
  const auto certificates = read_certificates(chain);
  const std::shared_ptr<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  if (sk_X509_num(certificates.get()) == 0 ||
      X509_STORE_CTX_init(check.get(), store_.get(), sk_X509_value(certificates.get(), 0),
                          certificates.get()) != 1) {
    return "the server sent no certificate";
  }
  auto* rules = X509_STORE_CTX_get0_param(check.get());
  const bool named = X509_VERIFY_PARAM_set1_ip_asc(rules, host_.c_str()) == 1 ||
                     X509_VERIFY_PARAM_set1_host(rules, host_.data(), host_.size()) == 1;
  const bool good = named && X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (good) return std::nullopt;
  return "the server's certificate is not good for " + host_ + ": " +
         X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
}

}  // namespace troupe::modelmesh
