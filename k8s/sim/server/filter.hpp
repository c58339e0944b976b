#pragma once

#include <troupe/k8s/objects/selector.hpp>
#include <troupe/k8s/sim/server/request.hpp>

namespace troupe::sim {

/// Which objects a list, a watch or the deletion of a collection is about.
class Filter {
 public:
  /// Throws Refusal for a bad selector.
  explicit Filter(const Request& request);

  /// False for an empty object.
  bool matches(const Object& stored) const;
  bool has_selector() const { return !labels_.matches_everything() || !fields_.empty(); }

 private:
  struct FieldTerm {
    std::string path;
    std::string value;
    bool equal = true;
  };

  ResourcePtr resource_;
  std::string ns_;
  Selector labels_;
  std::vector<FieldTerm> fields_;
};

}  // namespace troupe::sim
