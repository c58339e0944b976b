// What one watch selects, kept at least as new as every write that this process has made.
//
// A write's reply goes straight in, ahead of the watch, and the key is remembered until the watch catches up,
// so that older events cannot undo it. A write of unknown outcome puts its key in doubt: reads of it throw
// ErrorKind::stale until a live read is in, and then the readers are woken. So do all reads once the cluster
// is known to have gone back, until this cache has been listed anew; and all that would prove an absence,
// while the server refuses the watch.
#pragma once

#include <algorithm>
#include <optional>

#include <troupe/actors/core/cache/absences.hpp>
#include <troupe/actors/core/cache/loaded_objects.hpp>
#include <troupe/actors/core/cache/router.hpp>
#include <troupe/actors/core/cache/store.hpp>
#include <troupe/actors/core/cache/timeline.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/executor.hpp>
#include <troupe/k8s/client/trim.hpp>

namespace troupe {

/// Caches of one cluster are shared when all of this matches.
struct CacheSpec {
  Kind kind;
  std::vector<std::string> namespaces;  ///< None for all.
  Selector selector;
  std::string name;  ///< If set, the one object to watch.
  std::vector<std::string> projection;
  std::vector<std::string> managers;  ///< Whose `managedFields` entries to keep.

  bool operator==(const CacheSpec&) const = default;
  bool filtered() const { return !selector.matches_everything() || !name.empty(); }
  /// A change to a field that the projection drops wakes readers too.
  bool follows_versions() const { return std::ranges::count(projection, "metadata.resourceVersion") > 0; }
};

enum class CacheState : std::uint8_t { syncing, synced, unserved };

struct WriteOutcome {
  enum class Type : std::uint8_t { refused, stored, gone, unknown };
  Type type = Type::refused;
  /// As stored and trimmed; as last seen before it went; or, if it is known, what an unknown write would
  /// store.
  Object object;
};

/// Safe on any thread.
class Cache : public std::enable_shared_from_this<Cache> {
 public:
  explicit Cache(CacheSpec spec, std::shared_ptr<Timeline> timeline = std::make_shared<Timeline>());

  const CacheSpec& spec() const { return spec_; }
  const Trim& trim() const { return trim_; }
  LoadedObjects& loaded() { return loaded_; }
  Timeline& timeline() const { return *timeline_; }
  CacheState state(ReadSet* reader = nullptr) const;
  /// Throws ErrorKind::unserved, and then wakes the reader when the kind is back.
  void require_served(ReadSet& reader) const;
  /// Throws ErrorKind::stale while the server refuses the watch of `ns`, or of any namespace if that is
  /// empty.
  void require_sight(std::string_view ns, ReadSet& reader) const;
  std::optional<Error> trouble() const;
  bool namespaced() const;
  std::size_t size() const;
  /// `on_state` is called, under the cache's lock, when state() or trouble() changes.
  Handle listen(std::shared_ptr<Router> router, std::function<void()> on_state);

  /// Empty if absent. `subscribe` is false where something else wakes the reader.
  Object get(const Key& key, ReadSet& reader, bool subscribe = true);
  void list(std::string_view ns, const Selector& selector, std::string_view owner_uid, ReadSet& reader,
            bool subscribe, const Store::Visit& visit);
  /// Why it is not held. `once_seen_at` is a version at which it is known to have existed, if any.
  Absence absence(const Key& key, std::string_view once_seen_at = {}) const;
  /// From now on absence() can tell that an object was deleted, which costs some memory.
  void remember_deletions();
  /// Those seen so far in `ns`, or in all if it is empty, were no user's choice.
  void doubt_deletions(std::string_view ns);
  /// These only grow: how often deletions were doubted, and how many objects others have deleted.
  std::uint64_t losses() const;
  std::uint64_t deletions() const;
  /// These neither subscribe nor mind doubts.
  Object peek(const Key& key) const;
  void for_each_key(const std::function<void(Key)>& visit) const;
  bool holds(const Key& key) const;
  void for_each(const std::function<void(const Object&)>& visit) const;

  /// Between these two the writer is not woken by changes to the key; afterwards it is, by any but its own.
  void begin_write(const Key& key, const Subscriber& writer);
  void end_write(const Key& key, const Subscriber& writer, const WriteOutcome& outcome);

