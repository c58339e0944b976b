#pragma once

#include <deque>
#include <set>

#include <troupe/k8s/sim/server/cluster.hpp>
#include <troupe/k8s/sim/server/request.hpp>

namespace troupe::sim {

/// Finishes deletions: of dependents, of what a namespace holds and of a CRD's objects. It changes the
/// cluster through ordinary requests.
class Collector {
 public:
  using Send = std::function<void(Request&)>;

  /// Without `full`, it does only the API server's own share: CRDs.
  Collector(const Cluster& cluster, bool full, Send send)
      : cluster_(cluster), full_(full), send_(std::move(send)) {}

  void observe(const std::string& collection, const Change& change);
  /// Forgets all, and takes in what is stored now.
  void start_over();
  bool has_work() const { return !queue_.empty(); }
  /// Deals with one object.
  void step();

 private:
  struct Place {
    std::string collection;
    Key key;
    auto operator<=>(const Place&) const = default;
  };
  enum class OwnerState : std::uint8_t { present, gone, waiting };

  void enqueue(const Place& place);
  void enqueue_dependents(std::string_view uid);
  void index_owners(const Place& place, const Change& change);
  const std::set<Place>& dependents_of(std::string_view uid) const;
  std::optional<Place> place_of(JsonView owner, std::string_view dependent_ns) const;
  OwnerState state_of(JsonView owner, std::string_view dependent_ns) const;

  void follow_owners(const Place& place, const Object& object);
  void finish_deletion(const Place& place, const Object& object);
  bool is_blocked(const Object& owner) const;
  bool sweep(const Object& container, const std::vector<std::string>& collections, std::string_view ns);

  void request(const char* method, const Place& place, const std::string& body, const char* subresource = "");
  void keep_owners(const Place& place, const Object& object, const std::function<bool(Json&)>& keep);
  void drop_finalizer(const Place& place, const Object& object, std::string_view name);

  const Cluster& cluster_;
  bool full_;
  Send send_;
  std::deque<Place> queue_;
  std::set<Place> queued_;
  std::map<std::string, std::set<Place>, std::less<>> dependents_;  ///< By the owner's UID.
  std::set<std::string, std::less<>>
      swept_;  ///< The UIDs of namespaces and CRDs whose contents were deleted.
};

}  // namespace troupe::sim
