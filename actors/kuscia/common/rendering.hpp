// From an AppImage's templates to pods and Services, as far as tasks and deployments agree. All of it is
// pure.
#pragma once

#include <troupe/actors/kuscia/common/app_image.hpp>

namespace troupe::kuscia {

/// A domain in a role, which may be empty.
struct Party {
  std::string domain;
  std::string role;

  std::string str() const { return role.empty() ? domain : domain + "-" + role; }
  auto operator<=>(const Party&) const = default;
};

/// The first that lists the role; else the last without one; else, for an empty role, the first. Throws
/// Error.
const DeployTemplate& select_template(const AppImageSpec& image, std::string_view role);

/// Those of all its containers, in their order. Throws Error if a name repeats.
std::vector<ContainerPort> ports_of(const PodTemplate& pod);

/// "BASE-PORT", made a valid name in the way that partners expect: they work it out for themselves.
std::string service_name(std::string_view base, std::string_view port_name);
/// How others reach the Service of `port`.
std::string endpoint_of(std::string_view service, std::string_view domain, const ContainerPort& port);

/// The domains that may reach the port, sorted and joined by commas.
std::string access_domains(const DeployTemplate& chosen, const ContainerPort& port,
                           const std::vector<Party>& parties);

/// A headless Service for one port, with the labels and annotations that the gateway reads added to
/// `metadata`.
Json render_service(Metadata metadata, const ContainerPort& port, const StringMap& selector,
                    const std::string& access);

struct PartyService {
  std::string port_name;
  std::vector<std::string> endpoints;
};
struct PartyEndpoints {
  Party party;
  std::vector<PartyService> services;
};
/// The JSON that tells a pod who takes part, and which of them it is.
std::string cluster_define(const std::vector<PartyEndpoints>& parties, std::size_t self_party,
                           std::size_t self_endpoint);
/// The JSON that tells a pod its ports.
std::string allocated_ports_json(const std::vector<ContainerPort>& ports);
/// KUSCIA_PORT_NAME_NUMBER for each port.
std::vector<Json> port_variables(const std::vector<ContainerPort>& ports);

struct PodInputs {
  const Image& image;
  const PodTemplate& pod;
  std::string domain;
  /// ports_of(pod), with the allocated numbers.
  std::vector<ContainerPort> ports;
  /// The ConfigMap of config templates. If empty, nothing is mounted.
  std::string config_map;
  /// Appended to each container's.
  std::vector<Json> env;
};
struct RenderedPod {
  /// Without `restartPolicy` and `affinity`.
  Json spec;
  StringMap annotations;
  bool mounts_config = false;
};
/// Throws Error if a metric probe names an unknown port.
RenderedPod render_pod(const PodInputs& inputs);

}  // namespace troupe::kuscia