  // The rest is for the watch actor. `scope` is the watched namespace, or empty.
  void stage(Store::Objects& list, const Object& object);
  /// `era` is that in which the list began.
  void listed(const std::string& scope, Store::Objects objects, std::string_view version, Timeline::Era era,
              bool namespaced);
  void observed(const Object& object, bool deleted);
  /// If the event is the echo of a write, takes it as observed. That spares trimming and checking it.
  bool absorb_echo(const Key& key, std::string_view version);
  void reached(const std::string& scope, std::string_view version);
  void set_unserved(const std::string& scope);
  void set_trouble(const std::string& scope, const Error* error);

  struct Doubt {
    Key key;
    std::uint64_t ticket;
  };
  /// Is called, under the cache's lock, when a key falls in doubt.
  void on_doubt(std::function<void()> callback);
  std::optional<Doubt> next_doubt() const;
  /// `found` is what a list at `version`, begun after next_doubt(), held for the key.
  void resolve(const Doubt& doubt, const Object& found, std::string_view version);

 private:
  struct Listener {
    std::shared_ptr<Router> router;
    std::function<void()> on_state;
  };
  struct Flight {
    Subscriber writer;
    std::vector<std::string> missed;  ///< Versions of the changes it was spared; empty text for a deletion.
  };
  struct Echo {
    Subscriber writer;
    std::string version;
  };
  /// What we know of a key that the watch has not yet told.
  struct Lead {
    std::string version;   ///< Events up to this one are old news.
    std::string dead_uid;  ///< So are all those of this incarnation.
    std::vector<Echo> echoes;
    std::vector<Flight> flights;
  };
  struct Doubted {
    std::uint64_t ticket = 0;
    std::vector<Subscriber> readers;
    std::vector<Object> candidates;  ///< What it may now be. An empty one may be anything.
  };
  using Leads = std::map<Key, Lead>;

  std::string scope_of(std::string_view ns) const;
  bool covers(const Key& key) const;
  void require_watched(std::string_view ns) const;
  void require_present_era(ReadSet& reader) const;
  void require_sight_locked(std::string_view ns, ReadSet& reader) const;
  void note_oldest_era();
  void clear_trouble(const std::string& scope);
  bool is_news(const Key& key, std::string_view version) const;
  bool is_old_news(Lead& lead, const Object& object, bool deleted);
  bool anyone_cares() const;
  void catch_up(const std::string& scope, std::string_view version, bool wake_writers);
  void learn_stored(const Key& key, const Object& reply, const Subscriber& writer);
  void learn_gone(const Key& key, const Object& last_seen, const Subscriber& writer);
  void put(const Key& key, const Object& after, const Subscriber* writer = nullptr,
           Store::Objects::node_type packed = {});
  void drop(const Key& key, Absence::Cause cause);
  void note_absence(const Key& key, Absence::Cause cause, const Object& last_seen);
  void forget_if_settled(Leads::iterator lead);
  [[noreturn]] void throw_stale(Doubted& doubted, const ReadSet& reader) const;
  void wake(const Subscriber& subscriber, const Key& key) const;
  void set_state(CacheState state);

  const CacheSpec spec_;
  const Trim trim_;
  const std::shared_ptr<Timeline> timeline_;
  LoadedObjects loaded_;

  mutable std::mutex mutex_;
  CacheState state_ = CacheState::syncing;
  std::map<std::string, Error, std::less<>> troubles_;  ///< By scope.
  bool namespaced_ = true;
  Store store_;
  std::map<std::string, std::string> versions_;  ///< How far the watch of each listed scope has come.
  std::map<std::string, Timeline::Era> eras_;    ///< In which each was listed.
  std::optional<Timeline::Era> oldest_era_;
  Leads leads_;
  std::map<Key, Doubted> doubts_;
  Absences absences_;
  std::uint64_t deletions_ = 1;  ///< Any number may have come before the first list.
  std::uint64_t next_id_ = 0;
  std::map<std::uint64_t, Listener> listeners_;
  std::function<void()> on_doubt_;
};

}  // namespace troupe
