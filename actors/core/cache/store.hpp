#pragma once

#include <map>
#include <set>
#include <vector>

#include <troupe/k8s/objects/object.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {

/// Objects of one kind, in order of namespace and name. An index on a label or on owners is built when a
/// query first needs it, so a look-up costs what it finds and an unused index costs nothing.
class Store {
 public:
  Object find(std::string_view ns, std::string_view name) const;
  /// An empty `ns` is every namespace, and an empty `owner_uid` any owner or none.
  std::vector<Object> select(std::string_view ns, const Selector& selector, std::string_view owner_uid);
  /// Replaces `before`, which is what find() gave, with `after`. Either may be empty.
  void replace(const Object& before, const Object& after);
  std::size_t size() const { return objects_.size(); }

 private:
  using Name = std::pair<std::string_view, std::string_view>;
  struct ByName {
    using is_transparent = void;
    static Name of(const Name& name) { return name; }
    static Name of(const Object& object) { return {object.ns(), object.name()}; }
    bool operator()(const auto& left, const auto& right) const { return of(left) < of(right); }
  };
  using Objects = std::set<Object, ByName>;
  using Index = std::map<std::string, Objects, std::less<>>;

  const Objects& indexed(const std::string& index_name, std::string_view value);

  Objects objects_;
  std::map<std::string, Index, std::less<>> indexes_;
};

}  // namespace troupe
