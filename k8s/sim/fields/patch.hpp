// The patch formats other than apply and the merge patch. Each throws the Refusal that a real server gives.
#pragma once

#include <troupe/k8s/sim/schema/schema.hpp>

namespace troupe::sim {

void apply_json_patch(Json& target, const Json& patch);
void apply_strategic_patch(Json& target, const Json& patch, const Schema& schema);

}  // namespace troupe::sim
