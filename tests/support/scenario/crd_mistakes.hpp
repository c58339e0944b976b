// What can become of a CRD under a running manager.
#pragma once

#include <nlohmann/json.hpp>

#include <troupe/k8s/objects/builtin.hpp>

#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

inline Json crd_of(const Kind& kind, const std::vector<Json>& crds) {
  const auto is_its = [&](const Json& crd) { return crd["spec"]["names"]["kind"] == kind.name; };
  return *std::ranges::find_if(crds, is_its);
}

/// As `kubectl delete crd` does: unlike uninstall(), it leaves finalizers to the manager. Then applies it
/// again, empty.
inline void delete_and_reapply(Scenario& scenario, const Json& crd) {
  auto& cluster = scenario.cluster();
  const Key key{.name = crd["metadata"]["name"]};
  scenario.let_pass(1s);  // Creation times are whole seconds.
  cluster.remove(kinds::custom_resource_definition, key);
  WITHIN(30s, !cluster.get(kinds::custom_resource_definition, key));
  scenario.let_pass(1s);
  scenario.uninstall(crd);  // Or the scenario would take it for installed.
  scenario.install({crd});
}

/// As that of another version may, it admits objects that the manager cannot decode.
inline Json without_schema(Json crd) {
  crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {{"type", "object"},
                                                             {"x-kubernetes-preserve-unknown-fields", true}};
  return crd;
}

}  // namespace troupe::test
