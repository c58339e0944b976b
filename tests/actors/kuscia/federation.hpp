// A cluster with Kuscia's domains, and the components around the controllers, which the test plays.
#pragma once

#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/jobs/kinds.hpp>
#include <troupe/actors/kuscia/kuscia.hpp>
#include <troupe/actors/kuscia/reservation/kinds.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/testing/simulation.hpp>

namespace troupe::test {

using Names = std::vector<std::string>;

/// Has one port of each scope: peer (Cluster), head (Domain) and scratch (Local).
Json app_image(std::string name = "app");
/// For alice and bob, with the alias as its task ID.
kuscia::Step step(const std::string& alias, Names dependencies = {});
kuscia::KusciaJob job_of(std::string name, std::vector<kuscia::Step> steps);
/// The job "j" with the step "t", as interconn creates it for bob when alice leads.
kuscia::KusciaJob followed_job();
kuscia::KusciaTask task_of(std::string name, const Names& domains = {"alice", "bob"});
const std::vector<Json>& our_crds();
Family job_family(const kuscia::Options& options = {});

class Federation {
 public:
  /// Removes what earlier tests left, and sets up alice, bob and the AppImage "app".
  explicit Federation(testing::TestCluster& cluster);
  /// Installs the CRDs first.
  explicit Federation(testing::Simulation& sim);

  testing::TestCluster& cluster() const { return cluster_; }
  /// An own one also gets a node with 4 CPUs and 8Gi.
  void add_domain(const std::string& name, kuscia::Side side = kuscia::Side::own) const;
  void set_node_ready(const std::string& domain, const std::string& status) const;

  /// Each is empty if the object is absent.
  kuscia::KusciaJob job(const std::string& name) const;
  kuscia::KusciaTask task(const std::string& name) const;
  kuscia::TaskResourceGroup group(const std::string& name) const;
  /// In all namespaces, in order.
  std::vector<Object> made_for(const std::string& task, const Kind& kind) const;
  std::vector<kuscia::TaskResource> resources(const std::string& task) const;
  /// "NAMESPACE/NAME" of all that were made for any task.
  Names names(const Kind& kind) const;
  Names task_names() const;
  /// No pod, Service, ConfigMap or reservation is left.
  bool is_clean() const;
  /// "REASON: MESSAGE" of the warnings about that object.
  Names warnings(const std::string& name) const;

  // As KusciaAPI and interconn do.
  void command(const std::string& job, const std::string& stage) const;
  void patch_status(const Kind& kind, const Key& key, const Json& status) const;
  void report_party(const std::string& task, const std::string& domain, const std::string& phase) const;
  // As the scheduler does.
  void set_phase(const kuscia::TaskResource& resource, const std::string& phase) const;
  // As the agent does. An empty domain means all.
  void set_pods(const std::string& task, const std::string& phase, const std::string& domain = {}) const;

  /// One round for all tasks: reserves what waits, starts the pods that may run, and ends those that do in
  /// the phase that `result` gives for their task. An empty one lets them run on.
  void play_round(const std::function<std::string(const std::string& task)>& result) const;

 private:
  testing::TestCluster& cluster_;
};

std::string annotation_of(const Object& object, std::string_view key);
/// The containerPorts of its first container.
std::vector<std::int64_t> ports_in(const Object& pod);

}  // namespace troupe::test
