#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/efa/driver.hpp>
#include <troupe/actors/efa/nodes.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::efa {
namespace {

// KMM's webhook refuses a Module whose name and namespace together are longer.
constexpr std::size_t kmm_name_limit = 40;
constexpr std::size_t label_value_limit = 63;
constexpr std::size_t longest_quote = 80;

Spec with_defaults(Spec spec, const Spec& defaults) {
  for (const auto field : {&Spec::kmm_namespace, &Spec::version, &Spec::service_account, &Spec::image}) {
    if ((spec.*field).empty()) spec.*field = defaults.*field;
  }
  if (!spec.open_shift) spec.open_shift = defaults.open_shift;
  std::erase(spec.image_pull_secrets, "");  // As a Helm chart leaves one that is unset.
  return spec;
}

bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// It ends up in shell commands and URLs.
bool is_version(std::string_view text) {
  return is_alphanumeric(text.front()) && std::ranges::all_of(text, [](char c) {
           return is_alphanumeric(c) || c == '.' || c == '_' || c == '-';
         });
}

bool is_one_word(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

void require(bool holds, std::string_view field, std::string_view value, std::string_view expected) {
  if (holds) return;
  throw Error(ErrorKind::terminal,
              fmt::format("spec.{}: {:?} is not {}", field, truncate_utf8(value, longest_quote), expected));
}

}  // namespace

std::string suffix_for(std::string_view gpu_driver) {
  return gpu_driver.empty() ? "" : fmt::format("-cudadrv-{}", gpu_driver);
}

Driver::Driver(const Profile& profile, const Options& options, Object object)
    : profile(profile),
      options(options),
      object(std::move(object)),
      name(this->object.name()),
      spec(with_defaults(profile.decode_spec(this->object["spec"]), profile.defaults())) {}

void Driver::validate() const {
  if (const auto length = device_plugin().name.size(); length > label_value_limit) {
    throw Error(ErrorKind::terminal,
                fmt::format("metadata.name: at most {} characters fit in the device plugin's label",
                            label_value_limit - (length - name.size())));
  }
  require(is_dns_label(spec.kmm_namespace), "kmmNamespace", spec.kmm_namespace, "the name of a namespace");
  require(is_version(spec.version), profile.version_field, spec.version,
          "a version: a letter or digit, then any of those and '.', '_' and '-'");
  require(is_dns_subdomain(spec.service_account), "devicePluginServiceAccount", spec.service_account,
          "the name of a ServiceAccount");
  require(spec.open_shift == false || is_dns_subdomain(scc().name), "devicePluginServiceAccount",
          spec.service_account, "short enough to name the SecurityContextConstraints");
  require(is_one_word(spec.image), profile.image_field, spec.image, "an image");
  for (const auto& [key, value] : spec.node_selector) {
    require(is_qualified_name(key), "nodeSelector", key, "the key of a label");
    require(is_label_value(value), "nodeSelector", value, "the value of a label");
  }
  for (const auto& secret : spec.image_pull_secrets)
    require(is_dns_subdomain(secret), "imagePullSecrets", secret, "the name of a Secret");
}

Key Driver::dockerfile(std::string_view gpu_driver) const {
  return {spec.kmm_namespace,
          fmt::format("{}-{}-kmm-dockerfile{}", name, profile.module, suffix_for(gpu_driver))};
}

std::array<Key, 2> Driver::module(std::string_view gpu_driver) const {
  const Key full{spec.kmm_namespace, fmt::format("{}-{}{}", name, profile.module, suffix_for(gpu_driver))};
  Key brief{spec.kmm_namespace,
            gpu_driver.empty() ? profile.module : fmt::format("{}-{}", profile.module, gpu_driver)};
  std::ranges::replace(brief.name, '.', '-');
  if (full.name.size() + full.ns.size() > kmm_name_limit) return {brief, full};
  return {full, brief};
}

Key Driver::device_plugin() const {
  return {options.operator_namespace, fmt::format("{}-{}-device-plugin", name, profile.module)};
}

std::optional<std::string> Driver::gpu_driver_in(std::string_view child_name) const {
  std::string found;
  if (profile.per_gpu_driver) {
    // Each such name ends in a word, a dash and the version.
    found = child_name.substr(std::min(child_name.find_last_not_of("0123456789.-") + 2, child_name.size()));
    std::ranges::replace(found, '-', '.');
    if (!is_gpu_driver(found)) return std::nullopt;
  }
  const auto [usual, other] = module(found);
  if (child_name != usual.name && child_name != other.name && child_name != dockerfile(found).name)
    return std::nullopt;
  return found;
}

}  // namespace troupe::efa
