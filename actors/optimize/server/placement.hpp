// Where an experiment's trials would meet no refusal, as far as can be told before they are made.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/experiment.hpp>
#include <troupe/actors/optimize/options.hpp>

namespace troupe::optimize {

struct Placement {
  /// Of those that it names or selects.
  std::vector<Object> namespaces;
  /// Namespaces may be made and furnished from its template.
  bool follows_template = false;
  /// The refusals, if they leave it nowhere.
  std::string blockage;
};

/// Records an Event for each refusal. A finished or deleted experiment has no place and no refusal.
Task<Placement> judge_placement(Context& ctx, const Experiment& experiment, const Options& options);

}  // namespace troupe::optimize
