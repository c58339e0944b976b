#include <cstdint>
#include <memory>

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <troupe/base/error.hpp>
#include <troupe/k8s/http/self_signed.hpp>
#include <troupe/k8s/http/tls.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw Error("cannot make a certificate: " + take_tls_error());
}

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* object, void (*release)(T*)) {
  require(object != nullptr);
  return {object, release};
}

void add_extension(X509* certificate, int id, const char* value) {
  const auto extension = own(X509V3_EXT_conf_nid(nullptr, nullptr, id, value), X509_EXTENSION_free);
  require(X509_add_ext(certificate, extension.get(), -1) == 1);
}

void add_hosts(X509* certificate, const std::vector<std::string>& hosts) {
  const auto names = own(GENERAL_NAMES_new(), GENERAL_NAMES_free);
  for (const auto& host : hosts) {
    const int type = ip_bytes(host).empty() ? GEN_DNS : GEN_IPADD;
    GENERAL_NAME* name = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, type, host.c_str(), 0);
    require(name != nullptr && sk_GENERAL_NAME_push(names.get(), name) > 0);
  }
  require(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), 0, X509V3_ADD_DEFAULT) == 1);
}

// A name of its own keeps the certificate apart from others in a bundle.
void add_identity(X509* certificate) {
  std::uint64_t serial = 0;
  require(RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof(serial)) == 1);
  require(ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) == 1);
  const auto common_name = "troupe-" + std::to_string(serial);
  X509_NAME* name = X509_get_subject_name(certificate);
  require(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1,
                                     0) == 1);
  require(X509_set_issuer_name(certificate, name) == 1);
}

template <class Write>
std::string to_pem(Write write) {
  const auto bio = own(BIO_new(BIO_s_mem()), BIO_vfree);
  require(write(bio.get()) == 1);
  char* text = nullptr;
  const auto size = BIO_get_mem_data(bio.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

}  // namespace

Certificate self_signed_certificate(const std::vector<std::string>& hosts) {
  if (hosts.empty()) throw Error("a certificate needs at least one host");
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto owned = own(X509_new(), X509_free);
  X509* certificate = owned.get();
  constexpr long hour = 3600;
  X509_set_version(certificate, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -hour);  // Allows for a peer whose clock is behind.
  X509_gmtime_adj(X509_getm_notAfter(certificate), hour * 24 * 365);
  add_identity(certificate);
  add_hosts(certificate, hosts);
  add_extension(certificate, NID_basic_constraints, "critical,CA:TRUE");
  add_extension(certificate, NID_key_usage, "critical,digitalSignature,keyCertSign");
  add_extension(certificate, NID_ext_key_usage, "serverAuth,clientAuth");
  require(X509_set_pubkey(certificate, key.get()) == 1 &&
          X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {.certificate_pem = to_pem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }),
          .key_pem = to_pem([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace troupe
