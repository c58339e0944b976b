#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/actors/core/api/shards.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>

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
        entries.push_back({first->first, load(file)});
      } else {
        complaints_.insert(
            fmt::format("{} is ignored: {} already names the shard {}", file, first->second, first->first));
      }
    }
    return entries;
  }

  Result<ClusterConfig> load(const std::string& file) {
    try {
      const auto text = read_file(folder_ / file);
      const auto hash = std::hash<std::string>()(text);
      if (const auto known = parsed_.find(file);
          known != parsed_.end() && known->second.content_hash == hash) {
        return known->second.config;
      }
      return (parsed_[file] = {hash, parse_kubeconfig(text, {.file = folder_ / file})}).config;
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
  return [folder = std::move(folder), rescan](auto publish) {
    return scan_for_ever(folder, rescan, std::move(publish));
  };
}

}  // namespace troupe
