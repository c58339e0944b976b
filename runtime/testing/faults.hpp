#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace troupe::testing {

enum class Fault : std::uint8_t {
  crash,          ///< The manager dies just before or just after a write, and is started again.
  lost_reply,     ///< A write takes effect, and its connection breaks.
  conflict,       ///< An update or patch gets 409.
  throttled,      ///< 429.
  server_error,   ///< 500, before or after a write takes effect.
  delayed_watch,  ///< Events come seconds late.
  dropped_watch,
  compaction,     ///< Watches break and cannot resume.
  partition,      ///< A cluster refuses connections for a while.
  hang,           ///< A cluster answers nothing for a while, and then carries out some of what it was sent.
  leader_change,  ///< The leader is cut off for longer than its Lease, or shut down. Needs two replicas.
  gateway_404,    ///< For a while, something in front of a cluster answers 404 to reads of one kind.
  gateway_403,    ///< The same with 403.
  // An operator's mistakes. explore() makes one after each seed's run.
  removed_crd,
  removed_namespace,
  empty_hub,            ///< The manager is pointed at a hub that has its CRDs and nothing else.
  restored_hub,         ///< The hub goes back to a backup.
  unreadable_labels,    ///< Of the shards that Simulation::shards() gave.
  unreadable_settings,  ///< See Exploration::bad_settings.
};

std::string_view to_string(Fault fault);

struct Faults {
  std::set<Fault> only;  ///< None for every kind.
  /// The chance of a fault at each write; reads and watch events have a quarter of it.
  double rate = 0.2;
  int at_most = 12;
};

/// How many of each were really injected.
using FaultCounts = std::map<Fault, int>;
std::string to_string(const FaultCounts& counts);

}  // namespace troupe::testing
