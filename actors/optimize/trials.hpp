// The trials of an experiment. One that cannot be made out is not absent: it may be running.
#pragma once

#include <span>

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/state.hpp>

namespace troupe::optimize {

struct Trials {
  /// For counting. After the known ones come outlines of the others: their metadata and conditions.
  std::vector<Trial> all;
  std::size_t known_count = 0;
  /// Why the first of those others is not known.
  std::string problem;

  /// Only these may be changed, deleted or reported.
  std::span<Trial> known() { return std::span(all).first(known_count); }
  std::span<const Trial> unknown() const { return std::span(all).subspan(known_count); }
};

/// Those that its selector finds and that name it, where it may have trials. While the selector is malformed,
/// none of those that name it is known.
Task<Trials> trials_of(Context& ctx, const Experiment& experiment);

/// Whether it is being deleted only because its CRD or its namespace is. What it has made then stays.
Task<bool> is_swept_away(Context& ctx, const Experiment& experiment);

}  // namespace troupe::optimize
