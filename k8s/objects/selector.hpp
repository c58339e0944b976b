#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/base/json_view.hpp>
#include <troupe/base/text.hpp>

namespace troupe {

/// A label selector. A default-made one matches everything.
class Selector {
 public:
  enum class Operator : std::uint8_t { in, not_in, exists, absent, greater, less };
  struct Requirement {
    std::string key;
    Operator op;
    std::vector<std::string> values;  ///< Sorted. `k=v` is `in` with one value.
    bool operator==(const Requirement&) const = default;
  };

  Selector() = default;
  /// "app=web,tier notin (a,b),!legacy". Each of these throws Error for an invalid key, value or syntax.
  static Selector parse(std::string_view text);
  static Selector matching(const StringMap& labels);
  /// From `matchLabels` and `matchExpressions`. An absent or null one matches nothing.
  static Selector from_label_selector(JsonView selector);

  /// `labels` is an object's `metadata.labels`, which may be absent.
  bool matches(JsonView labels) const;
  bool matches(const StringMap& labels) const;
  bool matches_everything() const { return requirements_.empty(); }
  /// Sorted by key.
  const std::vector<Requirement>& requirements() const { return requirements_; }
  /// Text that parse() and the API server read as the same selector.
  std::string str() const;

  bool operator==(const Selector&) const = default;

 private:
  std::vector<Requirement> requirements_;
};

}  // namespace troupe
