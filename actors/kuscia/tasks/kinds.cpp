#include <troupe/actors/kuscia/tasks/kinds.hpp>

namespace troupe::detail {
template const Layout& layout_of<kuscia::KusciaTask>();
template const Layout& layout_of<kuscia::TaskStatus>();
}  // namespace troupe::detail

namespace troupe::kuscia {

std::vector<TaskParty> TaskSpec::distinct_parties() const {
  std::vector<TaskParty> distinct;
  std::map<Party, std::size_t> places;
  for (const auto& each : parties) {
    const auto [place, is_new] = places.try_emplace(each.party(), distinct.size());
    (is_new ? distinct.emplace_back() : distinct[place->second]) = each;
  }
  return distinct;
}

PartyProgress& TaskStatus::entry_of(const Party& party) {
  const auto found = std::ranges::find_if(party_task_status, [&](const PartyProgress& entry) {
    return entry.domain_ID == party.domain && entry.role == party.role;
  });
  if (found != party_task_status.end()) return *found;
  return party_task_status.emplace_back(party.domain, party.role, phase::pending);
}

void ScheduleConfig::schema(Schema<ScheduleConfig>& s) {
  s.field(&ScheduleConfig::min_reserved_members)
      .omit_zero()
      .minimum(1)
      .describe("How many parties must start, and succeed; by default all.");
  s.field(&ScheduleConfig::resource_reserved_seconds)
      .omit_zero()
      .describe("How long a party keeps room while it waits for the others; by default 30.");
  s.field(&ScheduleConfig::lifecycle_seconds)
      .omit_zero()
      .describe("How long the task may wait to be scheduled; by default 300.");
  s.field(&ScheduleConfig::retry_interval_seconds)
      .omit_zero()
      .describe("The wait after a failed reservation; by default 30.");
}

void BandwidthLimit::schema(Schema<BandwidthLimit>& s) {
  s.field(&BandwidthLimit::destination_ID).required();
  s.field(&BandwidthLimit::limit_KBps).required();
}

void TaskParty::schema(Schema<TaskParty>& s) {
  s.field(&TaskParty::domain_ID).required();
  s.field(&TaskParty::app_image_ref).required();
  s.field(&TaskParty::min_reserved_pods)
      .omit_zero()
      .describe("How many of its pods must start, and succeed; by default all.");
  s.field(&TaskParty::template_).describe("Laid over the AppImage's template.");
}

void TaskSpec::schema(Schema<TaskSpec>& s) {
  s.field(&TaskSpec::initiator).required();
  s.field(&TaskSpec::task_input_config).required().describe("Handed to the application as it is.");
  s.field(&TaskSpec::parties).required();
}

void PartyProgress::schema(Schema<PartyProgress>& s) { s.field(&PartyProgress::domain_ID).required(); }

void TaskPorts::schema(Schema<TaskPorts>& s) { s.field(&TaskPorts::domain_ID).required(); }

void PodReport::schema(Schema<PodReport>& s) {
  s.field(&PodReport::ns).rename("namespace").required();
  s.field(&PodReport::pod_name).required();
  s.field(&PodReport::pod_phase).required();
}

void ServiceReport::schema(Schema<ServiceReport>& s) {
  s.field(&ServiceReport::ns).rename("namespace").required();
  s.field(&ServiceReport::service_name).required();
  s.field(&ServiceReport::port_number).omit_zero();
}

void KusciaTask::schema(Schema<KusciaTask>& s) { s.field(&KusciaTask::spec).required(); }

void KusciaTask::crd(CrdOptions& c) {
  c.short_names = {"kt"};
  c.columns = time_columns({"StartTime", "CompletionTime", "LastReconcileTime"});
  c.columns.push_back(phase_column());
}

Json task_crd() { return crd_for<KusciaTask>(); }

}  // namespace troupe::kuscia
