#pragma once

#include <troupe/k8s/client/client.hpp>

namespace troupe {

/// One verb on one resource, as RBAC sees it.
struct Permission {
  std::string verb;
  std::string group;
  std::string resource;  ///< A plural, perhaps with "/SUBRESOURCE".
  std::string ns;        ///< Empty for the whole cluster.
  std::string name;      ///< Empty for any.

  /// Such as "list secrets in team-a", or "update widgets.example.com/status in the whole cluster".
  std::string str() const;
  auto operator<=>(const Permission&) const = default;
};

/// Asks the server whether this client has it. Throws ErrorKind::unserved if the server has no authoriser to
/// ask.
Task<bool> may(Client& client, Permission permission);

}  // namespace troupe
