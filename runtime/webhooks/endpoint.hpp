#pragma once

#include <troupe/base/metrics.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/runtime/admission.hpp>

namespace troupe {

/// Answers AdmissionReviews, with controller-runtime's metrics. Handlers read through `client`.
std::shared_ptr<Transport> webhook_endpoint(const Webhooks& webhooks, std::shared_ptr<Client> client,
                                            Metrics metrics);

}  // namespace troupe
