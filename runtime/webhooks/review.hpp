// The AdmissionReview of admission.k8s.io/v1, as text.
#pragma once

#include <troupe/runtime/admission.hpp>

namespace troupe {

struct Review {
  std::string uid;
  AdmissionRequest request;
};

/// Throws Error, which quotes nothing of the text.
Review parse_review(std::string_view text);
std::string answer_review(const Review& review, const AdmissionResponse& response);

}  // namespace troupe
