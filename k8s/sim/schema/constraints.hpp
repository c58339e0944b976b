// The validation of custom objects against their CRD's schema.
#pragma once

#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/schema.hpp>

namespace troupe::sim {

/// The keywords of one schema node that limit its values: enum, pattern, required, oneOf and so on.
/// Null if it has none.
std::shared_ptr<const Constraints> compile_constraints(const Json& source, const std::string& path,
                                                       Problems& problems);

/// A value that is the same in `old` passes, so that a stricter schema does not lock old objects.
void validate_custom(const Json& value, const Json* old, const Schema& schema, const std::string& path,
                     Problems& problems);

}  // namespace troupe::sim
