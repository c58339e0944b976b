#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/actors/core/fleet/label_files.hpp>
#include <troupe/actors/core/fleet/shard_kubeconfig.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>

namespace troupe {
namespace {

namespace fs = std::filesystem;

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
    std::set<std::string> strays;
    std::error_code problem;
    for (fs::directory_iterator file(folder_, problem); !problem && file != end(file);
         file.increment(problem)) {
      std::error_code ignored;
      auto name = file->path().filename().string();
      // Editors leave hidden files, which would have no shard name.
      if (name.starts_with('.') || file->is_directory(ignored)) continue;
      if (name.ends_with(".kubeconfig")) {
        files.insert(std::move(name));
      } else if (to_lower(name).contains(".label")) {
        strays.insert(std::move(name));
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
        const auto label_files = label_files_for(file);
        read_labels(entries.emplace_back(first->first, load(file)), folder_, label_files);
        for (const auto& used : label_files) strays.erase(used);
      } else {
        complaints_.insert(
            fmt::format("{} is ignored: {} already names the shard {}", file, first->second, first->first));
      }
    }
    warn_of_strays(std::move(strays));
    return entries;
  }

  void warn_of_strays(std::set<std::string> strays) {
    for (const auto& file : strays) {
      if (strays_.contains(file)) continue;
      log::warn("a file of labels is for no shard: name it as the kubeconfig, with the ending .labels",
                {{"file", (folder_ / file).string()}});
    }
    strays_ = std::move(strays);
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
  std::set<std::string> strays_;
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
