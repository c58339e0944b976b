#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/api/shards.hpp>
#include <troupe/actors/core/fleet/shard_kubeconfig.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_labels_bytes = 64 << 10;

StringMap parse_labels(std::string_view text) {
  const auto tree = parse_yaml(text);
  if (!tree.is_null() && !tree.is_object()) throw Error("expected lines of the form `key: value`");
  StringMap labels;
  for (const auto& [key, value] : tree.items()) {
    if (!value.is_string()) throw Error(fmt::format("the value of {:?} must be text: put it in quotes", key));
    labels[key] = value.get<std::string>();
  }
  Selector::matching(labels);  // Throws for a key or value that no label may have.
  return labels;
}

/// Remembers enough to parse a file, and to complain of it, only when it changes.
class Scanner {
 public:
  explicit Scanner(fs::path folder) : folder_(std::move(folder)) {}

  /// Empty if the folder cannot be read.
  std::optional<std::vector<ShardEntry>> scan() {
    const auto earlier_complaints = std::exchange(complaints_, {});
    auto entries = read_folder();
    for (const auto& complaint : complaints_) {
      if (!earlier_complaints.contains(complaint)) log::error(complaint);
    }
    return entries;
  }

 private:
  struct Parsed {
    std::size_t content_hash = 0;
    Result<ClusterConfig> config;
  };

  std::optional<std::vector<ShardEntry>> read_folder() {
    std::set<std::string> files;
    std::error_code problem;
    for (fs::directory_iterator file(folder_, problem); !problem && file != end(file);
         file.increment(problem)) {
      std::error_code ignored;
      auto name = file->path().filename().string();
      // Editors leave hidden files, which would have no shard name.
      if (name.ends_with(".kubeconfig") && !name.starts_with('.') && !file->is_directory(ignored)) {
        files.insert(std::move(name));
      }
    }
    if (problem) {
      complaints_.insert(
          fmt::format("cannot read the shard folder {}: {}", folder_.string(), problem.message()));
      return std::nullopt;
    }

    std::erase_if(parsed_, [&](const auto& entry) { return !files.contains(entry.first); });
    std::vector<ShardEntry> entries;
    std::map<std::string, std::string> file_of_shard;
    for (const auto& file : files) {
      const auto [first, is_first] = file_of_shard.emplace(file.substr(0, file.find('.')), file);
      if (is_first) {
        entries.push_back(with_labels({first->first, load(file)}));
      } else {
        complaints_.insert(
            fmt::format("{} is ignored: {} already names the shard {}", file, first->second, first->first));
      }
    }
    return entries;
  }

  // A shard whose labels cannot be read fails, since with the wrong ones it would be sent the wrong work.
  ShardEntry with_labels(ShardEntry entry) const {
    const auto file = folder_ / (entry.name + ".labels");
    if (std::error_code problem; !fs::exists(file, problem) && !problem) return entry;
    try {
      entry.labels = parse_labels(read_file(file, max_labels_bytes));
    } catch (const Error& error) {
      entry.config = std::unexpected(error.during(file.string()));
    }
    return entry;
  }

  Result<ClusterConfig> load(const std::string& file) {
    try {
      const auto text = read_file(folder_ / file);
      const auto hash = std::hash<std::string>()(text);
      if (const auto known = parsed_.find(file);
          known != parsed_.end() && known->second.content_hash == hash) {
        return known->second.config;
      }
      return (parsed_[file] = {hash, parse_shard_kubeconfig(text, {.file = folder_ / file})}).config;
    } catch (const Error& error) {
      return std::unexpected(error);
    }
  }

  fs::path folder_;
  std::map<std::string, Parsed> parsed_;
  std::set<std::string> complaints_;
};

Task<> scan_for_ever(fs::path folder, Duration rescan, std::function<void(std::vector<ShardEntry>)> publish) {
  Scanner scanner(std::move(folder));
  for (;;) {
    if (auto entries = co_await offload([&] { return scanner.scan(); })) publish(std::move(*entries));
    co_await sleep_for(rescan);
  }
}

}  // namespace

ShardSource kubeconfig_directory(fs::path folder, Duration rescan) {
  return [folder = std::move(folder), rescan](ShardSource::Publish publish) {
    return scan_for_ever(folder, rescan, std::move(publish));
  };
}

}  // namespace troupe
