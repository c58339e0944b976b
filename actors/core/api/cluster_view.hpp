#pragma once

#include <optional>
#include <vector>

#include <troupe/actors/core/api/access.hpp>
#include <troupe/base/task.hpp>
#include <troupe/k8s/client/propagation.hpp>
#include <troupe/k8s/objects/metadata.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {

namespace detail {
class Pass;
struct Site;
}  // namespace detail

/// "settings", in the namespace of the object being reconciled; or {"kube-system", "settings"}; or a Key.
struct Name {
  Name(const char* name) : name(name) {}
  Name(std::string name) : name(std::move(name)) {}
  Name(std::string_view name) : name(name) {}
  Name(std::string ns, std::string name) : ns(std::move(ns)), name(std::move(name)) {}
  Name(Key key) : ns(std::move(key.ns)), name(std::move(key.name)) {}

  std::string ns;
  std::string name;
};

struct Filter {
  Selector selector;
  /// By default that of the object being reconciled; "" for all.
  std::optional<std::string> ns;
  /// Only objects that have an owner reference with this UID.
  std::string owner_uid;
  /// False for a periodic sweep, which should not run again each time one of its objects changes.
  bool subscribe = true;
};

template <class T>
struct PartialList {
  std::vector<T> items;
  std::vector<std::pair<Object, Error>> unreadable;
};

/// For a kind that the controller `owns`. On a shard, `none` also leaves out the hub's stamp.
enum class Ownership : std::uint8_t {
  own,    ///< Make the reconciled object its controller; refuse to touch a namesake that it does not control.
  adopt,  ///< The same, but take over a namesake that has no controller.
  none    ///< Leave owners alone.
};

struct Patch {
  enum class Type : std::uint8_t { merge, json, strategic };
  Type type = Type::merge;
  /// Fail with a conflict if the object has changed since it was read.
  bool guarded = true;
  std::string subresource;
};

/// Why a copy on a shard is to go, which decides how the brake treats it.
enum class Grounds : std::uint8_t {
  inferred,    ///< From what the hub holds of its original.
  deliberate,  ///< A user deleted it, or it is being replaced: it goes at once.
  withdrawn,   ///< Its original is no longer for this shard: it counts towards the limit.
  orphaned     ///< Its original is missing: it also waits for the grace period.
};

struct Removal {
  Propagation propagation = Propagation::background;
  /// Fail with a conflict if the object has changed since it was read. Its UID is always checked.
  bool guarded = false;
  /// For the log and the Event, such as "its job has ended". By default, what woke the reconciler.
  std::string reason;
  Grounds grounds = Grounds::inferred;
  /// The object of this cluster that gets the Event. By default the reconciled one, or a copy's original.
  Object cause;
};

/// One cluster, as one pass sees it. Each call takes a declared struct, or a Kind with Objects and Json.
///
/// Reads come from caches, never return anything older than this process's own writes, and subscribe: the
/// reconciler runs again when the answer changes. Writes send nothing if nothing would change, and return the
/// object as stored; one that keeps being undone is put off, and the reconciler runs again when it is due.
/// Everything throws Error, which fails the pass unless it is caught.
class ClusterView {
 public:
  ClusterView(detail::Pass& pass, const detail::Site& site) : pass_(pass), site_(site) {}
  ClusterView(const ClusterView&) = delete;
  ClusterView& operator=(const ClusterView&) = delete;

  const std::string& cluster_name() const;
  /// For a kind declared optional. False only if the cluster's discovery lacks it.
  bool serves(const Kind& kind);
  /// Asks the server whether the kind's CRD is being deleted, or is gone. Its objects then go though no user
  /// chose to delete them.
  Task<bool> being_uninstalled(Kind kind);

  std::optional<Object> get(const Kind& kind, const Name& name);
  /// The object is absent, but nobody saw it being deleted: a new list lacked it, as after a restore.
  bool vanished(const Kind& kind, const Name& name);
  /// In order of namespace and name. The typed form throws if an object cannot be decoded: see try_list().
  std::vector<Object> list(const Kind& kind, const Filter& filter = {});
  /// As list(), but one at a time, so that a large cache is never unpacked all at once. `visit` runs under
  /// the cache's lock: it must be quick, and read nothing else.
  void for_each(const Kind& kind, const std::function<void(const Object&)>& visit, const Filter& filter = {});
  /// Those that the reconciled object controls.
  std::vector<Object> children(const Kind& kind);
  /// As get(), but the whole of an object of which the cache holds a projection. That must name
  /// "metadata.resourceVersion". It is fetched once for each version, and held while a reconciler loads it.
  Task<std::optional<Object>> load(Kind kind, Name name);
  /// These ask the server, and subscribe to nothing.
  Task<std::optional<Object>> fetch(Kind kind, Name name);
  Task<std::vector<Object>> fetch_list(Kind kind, Filter filter = {});

  /// Server-side apply: sets the given fields, removes those that it set before and no longer gives, and
  /// leaves the rest to others.
  Task<Object> apply(const Json& wanted, Ownership ownership = Ownership::own);
  Task<Object> create(const Json& wanted, Ownership ownership = Ownership::own);
  Task<Object> create_if_absent(const Json& wanted, Ownership ownership = Ownership::own);
  /// Fails with a conflict if the object has changed since it was read, other than by this pass.
  Task<Object> update(Object original, const Json& edited);
  Task<Object> patch(Object target, const Json& changes, Patch options = {});
  /// An object that is already gone counts as removed. If the brake holds the delete back, this returns
  /// without it, and the reconciler runs again.
  Task<> remove(Object target, Removal options = {});
  /// Of a kind that the controller `owns`, removes only an object that the reconciled one controls.
  Task<> remove(Kind kind, Name name, Removal options = {});

