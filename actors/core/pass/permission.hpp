// Checks a pass against its controller's declarations. A refusal is a terminal Error that names the line to
// add.
#pragma once

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {

Cache& cache_to_read(Pass& pass, const Site& site, const Kind& kind);
void require_live_read(const Pass& pass, const Site& site, const Kind& kind);
void require_write(const Pass& pass, const Site& site, const Kind& kind, Writes needed);

}  // namespace troupe::detail
