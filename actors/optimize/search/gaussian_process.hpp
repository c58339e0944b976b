#pragma once

#include <memory>

#include <troupe/actors/optimize/search/space.hpp>
#include <troupe/actors/optimize/search/warp.hpp>

namespace troupe::optimize::search {

/// A normal distribution.
struct Belief {
  double mean = 0;
  double deviation = 1;
};

/// One quantity over the space. The kernel is Matérn 5/2 with a length for each axis; two categories are
/// either the same or one unit apart. Lengths, variance, noise and warp are the most probable under their
/// priors. Not for use from several threads.
class GaussianProcess {
 public:
  struct Data {
    std::vector<Cell> cells;  ///< At least one.
    std::vector<double> values;
    /// Pending and failed trials: they count as measured at the predicted value, which ends their appeal.
    std::vector<Cell> visited;
  };

  GaussianProcess(const Space& space, const Data& data);
  GaussianProcess(GaussianProcess&& other) noexcept;
  ~GaussianProcess();

  /// Of the warped value, without noise.
  Belief predict(const Cell& cell) const;
  const Warp& warp() const;

 private:
  struct Posterior;
  std::unique_ptr<Posterior> posterior_;
};

}  // namespace troupe::optimize::search
