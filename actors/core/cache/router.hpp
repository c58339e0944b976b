#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <troupe/actors/core/api/pass_record.hpp>
#include <troupe/actors/core/cache/topic.hpp>
#include <troupe/k8s/objects/object.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {

class Router;

/// One reconciler of one object, within its supervisor.
using SlotId = std::uint32_t;

/// The same, within the process.
struct Subscriber {
  std::shared_ptr<Router> router;
  SlotId slot = 0;
  bool operator==(const Subscriber&) const = default;
};

/// An object came, went or changed in a cache.
struct Change {
  const void* cache;
  const Object& before;  ///< Either may be empty.
  const Object& after;
  std::span<const Subscriber> spared;  ///< The writers, who need no echo.
  bool first_list = false;
};

/// Whom one change wakes.
struct Wake {
  struct Target {
    std::size_t controller;
    Key key;
  };
  Cause cause;
  std::vector<SlotId> slots;
  std::vector<Target> keys;
  std::vector<SlotId> spared;  ///< Of `keys`.
};

/// Finds, by index look-ups alone, which of one supervisor's reconcilers a change concerns. Safe on any
/// thread. Caches call it under their own lock, so a change is routed either before a read or to its
/// subscription.
class Router {
 public:
  using KeysOf = std::function<std::vector<Key>(const Object&)>;

  explicit Router(std::function<void(Wake)> deliver) : deliver_(std::move(deliver)) {}

  /// Changes in `cache` wake the keys that `keys_of` gives for the old and the new state.
  void map(const void* cache, std::size_t controller, KeysOf keys_of, bool on_first_list);

  void subscribe(SlotId slot, Topic topic);
  Topic subscribe(SlotId slot, const void* cache, std::string_view ns, const Selector& selector);
  /// Ends the slot's other subscriptions.
  void retain(SlotId slot, std::vector<Topic> topics);
  bool has_subscriptions(SlotId slot) const;
  /// No change can wake anything.
  bool idle() const;

  void changed(const Change& change);
  void notify(Topic topic, const Cause& cause);
  void deliver(Wake wake) const;
  /// Nothing is delivered after this.
  void close();

 private:
  struct Mapping {
    std::size_t controller;
    KeysOf keys_of;
    bool on_first_list;
  };
  /// Nearly every topic has one subscriber.
  struct Audience {
    SlotId first;
    std::unique_ptr<std::set<SlotId>> others;
  };
  struct Filter {
    Topic anchor;
    Selector selector;
  };

  void add(SlotId slot, Topic topic);
  /// Whether the topic is left with no subscriber.
  bool remove(SlotId slot, Topic topic);
  void collect(Topic topic, std::vector<SlotId>& slots) const;
  void collect(const void* cache, const Object& object, std::vector<SlotId>& slots) const;
  void collect_selectors(Topic anchor, JsonView labels, std::vector<SlotId>& slots) const;
  void collect_keys(const Change& change, Wake& wake) const;

  mutable std::mutex mutex_;
  std::function<void(Wake)> deliver_;
  std::unordered_map<const void*, std::vector<Mapping>> mappings_;
  boost::unordered_flat_map<Topic, Audience> subscriptions_;
  std::vector<std::vector<Topic>> topics_of_slot_;
  std::unordered_map<Topic, Filter> filters_;
  std::unordered_map<Topic, std::set<Topic>> filters_by_anchor_;
};

/// Logs what `keys_of` throws, so that one object cannot stop the others.
std::vector<Key> derive_keys(const Router::KeysOf& keys_of, const Object& object);

/// Subscribes a pass to what it reads.
class ReadSet {
 public:
  explicit ReadSet(Subscriber who) : who_(std::move(who)) {}

  const Subscriber& who() const { return who_; }
  void subscribe(Topic topic);
  void subscribe(const void* cache, std::string_view ns, const Selector& selector);
  /// The pass has made a write that left a key in doubt, or has outlasted a restore.
  void raise_doubt() { raised_doubt_ = true; }
  bool raised_doubt() const { return raised_doubt_; }
  /// After a pass that succeeded: what it did not read no longer matters.
  void drop_unread() { who_.router->retain(who_.slot, std::move(topics_)); }

 private:
  Subscriber who_;
  std::vector<Topic> topics_;
  bool raised_doubt_ = false;
};

}  // namespace troupe
