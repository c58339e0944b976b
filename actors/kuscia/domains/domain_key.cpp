#include <mutex>

#include <openssl/err.h>
#include <openssl/pem.h>

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/kuscia/domains/domain_key.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {
namespace {

/// OpenSSL queues errors on the thread, where a TLS connection would take them for its own.
struct ErrorScope {
  ErrorScope() { ERR_set_mark(); }
  ErrorScope(const ErrorScope&) = delete;
  ErrorScope& operator=(const ErrorScope&) = delete;
  ~ErrorScope() { ERR_pop_to_mark(); }
};

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

/// Whatever its label, as Go's gateways read it.
std::string first_pem_block(const std::string& pem) {
  const std::shared_ptr<BIO> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  char* label = nullptr;
  char* headers = nullptr;
  unsigned char* data = nullptr;
  long size = 0;
  if (!input || PEM_read_bio(input.get(), &label, &headers, &data, &size) != 1) throw Error("not PEM");
  std::string der(reinterpret_cast<const char*>(data), static_cast<std::size_t>(size));
  OPENSSL_free(label);
  OPENSSL_free(headers);
  OPENSSL_free(data);
  return der;
}

std::shared_ptr<EVP_PKEY> rsa_key_in(const std::string& der) {
  const auto* next = bytes_of(der);
  const std::shared_ptr<X509> certificate(d2i_X509(nullptr, &next, static_cast<long>(der.size())), X509_free);
  if (!certificate || next != bytes_of(der) + der.size()) throw Error("not an X.509 certificate");
  std::shared_ptr<EVP_PKEY> key(X509_get_pubkey(certificate.get()), EVP_PKEY_free);
  if (!key || EVP_PKEY_is_a(key.get(), "RSA") != 1) throw Error("not for an RSA key");
  return key;
}

std::string pkcs1_pem(const EVP_PKEY* key) {
  unsigned char* der = nullptr;
  const int size = i2d_PublicKey(key, &der);
  const std::shared_ptr<BIO> output(BIO_new(BIO_s_mem()), BIO_free);
  const bool written =
      size > 0 && output && PEM_write_bio(output.get(), PEM_STRING_RSA_PUBLIC, "", der, size) > 0;
  OPENSSL_free(der);
  if (!written) throw Error("for a key that cannot be encoded");
  char* text = nullptr;
  const auto length = BIO_get_mem_data(output.get(), &text);
  return {text, static_cast<std::size_t>(length)};
}

struct ParsedKeys {
  struct Entry {
    std::string certificate;
    Result<DomainKey> key;
  };
  std::mutex mutex;
  std::map<std::string, Entry> by_domain;
};

}  // namespace

DomainKey::DomainKey(std::shared_ptr<EVP_PKEY> key)
    : key_(std::move(key)), text_(base64_encode(pkcs1_pem(key_.get()))) {}

Result<DomainKey> DomainKey::from_certificate(std::string_view base64_pem) {
  const ErrorScope scope;
  try {
    if (base64_pem.empty()) throw Error("empty");
    return DomainKey(rsa_key_in(first_pem_block(base64_decode(base64_pem))));
  } catch (const Error& error) {
    return std::unexpected(Error(std::string("spec.cert is ") + error.what()));
  }
}

bool DomainKey::verifies(std::string_view message, std::string_view base64_signature) const {
  std::string signature;
  try {
    signature = base64_decode(base64_signature);
  } catch (const Error&) {
    return false;
  }
  const ErrorScope scope;
  const std::shared_ptr<EVP_MD_CTX> check(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return check && EVP_DigestVerifyInit(check.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1 &&
         EVP_DigestVerify(check.get(), bytes_of(signature), signature.size(), bytes_of(message),
                          message.size()) == 1;
}

Result<DomainKey> key_of(Context& ctx, const Domain& domain) {
  auto& parsed = ctx.shared<ParsedKeys>();
  const std::scoped_lock lock(parsed.mutex);
  const auto& certificate = domain.spec.cert;
  const auto known = parsed.by_domain.find(domain.metadata.name);
  if (known != parsed.by_domain.end() && known->second.certificate == certificate) return known->second.key;
  auto key = DomainKey::from_certificate(certificate);
  parsed.by_domain.insert_or_assign(domain.metadata.name, ParsedKeys::Entry{certificate, key});
  return key;
}

void forget_key(Context& ctx, const std::string& domain) {
  auto& parsed = ctx.shared<ParsedKeys>();
  const std::scoped_lock lock(parsed.mutex);
  parsed.by_domain.erase(domain);
}

}  // namespace troupe::kuscia
