// EFA: has Kernel Module Management load the `efa` and `gdrdrv` drivers, and runs their device plugins.
#pragma once

#include <troupe/actors/efa/options.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::efa {

Family make_family(const Options& options);
/// Adds the family, with the original's flags and variable.
void add_to(Program& program);
std::vector<Json> crds();

}  // namespace troupe::efa
