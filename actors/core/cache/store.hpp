#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

#include <troupe/actors/core/cache/packer.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {

/// Objects of one kind, in order of namespace and name. An index on a label or on owners is built when a
/// query first needs it, so a look-up costs what it finds and an unused index costs nothing.
class Store {
 public:
  using Name = std::pair<std::string_view, std::string_view>;
  struct ByName {
    using is_transparent = void;
    static Name of(const Name& name) { return name; }
    static Name of(const Packed& object) { return {object.ns(), object.name()}; }
    static Name of(const Packed* object) { return of(*object); }
    bool operator()(const auto& left, const auto& right) const { return of(left) < of(right); }
  };
  using Objects = std::set<Packed, ByName>;
  /// Objects are visited one at a time, so that they are never all unpacked at once.
  using Visit = std::function<void(const Object&)>;

  Packer& packer() { return packer_; }
  std::size_t size() const { return objects_.size(); }
  bool holds(std::string_view ns, std::string_view name) const { return by_name_.contains(Name(ns, name)); }
  Object find(std::string_view ns, std::string_view name) const;
  /// An empty `ns` is every namespace, and an empty `owner_uid` any owner or none.
  void select(std::string_view ns, const Selector& selector, std::string_view owner_uid, const Visit& visit);
  void for_each(const Visit& visit) const;
  void for_each_key(const std::function<void(Key)>& visit) const;
  /// Those of the namespace, or of all, that `others` lacks.
  std::vector<Key> keys_not_in(const Objects& others, std::string_view ns) const;

  /// For an empty store.
  void fill(Objects objects);
  /// Replaces `before`, which is what find() gave, with `after`. Either may be empty. `packed` may already
  /// hold `after`.
  void replace(const Object& before, const Object& after, Objects::node_type packed = {});

 private:
  /// Hashes and compares a Name, or a position in `objects_`.
  struct SameName {
    using is_transparent = void;
    static Name of(const Name& name) { return name; }
    static Name of(Objects::const_iterator object) { return ByName::of(*object); }
    std::size_t operator()(const auto& named) const { return boost::hash<Name>()(of(named)); }
    bool operator()(const auto& left, const auto& right) const { return of(left) == of(right); }
  };
  using Bucket = std::set<const Packed*, ByName>;
  using Index = std::map<std::string, Bucket, std::less<>>;

  const Bucket& indexed(const std::string& index_name, std::string_view value);

  Packer packer_;
  Objects objects_;
  /// A walk down the tree would miss the processor's cache at every level.
  boost::unordered_flat_set<Objects::const_iterator, SameName, SameName> by_name_;
  std::map<std::string, Index, std::less<>> indexes_;
};

}  // namespace troupe
