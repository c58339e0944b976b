#pragma once

// What is searched and what has been tried, free of Kubernetes kinds.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <troupe/k8s/objects/int_or_string.hpp>

namespace troupe::optimize::search {

/// A value for each parameter, by name.
using Point = std::map<std::string, IntOrString, std::less<>>;
using Measurements = std::map<std::string, double, std::less<>>;

/// Categorical if it has `values`, else the integers from `min` to `max`. It may be a constant.
struct Parameter {
  std::string name;
  std::int32_t min = 0;
  std::int32_t max = 0;
  std::vector<std::string> values;
};

/// The sum of weight × value is at most `bound`, or at least. Both are in thousandths, so the test is exact.
struct Constraint {
  struct Term {
    std::string parameter;
    std::int64_t weight = 0;
  };
  std::string name;  ///< Only for messages; may be empty.
  std::vector<Term> terms;
  std::int64_t bound = 0;
  bool is_upper_bound = true;

  static Constraint order(const std::string& name, const std::string& lower, const std::string& upper) {
    return {.name = name, .terms = {{lower, 1000}, {upper, -1000}}};
  }
};

struct Metric {
  std::string name;
  bool minimize = false;
  bool optimize = true;
  std::optional<double> min;
  std::optional<double> max;
};

struct Problem {
  std::vector<Parameter> parameters;
  std::vector<Constraint> constraints;
  std::vector<Metric> metrics;
};

/// One trial that was not abandoned.
struct Observation {
  enum class State : std::uint8_t { pending, completed, failed };
  Point point;  ///< Constants may be left out.
  State state = State::pending;
  /// Of a completed trial, or of one that failed only by breaking a metric's bound. Otherwise empty.
  Measurements values;
};

/// Whether the trial completed with a value for every objective, and within every metric's bounds.
bool is_acceptable(const Problem& problem, const Observation& observation);
/// Ascending positions of the acceptable trials that no other beats on every objective: with one objective
/// the best, else the Pareto front.
std::vector<std::size_t> best_trials(const Problem& problem, const std::vector<Observation>& history);

}  // namespace troupe::optimize::search
