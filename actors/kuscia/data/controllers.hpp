#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/common/options.hpp>

namespace troupe::kuscia {

/// Copies each grant and its data to the grantee, withdraws those copies, and judges every grant.
void add_grant_controller(Family& family, const Options& options);
/// Keeps the copies of each DomainData equal to it, and deletes them with it.
void add_domain_data_controller(Family& family, const Options& options);

inline constexpr Duration data_resync_period = 10min;

}  // namespace troupe::kuscia
