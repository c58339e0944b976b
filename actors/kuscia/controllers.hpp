// The controllers of jobs, as the server's list names them.
#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/common/options.hpp>

namespace troupe::kuscia {

void add_job_controller(Family& family, const Options& options);
/// With the controllers that clean up after tasks and follow the load of nodes. It needs add_port_controller.
void add_task_controller(Family& family, const Options& options);
void add_reservation_controller(Family& family, const Options& options);
void add_job_collector(Family& family, const Options& options);
/// Adds nothing unless the options turn it on.
void add_domain_data_collector(Family& family, const Options& options);

}  // namespace troupe::kuscia
