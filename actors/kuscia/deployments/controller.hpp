#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/common/options.hpp>

namespace troupe::kuscia {

/// Runs each KusciaDeployment's local parties. The family also needs add_port_controller().
void add_deployment_controller(Family& family, const Options& options);

}  // namespace troupe::kuscia
