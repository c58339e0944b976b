#include <algorithm>
#include <cmath>

#include <troupe/actors/optimize/search/acquisition.hpp>
#include <troupe/actors/optimize/search/region.hpp>
#include <troupe/actors/optimize/search/search.hpp>
#include <troupe/base/error.hpp>

namespace troupe::optimize::search {
namespace {

/// Predictions are quadratic in the trials modelled.
constexpr std::size_t most_modelled = 400;

struct Candidate {
  double worth = 0;
  Cell cell;

  auto operator<=>(const Candidate&) const = default;
};

/// Up to half of them the best trials, and the rest the latest.
std::vector<Visit> visits_to_model(const Problem& problem, std::vector<Visit> visits) {
  if (visits.size() <= most_modelled) return visits;
  std::vector<Observation> history;
  for (const auto& visit : visits) history.push_back(*visit.observation);
  const auto best = best_trials(problem, history);
  std::set<std::size_t> kept;
  for (auto each = best.rbegin(); each != best.rend() && kept.size() < most_modelled / 2; ++each)
    kept.insert(*each);
  for (auto latest = visits.size(); kept.size() < most_modelled;) kept.insert(--latest);
  std::vector<Visit> result;
  for (const auto position : kept) result.push_back(std::move(visits[position]));
  return result;
}

class Chooser {
 public:
  Chooser(const Problem& problem, const std::vector<Observation>& history, std::uint64_t seed)
      : problem_(problem), space_(problem), region_(space_) {
    std::seed_seq sequence{seed, seed >> 32U, std::uint64_t{history.size()}};
    random_.seed(sequence);
    for (const auto& observation : history) {
      if (auto cell = space_.cell_of(observation.point)) {
        taken_.insert(*cell);
        visits_.push_back({std::move(*cell), &observation});
      }
    }
    visits_ = visits_to_model(problem, std::move(visits_));
  }

  std::optional<Point> choose() {
    std::optional<Cell> cell;
    const auto axes = space_.axes().size();
    if (axes > 0 && visits_.size() >= std::min<std::size_t>(axes + 3, 10)) cell = most_promising();
    if (!cell) cell = least_crowded();
    if (!cell) cell = region_.find_outside(taken_);
    return cell.transform([&](const Cell& found) { return space_.point_of(found); });
  }

 private:
  /// The maximum projection criterion (Joseph et al., 2015), which also spreads each parameter by itself.
  double crowding(const Cell& cell) const {
    double total = 0;
    for (const auto& visit : visits_) {
      double closeness = 1;
      for (std::size_t i = 0; i < cell.size(); ++i) {
        const auto& axis = space_.axes()[i];
        const auto gap = static_cast<double>(std::abs(cell[i] - visit.cell[i]));
        closeness /=
            0.1 + (axis.is_categorical() ? std::min(gap, 0.5) : gap / static_cast<double>(axis.width()));
      }
      total += closeness * closeness;
    }
    return total;
  }

  std::optional<Cell> least_crowded() {
    std::optional<Candidate> best;
    for (int i = 0; i < 8; ++i) {
      auto cell = region_.sample(random_);
      const double worth = -crowding(cell);
      if (!taken_.contains(cell) && (!best || worth > best->worth)) best = {worth, std::move(cell)};
    }
    return best.transform([](const Candidate& found) { return found.cell; });
  }

  /// From a third of an axis down to a thousandth, each order of size as often as the next.
  double random_scale() { return 0.3 * std::pow(0.01, std::generate_canonical<double, 32>(random_)); }

  /// Best first: cells from all over the region, and from around the best trials.
  std::vector<Candidate> survey(const Acquisition& acquisition) {
    const auto& front = acquisition.front();
    std::set<Cell> cells;
    for (int i = 0; i < 256; ++i) {
      // The step takes some to the region's border, where optima often lie and samples never do.
      auto cell = region_.sample(random_);
      cells.insert(i % 2 == 0 ? std::move(cell) : region_.near(std::move(cell), 0.3, random_));
      if (!front.empty())
        cells.insert(region_.near(front[pick_below(front.size(), random_)], random_scale(), random_));
    }
    std::vector<Candidate> candidates;
    for (const auto& cell : cells) {
      if (!taken_.contains(cell)) candidates.push_back({acquisition.worth(cell), cell});
    }
    std::ranges::sort(candidates, std::greater());
    return candidates;
  }

  void climb(Candidate& candidate, const Acquisition& acquisition, std::size_t steps, double coarseness) {
    for (std::size_t i = 0; i < steps; ++i) {
      auto cell = region_.near(candidate.cell, coarseness * random_scale(), random_);
      if (cell == candidate.cell || taken_.contains(cell)) continue;
      if (const double worth = acquisition.worth(cell); worth > candidate.worth)
        candidate = {worth, std::move(cell)};
    }
  }

  /// Climbs from the best of a survey, and after each round only from the better half, in finer steps.
  std::optional<Cell> most_promising() {
    const Acquisition acquisition(problem_, space_, visits_, random_);
    if (!acquisition.is_informed()) return std::nullopt;
    auto candidates = survey(acquisition);
    if (candidates.empty()) return std::nullopt;
    const std::size_t steps_a_round = 48 * (2 + std::min<std::size_t>(space_.axes().size(), 20));
    double coarseness = 1;
    for (std::size_t climbers = 8; climbers > 0; climbers /= 2, coarseness *= 0.6) {
      candidates.resize(std::min(candidates.size(), climbers));
      for (auto& candidate : candidates) climb(candidate, acquisition, steps_a_round / climbers, coarseness);
      std::ranges::sort(candidates, std::greater());
    }
    return candidates.front().cell;
  }

  const Problem& problem_;
  Space space_;
  Region region_;
  Random random_;
  std::set<Cell> taken_;
  std::vector<Visit> visits_;
};

}  // namespace

void check_problem(const Problem& problem) {
  const Space space(problem);
  const Region region(space);
}

void check_point(const Problem& problem, const Point& point) {
  const Space space(problem);
  std::string culprit;
  const auto cell = space.cell_of(point, &culprit);
  if (!cell)
    throw Error("parameter '" + culprit + (point.contains(culprit) ? "' is out of range" : "' has no value"));
  for (const auto& inequality : space.inequalities()) {
    if (inequality.slack(*cell) < 0) throw Error(inequality.name + " is not satisfied");
  }
}

std::optional<Point> suggest(const Problem& problem, const std::vector<Observation>& history,
                             std::uint64_t seed) {
  return Chooser(problem, history, seed).choose();
}

}  // namespace troupe::optimize::search
