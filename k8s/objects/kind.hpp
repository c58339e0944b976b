#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace troupe {

/// A type of object, such as {"apps/v1", "Deployment"}. Its plural and scope come from discovery.
struct Kind {
  std::string api_version;
  std::string name;

  std::string_view group() const { return group_of(api_version); }
  std::string_view version() const { return std::string_view(api_version).substr(api_version.find('/') + 1); }
  auto operator<=>(const Kind&) const = default;

  /// Empty for the core group.
  static std::string_view group_of(std::string_view api_version) {
    const auto slash = api_version.find('/');
    return slash == std::string_view::npos ? "" : api_version.substr(0, slash);
  }
};

/// Names an object of a known kind. `ns` is empty for a cluster-scoped one.
struct Key {
  std::string ns;
  std::string name;

  std::string str() const { return ns.empty() ? name : ns + "/" + name; }
  auto operator<=>(const Key&) const = default;
};

}  // namespace troupe
