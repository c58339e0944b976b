#pragma once

#include <set>

#include <troupe/actors/optimize/search/space.hpp>

namespace troupe::optimize::search {

/// The cells that satisfy every constraint. Whatever it returns is one of them.
class Region {
 public:
  /// Throws Error if there is none, or if a bounded search finds none.
  explicit Region(const Space& space);

  /// Close to uniform.
  Cell sample(Random& random) const;
  /// A random step of about `scale` times the axes' widths. It may be the same cell.
  Cell near(Cell cell, double scale, Random& random) const;
  /// By a systematic search of bounded length.
  std::optional<Cell> find_outside(const std::set<Cell>& taken) const;

 private:
  using Box = std::vector<Range>;
  using Direction = std::vector<Inequality::Term>;

  bool narrow(Box& box, std::size_t& effort) const;
  std::optional<Cell> dive(Random& random, std::size_t& effort) const;
  Range reach(const Cell& cell, const Direction& direction) const;
  Direction along_a_constraint(Random& random) const;

  const Space& space_;
  Box box_;  ///< Holds the whole region.
  Cell anchor_;
};

}  // namespace troupe::optimize::search
