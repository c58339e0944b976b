#pragma once

#include <optional>
#include <string>

#include <troupe/base/time.hpp>

namespace troupe::kuscia {

/// The default name of the server: its Lease, its field manager and the source of its Events.
inline constexpr const char* manager_name = "kuscia-controller-manager";
inline constexpr Duration resync_period = 5min;
/// What kuscia.yaml means if it gives none.
inline constexpr Duration usual_retention = 720h;

/// What every controller is built from.
struct Options {
  std::string name = manager_name;
  /// By default `name`.
  std::string lease_name;
  /// Where the original has its Lease, so that the two exclude each other.
  std::string lease_namespace = "kube-system";
  /// This control plane's own domain.
  std::string domain_id;
  /// "master" or "autonomy". A "lite" node runs no controllers.
  std::string run_mode = "master";
  std::string root_dir = "/home/kuscia";
  /// Passes at once, for each controller.
  int workers = 4;
  /// A job that a partner started waits for someone here to accept it. So it does while this is unknown.
  std::optional<bool> enable_workload_approve;
  /// Nothing is collected while its retention is unknown.
  std::optional<Duration> job_retention;
  bool collect_domain_data = false;
  std::optional<Duration> domain_data_retention;
  /// Why those are unknown, for warnings.
  std::string why_unknown = "no kuscia.yaml was read";
  /// How long an object must be missing before what was made for it goes, if nobody saw it being deleted.
  Duration orphan_grace = 2min;
};

}  // namespace troupe::kuscia
