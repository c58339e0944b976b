#pragma once

#include <string>
#include <vector>

namespace troupe {

struct Certificate {
  std::string certificate_pem;
  std::string key_pem;
};

/// A new certificate for these DNS names and IP addresses, good for a year. It is its own CA.
Certificate self_signed_certificate(const std::vector<std::string>& hosts);

}  // namespace troupe
