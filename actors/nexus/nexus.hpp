// Nexus: copies algorithms and workgroups, with the Secrets and ConfigMaps that they use, from a hub to every
// shard.
#pragma once

#include <troupe/actors/nexus/options.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::nexus {

Family make_family(const Options& options);
/// Adds the family, with the original's flags, variables and file.
void add_to(Program& program);
std::vector<Json> crds();

}  // namespace troupe::nexus
