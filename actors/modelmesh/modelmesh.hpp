// ModelMesh: runs a Deployment for each serving runtime behind one Service, registers each model with the
// mesh over gRPC, and reports its state.
#pragma once

#include <troupe/actors/modelmesh/options.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::modelmesh {

inline constexpr auto webhook_path = "/validate-serving-modelmesh-io-v1alpha1-servingruntime";

/// Throws Error if two sources have one id, or an id cannot be part of a model's.
Family make_family(const Options& options);
void add_validator(Webhooks& webhooks);
/// Adds the family and its webhook, with the original's flags, variables and file.
void add_to(Program& program);
std::vector<Json> crds();

}  // namespace troupe::modelmesh
