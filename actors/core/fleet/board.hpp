#pragma once

#include <map>
#include <mutex>

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/core/cache/cache.hpp>
#include <troupe/actors/core/fleet/hub_lookout.hpp>
#include <troupe/actors/core/supervision/inspection.hpp>

namespace troupe {

/// Where the hub leaves work for the shards, and they leave results. It holds the latest work of each key
/// once, however many shards there are and however long one of them hangs. Safe on any thread.
class Board {
 public:
  /// The object on the hub whose pass gave some work, as it was then.
  struct Origin {
    std::shared_ptr<Cache> cache;  ///< Null if the controller has no kind.
    std::string uid;
    std::string version;
    /// Set if it was seen being deleted: the cache's losses() at the time.
    std::optional<std::uint64_t> deleted;
    HubLookout::Moment seen;
  };
  struct Assignment {
    detail::Parcel parcel;
    std::uint64_t version = 0;
    bool last = false;
    Origin origin;
    HubLookout::Moment origin_since;  ///< When that UID first gave work.
  };
  using OnWork = std::function<void(const std::string& channel, const Key& key)>;

  explicit Board(Executor& executor) : executor_(executor) {}

  std::vector<ShardResult> dispatch(const std::string& channel, const Key& key, const detail::Parcel& parcel,
                                    bool last, const Origin& origin, ReadSet& reader);
  std::vector<ShardResult> dispatch_to(const std::string& channel, const Key& key,
                                       const std::vector<Allotment<detail::Parcel>>& parcels,
                                       const Origin& origin, ReadSet& reader);
  void withdraw(const std::string& channel, const Key& key);
  bool has_work(const std::string& channel, const Key& key) const;
  /// The key's work is for chosen shards, and not for whichever there are.
  bool is_placed(const std::string& channel, const Key& key) const;
  std::shared_ptr<const std::vector<ShardInfo>> shards(ReadSet& reader);

  /// Null if there is none.
  std::shared_ptr<const Assignment> assignment(const std::string& channel, const Key& key,
                                               const std::string& shard) const;
  std::vector<Key> keys(const std::string& channel, const std::string& shard) const;
  /// `shard_id` is the one given to join(), so that a shard that has been replaced cannot speak for its
  /// successor.
  void report(const std::string& channel, const Key& key, std::uint64_t version, std::uint64_t shard_id,
              ShardResult result);

  /// Replaces any shard of that name.
  void join(const ShardEntry& shard, std::uint64_t shard_id);
  void set_labels(const ShardEntry& shard);
  /// `on_work` is called, under the board's lock, when a key's work changes.
  void listen(const std::string& shard, std::uint64_t shard_id, OnWork on_work);
  void leave(const std::string& shard);
  /// While a shard has a problem, that is its result for every key.
  void set_problem(const std::string& shard, std::optional<Error> problem);
  void set_warning(const std::string& shard, std::string warning);
  /// The router of the hub's supervisor.
  void wake_through(std::shared_ptr<Router> router);
  std::vector<ShardHealth> health() const;

 private:
  struct Shard {
    std::uint64_t id = 0;
    StringMap labels;
    std::optional<UnknownLabels> unknown_labels;
    std::string server;
    OnWork on_work;
    std::optional<Error> problem;
    std::string warning;
    std::uint64_t errors = 0;
  };
  /// One shard's part in one key.
  struct Lot {
    std::shared_ptr<const Assignment> assignment;
    Instant behind_since;
    ShardResult::State state = ShardResult::State::pending;
    std::unique_ptr<const ShardResult> details;  ///< Only if there is an error or a report.
  };
  struct Entry {
    std::shared_ptr<const Assignment> for_everyone;  ///< Also for those that join later.
    std::map<std::string, Lot> lots;
    std::size_t origin_hash = 0;
    HubLookout::Moment origin_since;
  };
  using Entries = std::map<std::pair<std::string, Key>, Entry>;

  std::shared_ptr<const Assignment> assignment_for(Entry& entry, const detail::Parcel& parcel, bool last,
                                                   const Origin& origin);
  std::optional<Error> lack_of_labels(const std::string& name) const;
  void assign(Entries::iterator entry, const std::string& shard,
              std::shared_ptr<const Assignment> assignment);
  std::vector<ShardResult> results(Entries::iterator entry, ReadSet& reader) const;
  Topic topic_of(const Entries::key_type& name) const;
  void announce(const Entries::key_type& name, const std::string& shard) const;
  void drop_if_finished(Entries::iterator entry);
  void shards_changed(const std::string& why) const;

  Executor& executor_;
  mutable std::mutex mutex_;
  std::map<std::string, Shard> shards_;
  std::shared_ptr<const std::vector<ShardInfo>> listing_;  ///< Null when it is out of date.
  mutable std::optional<bool> has_labels_;  ///< Whether any shard has; empty when it is out of date.
  Entries entries_;
  std::uint64_t last_version_ = 0;
  std::shared_ptr<Router> hub_;
};

}  // namespace troupe
