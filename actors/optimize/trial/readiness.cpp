#include <fmt/format.h>

#include <troupe/actors/optimize/trial/jobs.hpp>
#include <troupe/actors/optimize/trial/readiness.hpp>
#include <troupe/k8s/objects/status_condition.hpp>

namespace troupe::optimize {
namespace {

constexpr std::string_view status_field_prefix = "stormforge.io/status-";

Readiness not_yet(std::string detail) { return {Readiness::State::waiting, std::move(detail)}; }
Readiness hopeless(std::string detail) { return {Readiness::State::hopeless, std::move(detail)}; }
Readiness hopeless(std::string reason, std::string detail) {
  return {Readiness::State::hopeless, std::move(detail), std::move(reason)};
}

bool is_workload(const Object& object) {
  const auto kind = object.kind();
  return (kind.group() == "apps" || kind.group() == "extensions") &&
         (kind.name == "Deployment" || kind.name == "DaemonSet" || kind.name == "StatefulSet");
}

/// Kubernetes tracks no rollout of a DaemonSet or StatefulSet that is updated on delete.
bool rolls_out(const Object& workload) {
  return workload["kind"].is("Deployment") || workload["spec"]["updateStrategy"]["type"].is("RollingUpdate");
}

/// What the rollout waits for; empty when it is done.
std::string rollout_lag(const Object& workload) {
  const auto spec = workload["spec"];
  const auto status = workload["status"];
  const auto count = [&](std::string_view field) { return status[field].integer().value_or(0); };
  const auto lag = [&](std::string_view field, std::int64_t wanted, std::string_view what) {
    return count(field) < wanted ? fmt::format("{} of {} pods are {}", count(field), wanted, what) : "";
  };
  const auto replicas = spec["replicas"].integer().value_or(0);

  if (workload["kind"].is("DaemonSet")) {
    const auto updated = lag("updatedNumberScheduled", count("desiredNumberScheduled"), "updated");
    return updated.empty() ? lag("numberAvailable", count("desiredNumberScheduled"), "available") : updated;
  }
  if (workload["kind"].is("Deployment")) {
    if (auto updated = lag("updatedReplicas", replicas, "updated"); !updated.empty()) return updated;
    if (const auto old = count("replicas") - count("updatedReplicas"); old > 0)
      return fmt::format("{} old pods have yet to end", old);
    return lag("availableReplicas", count("updatedReplicas"), "available");
  }
  if (auto ready = lag("readyReplicas", replicas, "ready"); !ready.empty()) return ready;
  if (const auto rolling = spec["updateStrategy"]["rollingUpdate"])
    return lag("updatedReplicas", replicas - rolling["partition"].integer().value_or(0), "updated");
  return status["updateRevision"].string() == status["currentRevision"].string()
             ? ""
             : "some pods are at an old revision";
}

Readiness rollout_readiness(const Object& workload) {
  const auto name = fmt::format("{} {}", workload["kind"].raw_string(), workload.name());
  if (workload["status"]["observedGeneration"].integer().value_or(0) < workload.generation())
    return not_yet(fmt::format("Waiting for the change to {} to be observed", name));
  if (status_condition(workload["status"], "Progressing")["reason"].is("ProgressDeadlineExceeded"))
    return hopeless(name + " exceeded its progress deadline");
  const auto lag = rollout_lag(workload);
  return lag.empty() ? Readiness() : not_yet(fmt::format("Waiting for the rollout of {}: {}", name, lag));
}

Readiness condition_readiness(const Object& object, std::string_view type) {
  if (true_condition(object, type)) return {};
  const auto message = status_condition(object["status"], type)["message"].string();
  return not_yet(message.empty() ? fmt::format("{} is not {}", object.name(), type) : message);
}

Readiness pods_readiness(const std::vector<Object>& pods) {
  for (const auto& pod : pods) {
    if (!true_condition(pod, "Ready")) return condition_readiness(pod, "Ready");
  }
  return {};
}

Readiness field_readiness(const Object& object, std::string_view type) {
  const auto pair = type.substr(status_field_prefix.size());
  const auto dash = pair.find('-');
  if (dash == std::string_view::npos)
    return hopeless(fmt::format("invalid status field condition: {}", type));
  const auto field = pair.substr(0, dash);
  const auto wanted = pair.substr(dash + 1);
  const auto value = object["status"][field];
  if ((value.is_string() && equal_ignoring_case(value.string(), wanted)) ||
      ((value.boolean() || value.integer()) && equal_ignoring_case(value.text(), wanted))) {
    return {};
  }
  const auto message = object["status"]["message"].string();
  return not_yet(message.empty() ? fmt::format("status.{} of {} is not {}", field, object.name(), wanted)
                                 : message);
}

Readiness one_condition(const Object& object, const std::vector<Object>& pods, std::string_view type) {
  const bool has_rollout = is_workload(object) && rolls_out(object);
  if (type == "stormforge.io/always-true") return {};
  if (type == "stormforge.io/pod-ready") return pods_readiness(pods);
  if (type == app_ready_condition) return has_rollout ? rollout_readiness(object) : pods_readiness(pods);
  if (type == "stormforge.io/rollout-status") {
    if (!is_workload(object))
      return hopeless(fmt::format("a {} has no rollout status", object["kind"].raw_string()));
    return has_rollout ? rollout_readiness(object) : Readiness();
  }
  return type.starts_with(status_field_prefix) ? field_readiness(object, type)
                                               : condition_readiness(object, type);
}

/// A sign that waiting for this pod is pointless.
std::optional<Readiness> doom_of(const Object& pod) {
  if (const auto condition = unschedulable_condition(pod))
    return hopeless("Unschedulable", condition["message"].string());
  for (const auto* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const auto container : pod["status"][list].elements()) {
      if (container["ready"].boolean() == true) continue;
      const auto ended = container["state"]["terminated"];
      if (ended["reason"].is("Error") && pod["spec"]["restartPolicy"].is("Never"))
        return hopeless("Error", ended["message"].empty() ? "container error" : ended["message"].string());
      if (!container["lastState"]["terminated"]["reason"].is("OOMKilled")) continue;
      const auto waiting = container["state"]["waiting"];
      return hopeless("OOMKilled", waiting ? "OOMKilled: " + waiting["message"].string() : "OOMKilled");
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Selector> workload_selector(const Object& object) {
  if (!is_workload(object)) return std::nullopt;
  return Selector::from_label_selector(object["spec"]["selector"]);
}

Readiness judge_readiness(const Object& object, const std::vector<Object>& pods,
                          const std::vector<std::string>& condition_types) {
  for (const auto& type : condition_types) {
    auto readiness = one_condition(object, pods, type);
    if (readiness.state == Readiness::State::ready) continue;
    if (readiness.state == Readiness::State::hopeless) return readiness;
    for (const auto& pod : pods) {
      if (auto doom = doom_of(pod)) return *std::move(doom);
    }
    return readiness;
  }
  return {};
}

ReadinessCheck check_for(const TrialGate& gate, const std::string& ns) {
  const auto positive = [](std::optional<std::int32_t> given, std::int32_t otherwise) {
    return given.value_or(0) == 0 ? otherwise : std::max(*given, 1);
  };
  return {.target_ref = {.api_version = gate.api_version, .kind = gate.kind, .ns = ns, .name = gate.name},
          .selector = gate.selector,
          .condition_types = gate.condition_types,
          .initial_delay_seconds = gate.initial_delay_seconds.value_or(0),
          .period_seconds = positive(gate.period_seconds, 10),
          .attempts_remaining = positive(gate.failure_threshold, 3)};
}

}  // namespace troupe::optimize
