// An Experiment as an optimiser sees it.
#pragma once

#include <troupe/actors/optimize/kinds/experiment.hpp>
#include <troupe/actors/optimize/search/problem.hpp>

namespace troupe::optimize {

inline constexpr const char* budget_setting = "experimentBudget";

/// Constants are among its parameters. Throws Error for a weight or a bound that is too large.
search::Problem problem_of(const Experiment& experiment);
/// Without the constants; empty if there is no baseline.
search::Point baseline_of(const Experiment& experiment);
/// These throw Error if the setting is malformed.
std::int32_t budget_of(const Experiment& experiment);
std::optional<std::uint32_t> seed_of(const Experiment& experiment);

/// Throws Error, naming the cause, if no optimiser could run it.
void check_definition(const Experiment& experiment);

}  // namespace troupe::optimize
