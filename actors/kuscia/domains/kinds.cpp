#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

void AuthCenter::schema(Schema<AuthCenter>& s) {
  s.describe("Asks for a route from this domain to the one that runs the controllers. Read once.");
  s.field(&AuthCenter::authentication_type).required().one_of({"Token", "MTLS", "None"});
  s.field(&AuthCenter::token_gen_method).one_of({"RSA-GEN", "RAND-GEN", "UID-RSA-GEN"});
}

void DomainSpec::schema(Schema<DomainSpec>& s) {
  s.field(&DomainSpec::role).describe("Empty, or partner for a domain that another control plane runs.");
  s.field(&DomainSpec::cert).describe("Base64 of a PEM certificate with an RSA key.");
  s.field(&DomainSpec::master).describe("The domain whose control plane runs a partner.");
  s.field(&DomainSpec::inter_conn_protocols).describe("kuscia or bfia. Only the first counts.");
}

void DomainQuota::schema(Schema<DomainQuota>& s) {
  s.field(&DomainQuota::pod_max_count).describe("The most pods in a local domain's namespace.").minimum(0);
}

void DomainNode::schema(Schema<DomainNode>& s) {
  s.field(&DomainNode::name).required();
  s.field(&DomainNode::status).required();
  s.field(&DomainNode::version).required();
}

void DeployToken::schema(Schema<DeployToken>& s) {
  s.describe("Lets one node enrol in the domain.");
  s.field(&DeployToken::token).required();
  s.field(&DeployToken::state).required().describe("used or unused.");
}

void Domain::schema(Schema<Domain>& s) { s.field(&Domain::spec).required(); }

void Domain::crd(CrdOptions& c) { c.scope = CrdOptions::Scope::cluster; }

}  // namespace troupe::kuscia
