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

// Both wait while the cluster refuses what they ask.
/// Throws Error if the configuration is bad.
Task<> check_start(Client& client, Options options);
/// Adds the defaults from their ConfigMap if no file gave them, and in namespace scope the cluster's runtimes
/// if they may be read or are in use. Throws Error if a variable demands a kind that is not served.
Task<Options> fit_to_cluster(Client& client, Options options, StringMap environment);

/// Waits until this pod owns the ConfigMap that is the lock. It is free again once the pod is gone.
Task<> lead_for_life(Client& client, Key pod);

}  // namespace troupe::modelmesh
