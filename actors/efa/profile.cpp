#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/efa/profile.hpp>

namespace troupe::efa {
namespace {

template <class T>
Spec decode_as(JsonView spec) {
  return spec ? Spec(decode<T>(spec)) : Spec();
}

template <class T>
Json encode_as(const Spec& spec) {
  return parse_json(encode(T{spec}));
}

constexpr auto efa_steps =
    R"(RUN wget -q -O installer.tar.gz https://s3-us-west-2.amazonaws.com/aws-efa-installer/aws-efa-installer-{version}.tar.gz \
 && tar -xf installer.tar.gz
RUN dnf install -y cmake
RUN cd aws-efa-installer/RPMS/RHEL8/x86_64 \
 && rpm -i dkms-*.el8.noarch.rpm \
 && rpm -i efa-driver/efa-*.el8.x86_64.rpm)";

constexpr auto gdrdrv_steps = R"(RUN dnf install -y gcc
RUN wget -q -O nvidia.tar.gz https://github.com/NVIDIA/open-gpu-kernel-modules/archive/refs/tags/{gpu_driver}.tar.gz \
 && tar -xf nvidia.tar.gz
RUN wget -q -O gdrcopy.tar.gz https://github.com/NVIDIA/gdrcopy/archive/refs/tags/v{version}.tar.gz \
 && tar -xf gdrcopy.tar.gz
RUN cd gdrcopy-{version} \
 && make NVIDIA_SRC_DIR=/build/open-gpu-kernel-modules-{gpu_driver}/kernel-open/nvidia driver \
 && cp src/gdrdrv/gdrdrv.ko /build/)";

}  // namespace

const Profile& efa_profile() {
  static const Profile profile{.kind = EfaDriver::kind,
                               .module = "efa",
                               .version_field = "awsEfaInstallerVer",
                               .image_field = "efaDevicePluginImage",
                               .default_version = "1.26.1",
                               .decode_spec = decode_as<EfaSpec>,
                               .encode_spec = encode_as<EfaSpec>,
                               .device_label = "feature.node.kubernetes.io/fms.io.efa.present",
                               .scans_nodes = true,
                               .build_steps = efa_steps,
                               .product = "/lib/modules/${KERNEL_VERSION}/extra/efa.ko.xz"};
  return profile;
}

const Profile& gdrdrv_profile() {
  static const Profile profile{.kind = GdrdrvDriver::kind,
                               .module = "gdrdrv",
                               .version_field = "gdrdrvVer",
                               .image_field = "gdrdrvDevicePluginImage",
                               .default_version = "2.4",
                               .decode_spec = decode_as<GdrdrvSpec>,
                               .encode_spec = encode_as<GdrdrvSpec>,
                               .device_label = "nvidia.com/gpu.present",
                               .per_gpu_driver = true,
                               .build_steps = gdrdrv_steps,
                               .product = "/build/gdrdrv.ko",
                               .capability = "MKNOD",
                               .tolerated_taint = "nvidia.com/gpu"};
  return profile;
}

Spec Profile::defaults() const {
  return {.kmm_namespace = "openshift-kmm",
          .version = default_version,
          .service_account = fmt::format("ocp-efa-operator-{}-device-plugin-sa", module),
          .image = fmt::format("ghcr.io/foundation-model-stack/ocp-{}-device-plugin:v0.0.1", module),
          .open_shift = true};
}

std::vector<Kind> Profile::child_kinds() const {
  std::vector all{kinds::daemon_set, scc_kind, module_kind, kinds::config_map};
  if (scans_nodes) all.insert(all.end(), {openshift_rule_kind, community_rule_kind});
  return all;
}

}  // namespace troupe::efa
