#pragma once

#include <string>

#include <troupe/base/time.hpp>

namespace troupe::kuscia {

/// The default name of the server: its Lease, its field manager and the source of its Events.
inline constexpr const char* manager_name = "kuscia-controller-manager";
inline constexpr Duration resync_period = 5min;

/// What every controller is built from.
struct Options {
  std::string name = manager_name;
  /// By default `name`.
  std::string lease_name;
  /// This control plane's own domain.
  std::string domain_id;
  /// "master" or "autonomy". A "lite" node runs no controllers.
  std::string run_mode = "master";
  std::string root_dir = "/home/kuscia";
  /// Passes at once, for each controller.
  int workers = 4;
  /// A job that a partner started waits for someone here to accept it.
  bool enable_workload_approve = false;
  Duration job_retention = 720h;
  bool collect_domain_data = false;
  Duration domain_data_retention = 720h;
};

}  // namespace troupe::kuscia
