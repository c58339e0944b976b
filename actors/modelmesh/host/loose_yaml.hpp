#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <troupe/base/json.hpp>
#include <troupe/base/text.hpp>

namespace troupe::modelmesh {

/// The YAML map in `text`, with every key in lower case. Throws Error.
Json parse_loose_yaml(std::string_view text);
/// Maps merge leaf by leaf, and all else replaces. A null changes nothing.
void merge_layer(Json& lower, const Json& upper);

/// A value of such a map, read as Go's Viper reads it: keys in any case, and scalars that convert freely. An
/// absent one is zero or empty. Each conversion throws Error with the key, and never with the value.
class Loose {
 public:
  explicit Loose(const Json& root) : value_(&root) {}

  Loose operator[](std::string_view key) const;
  std::string text() const;
  bool flag() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  /// A lone value is a list of one.
  std::vector<Loose> items() const;
  /// A lone string is split at its commas.
  std::vector<std::string> texts() const;
  StringMap text_map() const;

  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  Loose(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  const Json* value_;
  std::string path_;
};

}  // namespace troupe::modelmesh
