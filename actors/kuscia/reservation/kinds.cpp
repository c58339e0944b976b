#include <troupe/actors/kuscia/reservation/kinds.hpp>

namespace troupe::detail {
template const Layout& layout_of<kuscia::TaskResourceGroup>();
template const Layout& layout_of<kuscia::GroupStatus>();
template const Layout& layout_of<kuscia::TaskResource>();
template const Layout& layout_of<kuscia::TaskResourceStatus>();
}  // namespace troupe::detail

namespace troupe::kuscia {
namespace {

std::chrono::seconds bounded(std::int64_t seconds) {
  // Longer ones would overflow a timer.
  return std::min<std::chrono::seconds>(std::chrono::seconds(seconds), std::chrono::years(100));
}

std::vector<PrinterColumn> columns(std::string name, std::string path) {
  auto all = time_columns({"StartTime", "CompletionTime", "LastTransitionTime"});
  all.insert(all.begin(),
             {{.name = std::move(name), .type = "integer", .json_path = std::move(path)}, phase_column()});
  return all;
}

}  // namespace

std::chrono::seconds GroupSpec::lifecycle() const {
  return bounded(positive_or(lifecycle_seconds, default_lifecycle_seconds));
}

std::chrono::seconds GroupSpec::retry_interval() const {
  return bounded(positive_or(retry_interval_seconds, default_retry_seconds));
}

void MemberPod::schema(Schema<MemberPod>& s) { s.field(&MemberPod::name).required(); }

void GroupMember::schema(Schema<GroupMember>& s) {
  s.field(&GroupMember::domain_ID).required();
  s.field(&GroupMember::min_reserved_pods).omit_zero();
}

void GroupSpec::schema(Schema<GroupSpec>& s) {
  s.field(&GroupSpec::initiator).required();
  s.field(&GroupSpec::min_reserved_members)
      .required()
      .minimum(1)
      .describe("How many parties must have room.");
  s.field(&GroupSpec::resource_reserved_seconds).omit_zero();
  s.field(&GroupSpec::retry_interval_seconds).omit_zero();
  s.field(&GroupSpec::lifecycle_seconds).omit_zero();
  s.field(&GroupSpec::parties).describe("Those that this control plane runs.");
  s.field(&GroupSpec::out_of_controlled_parties).describe("Partners.");
}

void GroupStatus::schema(Schema<GroupStatus>& s) {
  s.field(&GroupStatus::phase).required();
  s.field(&GroupStatus::retry_count).omit_zero();
}

void TaskResourceGroup::schema(Schema<TaskResourceGroup>& s) { s.field(&TaskResourceGroup::spec).required(); }

void TaskResourceGroup::crd(CrdOptions& c) {
  c.scope = CrdOptions::Scope::cluster;
  c.short_names = {"trg"};
  c.columns = columns("MinReservedMembers", ".spec.minReservedMembers");
}

void ReservedPod::schema(Schema<ReservedPod>& s) { s.field(&ReservedPod::name).required(); }

void TaskResourceSpec::schema(Schema<TaskResourceSpec>& s) {
  s.field(&TaskResourceSpec::min_reserved_pods).required().minimum(1);
  s.field(&TaskResourceSpec::resource_reserved_seconds).omit_zero();
}

void TaskResourceStatus::schema(Schema<TaskResourceStatus>& s) {
  s.field(&TaskResourceStatus::phase).required();
}

void TaskResource::schema(Schema<TaskResource>& s) { s.field(&TaskResource::spec).required(); }

void TaskResource::crd(CrdOptions& c) {
  c.short_names = {"tr"};
  c.columns = columns("MinReservedPods", ".spec.minReservedPods");
}

std::vector<Json> reservation_crds() {
  auto resource = crd_for<TaskResource>();
  resource["spec"]["versions"][0].erase("subresources");
  return {crd_for<TaskResourceGroup>(), resource};
}

}  // namespace troupe::kuscia
