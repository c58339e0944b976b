#pragma once

#include <troupe/actors/modelmesh/runtimes/pod.hpp>

namespace troupe::modelmesh {

std::string deployment_name(const Config& config, std::string_view runtime);

/// Sets the inputs in which the original's variants differ: as `live` has them, or else as `otherwise` would.
void keep_variant(PodInputs& inputs, const Object& live, Variant otherwise);
/// The body of an apply. `live` may be empty. Without `replicas`, their number is left to whoever owns it.
Json wanted_deployment(const PodInputs& inputs, const std::string& ns, const Object& live,
                       std::optional<int> replicas);
/// The claims that hold models, not those among the runtime's own volumes.
std::set<std::string> mounted_claims(const Object& live, const RuntimeSpec& spec);
std::string mounted_etcd_secret(const Object& live);
/// An autoscaler, or a person, has set the replicas since this controller last did.
bool others_set_replicas(const Object& live);

}  // namespace troupe::modelmesh
