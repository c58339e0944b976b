#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <troupe/base/json.hpp>

namespace troupe::sim {

/// A set of paths into an object, as a tree. A step is spelled as in `fieldsV1`: `f:name`, `k:{"name":"a"}`
/// or `v:"a"`. No child is empty.
struct FieldSet {
  bool member = false;  ///< The path that leads here is in the set.
  std::map<std::string, FieldSet, std::less<>> children;

  /// Nothing if it is not well formed.
  static std::optional<FieldSet> decode(const Json& fields_v1);
  /// From paths such as "metadata.name".
  static FieldSet of(std::initializer_list<std::string_view> paths);
  Json encode() const;

  bool empty() const { return !member && children.empty(); }
  /// Does nothing if `child` is empty.
  void put(std::string step, FieldSet child);
  void add(const FieldSet& other);
  void remove(const FieldSet& other);
  /// Removes the paths of `other` and all that lies below them.
  void remove_subtrees(const FieldSet& other);
  FieldSet intersection(const FieldSet& other) const;
  /// As conflict messages spell them: `.spec.containers[name="web"].image`.
  std::vector<std::string> paths() const;

  bool operator==(const FieldSet&) const = default;
};

}  // namespace troupe::sim
