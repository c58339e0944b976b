#pragma once

// The embedded optimiser. Pure and thread-safe, and slow enough to belong in `ctx.blocking`.
// Budgets, numbering and serving the baseline are the caller's.

#include <troupe/actors/optimize/search/problem.hpp>

namespace troupe::optimize::search {

inline constexpr std::size_t max_parameters = 100;
inline constexpr std::size_t max_categories = 1000;  ///< Of one parameter.
inline constexpr std::size_t max_constraints = 100;
inline constexpr std::size_t max_metrics = 32;

/// Throws Error, naming the cause, for a problem that cannot be searched: past a limit, a repeated name,
/// min above max, a constraint on an unknown or categorical parameter, or constraints that no point
/// satisfies.
void check_problem(const Problem& problem);
/// Throws Error, naming the cause, unless the point gives every parameter but the constants a value in its
/// range and satisfies every constraint. For baselines.
void check_point(const Problem& problem, const Point& point);

/// The next point to try, constants included, or nothing once every feasible point is in the history.
/// The same arguments give the same point; keep one seed for an experiment. Observations that do not fit the
/// problem, as after an edit, are passed over. Throws as check_problem does.
std::optional<Point> suggest(const Problem& problem, const std::vector<Observation>& history,
                             std::uint64_t seed);

}  // namespace troupe::optimize::search
