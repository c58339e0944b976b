#pragma once

#include <string>

namespace troupe {

/// How to reach one server and prove who we are. Holds credentials: never log it.
struct ClusterConfig {
  std::string server;  ///< A URL, perhaps with a path prefix.
  std::string default_namespace = "default";
  std::string token;

  bool operator==(const ClusterConfig&) const = default;
};

}  // namespace troupe
