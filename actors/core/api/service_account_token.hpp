#pragma once

#include <troupe/actors/core/api/cluster_view.hpp>

namespace troupe {

namespace kinds {
/// Never stored: creating one, named as a ServiceAccount, asks for a token of that account.
inline const Kind token_request{.api_version = "authentication.k8s.io/v1", .name = "TokenRequest"};
}  // namespace kinds

/// A new bearer token for the API server. Declare `.writes(kinds::service_account, Writes::token)`. It passes
/// the gate; a dry run issues none, and gives a placeholder.
Task<std::string> request_token(ClusterView& cluster, Name account, std::chrono::seconds lifetime);

}  // namespace troupe
