#pragma once

#include <map>

#include <troupe/k8s/sim/kinds/resource.hpp>

namespace troupe::sim {

/// The resources that one server serves. Look-ups give null for any other.
class Catalog {
 public:
  /// Serves the versions of a valid CRD, in place of those that it had.
  void define(const Object& definition);
  void forget(std::string_view definition_name);

  ResourcePtr find(std::string_view api_version, std::string_view plural) const;
  ResourcePtr find(const Kind& kind) const;
  /// Any version of what is stored there.
  ResourcePtr stored_in(std::string_view collection) const;
  /// Built-in resources first.
  std::vector<ResourcePtr> all() const;

 private:
  template <class Matches>
  ResourcePtr first(Matches matches) const;

  std::map<std::string, std::vector<ResourcePtr>, std::less<>> custom_;
};

}  // namespace troupe::sim
