// From what the mesh says to a model's status. Each function takes the stored status and gives the next.
#pragma once

#include <troupe/actors/modelmesh/models/predictor.hpp>
#include <troupe/actors/modelmesh/rpc/mesh_api.hpp>

namespace troupe::modelmesh {

/// Where clients send inference requests.
struct InferenceUrls {
  std::string grpc;
  std::string http;

  bool operator==(const InferenceUrls&) const = default;
};

/// The states, copies and URLs alone.
PredictorStatus with_states(PredictorStatus status, const VModelReport& report, const InferenceUrls& urls);
/// Those, and the transition and the failure.
PredictorStatus with_report(PredictorStatus status, const VModelReport& report, const InferenceUrls& urls,
                            Time now);
/// The mesh has no ready pod.
PredictorStatus without_pods(PredictorStatus status, std::string model_id);
/// Another source has a model of that name.
PredictorStatus with_name_taken(PredictorStatus status);
/// `served` says whether a pod can serve the model that was there before.
PredictorStatus with_invalid_spec(PredictorStatus status, std::string problem, std::string model_id,
                                  bool served);

}  // namespace troupe::modelmesh
