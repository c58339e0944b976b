// The requests that are answered at once. Each throws Refusal.
#pragma once

#include <troupe/k8s/sim/server/cluster.hpp>
#include <troupe/k8s/sim/server/request.hpp>

namespace troupe::sim {

/// Discovery, OpenAPI, the version and the probes. Nothing for any other path.
std::optional<HttpResponse> describe_server(const Catalog& catalog, const HttpRequest& http,
                                            const Target& target);

/// The stored object that the request names.
Object existing_object(const Cluster& cluster, const Request& request);
void check_list_options(const Request& request);
HttpResponse get(const Cluster& cluster, const Request& request);
HttpResponse list(const Cluster& cluster, const Request& request);

/// A create, an update or a patch, also of a subresource.
HttpResponse write(Cluster& cluster, Request& request);
HttpResponse remove(Cluster& cluster, Request& request);
HttpResponse remove_collection(Cluster& cluster, Request& request);

}  // namespace troupe::sim
