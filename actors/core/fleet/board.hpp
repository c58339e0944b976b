#pragma once

#include <map>
#include <mutex>

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/core/cache/router.hpp>

namespace troupe {

/// Where the hub leaves work for the shards, and they leave results. It holds the latest work of each key
/// once, however many shards there are and however long one of them hangs. Safe on any thread.
class Board {
 public:
  struct Assignment {
    std::shared_ptr<const void> work;  ///< Null if there is none.
    std::uint64_t version = 0;
    bool last = false;
  };
  using OnWork = std::function<void(const std::string& channel, const Key& key)>;

  std::vector<ShardResult> dispatch(const std::string& channel, const Key& key, detail::Parcel parcel,
                                    bool last, ReadSet& reader);
  void withdraw(const std::string& channel, const Key& key);
  Assignment assignment(const std::string& channel, const Key& key) const;
  std::vector<Key> keys(const std::string& channel) const;
  /// `shard_id` is the one given to join(), so that a shard that has been replaced cannot speak for its
  /// successor.
  void report(const std::string& channel, const Key& key, std::uint64_t version, std::uint64_t shard_id,
              ShardResult result);

  /// Replaces any shard of that name.
  void join(const std::string& shard, std::uint64_t shard_id);
  /// `on_work` is called, under the board's lock, when a key's work changes.
  void listen(const std::string& shard, std::uint64_t shard_id, OnWork on_work);
  void leave(const std::string& shard);
  /// While a shard has a problem, that is its result for every key.
  void set_problem(const std::string& shard, std::optional<Error> problem);
  /// The router of the hub's supervisor.
  void wake_through(std::shared_ptr<Router> router);

 private:
  struct Shard {
    std::uint64_t id = 0;
    OnWork on_work;
    std::optional<Error> problem;
  };
  struct Entry {
    detail::Parcel parcel;
    std::uint64_t version = 0;
    bool last = false;
    std::map<std::string, ShardResult> results;
  };
  using Entries = std::map<std::pair<std::string, Key>, Entry>;

  Topic topic_of(const Entries::key_type& name) const;
  void announce(const Entries::key_type& name) const;
  void drop_if_finished(Entries::iterator entry);
  void shards_changed(const std::string& why) const;

  mutable std::mutex mutex_;
  std::map<std::string, Shard> shards_;
  Entries entries_;
  std::uint64_t last_version_ = 0;
  std::shared_ptr<Router> hub_;
};

}  // namespace troupe
