#pragma once

#include <troupe/base/text.hpp>

namespace troupe {

/// Empty if the key is absent.
inline std::string value_of(const StringMap& entries, std::string_view key) {
  const auto entry = entries.find(key);
  return entry == entries.end() ? "" : entry->second;
}

}  // namespace troupe
