#include <troupe/actors/kuscia/data/kinds.hpp>

namespace troupe::kuscia {

void DataColumn::schema(Schema<DataColumn>& s) {
  s.field(&DataColumn::name).required();
  s.field(&DataColumn::type).required();
  s.field(&DataColumn::not_nullable).omit_zero();
}

void DataPartitions::schema(Schema<DataPartitions>& s) { s.field(&DataPartitions::type).required(); }

void DomainDataSpec::schema(Schema<DomainDataSpec>& s) {
  s.field(&DomainDataSpec::author).required().describe("The domain whose namespace holds the original.");
  s.field(&DomainDataSpec::name).required();
  s.field(&DomainDataSpec::type).required();
  s.field(&DomainDataSpec::data_source).required();
  s.field(&DomainDataSpec::relative_URI).required();
  s.field(&DomainDataSpec::vendor).describe("Who made it; grant on a grantee's copy.");
}

void DataCondition::schema(Schema<DataCondition>& s) {
  s.field(&DataCondition::status).required();
  s.field(&DataCondition::reason).required();
  s.field(&DataCondition::last_update_time).required();
}

void DomainDataStatus::schema(Schema<DomainDataStatus>& s) {
  s.field(&DomainDataStatus::phase).required().one_of({"Available", "Unavailable", "Unknown"});
  s.field(&DomainDataStatus::conditions).required();
}

void DomainData::schema(Schema<DomainData>& s) { s.field(&DomainData::spec).required(); }

void DomainData::crd(CrdOptions& c) {
  c.plural = "domaindatas";
  c.short_names = {"kdd"};
}

void GrantLimit::schema(Schema<GrantLimit>& s) {
  s.describe("Only expirationTime and useCount affect the grant's phase.");
  s.field(&GrantLimit::use_count).omit_zero();
  s.field(&GrantLimit::grant_mode).items().one_of({"normal", "metadata", "file"});
}

void GrantSpec::schema(Schema<GrantSpec>& s) {
  s.field(&GrantSpec::author).required().describe("The domain that grants.");
  s.field(&GrantSpec::domain_data_ID).required().describe("The name of the author's DomainData.");
  s.field(&GrantSpec::grant_domain).required().describe("The domain that may use it.");
  s.field(&GrantSpec::signature).describe("Base64 of the author's RSA signature of the rest of the spec.");
}

void GrantUse::schema(Schema<GrantUse>& s) {
  s.field(&GrantUse::use_time).rename("use_time").required();
  s.field(&GrantUse::grant_domain).rename("grant_domain").required();
}

void GrantStatus::schema(Schema<GrantStatus>& s) {
  s.field(&GrantStatus::phase).required().one_of({"Ready", "Unavailable", "Unknown"});
  s.field(&GrantStatus::message).required();
  s.field(&GrantStatus::use_records).rename("use_records");
}

void DomainDataGrant::schema(Schema<DomainDataGrant>& s) { s.field(&DomainDataGrant::spec).required(); }

void DomainDataGrant::crd(CrdOptions& c) { c.short_names = {"ddg"}; }

}  // namespace troupe::kuscia
