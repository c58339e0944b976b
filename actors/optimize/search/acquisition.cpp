#include <algorithm>
#include <cmath>

#include <troupe/actors/optimize/search/acquisition.hpp>
#include <troupe/actors/optimize/search/pareto.hpp>

namespace troupe::optimize::search {
namespace {

using State = Observation::State;
using Level = Improvement::Level;

constexpr std::size_t least_measurements = 3;

double logarithm(double chance) { return std::log(std::max(chance, 1e-300)); }

/// `front` and `bound` are warped. The reference lies a margin beyond the front's worst, so that the ends of
/// the front are worth extending and the trials go to its middle, not to what is awful in one objective.
Improvement::Objective objective_of(const Warp& warp, const std::vector<double>& front,
                                    std::optional<double> bound) {
  const auto level = [&](double warped) { return Level{warped, warp.unwarp(warped)}; };
  const auto [best, worst] = std::ranges::minmax(front);
  double reference = worst + std::max(0.1 * (worst - best), 0.2);
  if (bound) reference = std::min(reference, std::max(*bound, worst));
  constexpr double nudge = 1e-3;
  Improvement::Objective objective{.reference = level(reference),
                                   .leading_rate = (level(best + nudge).plain - level(best).plain) / nudge};
  for (const double warped : front) objective.front.push_back(level(warped));
  return objective;
}

}  // namespace

std::optional<double> Visit::value(const Metric& metric) const {
  const auto found = observation->values.find(metric.name);
  if (observation->state == State::pending || found == observation->values.end()) return std::nullopt;
  return std::isfinite(found->second) ? std::optional(found->second) : std::nullopt;
}

Acquisition::Acquisition(const Problem& problem, const Space& space, const std::vector<Visit>& visits,
                         Random& random) {
  for (const auto& metric : problem.metrics) {
    if (informed_ && (metric.optimize || metric.min || metric.max)) model_metric(metric, space, visits);
  }
  informed_ = informed_ && std::ranges::any_of(models_, &Model::is_objective);
  if (!informed_) return;
  model_failures(space, visits);
  find_front(problem, visits, random);
}

void Acquisition::model_metric(const Metric& metric, const Space& space, const std::vector<Visit>& visits) {
  const double sign = metric.minimize ? 1 : -1;
  GaussianProcess::Data data;
  for (const auto& visit : visits) {
    const auto value = visit.value(metric);
    (value ? data.cells : data.visited).push_back(visit.cell);
    if (value) data.values.push_back(sign * *value);
  }
  informed_ = data.values.size() >= least_measurements;
  if (!informed_) return;
  Model model{GaussianProcess(space, data), metric.optimize};
  const auto& warp = model.process.warp();
  if (metric.min) (metric.minimize ? model.least : model.most) = warp(sign * *metric.min);
  if (metric.max) (metric.minimize ? model.most : model.least) = warp(sign * *metric.max);
  models_.push_back(std::move(model));
}

/// Failure is one more bounded metric: 1 for a trial that gave no values, and 0 for one that did.
void Acquisition::model_failures(const Space& space, const std::vector<Visit>& visits) {
  GaussianProcess::Data data;
  for (const auto& [cell, observation] : visits) {
    if (observation->state == State::pending) continue;
    data.cells.push_back(cell);
    data.values.push_back(observation->state == State::failed && observation->values.empty() ? 1 : 0);
  }
  if (std::ranges::count(data.values, 1) == 0) return;
  Model model{GaussianProcess(space, data)};
  const auto& warp = model.process.warp();
  model.most = std::lerp(warp(0), warp(1), 0.4);
  models_.push_back(std::move(model));
}

double Acquisition::Model::chance_within_bounds(Belief belief) const {
  const double deviation = belief.deviation;
  const double under_most = most ? (*most - belief.mean) / deviation : HUGE_VAL;
  const double over_least = least ? (belief.mean - *least) / deviation : HUGE_VAL;
  // Through the nearer bound's tail, which keeps the precision of small chances.
  const double chance = chance_below(std::min(under_most, over_least));
  return std::max(chance - chance_below(-std::max(under_most, over_least)), chance * 1e-6);
}

bool Acquisition::is_believed_acceptable(const Problem& problem, const Visit& visit) const {
  if (visit.observation->state != State::pending) return is_acceptable(problem, *visit.observation);
  return std::ranges::all_of(models_, [&](const Model& model) {
    return model.chance_within_bounds(model.process.predict(visit.cell)) > 0.5;
  });
}

/// By the models' means, which a lucky measurement moves less than it would the values.
void Acquisition::find_front(const Problem& problem, const std::vector<Visit>& visits, Random& random) {
  std::vector<const Cell*> cells;
  std::vector<std::vector<double>> means;
  for (const auto& visit : visits) {
    if (!is_believed_acceptable(problem, visit)) continue;
    cells.push_back(&visit.cell);
    means.emplace_back();
    for (const auto& model : models_) {
      if (model.is_objective) means.back().push_back(model.process.predict(visit.cell).mean);
    }
  }
  const auto best = undominated(means);
  if (best.empty()) return;
  for (const auto position : best) front_.push_back(*cells[position]);
  std::vector<Improvement::Objective> objectives;
  for (const auto& model : models_) {
    if (!model.is_objective) continue;
    std::vector<double> front;
    for (const auto position : best) front.push_back(means[position][objectives.size()]);
    objectives.push_back(objective_of(model.process.warp(), front, model.most));
  }
  improvement_.emplace(objectives, random);
}

double Acquisition::worth(const Cell& cell) const {
  beliefs_.clear();
  double total = 0;
  for (const auto& model : models_) {
    const auto belief = model.process.predict(cell);
    if (model.is_objective) beliefs_.push_back({belief.mean, belief.deviation});
    if (model.least || model.most) total += logarithm(model.chance_within_bounds(belief));
  }
  return improvement_ ? total + logarithm(improvement_->expected(beliefs_)) : total;
}

}  // namespace troupe::optimize::search
