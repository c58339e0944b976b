#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include <troupe/k8s/objects/object.hpp>

namespace troupe::sim {

using Revision = std::uint64_t;

/// A stored object under another resourceVersion.
Object with_version(const Object& object, Revision revision);

/// `before` is empty for a creation, `after` for a deletion.
struct Change {
  Revision revision = 0;
  Object before;
  Object after;

  const Object& latest() const { return after ? after : before; }
};

/// The objects of one resource, and their recent past.
struct Collection {
  std::map<Key, Object> objects;
  std::deque<Change> history;
  Revision forgotten = 0;  ///< The history holds every change after this one.

  std::deque<Change>::const_iterator first_after(Revision revision) const;
  /// Visits the objects as they were at `revision`, in order from `start`, while `visit` returns true.
  /// An empty `ns` means all namespaces.
  void scan(Revision revision, std::string_view ns, const Key& start,
            const std::function<bool(const Object&)>& visit) const;
};

/// All that a store holds at one revision, without its past.
struct Contents {
  Revision revision = 0;
  std::map<std::string, std::map<Key, Object>, std::less<>> collections;
};

/// What etcd is to a real server. One revision counts the changes of all collections.
class Store {
 public:
  using Observer = std::function<void(const std::string& collection, const Change&)>;

  Store(std::size_t history_limit, Observer observer)
      : history_limit_(history_limit), observer_(std::move(observer)) {}

  Revision revision() const { return revision_; }
  const Collection& collection(std::string_view name) const;
  const std::map<std::string, Collection, std::less<>>& collections() const { return collections_; }
  /// Empty if there is none.
  Object get(std::string_view collection, const Key& key) const;
  /// Whether the collection's state at that revision, and what followed, is still known.
  bool remembers(std::string_view collection, Revision revision) const;

  /// Gives the object the next revision as its resourceVersion.
  Object put(const std::string& collection, Json& object);
  void remove(const std::string& collection, const Key& key);
  void compact();
  Contents contents() const;
  /// The observer is not told.
  void replace(const Contents& contents);

 private:
  void record(const std::string& name, Collection& collection, const Change& change);

  std::size_t history_limit_;
  Observer observer_;
  std::map<std::string, Collection, std::less<>> collections_;
  Revision revision_ = 1;
  Revision compacted_ = 0;
};

}  // namespace troupe::sim
