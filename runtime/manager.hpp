#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/core/supervision/host.hpp>

namespace troupe {

struct Election {
  std::string ns;  ///< By default, that of the kubeconfig's context or of the pod.
  Duration lease_duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;
};

struct ManagerOptions {
  ClusterConfig hub;
  /// Each family runs only while it holds its Lease. A dry run takes none.
  std::optional<Election> election;
  /// For the families that name none of their own. None for all.
  std::vector<std::string> namespaces;
  Duration shutdown_grace = 30s;
  /// A family that cannot start, as for want of a CRD, tries again rather than failing.
  bool keep_trying = false;
  /// Bounds requests to the hub, but for those of Leases and watches; 0 for no bound.
  double requests_per_second = 0;
  int request_burst = 1;
  /// Is called once, on any thread, when every family has stopped or failed.
  std::function<void()> on_finished;
};

struct FamilyStatus {
  enum class Phase : std::uint8_t { checking, standing_by, syncing, running, stopped, failed };

  std::string name;
  Phase phase = Phase::checking;
  std::string problem;
  /// While this replica takes itself for the holder.
  std::optional<Instant> lease_expiry;
};

/// Runs families against a hub. One that fails leaves the others running. Safe on any thread.
/// Dropping it stops everything at once, as a crash would; stop() is the orderly way.
class Manager {
 public:
  /// Throws Error if the options or a family's declarations cannot work.
  Manager(const std::shared_ptr<Host>& host, std::vector<Family> families, ManagerOptions options);
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;
  ~Manager();

  /// Lets running passes end, within the grace, and hands the Leases back.
  void stop();
  /// Gives every object a pass, but for those that are backing off.
  void resync();

  std::vector<FamilyStatus> families() const;
  bool finished() const;
  /// Why the process is not ready to work, if it is not. Standing by for a Lease counts as ready, once
  /// the rights and settings for leading have been checked.
  std::optional<std::string> not_ready() const;
  /// Names a family that only a new process can start again.
  std::optional<std::string> failure() const;
  /// Names a family that has failed to step down: its Lease ran out over 20 s before `now`.
  std::optional<std::string> stuck_as_leader(Instant now) const;

 private:
  class Statuses;
  struct Actors;

  std::shared_ptr<Statuses> statuses_;
  std::unique_ptr<Actors> actors_;
};

}  // namespace troupe
