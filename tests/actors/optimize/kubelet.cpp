#include "tests/actors/optimize/kubelet.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe::test {

std::vector<Object> Kubelet::pods_of(const Object& workload) {
  const auto selector = Selector::from_label_selector(workload["spec"]["selector"]);
  auto pods = cluster_.list(kinds::pod, std::string(workload.ns()));
  std::erase_if(pods, [&](const Object& pod) {
    return pod.terminating() || !selector.matches(pod.metadata()["labels"]);
  });
  return pods;
}

Object Kubelet::pod_of(const Object& workload) {
  if (!workload) return {};
  if (const auto pods = pods_of(workload); !pods.empty()) return pods.front();
  if (!simulated_) return {};
  auto pod = parse_json(workload["spec"]["template"].text());
  const auto kind = workload.kind();
  pod["apiVersion"] = "v1";
  pod["kind"] = "Pod";
  pod["metadata"]["generateName"] = fmt::format("{}-", workload.name());
  pod["metadata"]["namespace"] = workload.ns();
  pod["metadata"]["ownerReferences"].push_back(to_tree(OwnerReference{
      kind.api_version, kind.name, std::string(workload.name()), std::string(workload.uid()), true}));
  return cluster_.create(pod);
}

void Kubelet::set_status(const Object& pod, std::string_view yaml) {
  cluster_.patch(kinds::pod, pod.key(), {{"status", parse_yaml(yaml)}}, "status");
}

bool Kubelet::end(const Object& job, int exit_code, Time start, Time end) {
  const auto pod = pod_of(job);
  if (!pod) return false;
  Json status{{"phase", exit_code == 0 ? "Succeeded" : "Failed"}};
  for (const auto container : pod["spec"]["containers"].elements()) {
    const Json ended{
        {"exitCode", exit_code}, {"startedAt", format_time(start)}, {"finishedAt", format_time(end)}};
    status["containerStatuses"].push_back(
        {{"name", container["name"].string()}, {"ready", false}, {"state", {{"terminated", ended}}}});
  }
  ended_.emplace(job.uid());
  cluster_.patch(kinds::pod, pod.key(), {{"status", status}}, "status");
  if (!simulated_ || !cluster_.get(kinds::job, job.key())) return true;

  const auto verdict =
      exit_code == 0
          ? fmt::format(
                "completionTime: '{}', succeeded: 1, conditions: [{{type: Complete, status: 'True'}}]",
                format_time(end))
          : "failed: 1, conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded}]";
  cluster_.patch(kinds::job, job.key(),
                 parse_yaml(fmt::format("status: {{startTime: '{}', {}}}", format_time(start), verdict)),
                 "status");
  return true;
}

std::vector<Object> Kubelet::end_all(const std::vector<std::string>& namespaces) {
  std::vector<Object> ended;
  for (const auto& ns : namespaces) {
    for (const auto& job : cluster_.list(kinds::job, ns)) {
      if (ended_.contains(std::string(job.uid()))) continue;
      const auto created = decode<Time>(job.metadata()["creationTimestamp"]);
      if (end(job, 0, created, created)) ended.push_back(job);
    }
  }
  return ended;
}

bool Kubelet::roll_out(const Key& deployment) {
  const auto stored = cluster_.get(kinds::deployment, deployment);
  const auto replicas = stored["spec"]["replicas"].integer().value_or(1);
  if (simulated_) {
    for (const auto& pod : pods_of(stored)) cluster_.remove(kinds::pod, pod.key());
    pod_of(stored);
    const Json status{{"observedGeneration", stored.generation()},
                      {"replicas", replicas},
                      {"updatedReplicas", replicas},
                      {"readyReplicas", replicas},
                      {"availableReplicas", replicas}};
    cluster_.patch(kinds::deployment, deployment, {{"status", status}}, "status");
    return true;
  }
  for (const auto& pod : pods_of(stored)) {
    try {
      if (!pod["status"]["phase"].is("Running"))
        set_status(pod, "{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
    } catch (const Error& error) {
      if (!error.not_found()) throw;  // The rollout has just taken it away.
    }
  }
  const auto is_all = [&](const char* count) { return stored["status"][count].integer() == replicas; };
  return stored["status"]["observedGeneration"].integer() == stored.generation() &&
         std::ranges::all_of(std::array{"replicas", "updatedReplicas", "availableReplicas"}, is_all);
}

}  // namespace troupe::test
