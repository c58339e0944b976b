#pragma once

#include <troupe/base/json.hpp>

namespace troupe::optimize {

/// Applies a strategic merge patch to a Job that is not yet in the cluster. Throws Error if it is malformed.
void merge_into_job(Json& job, const Json& patch);

}  // namespace troupe::optimize
