#include <array>

#include <fmt/format.h>

#include <troupe/actors/kuscia/tasks/reports.hpp>
#include <troupe/k8s/objects/status_condition.hpp>

namespace troupe::kuscia {
namespace {

constexpr int pull_restarts = 3;
constexpr std::array hopeless_reasons{
    "CrashLoopBackOff",     "ImageInspectError", "ErrImageNeverPull",
    "RegistryUnavailable",  "InvalidImageName",  "CreateContainerConfigError",
    "CreateContainerError", "PreStartHookError", "PostStartHookError"};

std::string phase_of(const Object& pod) {
  const auto stated = pod["status"]["phase"];
  return stated.empty() ? phase::pending : stated.string();
}

void keep_first(std::string& text, JsonView candidate) {
  if (text.empty()) text = candidate.string();
}

void note_terminations(PodReport& report, JsonView containers) {
  for (const auto container : containers.elements()) {
    const auto current = container["state"]["terminated"];
    const auto ended = current ? current : container["lastState"]["terminated"];
    keep_first(report.reason, ended["reason"]);
    if (ended["message"].empty()) continue;
    report.termination_log =
        fmt::format("container[{}] {}terminated state reason {:?}, message: {:?}", container["name"].string(),
                    current ? "" : "last ", ended["reason"].string(), ended["message"].string());
    return;
  }
}

void note_waits(PodReport& report, JsonView containers) {
  for (const auto container : containers.elements()) {
    const auto waiting = container["state"]["waiting"];
    keep_first(report.reason, waiting["reason"]);
    if (!report.message.empty() || waiting["message"].empty()) continue;
    report.message =
        fmt::format("container[{}] waiting state reason: {:?}, message: {:?}", container["name"].string(),
                    waiting["reason"].string(), waiting["message"].string());
  }
}

}  // namespace

PodReport refreshed(PodReport report, const Object& pod) {
  if (is_finished(report.pod_phase)) return report;
  if (!pod) {
    report.pod_phase = phase::failed;
    report.reason = pod_missing;
    report.message = "Does not find the pod";
    return report;
  }
  const auto status = pod["status"];
  report.pod_phase = phase_of(pod);
  report.node_name = pod["spec"]["nodeName"].string();
  report.create_time = time_in(pod.metadata()["creationTimestamp"]);
  report.start_time = time_in(status["startTime"]);
  if (const auto ready = status_condition(status, "Ready", "True"))
    report.ready_time = time_in(ready["lastTransitionTime"]);

  const auto unscheduled = status_condition(status, "PodScheduled", "False");
  report.reason = status["reason"].string();
  report.message = status["message"].string();
  note_terminations(report, status["containerStatuses"]);
  keep_first(report.reason, unscheduled["reason"]);
  keep_first(report.message, unscheduled["message"]);
  note_waits(report, status["containerStatuses"]);
  return report;
}

ServiceReport refreshed(ServiceReport report, const Object& service) {
  report.reason = service ? "" : service_missing;
  report.message = service ? "" : "Does not find the service";
  if (!service) return report;
  report.create_time = time_in(service.metadata()["creationTimestamp"]);
  if (const auto ready = time_in(service.metadata()["annotations"]["kuscia.secretflow/ready-time"]))
    report.ready_time = ready;
  return report;
}

PodVerdict judge_pod(const Object& pod, std::chrono::seconds patience, Time now) {
  if (!pod) return {phase::failed};
  PodVerdict verdict{phase_of(pod)};
  if (verdict.phase == phase::succeeded) return verdict;
  if (verdict.phase != phase::pending && verdict.phase != phase::running) return {phase::failed};
  const auto status = pod["status"];
  if (!status_condition(status, "ContainersReady", "False")) return verdict;

  for (const auto container : status["containerStatuses"].elements()) {
    const auto reason = container["state"]["waiting"]["reason"].string();
    if (std::ranges::count(hopeless_reasons, reason) > 0) return {phase::failed};
    if (reason != "ErrImagePull" && reason != "ImagePullBackOff") continue;
    verdict.patience_ends = time_in(pod.metadata()["creationTimestamp"]).value_or(now) + patience;
    if (container["restartCount"].integer() > pull_restarts || now >= *verdict.patience_ends)
      return {phase::failed};
  }
  return verdict;
}

}  // namespace troupe::kuscia
