#pragma once

#include <troupe/actors/core/supervision/term.hpp>
#include <troupe/runtime/elector.hpp>
#include <troupe/runtime/manager.hpp>

namespace troupe {

/// Takes one family through its life: the check of its kinds, each term of leadership, and its shutdown.
class LeaderActor {
 public:
  struct Options {
    std::optional<LeaseOptions> lease;  ///< None to run without an election.
    Duration shutdown_grace{};
    bool keep_trying = false;
    std::function<void(const FamilyStatus&)> on_status;
  };

  struct Stop {};
  struct Resync {};
  struct Supervised {
    std::uint64_t term;
    SupervisorStatus status;
  };
  struct TermCrashed {
    std::uint64_t term;
    Error error;
  };
  struct RestartTerm {};
  struct Drained {
    bool in_time;
  };

  LeaderActor(ActorRef<LeaderActor> self, std::shared_ptr<const HostedFamily> family,
              std::shared_ptr<Cluster> hub, Options options);

  void start();
  void receive(Stop message);
  void receive(Resync message);
  void receive(Supervised message);
  void receive(const TermCrashed& message);
  void receive(RestartTerm message);
  void receive(Drained message);

 private:
  Task<> live();
  Task<> get_ready();
  Task<> prepare();
  Task<std::vector<Kind>> missing_kinds();
  Task<std::optional<Error>> check_required_crds();
  void on_lease_wait(const std::optional<Error>& refusal);
  void stand_by();
  Task<> keep_checking();
  void lead_until(Instant until);
  void begin_term();
  void end_term();
  Task<> hand_over(bool release);
  void announce() const;
  void publish(FamilyStatus::Phase phase, std::string problem = {});

  ActorRef<LeaderActor> self_;
  std::shared_ptr<const HostedFamily> family_;
  std::shared_ptr<Cluster> hub_;
  Options options_;
  std::optional<Elector> elector_;

  FamilyStatus status_;
  /// What the standby's check last found. Taking the Lease does not mend it.
  std::string unfitness_;
  Instant may_write_until_ = Instant::max();
  std::uint64_t term_number_ = 0;
  std::optional<Term> term_;
  int crashes_ = 0;
  bool stopping_ = false;
  bool handing_over_ = false;
  Handle timer_;  ///< For a restart, or for the end of the shutdown grace.
  Fiber standby_check_;
  Fiber life_;
};

}  // namespace troupe
