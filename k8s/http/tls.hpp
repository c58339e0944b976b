#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

namespace troupe {

/// All in PEM. The certificate may be followed by its chain, and the CA may be a bundle.
struct TlsSettings {
  std::string
      ca;  ///< Who must have signed the peer. If empty: for a client the system's roots, for a server anyone.
  std::string certificate;
  std::string key;
  bool insecure = false;  ///< A client accepts any server.

  bool operator==(const TlsSettings&) const = default;
};

struct FreeTlsSession {
  void operator()(SSL* session) const;
};
using TlsSession = std::unique_ptr<SSL, FreeTlsSession>;

/// Makes the sessions of one client or one server: TLS 1.2 or later. Copies share their state.
class TlsContext {
 public:
  /// These throw Error if a certificate or the key is unusable.
  static TlsContext for_client(const TlsSettings& settings);
  static TlsContext for_server(const TlsSettings& settings);

  /// A session that accepts only a certificate for `host`, a DNS name or an IP address.
  TlsSession client_session(std::string host) const;
  TlsSession server_session() const;

 private:
  explicit TlsContext(const TlsSettings& settings);
  TlsSession new_session() const;

  std::shared_ptr<SSL_CTX> context_;
};

/// The cause of this thread's last OpenSSL failure, which is then forgotten.
std::string take_tls_error();

}  // namespace troupe
