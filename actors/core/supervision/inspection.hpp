// What a running process can say of itself. None of it holds an object's content.
#pragma once

#include <limits>
#include <list>
#include <mutex>
#include <optional>

#include <troupe/base/task.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

/// Which reconcilers to describe. By default, all.
struct Inquiry {
  /// A kind, its plural or a controller, in any case. A channel's receivers match every kind.
  std::string kind;
  /// Part of "NAMESPACE/NAME".
  std::string text;
  std::optional<std::string> ns;
  std::optional<std::string> name;
  bool only_failing = false;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

/// One reconciler of one object, as its supervisor sees it.
struct ReconcilerState {
  std::string controller;
  Key key;
  bool running = false;  ///< The object's actor is alive.
  bool pending = false;
  int failures = 0;
  std::optional<Duration> timer;
  std::string kind;
  std::string error;  ///< Of the last pass.
};

struct CacheReport {
  std::string kind;
  std::string selector;
  std::size_t objects = 0;
  std::string problem;
};

/// The brake is tripped for the originals of one namespace.
struct BrakeReport {
  std::string ns;
  std::size_t held = 0;  ///< Copies.
  std::string why;
  std::string release;  ///< The command that releases it.
};

struct SupervisorReport {
  std::string family;
  std::string cluster;
  bool on_shard = false;
  bool working = false;  ///< Its caches are filled, and it is not paused.
  std::size_t objects = 0;
  std::size_t running = 0;
  std::size_t queued = 0;
  std::size_t failing = 0;
  std::vector<CacheReport> caches;
  /// These two are for the whole fleet, and only in the hub's report.
  std::vector<BrakeReport> brakes;
  std::size_t deletes_waiting = 0;
  /// Those that the inquiry's kind names.
  std::vector<std::string> controllers;
  std::vector<ReconcilerState> matches;
  std::size_t matched = 0;  ///< Also those past the limit.
};

struct ShardHealth {
  std::string family;
  std::string name;
  StringMap labels;
  std::string problem;
  /// What is wrong without stopping it: its labels cannot be read, or it is another shard's cluster.
  std::string warning;
  /// Keys whose latest work it has not yet answered, or has failed.
  std::size_t waiting = 0;
  std::size_t failing = 0;
  Duration lag{};  ///< How long it has been behind on the oldest of those.
  std::uint64_t errors = 0;
};

/// Where supervisors and fleets can be found while they run. Safe on any thread.
class Inspectors {
 public:
  /// One that has ended drops the callback.
  using Ask = std::function<void(const Inquiry&, std::function<void(SupervisorReport)>)>;
  using Fleet = std::function<std::vector<ShardHealth>()>;

  Handle add_supervisor(Ask ask) { return add(supervisors_, std::move(ask)); }
  Handle add_fleet(Fleet fleet) { return add(fleets_, std::move(fleet)); }

  /// By family, then the hub and the shards by name. Throws Error if the scheduler is stuck.
  Task<std::vector<SupervisorReport>> supervisors(Inquiry inquiry) const;
  std::vector<ShardHealth> shards() const;

 private:
  template <class Entry>
  Handle add(std::list<Entry>& entries, Entry entry) {
    const std::scoped_lock lock(mutex_);
    return Handle([this, &entries, place = entries.insert(entries.end(), std::move(entry))] {
      const std::scoped_lock ending(mutex_);
      entries.erase(place);
    });
  }

  mutable std::mutex mutex_;
  std::list<Ask> supervisors_;
  std::list<Fleet> fleets_;
};

}  // namespace troupe
