#pragma once

#include <troupe/actors/optimize/kinds/experiment.hpp>

namespace troupe::optimize {

/// A point to try, and where.
struct Suggestion {
  std::string ns;
  std::string report_url;
  /// From trial_name().
  std::string name;
  /// Without the constants.
  std::vector<Assignment> assignments;
  StringMap labels;
};

/// The number that a report URL ends in, if it does.
std::optional<std::int64_t> trial_number(std::string_view report_url);
/// Empty if the name is left to `generateName`.
std::string trial_name(const Experiment& experiment, std::string_view report_url);
Trial new_trial(const Experiment& experiment, const Suggestion& suggestion);

}  // namespace troupe::optimize
