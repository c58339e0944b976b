// The order of a job's steps, and its result. Nothing here reads or writes a cluster.
#pragma once

#include <troupe/actors/kuscia/jobs/kinds.hpp>

namespace troupe::kuscia {

/// Why the steps cannot all run; empty if they can.
std::string flaw_of(const std::vector<Step>& steps);

struct Schedule {
  /// Running, Succeeded or Failed.
  std::string phase;
  /// The places of the steps to start now, in order.
  std::vector<std::size_t> start;
  /// Nothing runs, since every step that is ready lacks its task ID.
  bool waits_for_ids = false;
};

/// `tasks` has the phase of each task that exists, by task ID.
Schedule schedule(const JobSpec& job, bool is_interconn, const StringMap& tasks);

}  // namespace troupe::kuscia
