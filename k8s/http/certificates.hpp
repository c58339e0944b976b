// Certificates as OpenSSL wants them, for HTTP's TLS and for gRPC's.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <openssl/types.h>

#include <troupe/base/time.hpp>

namespace troupe {

using OwnedCertificates = std::vector<std::shared_ptr<X509>>;

/// All that the text holds, which may be none.
OwnedCertificates read_certificates(std::string_view pem);

struct KeyedChain {
  OwnedCertificates chain;  ///< The key's own certificate is first.
  std::shared_ptr<EVP_PKEY> key;
};
/// Throws Error unless both are PEM, and belong together.
KeyedChain read_keyed_chain(std::string_view certificate_pem, std::string_view key_pem);

struct Validity {
  Time from;
  Time until;
};
/// Empty unless both are PEM, belong together, and are for that DNS name.
std::optional<Validity> validity_of(std::string_view certificate_pem, std::string_view key_pem,
                                    const std::string& host);

/// Makes `checks` accept only a certificate with `host`, a DNS name or an IP address, among its alternative
/// names. As in Go, the common name counts for nothing. False if `host` is neither.
bool require_host(X509_VERIFY_PARAM* checks, const std::string& host);

}  // namespace troupe
