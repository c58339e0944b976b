#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

/// Gives each Domain its namespace, quota and rights, and marks the namespace of one that has gone.
void add_domain_controller(Family& family, const Options& options);
/// Lists a local Domain's nodes, and keeps one unused deploy token for it.
void add_domain_status_controller(Family& family, const Options& options);

namespace views {
/// For the controllers that only consult Domains: a node's heartbeat does not wake them.
inline const View domain_specs{.projection = {"metadata.creationTimestamp", "spec"}};
}  // namespace views

}  // namespace troupe::kuscia
