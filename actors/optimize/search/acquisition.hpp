#pragma once

#include <troupe/actors/optimize/search/improvement.hpp>

namespace troupe::optimize::search {

/// An observation that fits the space.
struct Visit {
  Cell cell;
  const Observation* observation = nullptr;

  std::optional<double> value(const Metric& metric) const;
};

/// What trying a cell is worth: the expected improvement, times the chances that the trial does not fail and
/// keeps within the metrics' bounds.
class Acquisition {
 public:
  Acquisition(const Problem& problem, const Space& space, const std::vector<Visit>& visits, Random& random);

  /// False while too little has been measured to tell cells apart.
  bool is_informed() const { return informed_; }
  /// A logarithm.
  double worth(const Cell& cell) const;
  /// The cells believed best so far.
  const std::vector<Cell>& front() const { return front_; }

 private:
  struct Model {
    GaussianProcess process;  ///< Of the value, negated if more is better.
    bool is_objective = false;
    std::optional<double> least;
    std::optional<double> most;  ///< Both bounds are on the scale of the process.

    double chance_within_bounds(Belief belief) const;
  };

  void model_failures(const Space& space, const std::vector<Visit>& visits);
  void model_metric(const Metric& metric, const Space& space, const std::vector<Visit>& visits);
  bool is_believed_acceptable(const Problem& problem, const Visit& visit) const;
  void find_front(const Problem& problem, const std::vector<Visit>& visits, Random& random);

  bool informed_ = true;
  std::vector<Model> models_;
  std::vector<Cell> front_;
  std::optional<Improvement> improvement_;  ///< Once a trial is acceptable.
  mutable std::vector<Belief> beliefs_;
};

}  // namespace troupe::optimize::search
