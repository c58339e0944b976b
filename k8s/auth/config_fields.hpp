#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <troupe/base/error.hpp>
#include <troupe/base/json.hpp>

namespace troupe {

/// Reads a map in a kubeconfig or in a plugin's output. An absent or null key reads as empty. A value of the
/// wrong type is an Error that names its key and never quotes it.
class ConfigFields {
 public:
  /// `value` must outlive this. `place` goes before the key in messages.
  ConfigFields(const Json& value, std::string place);

  bool has(const std::string& key) const;
  std::string text(const std::string& key) const;
  bool flag(const std::string& key) const;
  std::vector<std::string> texts(const std::string& key) const;
  ConfigFields map(const std::string& key) const;
  std::vector<ConfigFields> maps(const std::string& key) const;
  std::vector<std::string> keys() const;
  /// The value as JSON text.
  std::string json(const std::string& key) const;

  ConfigFields renamed(std::string place) const { return {*value_, std::move(place)}; }
  Error error(const std::string& key, std::string_view problem) const;

 private:
  const Json& at(const std::string& key) const;
  const Json& list(const std::string& key) const;
  ConfigFields child(const Json& value, const std::string& key) const;

  const Json* value_;
  std::string place_;
};

/// In quotes, on one line, and cut if it is long.
std::string quoted_name(std::string_view name);

}  // namespace troupe
