#pragma once

#include <vector>

namespace troupe::optimize::search {

/// An increasing map under which a metric looks more like a Gaussian process: a shifted Box-Cox transform of
/// the side with the longer tail. One timed-out trial then no longer flattens the differences among the rest.
class Warp {
 public:
  explicit Warp(const std::vector<double>& values);

  /// A `power` of 1 is linear and 0 logarithmic. The smaller the positive `shift`, the sharper the bend.
  /// The values given at first come out with mean 0 and variance 1.
  void bend(double power, double shift);

  double operator()(double value) const;
  /// The inverse, up to an offset and a positive factor. Linear beyond the values given.
  double unwarp(double warped) const;

  const std::vector<double>& warped_values() const { return warped_; }
  /// What the warp adds to the log likelihood of the values.
  double log_jacobian() const { return log_jacobian_; }

 private:
  double distance(double value) const { return (sign_ * value / 2 - edge_ / 2) / unit_; }
  double raw(double distance) const;
  double slope_at_end() const;

  double sign_ = 1;  ///< Turns the longer tail upwards.
  double edge_ = 0;  ///< The least value, once turned.
  double unit_ = 1;
  std::vector<double> distances_;
  double farthest_ = 0;

  double power_ = 1;
  double shift_ = 1;
  double mean_ = 0;
  double deviation_ = 1;
  std::vector<double> warped_;
  double log_jacobian_ = 0;
};

}  // namespace troupe::optimize::search
