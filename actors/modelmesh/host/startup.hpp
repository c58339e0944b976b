// What is asked of the cluster before the family runs.
#pragma once

#include <troupe/actors/modelmesh/options.hpp>
#include <troupe/base/task.hpp>

namespace troupe {
class Client;
}

namespace troupe::modelmesh {

/// The options that the original's variables give. Throws ErrorKind::usage for a namespace that is none.
Options options_from(const StringMap& environment, std::string_view pod_namespace);

/// Throws Error if the configuration is bad, or if the scope demands a kind that cannot be read.
Task<> check_start(Client& client, Options options);
/// Turns off each optional kind that cannot be read. Throws Error if a variable demands it.
Task<Options> fit_to_cluster(Client& client, Options options, StringMap environment);

/// Waits until this pod owns the ConfigMap that is the lock. It is free again once the pod is gone.
Task<> lead_for_life(Client& client, Key pod);

}  // namespace troupe::modelmesh
