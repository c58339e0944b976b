#pragma once

#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// `handler`, but for requests that a confined controller sent. A URL can lead back through a Service, a
/// proxy or another replica, which its address does not show.
std::shared_ptr<Transport> refusing_confined_calls(std::shared_ptr<Transport> handler);

}  // namespace troupe
