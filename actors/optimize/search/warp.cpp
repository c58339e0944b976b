#include <algorithm>
#include <cmath>
#include <numeric>

#include <troupe/actors/optimize/search/warp.hpp>

namespace troupe::optimize::search {
namespace {

bool is_logarithmic(double power) { return std::abs(power) < 1e-12; }

double box_cox(double logarithm, double power) {
  return is_logarithmic(power) ? logarithm : std::expm1(power * logarithm) / power;
}

}  // namespace

Warp::Warp(const std::vector<double>& values) {
  // Differences are of halves, which cannot overflow.
  auto sorted = values;
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const double below = median / 2 - sorted.front() / 2;
  const double above = sorted.back() / 2 - median / 2;
  sign_ = above >= below ? 1 : -1;
  edge_ = above >= below ? sorted.front() : -sorted.back();
  unit_ = std::min(above, below) > 0 ? std::max(std::min(above, below), std::max(above, below) * 1e-12)
                                     : std::max(above, below);
  if (unit_ < 1e-300) unit_ = std::max(std::abs(median) / 2, 1e-6);
  for (const double value : values) distances_.push_back(distance(value));
  farthest_ = std::ranges::max(distances_);
  bend(1, 1);
}

double Warp::slope_at_end() const { return std::pow(1 + farthest_ / shift_, power_ - 1) / shift_; }

/// Linear outside the values, where only bounds and predictions lie.
double Warp::raw(double distance) const {
  if (distance > farthest_) return raw(farthest_) + (distance - farthest_) * slope_at_end();
  return distance < 0 ? distance / shift_ : box_cox(std::log1p(distance / shift_), power_);
}

void Warp::bend(double power, double shift) {
  power_ = power;
  shift_ = shift;
  warped_.clear();
  double logarithms = 0;
  for (const double distance : distances_) {
    const double logarithm = std::log1p(distance / shift);
    warped_.push_back(box_cox(logarithm, power));
    logarithms += logarithm;
  }
  const auto count = static_cast<double>(warped_.size());
  mean_ = std::accumulate(warped_.begin(), warped_.end(), 0.0) / count;
  double squares = 0;
  for (const double value : warped_) squares += (value - mean_) * (value - mean_);
  deviation_ = squares > 0 ? std::sqrt(squares / count) : 1 / shift;
  for (double& value : warped_) value = sign_ * (value - mean_) / deviation_;
  log_jacobian_ = (power - 1) * logarithms - count * std::log(shift * deviation_);
}

double Warp::operator()(double value) const {
  return sign_ * (raw(std::clamp(distance(value), -1e15, 1e15)) - mean_) / deviation_;
}

double Warp::unwarp(double warped) const {
  const double target = sign_ * warped * deviation_ + mean_;
  const double end = raw(farthest_);
  if (target <= 0) return sign_ * target * shift_;
  if (target >= end) return sign_ * (farthest_ + (target - end) / slope_at_end());
  const double logarithm = is_logarithmic(power_) ? target : std::log1p(power_ * target) / power_;
  return sign_ * std::fmin(shift_ * std::expm1(logarithm), farthest_);
}

}  // namespace troupe::optimize::search
