#pragma once

#include <string>

#include <troupe/base/text.hpp>

namespace troupe::modelmesh {

struct StorageLocation {
  std::string path;
  StringMap parameters;

  bool operator==(const StorageLocation&) const = default;
};

/// Throws Error with the cause. That never quotes the URI, which may hold a password.
StorageLocation locate(std::string_view storage_uri);

}  // namespace troupe::modelmesh
