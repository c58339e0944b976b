// What the scenarios of EFA share: a cluster that looks like OpenShift, with the tests playing NFD and KMM.
#pragma once

#include <fmt/format.h>

#include <troupe/actors/efa/efa.hpp>
#include <troupe/actors/efa/kinds.hpp>
#include <troupe/testing.hpp>

#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

using efa::community_rule_kind;
using efa::module_kind;
using efa::openshift_rule_kind;
using efa::scc_kind;

inline const Kind efa_kind = efa::EfaDriver::kind;
inline const Kind gdrdrv_kind = efa::GdrdrvDriver::kind;
inline const std::string operator_ns = "ocp-efa-operator";
inline const std::string kmm_ns = "openshift-kmm";
inline const std::string nfd = "feature.node.kubernetes.io/";

/// The children of the drivers named "ocp", for the usual nodes.
inline const Key rule{operator_ns, "ocp"};
inline const Key efa_dockerfile{kmm_ns, "ocp-efa-kmm-dockerfile"};
inline const Key efa_module{kmm_ns, "ocp-efa"};
inline const Key efa_scc{"", "ocp-ocp-efa-operator-efa-device-plugin-sa"};
inline const Key efa_plugin{operator_ns, "ocp-efa-device-plugin"};
inline const Key gdrdrv_dockerfile{kmm_ns, "ocp-gdrdrv-kmm-dockerfile-cudadrv-535.104.05"};
inline const Key gdrdrv_module{kmm_ns, "gdrdrv-535-104-05"};
inline const Key gdrdrv_scc{"", "ocp-ocp-efa-operator-gdrdrv-device-plugin-sa"};
inline const Key gdrdrv_plugin{operator_ns, "ocp-gdrdrv-device-plugin"};

/// Such as "Module openshift-kmm/ocp-efa".
std::string line(const Kind& kind, const Key& key);
Lines efa_children();
Lines gdrdrv_children();
/// Sorted.
Lines operator+(Lines left, const Lines& right);

/// The labels of a node. A kernel is such as "4.18", and a GPU driver "535.104.05", or "550.120." for no
/// revision.
StringMap unscanned(std::string_view kernel);
StringMap scanned(std::string_view kernel);
StringMap with_efa(std::string_view kernel);
StringMap with_efa_and_gpu(std::string_view kernel, std::string_view gpu_driver);
Json node(const std::string& name, const StringMap& labels);

/// `body` is YAML, such as "spec: {openShift: false}".
Json manifest(const Kind& kind, const Key& key, std::string_view body = "{}");
/// The stand_in_crd() of one of the other operators' kinds, with its scope and plural.
Json stand_in_for(const Kind& kind);
/// Ours, and stand-ins for those kinds.
std::vector<Json> crds_with(const std::vector<Kind>& others);
inline const std::vector openshift_kinds{module_kind, scc_kind, openshift_rule_kind};

/// A cluster with those CRDs alone, the two namespaces, and no nodes. The manager does not run until start().
struct Site {
  explicit Site(Scenario& scenario, const std::vector<Json>& crds = crds_with(openshift_kinds));

  void start() const { scenario.start({efa::make_family(options)}); }
  /// A master, a plain worker, and a worker with EFA and GPU driver 535.104.05, on kernel 4.18.
  void add_usual_nodes() const;
  void add_node(const std::string& name, const StringMap& labels) const {
    cluster.create(node(name, labels));
  }
  void add_namespace(const std::string& name) const;
  Object add_driver(const Kind& kind, const std::string& name = "ocp",
                    std::string_view body = "spec: {}") const;
  /// Adds the usual nodes and both drivers, starts, waits until they are ready, and forgets the writes so
  /// far.
  void converge() const;

  /// A merge patch, as YAML.
  Object edit(const Kind& kind, const Key& key, std::string_view changes) const;
  void edit_spec(const Kind& kind, const std::string& changes) const {
    edit(kind, {.name = "ocp"}, "spec: " + changes);
  }
  /// Waits until the annotation shows that the last edit has been applied.
  void await_applied(const Kind& kind) const;

  Object driver(const Kind& kind, const std::string& name = "ocp") const {
    return cluster.get(kind, {.name = name});
  }
  std::string condition(const Kind& kind, const std::string& name = "ocp") const;
  std::string description(const Kind& kind, const std::string& name = "ocp") const;
  bool both_ready() const { return condition(efa_kind) == "Ready" && condition(gdrdrv_kind) == "Ready"; }
  /// Null if it is absent. `path` is such as "/spec/selector".
  Json field(const Kind& kind, const Key& key, const std::string& path) const;
  Json pod(const Key& plugin, const std::string& path) const {
    return field(kinds::daemon_set, plugin, "/spec/template/spec" + path);
  }
  std::string dockerfile(const Key& key) const {
    return cluster.get(kinds::config_map, key)["data"]["dockerfile"].string();
  }
  /// The tags of the mappings' images, in their order.
  Lines tags(const Key& module) const;
  /// All objects of the children's kinds, whosever they are.
  std::vector<Object> objects() const;
  /// Their line(), sorted.
  Lines children() const;
  /// The writes to other than the drivers and Events since the last look, in order, such as "create Module
  /// ocp-efa".
  Lines take_child_writes() const;

  Scenario& scenario;
  testing::TestCluster& cluster;
  efa::Options options{.operator_namespace = operator_ns};
  std::vector<Kind> child_kinds{kinds::config_map, kinds::daemon_set};
};

int count_of(std::string_view part, std::string_view text);

}  // namespace troupe::test
