#pragma once

#include <deque>
#include <list>
#include <map>
#include <mutex>

#include <troupe/actors/core/api/cluster_view.hpp>
#include <troupe/actors/core/fleet/stamp.hpp>
#include <troupe/actors/core/supervision/inspection.hpp>

namespace troupe {

/// Decides, over a family's whole fleet, when a copy may be deleted. It is tripped for a namespace of the hub
/// while it holds any copy of an original there. Passes store that on the copies. Safe on any thread.
class Brake : public std::enable_shared_from_this<Brake> {
 public:
  /// A reconciler's wish to delete one copy. It counts for as long as it is kept.
  struct Claim;

  /// What a pass has just found out.
  struct Facts {
    Grounds grounds = Grounds::deliberate;
    const HubIdentity& hub;
    /// If not empty, why no user can have meant this.
    std::string accident;
    std::optional<Time> marked;
  };
  struct Ruling {
    /// Until it is worth asking again. Zero if the copy may go now.
    Duration wait{};
    std::optional<Time> held;
    /// If it is held: why, and how to release it.
    std::string explanation;
    bool is_news = false;  ///< Nobody has been told of this trip yet.
  };

  /// A dry run shows at once what would go after the waits.
  Brake(Executor& executor, BrakeOptions options, bool dry_run)
      : executor_(executor), options_(options), dry_run_(dry_run) {}

  /// `original` is any text that all its copies share.
  std::shared_ptr<Claim> claim(std::string shard, std::string original);
  Instant since(const Claim& claim) const;
  Ruling rule(Claim& claim, const Facts& facts);
  /// The copy is deleted, and goes on counting for a while.
  void carried_out(Claim& claim);

  std::vector<BrakeReport> reports() const;
  /// Copies that will go once their wait is over.
  std::size_t waiting() const;

 private:
  struct Trip {
    std::multiset<Time> holds;
    std::string why;
    bool told = false;
  };
  struct Removed {
    Instant at;
    std::string shard;
    std::string original;  ///< Empty unless it was withdrawn.
  };

  void count(const std::string& shard, const std::string& original, int change);
  void set_counted(Claim& claim, bool counted);
  std::string excess(const Claim& claim) const;
  void trip(const Claim& cause, const std::string& why, bool everywhere);
  void hold(Claim& claim, Time since, const std::string& why);
  void let_go(Claim& claim);
  void forget_removals(Instant until);
  Time time_to_hold(const Claim& claim) const;
  static BrakeReport report_of(const std::string& ns, const Trip& trip);

  Executor& executor_;
  const BrakeOptions options_;
  const bool dry_run_;
  mutable std::mutex mutex_;
  std::list<Claim*> claims_;
  std::map<std::string, Trip> trips_;  ///< By namespace.
  std::deque<Removed> removed_;
  std::map<std::string, int> by_shard_;
  std::map<std::string, int> by_original_;
};

}  // namespace troupe
