#include <troupe/actors/kuscia/deployments/kinds.hpp>

namespace troupe::kuscia {

void DeploymentOverrides::schema(Schema<DeploymentOverrides>& s) {
  s.field(&DeploymentOverrides::spec)
      .describe("Only affinity, and the resources of containers by name, are used.");
}

void DeploymentParty::schema(Schema<DeploymentParty>& s) {
  s.field(&DeploymentParty::domain_ID).required();
  s.field(&DeploymentParty::app_image_ref).required();
  s.field(&DeploymentParty::role).describe("Picks one of the AppImage's templates.");
  s.field(&DeploymentParty::service_name_prefix)
      .describe("Replaces the Deployment's name in those of its Services.");
}

void KusciaDeploymentSpec::schema(Schema<KusciaDeploymentSpec>& s) {
  s.field(&KusciaDeploymentSpec::initiator).required().describe("The domain of one of the parties.");
  s.field(&KusciaDeploymentSpec::input_config)
      .required()
      .describe("Given to every container as INPUT_CONFIG.");
  s.field(&KusciaDeploymentSpec::parties).required();
}

void PartyDeploymentStatus::schema(Schema<PartyDeploymentStatus>& s) {
  using Status = PartyDeploymentStatus;
  for (const auto count : {&Status::replicas, &Status::updated_replicas, &Status::available_replicas,
                           &Status::unavailable_replicas})
    s.field(count).required();
}

void KusciaDeploymentStatus::schema(Schema<KusciaDeploymentStatus>& s) {
  s.field(&KusciaDeploymentStatus::phase).describe("Progressing, PartialAvailable, Available or Failed.");
  s.field(&KusciaDeploymentStatus::total_parties).required();
  s.field(&KusciaDeploymentStatus::available_parties).required();
}

void KusciaDeployment::schema(Schema<KusciaDeployment>& s) { s.field(&KusciaDeployment::spec).required(); }

void KusciaDeployment::crd(CrdOptions& c) {
  c.short_names = {"kd"};
  c.columns = {{.name = "TotalParties", .type = "integer", .json_path = ".status.totalParties"},
               {.name = "AvailableParties", .type = "integer", .json_path = ".status.availableParties"},
               {.name = "Phase", .json_path = ".status.phase"},
               {.name = "Age", .type = "date", .json_path = ".metadata.creationTimestamp"}};
}

}  // namespace troupe::kuscia
