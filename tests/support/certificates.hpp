#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <openssl/types.h>

#include <troupe/k8s/http/self_signed.hpp>

namespace troupe::test {

enum class KeyForm : std::uint8_t { pkcs8, ec, rsa, encrypted };

struct Subject {
  std::string common_name;
  std::string alt_names;  ///< In OpenSSL's syntax: "DNS:a.test,IP:::1".
  KeyForm key_form = KeyForm::pkcs8;
  bool authority = false;
  bool expired = false;
};

/// A certificate signed by `issuer`, which may be any self_signed_certificate.
Certificate issue(const Certificate& issuer, const Subject& subject);

std::shared_ptr<X509> read_certificate(const std::string& pem);
std::shared_ptr<EVP_PKEY> read_key(const std::string& pem);

}  // namespace troupe::test
