#pragma once

#include <troupe/actors/optimize/kinds/trial.hpp>

namespace troupe::optimize {

struct Optimization {
  std::string name;
  std::string value;

  static void schema(Schema<Optimization>& s);
};
TROUPE_FIELDS(Optimization, name, value)

struct Parameter {
  std::string name;
  std::optional<IntOrString> baseline;
  std::int32_t min = 0;
  std::int32_t max = 0;
  std::vector<std::string> values;

  /// Its only value, if it has only one.
  std::optional<IntOrString> constant() const;
  bool admits(const IntOrString& value) const;

  static void schema(Schema<Parameter>& s);
};
TROUPE_FIELDS(Parameter, name, baseline, min, max, values)

struct OrderConstraint {
  std::string lower_parameter;
  std::string upper_parameter;

  static void schema(Schema<OrderConstraint>& s);
};
TROUPE_FIELDS(OrderConstraint, lower_parameter, upper_parameter)

struct SumTerm {
  std::string name;
  Quantity weight;

  static void schema(Schema<SumTerm>& s);
};
TROUPE_FIELDS(SumTerm, name, weight)

struct SumConstraint {
  Quantity bound;
  bool is_upper_bound = false;
  std::vector<SumTerm> parameters;

  static void schema(Schema<SumConstraint>& s);
};
TROUPE_FIELDS(SumConstraint, bound, is_upper_bound, parameters)

struct Constraint {
  std::string name;
  std::optional<OrderConstraint> order;
  std::optional<SumConstraint> sum;
};
TROUPE_FIELDS(Constraint, name, order, sum)

struct MetricTarget {
  std::string api_version;
  std::string kind;
  std::string ns;
  std::string name;
  StringMap match_labels;
  std::vector<LabelRequirement> match_expressions;

  static void schema(Schema<MetricTarget>& s);
};
TROUPE_FIELDS(MetricTarget, api_version, kind, ns, name, match_labels, match_expressions)

struct Metric {
  std::string name;
  bool minimize = false;
  std::optional<bool> optimize;
  std::optional<Quantity> min;
  std::optional<Quantity> max;
  std::string type;
  std::string query;
  std::string error_query;
  std::string url;
  MetricTarget target;

  static void schema(Schema<Metric>& s);
};
TROUPE_FIELDS(Metric, name, minimize, optimize, min, max, type, query, error_query, url, target)

struct PatchGate {
  std::string condition_type;

  static void schema(Schema<PatchGate>& s);
};
TROUPE_FIELDS(PatchGate, condition_type)

struct PatchTemplate {
  std::string type;
  std::optional<ObjectReference> target_ref;
  std::string patch;
  std::optional<std::vector<PatchGate>> readiness_gates;

  static void schema(Schema<PatchTemplate>& s);
};
TROUPE_FIELDS(PatchTemplate, type, target_ref, patch, readiness_gates)

struct NamespaceSpec {
  std::vector<std::string> finalizers;
};
TROUPE_FIELDS(NamespaceSpec, finalizers)

struct NamespaceTemplate {
  Metadata metadata;
  NamespaceSpec spec;
};
TROUPE_FIELDS(NamespaceTemplate, metadata, spec)

struct TrialTemplate {
  Metadata metadata;
  TrialSpec spec;
};
TROUPE_FIELDS(TrialTemplate, metadata, spec)

struct ExperimentSpec {
  std::optional<std::int32_t> replicas;
  std::vector<Optimization> optimization;
  std::vector<Parameter> parameters;
  std::vector<Constraint> constraints;
  std::vector<Metric> metrics;
  std::vector<PatchTemplate> patches;
  std::optional<LabelSelector> namespace_selector;
  std::optional<NamespaceTemplate> namespace_template;
  std::optional<LabelSelector> selector;
  TrialTemplate trial_template;

  static void schema(Schema<ExperimentSpec>& s);
};
TROUPE_FIELDS(ExperimentSpec, replicas, optimization, parameters, constraints, metrics, patches,
              namespace_selector, namespace_template, selector, trial_template)

struct ExperimentStatus {
  // Optional for the same reason as a Trial's.
  std::optional<std::string> phase;
  std::optional<std::int32_t> active_trials;
  Conditions conditions;
};
TROUPE_FIELDS(ExperimentStatus, phase, active_trials, conditions)

struct Experiment {
  static inline const Kind kind{api_version, "Experiment"};
  Metadata metadata;
  ExperimentSpec spec;
  ExperimentStatus status;

  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(Experiment, metadata, spec, status)

}  // namespace troupe::optimize

extern template const troupe::detail::Layout& troupe::detail::layout_of<troupe::optimize::Experiment>();
