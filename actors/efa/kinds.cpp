#include <nlohmann/json.hpp>

#include <troupe/actors/efa/efa.hpp>
#include <troupe/actors/efa/profile.hpp>

namespace troupe::efa {
namespace {

template <class T>
void declare_spec(Schema<T>& s, const Profile& profile) {
  // Schema takes members of T itself, and these are its base's.
  const auto field = [&s]<class Member>(Member Spec::* member) { return s.template field<Member>(member); };
  const Spec defaults = profile.defaults();
  field(&Spec::kmm_namespace)
      .defaults(defaults.kmm_namespace)
      .describe("Where the KMM Modules and their Dockerfiles go.");
  field(&Spec::version)
      .rename(profile.version_field)
      .defaults(defaults.version)
      .describe("The release to build the kernel module from.");
  field(&Spec::service_account)
      .rename("devicePluginServiceAccount")
      .defaults(defaults.service_account)
      .describe("The device plugin's ServiceAccount, in the operator's namespace.");
  field(&Spec::image)
      .rename(profile.image_field)
      .defaults(defaults.image)
      .describe("The device plugin's image.");
  field(&Spec::open_shift)
      .defaults(true)
      .describe("Whether to make SecurityContextConstraints for the device plugin.");
  field(&Spec::node_selector).describe("Limits the kernel module and the device plugin to these nodes.");
  field(&Spec::image_pull_secrets).describe("The names of Secrets for pulling the device plugin's image.");
}

}  // namespace

void EfaSpec::schema(Schema<EfaSpec>& s) { declare_spec(s, efa_profile()); }

void GdrdrvSpec::schema(Schema<GdrdrvSpec>& s) { declare_spec(s, gdrdrv_profile()); }

void DriverStatus::schema(Schema<DriverStatus>& s) {
  s.field(&DriverStatus::condition).describe("Creating, DeviceDiscovery, Ready, Deleting, Error or Ignored.");
  s.field(&DriverStatus::description).describe("The cause, for people.");
}

void EfaDriver::crd(CrdOptions& c) {
  c.scope = CrdOptions::Scope::cluster;
  c.columns = {{.name = "Status", .json_path = ".status.condition"}};
}

std::vector<Json> crds() { return {crd_for<EfaDriver>(), crd_for<GdrdrvDriver>()}; }

}  // namespace troupe::efa
