// AppImage: an application's image, and a pod template for each role that a party can play.
#pragma once

#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::kuscia {

using ResourceList = std::map<std::string, Quantity, std::less<>>;

struct Resources {
  ResourceList limits;
  ResourceList requests;
  std::vector<Json> claims;

  bool operator==(const Resources&) const = default;
};
TROUPE_FIELDS(Resources, limits, requests, claims)

struct ContainerPort {
  std::string name;
  /// Used only for a partner's endpoints: our own pods get theirs from the pool.
  std::int32_t port = 0;
  std::string protocol = "HTTP";
  std::string scope = "Local";

  /// It can be reached from other domains.
  bool is_cluster_wide() const { return scope == "Cluster"; }
  bool has_service() const { return is_cluster_wide() || scope == "Domain"; }
  bool operator==(const ContainerPort&) const = default;
  static void schema(Schema<ContainerPort>& s);
};
TROUPE_FIELDS(ContainerPort, name, port, protocol, scope)

struct ConfigVolumeMount {
  std::string mount_path;
  std::string sub_path;

  bool operator==(const ConfigVolumeMount&) const = default;
  static void schema(Schema<ConfigVolumeMount>& s);
};
TROUPE_FIELDS(ConfigVolumeMount, mount_path, sub_path)

struct MetricProbe {
  std::string path;
  std::string port;

  bool operator==(const MetricProbe&) const = default;
};
TROUPE_FIELDS(MetricProbe, path, port)

/// What is only copied into a pod stays Json, for the API server to judge there.
struct Container {
  std::string name;
  std::vector<std::string> command;
  std::vector<std::string> args;
  std::string working_dir;
  std::vector<ConfigVolumeMount> config_volume_mounts;
  std::vector<ContainerPort> ports;
  std::vector<Json> env_from;
  std::vector<Json> env;
  Resources resources;
  Json liveness_probe;
  Json readiness_probe;
  Json startup_probe;
  MetricProbe metric_probe;
  std::string image_pull_policy;
  Json security_context;

  bool operator==(const Container&) const = default;
  static void schema(Schema<Container>& s);
};
TROUPE_FIELDS(Container, name, command, args, working_dir, config_volume_mounts, ports, env_from, env,
              resources, liveness_probe, readiness_probe, startup_probe, metric_probe, image_pull_policy,
              security_context)

struct PodTemplate {
  std::string restart_policy;
  std::vector<Container> containers;
  Json affinity;

  bool operator==(const PodTemplate&) const = default;
};
TROUPE_FIELDS(PodTemplate, restart_policy, containers, affinity)

struct IngressSource {
  std::vector<std::string> roles;

  static void schema(Schema<IngressSource>& s);
};
TROUPE_FIELDS(IngressSource, roles)

struct IngressPort {
  std::string port;

  static void schema(Schema<IngressPort>& s);
};
TROUPE_FIELDS(IngressPort, port)

struct Ingress {
  IngressSource from;
  std::vector<IngressPort> ports;

  static void schema(Schema<Ingress>& s);
};
TROUPE_FIELDS(Ingress, from, ports)

struct NetworkPolicy {
  std::vector<Ingress> ingresses;

  static void schema(Schema<NetworkPolicy>& s);
};
TROUPE_FIELDS(NetworkPolicy, ingresses)

struct DeployTemplate {
  std::string name;
  std::string role;
  std::optional<std::int32_t> replicas;
  std::optional<NetworkPolicy> network_policy;
  PodTemplate spec;

  static void schema(Schema<DeployTemplate>& s);
};
TROUPE_FIELDS(DeployTemplate, name, role, replicas, network_policy, spec)

struct Image {
  std::string name;
  std::string tag;
  std::string id;
  std::string sign;

  std::string reference() const { return name + ":" + tag; }
  static void schema(Schema<Image>& s);
};
TROUPE_FIELDS(Image, name, tag, id, sign)

struct AppImageSpec {
  Image image;
  StringMap config_templates;
  std::vector<DeployTemplate> deploy_templates;

  static void schema(Schema<AppImageSpec>& s);
};
TROUPE_FIELDS(AppImageSpec, image, config_templates, deploy_templates)

struct AppImage {
  static inline const Kind kind{api_version, "AppImage"};
  Metadata metadata;
  AppImageSpec spec;

  static void schema(Schema<AppImage>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(AppImage, metadata, spec)

/// Also that of DomainAppImage, which nothing reads.
std::vector<Json> app_image_crds();

}  // namespace troupe::kuscia

// Compiled once, in app_image.cpp.
namespace troupe::detail {
extern template const Layout& layout_of<kuscia::AppImage>();
extern template const Layout& layout_of<kuscia::PodTemplate>();
extern template const Layout& layout_of<kuscia::Resources>();
}  // namespace troupe::detail
