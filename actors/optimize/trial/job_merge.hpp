// The simulated API has a strategic merge too, but that needs its table of every built-in type, and refuses
// as a server does. A Job has a dozen keyed lists, and a variable that may stand in one twice.
#pragma once

#include <troupe/base/json.hpp>

namespace troupe::optimize {

/// Applies a strategic merge patch to a Job that is not yet in the cluster. Throws Error if it is malformed.
void merge_into_job(Json& job, const Json& patch);

}  // namespace troupe::optimize
