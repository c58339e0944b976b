#include <troupe/actors/kuscia/jobs/kinds.hpp>

namespace troupe::detail {
template const Layout& layout_of<kuscia::KusciaJob>();
template const Layout& layout_of<kuscia::JobStatus>();
}  // namespace troupe::detail

namespace troupe::kuscia {
namespace {

constexpr int max_steps = 128;

}  // namespace

std::set<std::string> JobSpec::domains() const {
  std::set<std::string> all;
  for (const auto& step : tasks) {
    for (const auto& party : step.parties) all.insert(party.domain_ID);
  }
  return all;
}

bool KusciaJob::is_interconn() const {
  return metadata.annotations.contains(annotation::bfia_parties) ||
         metadata.annotations.contains(annotation::kuscia_parties) ||
         metadata.labels.contains(label::protocol_type);
}

void StepParty::schema(Schema<StepParty>& s) {
  s.field(&StepParty::domain_ID).required();
  s.field(&StepParty::resources)
      .describe("For the party as a whole: it is split over its containers and replicas.");
}

void Step::schema(Schema<Step>& s) {
  s.field(&Step::alias).required().describe("Its name within the job.");
  s.field(&Step::task_ID).describe("The name of its KusciaTask; generated if empty.");
  s.field(&Step::dependencies)
      .min_items(1)
      .max_items(max_steps)
      .describe("The aliases that must succeed first.");
  s.field(&Step::tolerable)
      .omit_zero()
      .defaults(false)
      .describe("The job can succeed though this step fails.");
  s.field(&Step::priority).omit_zero().describe("Of the steps that are ready, the highest starts first.");
  s.field(&Step::app_image).required();
  s.field(&Step::task_input_config).required();
  s.field(&Step::parties).required();
}

void JobSpec::schema(Schema<JobSpec>& s) {
  s.field(&JobSpec::initiator).required();
  s.field(&JobSpec::schedule_mode)
      .describe("After a failure, Strict stops at once, and BestEffort runs what it still can.")
      .defaults("Strict")
      .one_of({"Strict", "BestEffort"});
  s.field(&JobSpec::max_parallelism).defaults(1).minimum(1).maximum(max_steps);
  s.field(&JobSpec::tasks).required().min_items(1).max_items(max_steps);
}

void KusciaJob::schema(Schema<KusciaJob>& s) { s.field(&KusciaJob::spec).required(); }

void KusciaJob::crd(CrdOptions& c) {
  KusciaTask::crd(c);  // For the same columns.
  c.short_names = {"kj"};
}

Json job_crd() { return crd_for<KusciaJob>(); }

}  // namespace troupe::kuscia
