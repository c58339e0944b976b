// Where the next trial runs. An experiment has one active trial in a namespace at a time.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/experiment.hpp>
#include <troupe/actors/optimize/options.hpp>
#include <troupe/actors/optimize/server/placement.hpp>

namespace troupe::optimize {

struct Vacancy {
  /// Empty if it is still to be made from the template.
  std::string ns;
  /// It came from the template, and may not have its ServiceAccount and roles yet.
  bool needs_furnishing = false;
};

/// Nothing if every candidate is taken and no other can be made. `spare` is a further candidate: one that was
/// made for a suggestion which did not come.
std::optional<Vacancy> find_vacancy(Context& ctx, const Experiment& experiment,
                                    const std::vector<Trial>& trials, const Placement& placement,
                                    const Options& options, const std::string& spare);
/// Returns the name of the new namespace. Throws Error if it is refused.
Task<std::string> create_namespace(Context& ctx, const Experiment& experiment);
/// Creates what setup tasks run as. What exists or is forbidden is passed over.
Task<> furnish_namespace(Context& ctx, const TrialSpec& spec, std::string ns);

}  // namespace troupe::optimize
