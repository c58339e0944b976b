// Kuscia: runs privacy-preserving computations across organisations, and keeps their domains, routes and
// data.
#pragma once

#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::kuscia {

// As the original has them, so that the two can hand over.
inline constexpr Duration lease_renew_deadline = 5s;
inline constexpr Duration lease_retry_period = 3s;

/// A controller of the server, with the CRDs that must exist before the server starts.
struct Registration {
  std::function<void(Family&, const Options&)> add;
  std::vector<std::string> crds;
};
using Registrations = std::vector<Registration>;

/// "PLURAL.kuscia.secretflow".
std::string crd_name(std::string_view plural);

/// All of Kuscia's, in the order in which their CRDs are checked.
Registrations all_controllers();
/// Only those that run jobs, for when domains and routes are kept by other means.
Registrations job_controllers();

/// Throws ErrorKind::usage for a run mode that has no controllers.
Family make_family(const Options& options, const Registrations& controllers = all_controllers());
/// Adds the family, with the original's flags and its kuscia.yaml.
void add_to(Program& program);
void add_with(Program& program, Registrations controllers);
std::vector<Json> crds();

}  // namespace troupe::kuscia
