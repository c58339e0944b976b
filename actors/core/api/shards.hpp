// The types by which a family reaches remote clusters.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <troupe/actors/core/api/access.hpp>
#include <troupe/base/task.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/auth/cluster_config.hpp>
#include <troupe/k8s/objects/object.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {

/// Why a shard's labels are not known.
struct UnknownLabels {
  std::string why;
  /// Nothing gives them, as opposed to something that cannot be read.
  bool missing = false;

  bool operator==(const UnknownLabels&) const = default;
};

struct ShardEntry {
  std::string name;
  Result<ClusterConfig> config;  ///< An error fails this shard alone.
  StringMap labels;
  /// If set, the shard keeps the labels that it last had.
  std::optional<UnknownLabels> unknown_labels;
};

/// Says which shards there are, and keeps saying so. `+` combines sources; the first to give a name wins.
class ShardSource {
 public:
  using Publish = std::function<void(std::vector<ShardEntry>)>;
  using Follow = std::function<Task<>(Publish)>;
  using EntryOf = std::function<std::optional<ShardEntry>(const Object&)>;
  /// Has either `follow`, or the rest.
  struct Part {
    Follow follow;
    Kind kind;
    View view;
    EntryOf entry_of;
  };

  ShardSource() = default;
  /// `follow` publishes the whole set, at start and whenever it may have changed.
  template <std::convertible_to<Follow> Function>
  ShardSource(Function follow) : parts_{{.follow = std::move(follow)}} {}
  /// Objects on the hub. `entry_of` gives nothing for one that is no shard.
  ShardSource(Kind kind, View view, EntryOf entry_of)
      : parts_{{.kind = std::move(kind), .view = std::move(view), .entry_of = std::move(entry_of)}} {}

  friend ShardSource operator+(ShardSource first, const ShardSource& second) {
    first.parts_.insert(first.parts_.end(), second.parts_.begin(), second.parts_.end());
    return first;
  }
  explicit operator bool() const { return !parts_.empty(); }
  const std::vector<Part>& parts() const { return parts_; }

 private:
  std::vector<Part> parts_;
};

/// Each `*.kubeconfig` in the folder is a shard, named by the file up to its first dot. Of two files with one
/// such name the first wins. `NAME.labels`, or the file's own name with that ending, gives its labels as a
/// YAML map. While the folder cannot be read, the shards stay as they were.
ShardSource kubeconfig_directory(std::filesystem::path folder, Duration rescan = 5s);

struct ShardSecrets {
  /// Whoever can create a Secret here can add a shard, and be sent its copies.
  std::string ns;
  /// Lets a kubeconfig run a program or name a file.
  bool trusted = false;
};

/// Secrets labelled `sigs.k8s.io/multicluster-runtime-kubeconfig=true`, with the key `kubeconfig`. A shard
/// has its Secret's name and labels.
ShardSource kubeconfig_secrets(const ShardSecrets& secrets);
/// Cluster API's Secrets `NAME-kubeconfig`. A shard has its Secret's labels.
ShardSource cluster_api_secrets(const ShardSecrets& secrets);

struct ShardInfo {
  std::string name;
  StringMap labels;
  std::optional<UnknownLabels> unknown_labels;
  std::string server;  ///< Its API server's scheme, host and port. Empty if that was never known.

  /// Empty if that depends on labels which are not known.
  std::optional<bool> matches(const Selector& selector) const {
    if (unknown_labels && !selector.matches_everything()) return std::nullopt;
    return selector.matches(labels);
  }
};

/// Which hub made an object on a shard, by the stamp that it bears.
enum class Provenance : std::uint8_t { unstamped, ours, other_hub };

/// Some hub has stamped it, so it is no original.
bool is_copy(const Object& object);

/// Holds back the deletion of copies on shards when it looks like an accident.
struct BrakeOptions {
  /// It trips when more copies than this are to go from one shard, or of one object, though no user deleted
  /// their originals.
  int limit = 20;
  /// How long an original must be missing before its copies go, if nobody saw it being deleted.
  Duration grace = 2min;
};

/// Carries `Work` from a reconciler on the hub to one on every shard. `Work` must have operator==.
template <class Work>
struct Channel {
  std::string name;  ///< Also names the controller on the shards.
};

/// Work for some of the shards.
template <class Work>
struct Allotment {
  Work work;
  std::vector<std::string> shards;
  /// No label had a part in choosing these shards, so one whose labels are unknown gets the work too.
  bool regardless_of_labels = false;
};

/// How far one shard has come with the latest work for a key.
struct ShardResult {
  enum class State : std::uint8_t { pending, done, failed };

  std::string shard;
  State state = State::pending;
  /// Set if it failed; `no_answer()` if the shard cannot be reached.
  std::optional<Error> error;
  /// What the shard's pass gave to `report()`.
  StringMap report;
};

}  // namespace troupe
