// What the scenarios of Nexus share: a hub with two shards, and objects written and read as short text.
#pragma once

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/runtime/testing/simulation.hpp>

#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

using nexus::legacy_kind;
using nexus::template_kind;
using nexus::workgroup_kind;
using testing::TestCluster;

/// `body` and `changes` are YAML, such as "data: {key: value}".
Object make(const Kind& kind, const std::string& name, std::string_view body);
Object create(TestCluster& cluster, const Kind& kind, const std::string& name, std::string_view body);
Object edit(TestCluster& cluster, const Kind& kind, const std::string& name, std::string_view changes,
            std::string subresource = {});
Object get(TestCluster& cluster, const Kind& kind, const std::string& name);
void remove(TestCluster& cluster, const Kind& kind, const std::string& name);

/// Both give JSON with sorted keys, so that equal values are equal text. An absent value is "null".
std::string json(std::string_view yaml);
std::string json(JsonView value);

/// The body of an algorithm of either kind that uses these. It also serves as a patch.
std::string algorithm_using(const Kind& kind, const Lines& secrets, const Lines& config_maps = {});
inline const std::string bare_template =
    "spec: {container: {image: i, registry: r, versionTag: v1}, command: run}";
inline const std::string workgroup_on_a = "spec: {description: first, cluster: a}";
/// The labels of a copy, as a YAML map.
std::string labels_of_hub(const std::string& alias);
/// An owner reference in the original's shape, as a YAML map.
std::string reference_to(const Object& algorithm);
std::string shard_condition(const std::string& shard);

/// The Secrets, ConfigMaps, algorithms and workgroups there, such as "Secret s", sorted.
Lines contents(TestCluster& cluster);
/// The names of its owners, sorted.
Lines owners(const Object& object);
/// Such as "False ErrResourceMissing"; empty if it has no such condition.
std::string state(const Object& object, const std::string& type = "Ready");
std::string message(const Object& object, const std::string& type = "Ready");
/// Such as "Normal Synced: ...", once for each time that it happened, sorted.
Lines events(TestCluster& cluster, const std::string& about);

inline const std::string ready = "True AlgorithmReady";

/// The hub, with the alias "hub", and the shards "a" and "b". The manager does not run until start().
struct Fleet {
  explicit Fleet(Scenario& scenario, const std::vector<Json>& crds);
  explicit Fleet(Scenario& scenario);

  void start() const { scenario.start({nexus::make_family(options)}); }
  void write_shard_file(const std::string& file, std::string_view text) const;
  void remove_shard_file(const std::string& file) const;
  /// Creates, on the hub, the Secret "s" and the ConfigMap "c".
  void create_sources() const;
  /// Creates those and the algorithm "t", which uses them.
  void create_t(const Kind& kind = template_kind) const;
  /// Also starts the manager, and waits until "t" is ready. Forgets the writes so far.
  void converge(const Kind& kind = template_kind) const;
  Object t(const Kind& kind = template_kind) const { return get(hub, kind, "t"); }
  /// What contents() gives for a cluster that has the three.
  static Lines all_of_t(const Kind& kind = template_kind) {
    return {"ConfigMap c", kind.name + " t", "Secret s"};
  }
  /// The writes since the last look, but for the hub's.
  Lines take_shard_writes() const;

  Scenario& scenario;
  TestCluster& hub;
  TestCluster& a;
  TestCluster& b;
  std::array<TestCluster*, 2> shards{&a, &b};
  nexus::Options options;
};

/// An annotation under Nexus's prefix, on the template "t"; null removes it.
void annotate(TestCluster& hub, const std::string& name, const Json& value);
/// "t-0", "t-1" and so on, without sources.
void create_templates(TestCluster& hub, int count, std::string_view metadata = "{}");
void remove_templates(TestCluster& hub, int count);
/// The YAML annotations, for a copy in `ns`, by which it is this hub's.
std::string stamp_of(TestCluster& hub, const std::string& ns);
/// Runs, on the hub, the `kubectl annotate` command that comes last in `text`.
void follow_advice(TestCluster& hub, std::string_view text);
/// The lines that are deletes.
Lines deletes(Lines writes);

/// A hub and shards for what only a simulation can do: several hubs, restores and labels at will.
struct SimFleet {
  explicit SimFleet(const Lines& shards = {"a"});
  testing::SimCluster& with_crds(const std::string& name);
  testing::SimManager& start(const std::string& on_cluster = "hub");
  std::size_t copies(const std::string& shard = "a") { return sim.cluster(shard).list(template_kind).size(); }

  testing::Simulation sim;
  testing::SimCluster& hub = with_crds("hub");
  Lines shard_names;
  nexus::Options options{.ns = "default"};
};

/// Our CRDs, without the fields that the original's CRD v1.0.0 lacks.
void install_older_crds(Scenario& scenario, const std::string& cluster);
/// Ours, but for that kind's.
void install_crds_except(const Kind& kind, Scenario& scenario, const std::string& cluster);
void install_crds(Scenario& scenario, const std::string& cluster);

}  // namespace troupe::test
