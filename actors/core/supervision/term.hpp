#pragma once

#include <troupe/actors/core/fleet/fleet_actor.hpp>

namespace troupe {

/// One family's actors for one term of leadership. Dropping it closes the gate and cancels every pass.
class Term {
 public:
  struct Callbacks {
    std::function<void(const SupervisorStatus&)> on_status;
    OnCrash on_crash;
  };

  /// Writes pass the gate until `open_until`, or what extend() later says.
  Term(std::shared_ptr<const HostedFamily> family, std::shared_ptr<Cluster> hub, Instant open_until,
       Callbacks callbacks);
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;
  ~Term() { state_->gate().close(); }

  void extend(Instant open_until) { state_->gate().open_until(open_until); }
  /// Gives every object a pass now, on every cluster, but for those that are backing off.
  void resync() const;
  /// Starts no more passes. `until` is dropped when the running ones have ended.
  void drain(Handle until) const;

 private:
  std::shared_ptr<FamilyState> state_;
  Actor<Supervisor> supervisor_;
  Actor<FleetActor> fleet_;
};

}  // namespace troupe
