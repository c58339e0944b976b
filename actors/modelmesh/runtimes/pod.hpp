// A runtime's pod. Any difference from the original's, even in the order of a list, restarts every pod.
#pragma once

#include <troupe/actors/modelmesh/runtimes/runtime.hpp>

namespace troupe::modelmesh {

/// All that a pod depends on.
struct PodInputs {
  const Runtime& runtime;
  const Config& config;
  std::set<std::string> claims;
  /// The TLS Secret has a `ca.crt`.
  bool tls_has_authority = false;
  /// Where the original's two variants differ.
  bool allows_s390x = false;
  bool has_skip_verify = false;
};

/// The claim's own name, if a volume can have that.
std::string volume_of_claim(const std::string& claim, const RuntimeSpec& spec);
/// These throw ErrorKind::terminal if the runtime's endpoints cannot work.
bool uses_sockets(const RuntimeSpec& spec);
Json pod_containers(const PodInputs& inputs);

}  // namespace troupe::modelmesh
