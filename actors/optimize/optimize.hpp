// Optimize: tunes a running application by experiment.
#pragma once

#include <troupe/actors/optimize/options.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::optimize {

Family make_family(const Options& options);
/// Adds the family, with the original's flags and variables.
void add_to(Program& program);
std::vector<Json> crds();

}  // namespace troupe::optimize
