#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <troupe/actors/efa/nodes.hpp>

namespace troupe::efa {
namespace {

constexpr std::string_view kernel_major_label = "feature.node.kubernetes.io/kernel-version.major";
constexpr std::string_view kernel_minor_label = "feature.node.kubernetes.io/kernel-version.minor";
constexpr std::string_view scanned_label = "feature.node.kubernetes.io/fms.io.dev.count";
constexpr std::array<std::string_view, 3> gpu_driver_labels{
    "nvidia.com/cuda.driver.major", "nvidia.com/cuda.driver.minor", "nvidia.com/cuda.driver.rev"};

bool is_number(std::string_view text) {
  constexpr std::size_t digits_that_fit_an_int = 9;
  return !text.empty() && text.size() <= digits_that_fit_an_int &&
         std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

/// The labels that matter, from one scan: a node has around a hundred.
struct NodeLabels {
  NodeLabels(JsonView labels, std::string_view device_label) {
    for (const auto& [name, value] : labels.members()) {
      const auto key = name.raw_string();
      if (key == kernel_major_label) kernel_major = value.raw_string();
      if (key == kernel_minor_label) kernel_minor = value.raw_string();
      if (key == scanned_label) scanned = true;
      if (key == device_label) has_device = true;
      for (std::size_t i = 0; i < gpu_driver.size(); ++i) {
        if (key == gpu_driver_labels[i]) gpu_driver[i] = value.raw_string();
      }
    }
  }

  std::optional<std::string_view> kernel_major;
  std::optional<std::string_view> kernel_minor;
  std::array<std::optional<std::string_view>, 3> gpu_driver;
  bool scanned = false;
  bool has_device = false;
};

}  // namespace

std::optional<Kernel> Kernel::parse(std::string_view major_text, std::string_view minor_text) {
  if (!is_number(major_text) || !is_number(minor_text)) return std::nullopt;
  return Kernel{std::stoi(std::string(major_text)), std::stoi(std::string(minor_text))};
}

bool is_gpu_driver(std::string_view text) {
  const auto parts = split(text, '.');
  return (parts.size() == 2 || parts.size() == 3) && std::ranges::all_of(parts, is_number);
}

StringMap labels_of_gpu_driver(std::string_view gpu_driver) {
  if (gpu_driver.empty()) return {};
  auto parts = split(gpu_driver, '.');
  parts.resize(gpu_driver_labels.size());
  StringMap labels;
  for (std::size_t i = 0; i < parts.size(); ++i) labels.emplace(gpu_driver_labels[i], parts[i]);
  return labels;
}

Survey::Survey(const Profile& profile, const StringMap& node_selector)
    : profile_(profile), selected_(Selector::matching(node_selector)) {
  if (!profile.per_gpu_driver) builds_.try_emplace("");
}

void Survey::add(const Object& node) {
  const auto all_labels = node.metadata()["labels"];
  const NodeLabels labels(all_labels, profile_.device_label);
  if (!labels.kernel_major || !labels.kernel_minor) return;
  if (profile_.scans_nodes && !labels.scanned) {
    if (unscanned_node_.empty() && selected_.matches(all_labels)) unscanned_node_ = node.name();
    return;
  }

  std::string gpu_driver;
  if (profile_.per_gpu_driver) {
    const auto& [first, second, revision] = labels.gpu_driver;
    if (!first || !second || !revision) return;
    gpu_driver = fmt::format("{}.{}{}{}", *first, *second, revision->empty() ? "" : ".", *revision);
    if (!is_number(*first) || !is_number(*second) || !is_gpu_driver(gpu_driver)) {
      unusable_versions_.try_emplace("GPU driver " + gpu_driver, node.name());
      return;
    }
  } else if (!labels.has_device) {
    return;
  }

  if (const auto kernel = Kernel::parse(*labels.kernel_major, *labels.kernel_minor)) {
    builds_[gpu_driver].insert(*kernel);
  } else {
    unusable_versions_.try_emplace(fmt::format("kernel {}.{}", *labels.kernel_major, *labels.kernel_minor),
                                   node.name());
  }
}

}  // namespace troupe::efa
