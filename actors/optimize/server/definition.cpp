#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/numbers.hpp>
#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/search/search.hpp>
#include <troupe/actors/optimize/server/definition.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::optimize {
namespace {

template <class Number>
std::optional<Number> whole_setting(const Experiment& experiment, std::string_view name, Number least) {
  const auto& settings = experiment.spec.optimization;
  const auto setting = std::ranges::find(settings, name, &Optimization::name);
  if (setting == settings.end()) return std::nullopt;
  const auto number = parse_number<Number>(trim(setting->value));
  if (!number || *number < least) {
    throw Error(fmt::format("{} is {:?}, but must be a whole number from {} to {}", name, setting->value,
                            least, std::numeric_limits<Number>::max()));
  }
  return number;
}

std::ptrdiff_t count_variables(const Experiment& experiment) {
  return std::ranges::count_if(experiment.spec.parameters,
                               [](const Parameter& parameter) { return !parameter.constant(); });
}

void check_labels(const Experiment& experiment) {
  for (const std::string name : {"application", "scenario", "objective"}) {
    const auto label = experiment.metadata.labels.find("stormforge.io/" + name);
    if (label != experiment.metadata.labels.end() && !is_dns_label(label->second))
      throw Error(fmt::format("invalid label value for {:?}: {:?} is not a DNS label", name, label->second));
  }
}

/// An experiment that cannot find its own trials would start one after another.
void check_selectors(const Experiment& experiment) {
  if (!is_label_value(experiment.metadata.name))
    throw Error("the name is over 63 characters, so no trial can be labelled with it");
  auto labels = experiment.spec.trial_template.metadata.labels;
  labels[labels::experiment] = experiment.metadata.name;
  if (!trial_selector(experiment).matches(labels))
    throw Error("spec.selector does not match the labels of trialTemplate");
  if (experiment.spec.namespace_selector) experiment.spec.namespace_selector->compiled();
}

void check_baseline(const Experiment& experiment) {
  for (const auto& parameter : experiment.spec.parameters) {
    const bool is_fixed_number = parameter.values.empty() && parameter.constant();
    if (parameter.baseline && !is_fixed_number && !parameter.admits(*parameter.baseline))
      throw Error(fmt::format("baseline out of range for parameter '{}'", parameter.name));
  }
  const auto baseline = baseline_of(experiment);
  if (baseline.empty()) return;
  if (std::ssize(baseline) != count_variables(experiment))
    throw Error("baseline must be specified on all or none of the parameters");
  try {
    search::check_point(problem_of(experiment), baseline);
  } catch (const Error& error) {
    throw error.during("the baseline");
  }
}

}  // namespace

search::Problem problem_of(const Experiment& experiment) {
  search::Problem problem;
  for (const auto& parameter : experiment.spec.parameters)
    problem.parameters.push_back({parameter.name, parameter.min, parameter.max, parameter.values});
  for (const auto& [name, order, sum] : experiment.spec.constraints) {
    if (order)
      problem.constraints.push_back(
          search::Constraint::order(name, order->lower_parameter, order->upper_parameter));
    if (!sum) continue;
    search::Constraint linear{
        .name = name, .bound = sum->bound.milli_value(), .is_upper_bound = sum->is_upper_bound};
    for (const auto& term : sum->parameters) {
      if (term.weight != Quantity()) linear.terms.push_back({term.name, term.weight.milli_value()});
    }
    problem.constraints.push_back(std::move(linear));
  }
  for (const auto& metric : experiment.spec.metrics) {
    problem.metrics.push_back({metric.name, metric.minimize, metric.optimize.value_or(true),
                               metric.min.transform(as_double), metric.max.transform(as_double)});
  }
  return problem;
}

search::Point baseline_of(const Experiment& experiment) {
  search::Point point;
  for (const auto& parameter : experiment.spec.parameters) {
    if (parameter.baseline && !parameter.constant()) point[parameter.name] = *parameter.baseline;
  }
  return point;
}

std::int32_t budget_of(const Experiment& experiment) {
  const auto by_default = std::clamp<std::ptrdiff_t>(20 * count_variables(experiment), 1, 400);
  return whole_setting<std::int32_t>(experiment, budget_setting, 1)
      .value_or(static_cast<std::int32_t>(by_default));
}

std::optional<std::uint32_t> seed_of(const Experiment& experiment) {
  return whole_setting<std::uint32_t>(experiment, "randomSeed", 0);
}

void check_definition(const Experiment& experiment) {
  check_labels(experiment);
  check_selectors(experiment);
  problem_of(experiment);
  check_baseline(experiment);
}

}  // namespace troupe::optimize
