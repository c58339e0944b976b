#include <algorithm>
#include <cmath>

#include <troupe/actors/optimize/search/problem.hpp>

namespace troupe::optimize::search {
namespace {

/// The objectives of an acceptable trial, each turned so that less is better.
std::vector<double> losses(const Problem& problem, const Observation& observation) {
  std::vector<double> result;
  for (const auto& metric : problem.metrics) {
    if (metric.optimize) result.push_back(observation.values.at(metric.name) * (metric.minimize ? 1 : -1));
  }
  return result;
}

bool dominates(const std::vector<double>& left, const std::vector<double>& right) {
  return left != right && std::ranges::equal(left, right, std::less_equal<>());
}

}  // namespace

bool is_acceptable(const Problem& problem, const Observation& observation) {
  if (observation.state != Observation::State::completed) return false;
  return std::ranges::all_of(problem.metrics, [&](const Metric& metric) {
    const auto found = observation.values.find(metric.name);
    if (found == observation.values.end()) return !metric.optimize && !metric.min && !metric.max;
    const double value = found->second;
    return std::isfinite(value) && value >= metric.min.value_or(value) && value <= metric.max.value_or(value);
  });
}

std::vector<std::size_t> best_trials(const Problem& problem, const std::vector<Observation>& history) {
  std::vector<std::pair<std::vector<double>, std::size_t>> ranked;
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (is_acceptable(problem, history[i])) ranked.emplace_back(losses(problem, history[i]), i);
  }
  // In this order, a trial can only be beaten by an earlier one.
  std::ranges::sort(ranked);
  std::vector<const std::vector<double>*> front;
  std::vector<std::size_t> best;
  for (const auto& [loss, position] : ranked) {
    if (loss.empty()) break;
    if (std::ranges::any_of(front, [&](const auto* other) { return dominates(*other, loss); })) continue;
    if (front.empty() || *front.back() != loss) front.push_back(&loss);
    best.push_back(position);
  }
  std::ranges::sort(best);
  return best;
}

}  // namespace troupe::optimize::search
