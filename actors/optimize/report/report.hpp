#pragma once

#include <troupe/actors/optimize/search/problem.hpp>
#include <troupe/base/time.hpp>

namespace troupe::optimize {

struct ReportedTrial {
  std::int64_t number = 0;
  search::Observation observation;
  bool baseline = false;
  std::string failure_reason;
  std::string failure_message;
  std::optional<Time> start_time;
  std::optional<Time> completion_time;
};

/// An experiment's results so far. The best trials are worked out from it.
struct Report {
  std::string name;
  std::string namespace_name;
  std::string phase;
  std::int64_t budget = 0;  ///< 0 if unknown.
  search::Problem problem;
  std::vector<ReportedTrial> trials;  ///< By ascending number.
};

// Each is a whole output, ending in a line break.

std::string report_as_table(const Report& report);
std::string report_as_json(const Report& report);
std::string report_as_csv(const Report& report);
/// One page that loads nothing and runs no script.
std::string report_as_html(const Report& report);

}  // namespace troupe::optimize
