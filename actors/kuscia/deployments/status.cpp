#include <fmt/format.h>

#include <troupe/actors/kuscia/deployments/status.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* available = "Available";
constexpr const char* partly_available = "PartialAvailable";

std::int64_t count_in_phase(const KusciaDeploymentStatus& status, std::string_view phase) {
  std::int64_t count = 0;
  for (const auto& [domain, deployments] : status.party_deployment_statuses) {
    for (const auto& [name, entry] : deployments) count += entry.phase == phase ? 1 : 0;
  }
  return count;
}

/// The state of the first container that has ended or is stuck; absent if there is none.
JsonView first_bad_state(const std::vector<Object>& pods) {
  for (const auto& pod : pods) {
    for (const auto container : pod["status"]["containerStatuses"].elements()) {
      const auto state = container["state"];
      if (state["terminated"]) return state["terminated"];
      const auto reason = state["waiting"]["reason"];
      if (!reason.empty() && !reason.is("PodInitializing") && !reason.is("ContainerCreating"))
        return state["waiting"];
    }
  }
  return {};
}

}  // namespace

PartyDeploymentStatus party_status(const Object& deployment, const std::string& role) {
  auto entry =
      deployment["status"] ? decode<PartyDeploymentStatus>(deployment["status"]) : PartyDeploymentStatus();
  entry.role = role;
  entry.creation_timestamp = decode<Metadata>(deployment.metadata()).creation_timestamp;
  entry.phase = entry.available_replicas >= entry.replicas ? available : partly_available;
  if (entry.available_replicas <= 0) entry.phase = progressing;
  return entry;
}

Trouble trouble_with_pods(const DeployedParty& own, const std::vector<Object>& pods) {
  const auto state = first_bad_state(pods);
  Trouble trouble{state["reason"].string(), state["message"].string()};
  if (pods.empty()) trouble.reason = trouble.message = fmt::format("kd's pods: {} not found", own.name);
  if (!trouble.reason.empty())
    trouble.reason = fmt::format("domainID: {}, reason: {}", own.domain(), trouble.reason);
  return trouble;
}

void drop_former_parties(KusciaDeploymentStatus& status, const Plan& plan) {
  for (auto& [domain, deployments] : status.party_deployment_statuses) {
    std::erase_if(deployments, [&](const auto& entry) {
      return std::ranges::none_of(plan, [&](const DeployedParty& each) {
        return each.domain() == domain && (!each.local || each.name == entry.first);
      });
    });
  }
  std::erase_if(status.party_deployment_statuses, [](const auto& entry) { return entry.second.empty(); });
}

void sum_up(KusciaDeploymentStatus& status, std::size_t parties, const std::optional<Trouble>& failure,
            const std::optional<Trouble>& waiting) {
  const auto partly = count_in_phase(status, partly_available);
  status.total_parties = static_cast<std::int64_t>(parties);
  status.available_parties = count_in_phase(status, available) + partly;
  auto shown = waiting;
  if (failure) {
    status.phase = "Failed";
    shown = failure;
  } else if (count_in_phase(status, progressing) > 0) {
    status.phase = progressing;
  } else if (status.available_parties >= status.total_parties) {
    status.phase = partly > 0 ? partly_available : available;
    shown = Trouble();
  }
  // Otherwise it waits for a partner, whose interconn may have written the phase and the reason.
  if (!shown) return;
  status.reason = shown->reason;
  status.message = shown->message;
}

}  // namespace troupe::kuscia
