#pragma once

#include <memory>
#include <optional>
#include <string>

#include <openssl/types.h>

#include <troupe/actors/modelmesh/rpc/rpc.hpp>

namespace troupe::modelmesh {

/// Judges a server's certificate as Go does, and gRPC's own check does not: any of the roots may end a chain,
/// also one that is not a CA. A mesh's own certificate is often all that its clients are given.
class Trust {
 public:
  /// Throws Error if the roots hold no certificate, or the client's certificate and key are not a pair.
  Trust(const RpcTls& tls, std::string host);

  /// `chain` is PEM, with the server's own certificate first. Nothing if it is good for the host.
  std::optional<std::string> objection_to(std::string_view chain) const;

 private:
  std::shared_ptr<X509_STORE> store_;
  std::string host_;
};

}  // namespace troupe::modelmesh
