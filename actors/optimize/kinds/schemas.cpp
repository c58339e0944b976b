#include <troupe/actors/optimize/kinds/experiment.hpp>
#include <troupe/actors/optimize/optimize.hpp>

template const troupe::detail::Layout& troupe::detail::layout_of<troupe::optimize::Trial>();
template const troupe::detail::Layout& troupe::detail::layout_of<troupe::optimize::Experiment>();

namespace troupe::optimize {
namespace {

void require_object(Rules<Json> rules) { rules.keyword("type", R"("object")"); }

/// The server then refuses a number that could not be read.
void limit_to_int32(Rules<IntOrString> rules) {
  rules.minimum(std::numeric_limits<std::int32_t>::min()).maximum(std::numeric_limits<std::int32_t>::max());
}

/// Spec, status and metadata change in one write.
Json without_status_subresource(Json crd) {
  for (auto& version : crd["spec"]["versions"]) version.erase("subresources");
  return crd;
}

}  // namespace

void ObjectReference::schema(Schema<ObjectReference>& s) {
  s.preserve_unknown_fields();
  s.field(&ObjectReference::ns).rename("namespace");
}

void LabelRequirement::schema(Schema<LabelRequirement>& s) {
  s.field(&LabelRequirement::key).required();
  s.field(&LabelRequirement::operator_).required();
}

void ProbedCondition::schema(Schema<ProbedCondition>& s) {
  s.field(&ProbedCondition::type).required();
  s.field(&ProbedCondition::status).required();
}

void Assignment::schema(Schema<Assignment>& s) {
  s.field(&Assignment::name).required();
  limit_to_int32(s.field(&Assignment::value).required());
}

void MetricValue::schema(Schema<MetricValue>& s) {
  s.field(&MetricValue::name).required();
  s.field(&MetricValue::value).required().describe("Empty until it is collected.");
  s.field(&MetricValue::attempts_remaining).omit_zero();
}

void HelmValue::schema(Schema<HelmValue>& s) {
  s.field(&HelmValue::name).required();
  limit_to_int32(s.field(&HelmValue::value).describe("A template."));
}

void SetupTask::schema(Schema<SetupTask>& s) {
  s.field(&SetupTask::name).required();
  s.field(&SetupTask::command).describe("Used only together with `image`.");
  s.field(&SetupTask::skip_create).omit_zero();
  s.field(&SetupTask::skip_delete).omit_zero();
  require_object(s.field(&SetupTask::volume_mounts).items());
  require_object(s.field(&SetupTask::env).items());
}

void JobTemplate::schema(Schema<JobTemplate>& s) {
  require_object(s.field(&JobTemplate::spec).describe("A Job's spec."));
}

void TrialSpec::schema(Schema<TrialSpec>& s) {
  s.field(&TrialSpec::selector).describe("Finds the trial's Job, if not by the trial's own labels.");
  s.field(&TrialSpec::job_template).describe("The load to run. Without containers, the Job sleeps.");
  s.field(&TrialSpec::initial_delay_seconds).omit_zero().describe("The wait between readiness and the Job.");
  s.field(&TrialSpec::start_time_offset).describe("A warm-up that is left out of the measured time.");
  s.field(&TrialSpec::approximate_runtime).describe("How long the default Job sleeps; 2m if unset.");
  s.field(&TrialSpec::readiness_gates).describe("What must hold before the Job starts.");
  s.field(&TrialSpec::values).describe("The measurements, written by the controller.");
  s.field(&TrialSpec::setup_tasks).describe("Containers that run before the patches, and after the trial.");
  require_object(s.field(&TrialSpec::setup_volumes).items());
  require_object(s.field(&TrialSpec::setup_default_rules).items());
}

void PatchOperation::schema(Schema<PatchOperation>& s) {
  s.field(&PatchOperation::target_ref).required();
  s.field(&PatchOperation::patch_type).required();
  s.field(&PatchOperation::data).required();
  s.field(&PatchOperation::attempts_remaining).omit_zero();
}

void ReadinessCheck::schema(Schema<ReadinessCheck>& s) {
  s.field(&ReadinessCheck::target_ref).required();
  s.field(&ReadinessCheck::initial_delay_seconds).omit_zero();
  s.field(&ReadinessCheck::period_seconds).omit_zero();
  s.field(&ReadinessCheck::attempts_remaining).omit_zero();
}

void Trial::crd(CrdOptions& c) {
  c.columns = {{.name = "Status", .json_path = ".status.phase"},
               {.name = "Assignments", .json_path = ".status.assignments"},
               {.name = "Values", .json_path = ".status.values"}};
}

void Optimization::schema(Schema<Optimization>& s) {
  s.field(&Optimization::name).required();
  s.field(&Optimization::value).required();
}

void Parameter::schema(Schema<Parameter>& s) {
  s.field(&Parameter::name).required();
  limit_to_int32(s.field(&Parameter::baseline).describe("Its value today, which is tried first."));
  s.field(&Parameter::min).omit_zero();
  s.field(&Parameter::max).omit_zero();
  s.field(&Parameter::values).describe("Unordered choices, in place of `min` and `max`.");
}

void OrderConstraint::schema(Schema<OrderConstraint>& s) {
  s.field(&OrderConstraint::lower_parameter).required();
  s.field(&OrderConstraint::upper_parameter).required();
}

void SumTerm::schema(Schema<SumTerm>& s) {
  s.field(&SumTerm::name).required();
  s.field(&SumTerm::weight).required();
}

void SumConstraint::schema(Schema<SumConstraint>& s) {
  s.field(&SumConstraint::bound).required();
  s.field(&SumConstraint::is_upper_bound).omit_zero();
  s.field(&SumConstraint::parameters).required();
}

void MetricTarget::schema(Schema<MetricTarget>& s) { s.field(&MetricTarget::ns).rename("namespace"); }

void Metric::schema(Schema<Metric>& s) {
  s.field(&Metric::name).required();
  s.field(&Metric::minimize).omit_zero();
  s.field(&Metric::optimize).describe("If false, the metric is only recorded and held to its bounds.");
  s.field(&Metric::type).describe("kubernetes (the default), prometheus, jsonpath, datadog or newrelic.");
  s.field(&Metric::query).required().describe("A template.");
  s.field(&Metric::target).describe("What the query of a kubernetes metric sees as .Target.");
}

void PatchGate::schema(Schema<PatchGate>& s) { s.field(&PatchGate::condition_type).required(); }

void PatchTemplate::schema(Schema<PatchTemplate>& s) {
  s.field(&PatchTemplate::type).describe("strategic (the default), merge or json.");
  s.field(&PatchTemplate::patch).required().describe("A template that gives YAML or JSON.");
  s.field(&PatchTemplate::readiness_gates)
      .describe("If absent, the target's rollout is awaited. If empty, nothing is.");
}

void ExperimentSpec::schema(Schema<ExperimentSpec>& s) {
  s.field(&ExperimentSpec::replicas).describe("Trials at once, each in its own namespace; 1 if unset.");
  s.field(&ExperimentSpec::optimization).describe("The optimiser's settings, such as experimentBudget.");
  s.field(&ExperimentSpec::parameters).required();
  s.field(&ExperimentSpec::metrics).required();
  s.field(&ExperimentSpec::namespace_selector).describe("The namespaces in which trials may run.");
  s.field(&ExperimentSpec::namespace_template).describe("A namespace to create when none is free.");
  s.field(&ExperimentSpec::selector).describe("Finds its trials, if not by stormforge.io/experiment.");
}

void Experiment::crd(CrdOptions& c) {
  c.short_names = {"exp"};
  c.columns = {{.name = "Status", .json_path = ".status.phase"}};
}

std::vector<Json> crds() {
  return {without_status_subresource(crd_for<Experiment>()), without_status_subresource(crd_for<Trial>())};
}

}  // namespace troupe::optimize
