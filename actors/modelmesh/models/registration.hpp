// What the mesh is told about a model. A byte's difference from the original here reloads that model.
#pragma once

#include <troupe/actors/modelmesh/models/predictor.hpp>
#include <troupe/actors/modelmesh/rpc/mesh_api.hpp>
#include <troupe/base/go_json.hpp>

namespace troupe::modelmesh {

/// "NAME__SOURCE-HASH", with ten hex digits of the spec's hash.
std::string model_id(const VModelName& vmodel, const PredictorSpec& spec, GoEscapes escapes);
/// The inverse. Nothing for an id of another shape.
std::optional<VModelName> vmodel_of(std::string_view model_id);

/// The labels that a runtime needs for it, joined by "|": "rt:NAME", or "mt:TYPE[:VERSION][|pv:PROTOCOL]".
std::string type_label(const PredictorSpec& spec);
/// The PersistentVolumeClaim that holds it; empty if none does.
std::string claim_of(const PredictorSpec& spec);
/// Empty if the spec is valid.
std::string problem_with(const PredictorSpec& spec);

Registration registration_of(const VModelName& vmodel, const Model& model, GoEscapes escapes);

}  // namespace troupe::modelmesh
