#pragma once

#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// A line for each field that differs, such as `- spec.replicas: 1`. Either object may be empty. Bookkeeping
/// such as versions and managed fields is left out. A Secret's data, and any text under a name like `token`
/// or `password`, is masked.
std::string object_diff(const Object& before, const Object& after);

}  // namespace troupe
