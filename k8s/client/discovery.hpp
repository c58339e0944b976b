#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include <troupe/base/json_view.hpp>
#include <troupe/k8s/client/api_resource.hpp>
#include <troupe/k8s/client/requester.hpp>

namespace troupe {

Error not_served(const Kind& kind);

/// Finds where a cluster serves each kind. Safe on any thread.
class Discovery {
 public:
  explicit Discovery(Requester& requester) : requester_(requester) {}

  /// Asks the server on a miss, at most once a second. Throws ErrorKind::unserved if the server says that
  /// there is no such kind, and another Error if it cannot say. A failing group does not affect the others.
  Task<std::shared_ptr<const ApiResource>> resolve(Kind kind);
  /// What resolve() last found, without asking; null if nothing.
  std::shared_ptr<const ApiResource> known(const Kind& kind) const;
  /// For when the resource's path has begun to answer 404.
  void forget(const Kind& kind);

 private:
  using Resources = std::vector<ApiResource>;
  /// What `/api` or `/apis` said. A group version without resources must be asked about by itself.
  struct Listing {
    std::string etag;
    std::optional<Instant> read_at;
    std::map<std::string, std::optional<Resources>, std::less<>> group_versions;
  };

  Task<> refresh(Listing& listing, std::string path);
  Task<Resources> read_group_version(std::string api_version);

  Requester& requester_;
  Semaphore one_at_a_time_{1};  ///< Guards the listings.
  Listing core_;
  Listing groups_;

  mutable std::mutex mutex_;
  std::map<Kind, std::shared_ptr<const ApiResource>> resolved_;
};

}  // namespace troupe
