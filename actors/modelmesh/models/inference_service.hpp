// KServe's InferenceService, to and from a Model.
#pragma once

#include <array>

#include <troupe/actors/modelmesh/models/predictor.hpp>

namespace troupe::modelmesh {

/// The older blocks of `spec.predictor`. Of several, the first counts.
inline constexpr std::array frameworks{"xgboost", "lightgbm", "sklearn", "tensorflow",
                                       "onnx",    "pytorch",  "triton",  "pmml"};

/// Nothing unless its annotation asks for ModelMesh.
std::optional<Model> model_of_inference_service(const Object& service);
/// `stored`, with the predictor's fields set from `status`. The rest is KServe's.
Json inference_service_status(const PredictorStatus& status, JsonView stored, Time now);

}  // namespace troupe::modelmesh
