#pragma once

#include <troupe/actors/optimize/search/gaussian_process.hpp>

namespace troupe::optimize::search {

/// The chance that a standard normal value is below `z`. Its far tail falls slowly, so that a search which
/// starts in a hopeless place still finds the way out.
double chance_below(double z);

/// The expected growth of the volume that the front dominates; with one objective, the expected improvement.
/// Objectives are taken as independent, and less is better.
class Improvement {
 public:
  /// A value on the scale of its model, and in the metric's own units.
  struct Level {
    double warped = 0;
    double plain = 0;
  };
  struct Objective {
    std::vector<Level> front;  ///< One for each of the front's points.
    Level reference;           ///< Worse values add no volume.
    double leading_rate = 1;   ///< Plain units per warped one, beyond the front's best.
  };

  Improvement(const std::vector<Objective>& objectives, Random& random);

  double expected(const std::vector<Belief>& beliefs) const;

 private:
  /// An objective cut at the front's values. Cut 0 is minus infinity and the last is the reference.
  struct Scale {
    std::vector<double> cuts;
    std::vector<double> rates;            ///< Plain units per warped one, below each cut.
    mutable std::vector<double> lengths;  ///< The expected plain distance from a value up to each cut.
  };
  struct Span {
    std::size_t from = 0;
    std::size_t to = 0;
  };
  using Box = std::vector<Span>;

  void cut_out(const std::vector<std::size_t>& corner, Random& random);

  std::vector<Scale> scales_;
  std::vector<Box> boxes_;  ///< Disjoint, and dominated by no point of the front.
};

}  // namespace troupe::optimize::search
