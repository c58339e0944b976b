// From a KusciaDeployment's spec to what each party runs. All of it is pure.
#pragma once

#include <troupe/actors/kuscia/common/rendering.hpp>
#include <troupe/actors/kuscia/deployments/kinds.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

namespace label {
inline constexpr const char* kd_name = "kuscia.secretflow/kd-name";
inline constexpr const char* kd_uid = "kuscia.secretflow/kd-uid";
inline constexpr const char* owner_namespace = "kuscia.secretflow/owner_namespace";
inline constexpr const char* deployment_name = "kuscia.secretflow/deployment-name";
}  // namespace label

/// Throws Error.
void validate(const KusciaDeploymentSpec& spec);

/// The parties' Domains, by name.
using PartyDomains = std::map<std::string, Domain>;

/// What tells interconn whom to involve.
StringMap interconn_annotations(const KusciaDeploymentSpec& spec, const PartyDomains& domains);

inline bool is_local(const Domain& domain) { return domain.spec.role.empty(); }
std::string deployment_name(const std::string& kd_name, const DeploymentParty& party);

struct DeployedParty {
  DeploymentParty party;
  bool local = false;
  /// Of its Deployment.
  std::string name;
  Image image;
  StringMap config_templates;
  /// The AppImage's, with the party's overrides.
  DeployTemplate chosen;
  /// By name. A local party's have their allocated numbers once PortBook::fill_in() has run.
  std::vector<ContainerPort> ports;

  const std::string& domain() const { return party.domain_ID; }
  std::string config_map_name() const { return name + "-configtemplate"; }
  std::string service_name(const ContainerPort& port) const;
};
using Plan = std::vector<DeployedParty>;

/// Throws Error if no template fits, or a port's name repeats.
DeployedParty plan_party(const std::string& kd_name, const DeploymentParty& party, const Domain& domain,
                         const AppImageSpec& image);

/// Whether `$(NAME)` in the spec could make a node put a Secret's value in the party's variables.
bool may_expand_secret(const KusciaDeploymentSpec& spec, const DeployedParty& own);

struct SavedPorts {
  std::string domain_ID;
  std::string role;
  std::map<std::string, std::int32_t> named_port;
};
TROUPE_FIELDS(SavedPorts, domain_ID, role, named_port)

/// The numbers that have been allocated, as saved in an annotation. None is ever changed.
class PortBook {
 public:
  /// Throws Error if the annotation cannot be read.
  explicit PortBook(std::string_view annotation);

  std::vector<std::string> missing(const DeployedParty& plan) const;
  /// `numbers` are for missing(plan).
  void record(const DeployedParty& plan, const std::vector<std::int32_t>& numbers);
  void fill_in(DeployedParty& plan) const;
  /// Frees the numbers of parties that the plan no longer has.
  void keep_only(const Plan& plan);

  bool changed() const { return changed_; }
  /// The plan's parties, in its order.
  std::string annotation(const Plan& plan) const;

 private:
  std::map<Party, SavedPorts> saved_;
  bool changed_ = false;
};

}  // namespace troupe::kuscia
