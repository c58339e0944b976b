// Test clusters have no nodes, so a test says what becomes of each pod. On a simulated cluster this also does
// the work of the Job and Deployment controllers.
#pragma once

#include <set>

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/testing/test_cluster.hpp>

namespace troupe::test {

class Kubelet {
 public:
  Kubelet(testing::TestCluster& cluster, bool simulated) : cluster_(cluster), simulated_(simulated) {}

  /// The pod of a Job or a Deployment; empty if it has none yet.
  Object pod_of(const Object& workload);
  void set_status(const Object& pod, std::string_view yaml);
  /// Its containers ran from `start` to `end`. False if it has no pod yet.
  bool end(const Object& job, int exit_code, Time start, Time end);
  /// Ends every Job that has a pod and has not ended, at once and well. Returns those.
  std::vector<Object> end_all(const std::vector<std::string>& namespaces);
  /// One step towards a finished rollout. True once it is finished.
  bool roll_out(const Key& deployment);

 private:
  std::vector<Object> pods_of(const Object& workload);

  testing::TestCluster& cluster_;
  bool simulated_;
  std::set<std::string> ended_;
};

}  // namespace troupe::test
