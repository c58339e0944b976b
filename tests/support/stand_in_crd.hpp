#pragma once

#include <nlohmann/json.hpp>

#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/kind.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::test {

/// A CRD that takes any field, for a kind of another operator. By default the plural is the regular one.
inline Json stand_in_crd(const Kind& kind, std::string_view scope = "Namespaced", std::string plural = "") {
  if (plural.empty()) plural = plural_of(to_lower(kind.name));
  const Json anything{{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
  const Json version{{"name", kind.version()},
                     {"served", true},
                     {"storage", true},
                     {"schema", {{"openAPIV3Schema", anything}}}};
  return {{"apiVersion", "apiextensions.k8s.io/v1"},
          {"kind", "CustomResourceDefinition"},
          {"metadata", {{"name", plural + "." + std::string(kind.group())}}},
          {"spec",
           {{"group", kind.group()},
            {"names", {{"plural", plural}, {"kind", kind.name}}},
            {"scope", scope},
            {"versions", Json::array({version})}}}};
}

}  // namespace troupe::test
