// The children as they are made, and how an edit of the spec changes one that exists. Nothing here does I/O.
#pragma once

#include <troupe/actors/efa/changes.hpp>
#include <troupe/actors/efa/nodes.hpp>

namespace troupe::efa {

StringMap child_labels(const Driver& driver, const Kind& kind);

Json make_rule(const Driver& driver, const Kind& kind);
Json make_dockerfile(const Driver& driver, std::string_view gpu_driver);
Json make_module(const Driver& driver, std::string_view gpu_driver, const Kernels& kernels);
Json make_scc(const Driver& driver);
Json make_device_plugin(const Driver& driver);

void update_dockerfile(Json& config_map, const Driver& driver, std::string_view gpu_driver);
void update_module(Json& module, const Driver& driver, std::string_view gpu_driver, const Changes& changes);
/// Puts each missing one before the first mapping for an older kernel. False if none was missing.
bool add_mappings(Json& module, const Driver& driver, std::string_view gpu_driver, const Kernels& kernels);
void update_device_plugin(Json& daemon_set, const Driver& driver, const Changes& changes);

}  // namespace troupe::efa
