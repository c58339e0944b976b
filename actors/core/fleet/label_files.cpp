#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/fleet/label_files.hpp>
#include <troupe/base/yaml.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_labels_bytes = 64 << 10;

StringMap parse_labels(std::string_view text) {
  const auto tree = parse_yaml(text);
  // So is a file that is being written.
  if (tree.is_null()) throw Error("it is empty: write {} for no labels");
  if (!tree.is_object()) throw Error("expected lines of the form `key: value`");
  StringMap labels;
  for (const auto& [key, value] : tree.items()) {
    if (!value.is_string()) throw Error(fmt::format("the value of {:?} must be text: put it in quotes", key));
    labels[key] = value.get<std::string>();
  }
  Selector::matching(labels);  // Throws for a key or value that no label may have.
  return labels;
}

}  // namespace

std::set<std::string> label_files_for(std::string_view kubeconfig_file) {
  return {fmt::format("{}.labels", kubeconfig_file.substr(0, kubeconfig_file.find('.'))),
          fmt::format("{}.labels", kubeconfig_file.substr(0, kubeconfig_file.rfind('.')))};
}

void read_labels(ShardEntry& entry, const std::filesystem::path& folder, const std::set<std::string>& files) {
  std::optional<StringMap> found;
  for (const auto& name : files) {
    const auto file = folder / name;
    if (std::error_code problem; !std::filesystem::exists(file, problem) && !problem) continue;
    try {
      auto labels = parse_labels(read_file(file, max_labels_bytes));
      if (found && *found != labels) throw Error(fmt::format("it differs from {}", *files.begin()));
      found = std::move(labels);
    } catch (const Error& error) {
      entry.unknown_labels = {error.during(file.string()).what()};
      return;
    }
  }
  if (found) {
    entry.labels = std::move(*found);
  } else {
    entry.unknown_labels = {fmt::format("there is no file {}.labels", entry.name), true};
  }
}

}  // namespace troupe
