// The RSA key in a Domain's certificate. The certificate only carries it: no chain or date is checked.
#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

#include <troupe/base/error.hpp>

namespace troupe {
class Context;
}

namespace troupe::kuscia {

struct Domain;

class DomainKey {
 public:
  /// From a Domain's `spec.cert`. The error says what is wrong with it.
  static Result<DomainKey> from_certificate(std::string_view base64_pem);

  /// Base64 of its PKCS#1 PEM. Gateways compare this text with their own, so every byte counts.
  const std::string& text() const { return text_; }
  /// RSASSA-PKCS1-v1_5 with SHA-256.
  bool verifies(std::string_view message, std::string_view base64_signature) const;

 private:
  explicit DomainKey(std::shared_ptr<EVP_PKEY> key);

  std::shared_ptr<EVP_PKEY> key_;
  std::string text_;
};

/// Parsing a certificate costs more than the rest of a pass, so each Domain's last is remembered.
Result<DomainKey> key_of(Context& ctx, const Domain& domain);
void forget_key(Context& ctx, const std::string& domain);

}  // namespace troupe::kuscia
