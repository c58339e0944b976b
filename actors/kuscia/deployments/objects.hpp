// The objects of one local party. All of it is pure.
#pragma once

#include <troupe/actors/kuscia/deployments/plan.hpp>

namespace troupe::kuscia {

/// The domains that may call the port, joined by commas; empty for all.
std::string access_to(const Plan& plan, const DeployedParty& own, const ContainerPort& port);
Json service_for(const KusciaDeployment& kd, const Plan& plan, const DeployedParty& own,
                 const ContainerPort& port);
Json config_map_for(const KusciaDeployment& kd, const DeployedParty& own);
/// `own` is one of `plan`. Throws Error if a metric probe names an unknown port.
Json deployment_for(const KusciaDeployment& kd, const Plan& plan, const DeployedParty& own);

/// The live Deployment with the few fields that follow the spec set anew. The pod template is never rebuilt:
/// the original's cannot be reproduced, and any difference would restart the pods.
Json updated_deployment(Json live, const KusciaDeployment& kd, const DeployedParty& own);

/// Whether an object that an earlier KusciaDeployment of this name left still serves, as after a restore.
/// A ConfigMap has no ports to tell by, so it goes by its party's Deployment.
bool has_planned_ports(const Object& service_or_deployment, const DeployedParty& own);

}  // namespace troupe::kuscia