  /// Whether objects in the namespace `from` may act in `to`: it is watched, and is the same, was made for
  /// `from`, or is labelled to accept it. A subscribed read if the controller caches Namespaces' labels.
  Task<bool> reaches(std::string from, std::string to);
  /// Judges a request of a confined controller without sending it, and refuses it in the same way: with an
  /// Event, a line in a dry run and ErrorKind::out_of_reach.
  Task<> require_reach(Kind kind, Name name, Writes writes = Writes::none);

  /// Keeps the fields of the stored status that `Status` does not know.
  template <class Status>
  Task<Object> set_status(const Object& target, const Status& status) {
    auto current = latest(target);
    const auto stored = current["status"];
    auto before = stored ? encode(decode<Status>(stored)) : "{}";
    return write_status(std::move(current), std::move(before), encode(status));
  }

  template <Resource T>
  std::optional<T> get(const Name& name) {
    return decoded<T>(get(T::kind, name));
  }
  template <Resource T>
  std::vector<T> list(const Filter& filter = {}) {
    return decoded<T>(list(T::kind, filter));
  }
  /// For a reconciler that can go on past an object that cannot be decoded. Such an object is not absent.
  template <Resource T>
  PartialList<T> try_list(const Filter& filter = {}) {
    PartialList<T> listing;
    for (auto& object : list(T::kind, filter)) {
      try {
        listing.items.push_back(decode<T>(object));
      } catch (const Error& error) {
        listing.unreadable.emplace_back(object, undecodable(object, error));
      }
    }
    return listing;
  }
  template <Resource T>
  std::vector<T> children() {
    return decoded<T>(children(T::kind));
  }
  template <Resource T>
  Task<std::optional<T>> fetch(Name name) {
    co_return decoded<T>(co_await fetch(T::kind, std::move(name)));
  }
  template <Resource T>
  Task<std::vector<T>> fetch_list(Filter filter = {}) {
    co_return decoded<T>(co_await fetch_list(T::kind, std::move(filter)));
  }

  template <Resource T>
  Task<T> apply(const T& wanted, Ownership ownership = Ownership::own) {
    return as<T>(apply_object(to_object(wanted), ownership));
  }
  template <Resource T>
  Task<T> create(const T& wanted, Ownership ownership = Ownership::own) {
    return as<T>(create_object(to_object(wanted), ownership));
  }
  template <Resource T>
  Task<T> create_if_absent(const T& wanted, Ownership ownership = Ownership::own) {
    return as<T>(create_object_if_absent(to_object(wanted), ownership));
  }
  /// `edited` is an object that was read, with changes. Fields that `T` does not know are kept.
  template <Resource T>
  Task<T> update(const T& edited) {
    const Object& original = origin_of(edited.metadata);
    return as<T>(write_edit(original, encode(decode<T>(original.view())), encode(edited)));
  }
  /// Creates or updates: `edit(T&)` is given the stored object, or an empty one. Unlike an apply, it can
  /// remove what others have added.
  template <Resource T, class Edit>
  Task<T> upsert(Name name, Edit edit, Ownership ownership = Ownership::own) {
    const auto current = co_await current_for_write(T::kind, name);
    if (!current) {
      T fresh{};
      fresh.metadata = {.name = std::move(name.name), .ns = std::move(name.ns)};
      edit(fresh);
      co_return co_await create(fresh, ownership);
    }
    auto object = decode<T>(*current);
    auto before = encode(object);
    edit(object);
    claim(*current, object.metadata, ownership);
    auto edited = encode(object);
    if (edited == before) co_return object;
    co_return decode<T>(co_await write_edit(*current, std::move(before), std::move(edited)));
  }
  template <Resource T>
  Task<Object> set_status(const T& target, const decltype(T::status)& status) {
    return set_status(origin_of(target.metadata), status);
  }
  template <Resource T>
  Task<T> patch(const T& target, const Json& changes, Patch options = {}) {
    return as<T>(patch(origin_of(target.metadata), changes, std::move(options)));
  }
  template <Resource T>
  Task<> remove(const T& target, Removal options = {}) {
    return remove(origin_of(target.metadata), options);
  }

 protected:
  static const Object& origin_of(const Metadata& metadata);
  detail::Pass& pass() const { return pass_; }

 private:
  template <class T>
  static std::optional<T> decoded(const std::optional<Object>& object) {
    return object ? std::optional(decode<T>(*object)) : std::nullopt;
  }
  template <class T>
  static std::vector<T> decoded(const std::vector<Object>& objects) {
    std::vector<T> values;
    for (const auto& object : objects) {
      try {
        values.push_back(decode<T>(object));
      } catch (const Error& error) {
        throw undecodable(object, error);
      }
    }
    return values;
  }
  template <class T>
  static Task<T> as(Task<Object> write) {
    co_return decode<T>(co_await std::move(write));
  }

  Key key_of(const Name& name) const;
  static Error undecodable(const Object& object, const Error& error);
  Object latest(const Object& read) const;
  Task<std::optional<Object>> current_for_write(const Kind& kind, const Name& name);
  void claim(const Object& current, Metadata& edited, Ownership ownership) const;
  Task<Object> apply_object(Object wanted, Ownership ownership);
  Task<Object> create_object(Object wanted, Ownership ownership);
  Task<Object> create_object_if_absent(Object wanted, Ownership ownership);
  Task<Object> write_edit(Object original, std::string before, std::string edited);
  Task<Object> write_status(Object current, std::string before, std::string edited);

  detail::Pass& pass_;
  const detail::Site& site_;
};

}  // namespace troupe
