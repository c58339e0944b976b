#include <algorithm>
#include <cmath>

#include <troupe/actors/optimize/search/pareto.hpp>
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
  if (std::ranges::none_of(problem.metrics, &Metric::optimize)) return {};
  std::vector<std::size_t> acceptable;
  std::vector<std::vector<double>> their_losses;
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (!is_acceptable(problem, history[i])) continue;
    acceptable.push_back(i);
    their_losses.push_back(losses(problem, history[i]));
  }
  auto best = undominated(their_losses);
  for (auto& position : best) position = acceptable[position];
  return best;
}

}  // namespace troupe::optimize::search
