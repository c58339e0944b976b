#include "tests/support/certificates.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace troupe::test {
namespace {

std::shared_ptr<BIO> reading(const std::string& text) {
  return {BIO_new_mem_buf(text.c_str(), -1), BIO_free};
}

template <class Write>
std::string written(Write write) {
  const std::shared_ptr<BIO> bio(BIO_new(BIO_s_mem()), BIO_free);
  write(bio.get());
  char* text = nullptr;
  const auto size = BIO_get_mem_data(bio.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

void add_extension(X509* certificate, int id, const std::string& value) {
  X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str());
  X509_add_ext(certificate, extension, -1);
  X509_EXTENSION_free(extension);
}

std::string key_pem(EVP_PKEY* key, KeyForm form) {
  return written([&](BIO* out) {
    const auto write = form == KeyForm::ec || form == KeyForm::rsa ? PEM_write_bio_PrivateKey_traditional
                                                                   : PEM_write_bio_PrivateKey;
    std::string passphrase = "passphrase";
    write(out, key, form == KeyForm::encrypted ? EVP_aes_128_cbc() : nullptr, nullptr, 0, nullptr,
          passphrase.data());
  });
}

}  // namespace

std::shared_ptr<X509> read_certificate(const std::string& pem) {
  return {PEM_read_bio_X509(reading(pem).get(), nullptr, nullptr, nullptr), X509_free};
}

std::shared_ptr<EVP_PKEY> read_key(const std::string& pem) {
  return {PEM_read_bio_PrivateKey(reading(pem).get(), nullptr, nullptr, nullptr), EVP_PKEY_free};
}

Certificate issue(const Certificate& issuer, const Subject& subject) {
  const std::shared_ptr<EVP_PKEY> key(subject.key_form == KeyForm::rsa
                                          ? EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048})
                                          : EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
                                      EVP_PKEY_free);
  const std::shared_ptr<X509> owned(X509_new(), X509_free);
  X509* certificate = owned.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -7200);
  X509_gmtime_adj(X509_getm_notAfter(certificate), subject.expired ? -3600 : 86400);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(subject.common_name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(read_certificate(issuer.certificate_pem).get()));
  if (!subject.alt_names.empty()) add_extension(certificate, NID_subject_alt_name, subject.alt_names);
  if (subject.authority) add_extension(certificate, NID_basic_constraints, "critical,CA:TRUE");
  X509_set_pubkey(certificate, key.get());
  X509_sign(certificate, read_key(issuer.key_pem).get(), EVP_sha256());
  return {.certificate_pem = written([&](BIO* out) { PEM_write_bio_X509(out, certificate); }),
          .key_pem = key_pem(key.get(), subject.key_form)};
}

}  // namespace troupe::test
