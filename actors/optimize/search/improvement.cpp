#include <algorithm>
#include <cmath>
#include <numbers>

#include <troupe/actors/optimize/search/improvement.hpp>

namespace troupe::optimize::search {
namespace {

/// With many objectives the boxes multiply. A random part of them aims each suggestion at a part of the
/// front.
constexpr std::size_t most_boxes = 512;
constexpr double tail_start = -6;

double tail_factor(double z) {
  const double square = tail_start * tail_start / (z * z);
  return square * square * square * square;
}

/// The mean of max(0, z - x) for a standard normal x.
double expected_gap(double z) {
  if (z > -tail_start) return z;
  if (z < tail_start) {
    static const double at_start = expected_gap(tail_start);
    return at_start * tail_factor(z);
  }
  return z * chance_below(z) + std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

}  // namespace

double chance_below(double z) {
  const double chance = std::erfc(-std::max(z, tail_start) / std::numbers::sqrt2) / 2;
  return z < tail_start ? chance * tail_factor(z) : chance;
}

Improvement::Improvement(const std::vector<Objective>& objectives, Random& random) : boxes_(1) {
  std::vector<std::vector<std::size_t>> corners(objectives.front().front.size());
  for (const auto& objective : objectives) {
    auto levels = objective.front;
    std::erase_if(levels, [&](Level level) { return level.warped >= objective.reference.warped; });
    levels.push_back(objective.reference);
    std::ranges::sort(levels, {}, &Level::warped);
    Scale scale{.cuts = {-HUGE_VAL, levels.front().warped}, .rates = {0, objective.leading_rate}};
    for (std::size_t i = 1; i < levels.size(); ++i) {
      const double width = levels[i].warped - levels[i - 1].warped;
      if (width == 0) continue;
      scale.cuts.push_back(levels[i].warped);
      scale.rates.push_back(std::max(0.0, levels[i].plain - levels[i - 1].plain) / width);
    }
    scale.lengths.resize(scale.cuts.size());
    for (std::size_t i = 0; i < corners.size(); ++i) {
      corners[i].push_back(std::ranges::lower_bound(scale.cuts, objective.front[i].warped) -
                           scale.cuts.begin());
    }
    boxes_.front().push_back({0, scale.cuts.size() - 1});
    scales_.push_back(std::move(scale));
  }
  std::ranges::sort(corners);
  for (const auto& corner : corners) cut_out(corner, random);
}

/// Removes all that lies at or above the corner on every scale.
void Improvement::cut_out(const std::vector<std::size_t>& corner, Random& random) {
  std::vector<Box> kept;
  for (auto& box : boxes_) {
    if (!std::ranges::equal(corner, box, [](std::size_t cut, Span span) { return cut < span.to; })) {
      kept.push_back(std::move(box));
      continue;
    }
    for (std::size_t i = 0; i < corner.size(); ++i) {
      if (box[i].from >= corner[i]) continue;
      kept.emplace_back(box)[i].to = corner[i];
      box[i].from = corner[i];
    }
  }
  if (kept.size() > most_boxes) {
    std::ranges::shuffle(kept, random);
    kept.resize(most_boxes);
  }
  boxes_ = std::move(kept);
}

double Improvement::expected(const std::vector<Belief>& beliefs) const {
  for (std::size_t i = 0; i < scales_.size(); ++i) {
    const auto& scale = scales_[i];
    const auto [mean, deviation] = beliefs[i];
    double gap_before = 0;
    for (std::size_t cut = 1; cut < scale.cuts.size(); ++cut) {
      const double gap = deviation * expected_gap((scale.cuts[cut] - mean) / deviation);
      scale.lengths[cut] = scale.lengths[cut - 1] + scale.rates[cut] * std::max(gap - gap_before, 0.0);
      gap_before = gap;
    }
  }
  double total = 0;
  for (const auto& box : boxes_) {
    double volume = 1;
    for (std::size_t i = 0; i < box.size(); ++i)
      volume *= scales_[i].lengths[box[i].to] - scales_[i].lengths[box[i].from];
    total += volume;
  }
  return total;
}

}  // namespace troupe::optimize::search
