#pragma once

#include <troupe/runtime/testing/explore.hpp>
#include <troupe/runtime/testing/witness.hpp>

namespace troupe::testing {

/// A mistake that was made, lived with and mended.
struct Epilogue {
  Fault mistake;
  std::string detail;
  /// What the Witness had counted before it.
  std::size_t deeds = 0;
  std::size_t births = 0;
  /// The names of the users' objects on the hub that a restore lost.
  std::set<Key> lost;
};

/// Makes one in a settled simulation, chosen by its seed. Nothing if none that `options` allow is possible.
std::optional<Epilogue> live_through_a_mistake(Simulation& sim, Witness& witness, const Exploration& options);

}  // namespace troupe::testing
