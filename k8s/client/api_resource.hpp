#pragma once

#include <string>
#include <string_view>

#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

/// Where one cluster serves a kind.
struct ApiResource {
  Kind kind;
  std::string plural;
  bool namespaced = true;
  bool has_status = false;
  bool terminating = false;  ///< Its CRD is being deleted.

  /// The collection; in all namespaces if `ns` is empty.
  std::string path(std::string_view ns) const;
  /// Throws Error for a name that would address something else.
  std::string path(const Key& key, std::string_view subresource = {}) const;
};

/// "/api/v1" or "/apis/GROUP/VERSION".
std::string group_version_path(std::string_view api_version);

/// Adds an escaped query parameter to a request target, unless the value is empty.
void add_query(std::string& target, std::string_view name, std::string_view value);

}  // namespace troupe
