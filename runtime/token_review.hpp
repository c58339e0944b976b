#pragma once

#include <troupe/k8s/client/client.hpp>

namespace troupe {

/// `handler`, for callers whose bearer token the cluster knows and allows to get the non-resource URL `path`.
/// Others get 401 or 403. Verdicts are remembered for a minute.
std::shared_ptr<Transport> behind_token_review(std::shared_ptr<Client> client, std::string path,
                                               std::shared_ptr<Transport> handler);

}  // namespace troupe
