#include <ctime>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <troupe/base/error.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/http/certificates.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {
namespace {

std::unique_ptr<BIO, decltype(&BIO_free)> reading(std::string_view text) {
  return {BIO_new_mem_buf(text.empty() ? "" : text.begin(), static_cast<int>(text.size())), BIO_free};
}

// Without this, OpenSSL would ask at the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*user*/) { return -1; }

}  // namespace

OwnedCertificates read_certificates(std::string_view pem) {
  const auto input = reading(pem);
  OwnedCertificates certificates;
  while (X509* next = PEM_read_bio_X509(input.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  ERR_clear_error();
  return certificates;
}

KeyedChain read_keyed_chain(std::string_view certificate_pem, std::string_view key_pem) {
  auto chain = read_certificates(certificate_pem);
  if (chain.empty()) throw Error("the certificate holds no PEM certificate");
  std::shared_ptr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(reading(key_pem).get(), nullptr, no_passphrase, nullptr), EVP_PKEY_free);
  const bool matches = key && X509_check_private_key(chain.front().get(), key.get()) == 1;
  ERR_clear_error();
  if (!key) throw Error("the key is not an unencrypted PEM private key");
  if (!matches) throw Error("the key does not belong to the certificate");
  return {std::move(chain), std::move(key)};
}

std::optional<Validity> validity_of(std::string_view certificate_pem, std::string_view key_pem,
                                    const std::string& host) {
  const auto keyed = result_of([&] { return read_keyed_chain(certificate_pem, key_pem); });
  if (!keyed) return std::nullopt;
  X509* certificate = keyed->chain.front().get();
  if (X509_check_host(certificate, host.data(), host.size(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) !=
      1)
    return std::nullopt;
  const auto time_of = [](const ASN1_TIME* time) {
    std::tm parts{};
    ASN1_TIME_to_tm(time, &parts);
    return Time(std::chrono::seconds(timegm(&parts)));
  };
  return Validity{time_of(X509_get0_notBefore(certificate)), time_of(X509_get0_notAfter(certificate))};
}

bool require_host(X509_VERIFY_PARAM* checks, const std::string& host) {
  X509_VERIFY_PARAM_set_hostflags(checks,
                                  X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  if (!ip_bytes(host).empty()) return X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 1;
  // To OpenSSL these mean any name and any subdomain.
  if (host.empty() || host.starts_with('.')) return false;
  return X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size() - (host.ends_with('.') ? 1 : 0)) == 1;
}

}  // namespace troupe
