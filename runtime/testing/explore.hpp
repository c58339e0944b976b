#pragma once

#include <troupe/runtime/testing/simulation.hpp>

namespace troupe::testing {

/// Something that an operator gets wrong, and later puts right.
struct Mistake {
  std::function<void(Simulation&)> make;
  std::function<void(Simulation&)> mend;
};

struct Exploration {
  /// TROUPE_SEEDS=N in the environment overrides this, and TROUPE_SEED=N runs that one seed alone.
  int seeds = 200;
  Faults faults;
  /// For when names or timers make the end state differ from run to run. It must hold once the faults have
  /// stopped and the world has settled, and must not hold for a controller that does nothing. Throwing counts
  /// as false.
  std::function<bool(Simulation&)> invariant;
  /// Long enough for every back-off that a fault can cause.
  Settling settling{.quiet = 2min};
  /// Ways to leave the controller's own settings missing or unreadable.
  std::vector<Mistake> bad_settings;
};

struct ExplorationReport {
  int seeds = 0;
  FaultCounts faults;
};

/// Plays `scenario` once without faults, once with managers that do nothing, and then under faults for each
/// seed. The scenario sets up, starts managers and makes its edits, with advance() between them; it asserts
/// nothing. Throws Error, with the seed and its trace, if a run's writes do not cease or its end state is not
/// the fault-free one (or, if there is one, does not meet the invariant).
ExplorationReport explore(const std::function<void(Simulation&)>& scenario, const Exploration& options = {});

}  // namespace troupe::testing
