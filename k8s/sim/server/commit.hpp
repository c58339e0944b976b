// The last step of a write: the rules for UIDs, versions, generations and status; validation; the store.
#pragma once

#include <troupe/k8s/sim/server/cluster.hpp>
#include <troupe/k8s/sim/server/request.hpp>

namespace troupe::sim {

/// Each returns the object to answer with, or throws Refusal. A generated name is put in the request's key.
Object commit_create(Cluster& cluster, Request& request, Json object);
Object commit_update(Cluster& cluster, const Request& request, Json object, const Json& old);

/// Whether anything keeps an object whose deletion has begun: a finalizer, or a Pod's grace period.
bool is_held(const Json& object, const Resource& resource);

}  // namespace troupe::sim
