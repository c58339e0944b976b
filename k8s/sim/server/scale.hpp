#pragma once

#include <troupe/k8s/sim/kinds/resource.hpp>

namespace troupe::sim {

/// How requests to a `scale` subresource are decoded.
const Resource& scale_resource();
Json scale_of(const Json& object, const Resource& resource);
/// Gives `object` the replicas of `scale`, and its preconditions.
void set_scale(Json& object, const Json& scale, const Resource& resource);

}  // namespace troupe::sim
