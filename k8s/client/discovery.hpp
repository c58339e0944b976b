#pragma once

#include <atomic>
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
  /// As resolve(), by an answer that is newer than this call. Calls that overlap share one.
  Task<std::shared_ptr<const ApiResource>> resolve_anew(Kind kind);
  /// By such an answer, the kind's CRD is being deleted or is gone.
  Task<bool> is_going(Kind kind);

 private:
  using Resources = std::vector<ApiResource>;
  /// What `/api` or `/apis` said. A group version without resources must be asked about by itself.
  struct Listing {
    std::string etag;
    std::optional<Instant> read_at;
    std::uint64_t serial = 0;  ///< Of the request that last confirmed it.
    std::map<std::string, std::optional<Resources>, std::less<>> group_versions;
    std::set<std::string> read_apart;
  };

  /// `asked` is how many refreshes had begun when an answer was asked for that must be newer.
  Task<std::shared_ptr<const ApiResource>> find(Kind kind, std::optional<std::uint64_t> asked);
  Task<> refresh(Listing& listing, std::string path);
  /// Empty for a 404.
  Task<std::optional<Resources>> read_group_version(std::string api_version);

  Requester& requester_;
  Semaphore one_at_a_time_{1};  ///< Guards the listings.
  Listing core_;
  Listing groups_;
  std::atomic<std::uint64_t> refreshes_ = 0;

  mutable std::mutex mutex_;
  std::map<Kind, std::shared_ptr<const ApiResource>> resolved_;
};

}  // namespace troupe
