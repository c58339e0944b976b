#pragma once

// The problem's points as vectors of integers, and its constraints as exact inequalities on them.

#include <random>

#include <troupe/actors/optimize/search/problem.hpp>

namespace troupe::optimize::search {

using Random = std::mt19937_64;
/// For each parameter that is not a constant: its value, or the position of its category.
using Cell = std::vector<std::int64_t>;
/// Holds any sum of weight × value.
using Wide = __int128_t;

struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;

  std::int64_t width() const { return high - low; }
  std::int64_t pick(Random& random) const { return std::uniform_int_distribution(low, high)(random); }
};

inline std::size_t pick_below(std::size_t count, Random& random) { return random() % count; }

struct Axis : Range {
  Parameter parameter;

  bool is_categorical() const { return !parameter.values.empty(); }
};

/// The sum of weight × coordinate is at most `bound`.
struct Inequality {
  struct Term {
    std::size_t axis = 0;
    Wide weight = 0;  ///< Never zero.
  };
  std::string name;
  std::vector<Term> terms;
  Wide bound = 0;

  /// Negative if the cell violates it.
  Wide slack(const Cell& cell) const;
};

class Space {
 public:
  /// Throws Error for a malformed problem.
  explicit Space(const Problem& problem);

  const std::vector<Axis>& axes() const { return axes_; }
  const std::vector<Inequality>& inequalities() const { return inequalities_; }
  /// Of a cell within the axes' ranges.
  bool is_feasible(const Cell& cell) const;

  /// Nothing if a value is missing or out of range; that parameter's name then goes to `culprit`.
  std::optional<Cell> cell_of(const Point& point, std::string* culprit = nullptr) const;
  Point point_of(const Cell& cell) const;

 private:
  void add(const Parameter& parameter);
  void add(const Constraint& constraint);

  std::vector<Axis> axes_;
  Point constants_;
  std::vector<Inequality> inequalities_;
};

/// Rounds down; `divisor` is positive.
inline Wide floor_divide(Wide number, Wide divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}
inline Wide magnitude(Wide number) { return number < 0 ? -number : number; }
inline Wide common_divisor(Wide a, Wide b) { return b == 0 ? magnitude(a) : common_divisor(b, a % b); }

}  // namespace troupe::optimize::search
