#pragma once

#include <troupe/k8s/http/transport.hpp>
#include <troupe/runtime/admin/observed.hpp>

namespace troupe {

/// Serves the status page and the JSON behind it. On a loopback `address` it answers only to loopback names,
/// so that a web page elsewhere cannot read it through DNS rebinding.
std::shared_ptr<Transport> admin_endpoint(Executor& executor, std::shared_ptr<Observed> observed,
                                          const std::string& address);

}  // namespace troupe
