#pragma once

#include <troupe/k8s/sim/schema/schema.hpp>

namespace troupe::sim {

/// A body of type application/vnd.kubernetes.protobuf as JSON. `kubectl create` and Go clients send built-in
/// kinds that way. Throws Error if it is malformed.
Json parse_protobuf(std::string_view body, const Schema& schema);

}  // namespace troupe::sim
