#pragma once

#include <troupe/actors/core/supervision/lanes.hpp>
#include <troupe/actors/core/supervision/object_actor.hpp>
#include <troupe/actors/core/supervision/retry_policy.hpp>
#include <troupe/actors/core/supervision/roster.hpp>
#include <troupe/actors/core/supervision/work_queue.hpp>

namespace troupe {

struct SupervisorStatus {
  bool started = false;
  /// Why it has not started, if a cache can say; or why a cache has stopped following its cluster.
  std::optional<Error> obstacle;
};

/// Runs one family's controllers on one cluster. It starts when their caches are filled, collapses triggers,
/// bounds how many passes run at once, keeps their timers and back-off, and spawns and retires object actors.
class Supervisor {
 public:
  struct Options {
    std::uint64_t shard_id = 0;  ///< Zero on the hub.
    /// Start no pass until a Pause message says so.
    bool paused = false;
    std::function<void(const SupervisorStatus&)> on_status;
  };

  struct CachesChanged {};
  struct WorkChanged {
    std::string channel;
    Key key;
  };
  struct TurnsDone {
    Roster::RecordId record;
    std::vector<detail::Turn> turns;
  };
  struct ActorCrashed {
    Roster::RecordId record;
    Error error;
  };
  struct TimerDue {};
  /// Gives every object a pass: of one controller, or of all.
  struct Resync {
    std::optional<std::size_t> controller;
    bool is_check = false;  ///< It only looks for missed work: nothing that failed or was futile is retried.
  };
  struct Inspect {
    Inquiry inquiry;
    std::function<void(SupervisorReport)> reply;
  };
  /// Ending a pause resyncs.
  struct Pause {
    bool paused;
  };
  /// Starts no more passes. `until` is dropped when the running ones have ended and their Events are written.
  struct Drain {
    std::shared_ptr<Handle> until;
  };

  Supervisor(ActorRef<Supervisor> self, std::shared_ptr<FamilyState> family,
             const std::shared_ptr<Cluster>& cluster, Options options);
  ~Supervisor();

  void start();
  void receive(Wake message);
  void receive(CachesChanged message);
  void receive(WorkChanged message);
  void receive(TurnsDone message);
  void receive(const ActorCrashed& message);
  void receive(TimerDue message);
  void receive(Resync message);
  void receive(const Inspect& message);
  void receive(Pause message);
  void receive(Drain message);

 private:
  struct Running {
    Actor<ObjectActor> actor;
    std::vector<SlotId> slots;
  };

  void begin_work();
  void report_obstacle();
  void begin_controller(std::size_t index);
  void arm_resync(std::size_t controller);
  void wake(SlotId id, const Cause& cause, bool backlog);
  void dispatch();
  /// Zero for no bound.
  int lane_width(Roster::RecordId record) const;
  Lanes::Name lane_of(Roster::RecordId record) const;
  bool is_backlog(Roster::RecordId record);
  void run(Roster::RecordId record);
  void schedule_next(detail::Turn& turn);
  void retire(Roster::RecordId record);
  void set_timer(SlotId id, Instant due);
  void arm_timer();
  Task<> finish_draining(std::shared_ptr<Handle> until);

  ActorRef<Supervisor> self_;
  Options options_;
  std::shared_ptr<Router> router_;
  std::shared_ptr<const detail::Workplace> workplace_;
  const Scheduling& scheduling_;
  RetryPolicy retries_;
  Roster roster_;
  WorkQueue queue_;
  Lanes lanes_;
  std::map<Roster::RecordId, Running> running_;
  std::map<SlotId, std::string> errors_;  ///< Of those whose last pass failed.
  std::string told_obstacle_;
  bool started_ = false;
  bool draining_ = false;

  std::set<std::pair<Instant, SlotId>> timers_;
  Instant timer_armed_for_ = Instant::max();
  Handle timer_;
  std::vector<Handle> resyncs_;
  std::vector<Handle> feeds_;  ///< Cache listeners and key sources.
  Fiber drain_;
};

}  // namespace troupe
