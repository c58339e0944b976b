// A KusciaDeployment's status, from its parties'. All of it is pure.
#pragma once

#include <troupe/actors/kuscia/deployments/plan.hpp>

namespace troupe::kuscia {

inline constexpr const char* progressing = "Progressing";

struct Trouble {
  std::string reason;
  std::string message;
};

PartyDeploymentStatus party_status(const Object& deployment, const std::string& role);

/// Why a party has no pod available; empty while its pods are starting as they should.
Trouble trouble_with_pods(const DeployedParty& own, const std::vector<Object>& pods);

/// Drops the entries of parties that the plan no longer has.
void drop_former_parties(KusciaDeploymentStatus& status, const Plan& plan);

/// Sets the counts and the phase from the entries. `failure` is this pass's, and `waiting` that of a local
/// party that is progressing.
void sum_up(KusciaDeploymentStatus& status, std::size_t parties, const std::optional<Trouble>& failure,
            const std::optional<Trouble>& waiting);

}  // namespace troupe::kuscia
