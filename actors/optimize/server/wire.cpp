#include <algorithm>
#include <set>

#include <troupe/actors/optimize/kinds/numbers.hpp>
#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/server/definition.hpp>
#include <troupe/actors/optimize/server/wire.hpp>
#include <troupe/base/error.hpp>

namespace troupe::optimize::wire {
namespace {

using Constants = std::map<std::string, double, std::less<>>;

double rounded(const Quantity& quantity) { return static_cast<double>(quantity.milli_value()) / 1000; }

Json parameter_body(const Parameter& parameter) {
  if (!parameter.values.empty())
    return {{"name", parameter.name}, {"type", "categorical"}, {"values", parameter.values}};
  return {{"name", parameter.name},
          {"type", "int"},
          {"bounds", {{"min", parameter.min}, {"max", parameter.max}}}};
}

Json metric_body(const Metric& metric) {
  Json body{{"name", metric.name}};
  if (metric.minimize) body["minimize"] = true;
  if (metric.optimize) body["optimize"] = *metric.optimize;
  return body;
}

/// Null if nothing in it varies.
Json sum_body(const SumConstraint& sum, const Constants& constants) {
  auto bound = rounded(sum.bound);
  Json terms;
  for (const auto& [name, weight] : sum.parameters) {
    if (const auto constant = constants.find(name); constant != constants.end()) {
      bound -= rounded(weight) * constant->second;
    } else if (weight != Quantity()) {
      terms.push_back({{"parameterName", name}, {"weight", rounded(weight)}});
    }
  }
  if (terms.is_null()) return nullptr;
  return {{"constraintType", "sum"},
          {"isUpperBound", sum.is_upper_bound},
          {"bound", bound},
          {"parameters", terms}};
}

Json order_body(const OrderConstraint& order, const Constants& constants) {
  const auto& [lower, upper] = order;
  if (constants.contains(lower) || constants.contains(upper))
    return sum_body({.is_upper_bound = true, .parameters = {{lower, Quantity(1)}, {upper, Quantity(-1)}}},
                    constants);
  return {{"constraintType", "order"}, {"lowerParameter", lower}, {"upperParameter", upper}};
}

std::set<std::string> names_in(JsonView list) {
  std::set<std::string> names;
  for (const auto entry : list.elements()) names.insert(entry["name"].string());
  return names;
}

}  // namespace

Json experiment_body(const Experiment& experiment) {
  constexpr std::string_view prefix = "stormforge.io/";
  const auto& spec = experiment.spec;
  Json body{{"parameters", Json::array()}, {"metrics", Json::array()}};
  for (const auto& [key, value] : experiment.metadata.labels)
    body["labels"][key.substr(key.starts_with(prefix) ? prefix.size() : 0)] = value;
  if (!spec.optimization.empty()) body["optimization"] = to_tree(spec.optimization);
  for (const auto& metric : spec.metrics) body["metrics"].push_back(metric_body(metric));

  Constants constants;
  for (const auto& parameter : spec.parameters) {
    if (!parameter.constant()) {
      body["parameters"].push_back(parameter_body(parameter));
    } else if (parameter.values.empty()) {
      constants[parameter.name] = parameter.min;
    }
  }
  for (const auto& [name, order, sum] : spec.constraints) {
    for (auto constraint :
         {order ? order_body(*order, constants) : Json(), sum ? sum_body(*sum, constants) : Json()}) {
      if (constraint.is_null()) continue;
      if (!name.empty()) constraint["name"] = name;
      body["constraints"].push_back(std::move(constraint));
    }
  }
  return body;
}

Json baseline_body(const Experiment& experiment) {
  Json assignments;
  for (const auto& parameter : experiment.spec.parameters) {
    if (parameter.baseline && !parameter.constant())
      assignments.push_back({{"parameterName", parameter.name}, {"value", to_tree(*parameter.baseline)}});
  }
  if (assignments.is_null()) return nullptr;
  return {{"assignments", assignments}, {"labels", {{labels::baseline, "true"}}}};
}

Json report_body(const Trial& trial) {
  auto body = Json::object();
  if (trial.status.start_time && trial.status.completion_time) {
    body["startTime"] = format_time(*trial.status.start_time);
    body["completionTime"] = format_time(*trial.status.completion_time);
  }
  if (const auto* failure = failure_of(trial)) {
    body["failed"] = true;
    if (!failure->reason.empty()) body["failureReason"] = failure->reason;
    if (!failure->message.empty()) body["failureMessage"] = failure->message;
    return body;
  }
  for (const auto& value : trial.spec.values) {
    const auto number = parse_measurement(value.value);
    if (!number) continue;
    Json entry{{"metricName", value.name}, {"value", *number}};
    if (const auto error = parse_measurement(value.error).value_or(0); error != 0) entry["error"] = error;
    body["values"].push_back(std::move(entry));
  }
  return body;
}

void check_same_definition(const Experiment& experiment, JsonView record) {
  const auto parameters = names_in(record["parameters"]);
  for (const auto& parameter : experiment.spec.parameters) {
    if (!parameter.constant() && !parameters.contains(parameter.name))
      throw Error("server and cluster have incompatible parameter definitions");
  }
  std::set<std::string> metrics;
  for (const auto& metric : experiment.spec.metrics) metrics.insert(metric.name);
  if (metrics != names_in(record["metrics"]))
    throw Error("server and cluster have incompatible metric definitions");
}

void read_suggestion(Suggestion& suggestion, JsonView body) {
  using Limits = std::numeric_limits<std::int32_t>;
  if (!body.is_object()) throw Error("the suggestion is not a JSON object");
  suggestion.labels = decode<StringMap>(body["labels"]);
  for (const auto assignment : body["assignments"].elements()) {
    const auto value = assignment["value"];
    if (!value.is_string() && !value.number())
      throw Error("the suggestion has a value that is neither a number nor a string");
    auto& assigned =
        suggestion.assignments.emplace_back(assignment["parameterName"].string(), value.string());
    if (value.number())
      assigned.value =
          static_cast<std::int32_t>(std::clamp<double>(*value.number(), Limits::min(), Limits::max()));
  }
}

}  // namespace troupe::optimize::wire
