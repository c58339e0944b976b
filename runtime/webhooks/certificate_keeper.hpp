// The webhooks' certificate, where no cert-manager or user provides it. All replicas share it through a
// Secret.
#pragma once

#include <troupe/base/json.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/http/self_signed.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe {

struct CertificateKeeping {
  Key service;
  /// Names of validating or mutating webhook configurations.
  std::vector<std::string> configurations;

  static CertificateKeeping of(const RunOptions& run);
  Key secret() const { return {service.ns, service.name + "-webhook-tls"}; }
  std::string host() const { return service.name + "." + service.ns + ".svc"; }
};

/// What the Secret should hold at `now`, given what it holds. A successor is in `ca.crt` for an hour before
/// it is served, and its forerunner stays there, so that no replica is ever distrusted.
StringMap renewed_certificates(StringMap held, const std::string& host, Time now);

/// Keeps the Secret and the configurations' `caBundle` until it is destroyed, which must be before the
/// client's executor is.
class CertificateKeeper {
 public:
  CertificateKeeper(std::shared_ptr<Client> client, CertificateKeeping keeping, Duration period,
                    std::function<void(Certificate)> serve);
  CertificateKeeper(const CertificateKeeper&) = delete;
  CertificateKeeper& operator=(const CertificateKeeper&) = delete;
  ~CertificateKeeper();

  /// Until a first round has succeeded. Safe on any thread.
  std::optional<std::string> not_ready() const;

 private:
  class Rounds;

  std::shared_ptr<Strand> strand_;
  std::shared_ptr<Rounds> rounds_;
};

}  // namespace troupe
