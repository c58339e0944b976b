#pragma once

#include <memory>

#include <troupe/k8s/auth/cluster_config.hpp>
#include <troupe/k8s/http/live_executor.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// The files of a configuration are read again by the first request after this long.
inline constexpr Duration credential_file_lifetime = 50s;

/// An HttpClient for `config`, behind a Transport that adds the credentials and keeps them fresh. It renews
/// them only for a request, so an idle one has no timer. `clock` times that; a test gives a fake one.
/// Throws Error if the configuration cannot work.
std::shared_ptr<Transport> make_authenticated_client(LiveExecutor& executor, Executor& clock,
                                                     ClusterConfig config,
                                                     std::shared_ptr<const StringMap> environment);

}  // namespace troupe
