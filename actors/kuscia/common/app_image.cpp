#include <troupe/actors/kuscia/common/app_image.hpp>

namespace troupe::detail {
template const Layout& layout_of<kuscia::AppImage>();
template const Layout& layout_of<kuscia::PodTemplate>();
template const Layout& layout_of<kuscia::Resources>();
}  // namespace troupe::detail

namespace troupe::kuscia {
namespace {

struct SignedImage {
  std::string tag;
  std::string id;
  std::string sign;

  static void schema(Schema<SignedImage>& s) {
    for (const auto member : {&SignedImage::tag, &SignedImage::id, &SignedImage::sign})
      s.field(member).required();
  }
};
TROUPE_FIELDS(SignedImage, tag, id, sign)

struct DomainAppImageSpec {
  std::vector<SignedImage> images;
};
TROUPE_FIELDS(DomainAppImageSpec, images)

struct DomainAppImage {
  static inline const Kind kind{api_version, "DomainAppImage"};
  Metadata metadata;
  DomainAppImageSpec spec;

  static void schema(Schema<DomainAppImage>& s) { s.field(&DomainAppImage::spec).required(); }
  static void crd(CrdOptions& c) { c.short_names = {"daimg"}; }
};
TROUPE_FIELDS(DomainAppImage, metadata, spec)

}  // namespace

void ContainerPort::schema(Schema<ContainerPort>& s) {
  s.field(&ContainerPort::name).required();
  s.field(&ContainerPort::port).omit_zero().describe("Ignored for our own pods, whose ports are allocated.");
  s.field(&ContainerPort::protocol).defaults("HTTP").one_of({"HTTP", "GRPC"});
  s.field(&ContainerPort::scope)
      .describe("Who can reach it: other domains, this domain, or only the pod.")
      .defaults("Local")
      .one_of({"Cluster", "Domain", "Local"});
}

void ConfigVolumeMount::schema(Schema<ConfigVolumeMount>& s) {
  s.field(&ConfigVolumeMount::mount_path).required();
  s.field(&ConfigVolumeMount::sub_path).required().describe("A key of configTemplates.");
}

void Container::schema(Schema<Container>& s) {
  s.field(&Container::name).required();
  s.field(&Container::working_dir).required();
}

void IngressSource::schema(Schema<IngressSource>& s) { s.field(&IngressSource::roles).required(); }

void IngressPort::schema(Schema<IngressPort>& s) { s.field(&IngressPort::port).required(); }

void Ingress::schema(Schema<Ingress>& s) {
  s.field(&Ingress::from).required();
  s.field(&Ingress::ports).required();
}

void NetworkPolicy::schema(Schema<NetworkPolicy>& s) { s.field(&NetworkPolicy::ingresses).required(); }

void DeployTemplate::schema(Schema<DeployTemplate>& s) {
  s.field(&DeployTemplate::name).required();
  s.field(&DeployTemplate::role).describe("The roles that it is for, joined by commas; empty for any.");
  s.field(&DeployTemplate::network_policy).describe("Which roles may reach which ports.");
  s.field(&DeployTemplate::spec).required();
}

void Image::schema(Schema<Image>& s) {
  s.field(&Image::name).required();
  s.field(&Image::tag).required();
}

void AppImageSpec::schema(Schema<AppImageSpec>& s) {
  s.field(&AppImageSpec::image).required();
  s.field(&AppImageSpec::config_templates).describe("Files that the node's agent renders into the pod.");
  s.field(&AppImageSpec::deploy_templates).required();
}

void AppImage::schema(Schema<AppImage>& s) { s.field(&AppImage::spec).required(); }

void AppImage::crd(CrdOptions& c) {
  c.scope = CrdOptions::Scope::cluster;
  c.short_names = {"aimg"};
}

std::vector<Json> app_image_crds() { return {crd_for<AppImage>(), crd_for<DomainAppImage>()}; }

}  // namespace troupe::kuscia
