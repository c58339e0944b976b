// Answers each line of JSON, a problem and its history, with the embedded optimiser's next point.
// tests/bench/optimiser/samplers.py is the other side.

#include <ctime>
#include <iostream>

#include <troupe/actors/optimize/search/search.hpp>
#include <troupe/base/json.hpp>
#include <troupe/base/json_view.hpp>

namespace {

using namespace troupe;
using namespace troupe::optimize::search;

std::int32_t integer(JsonView json) { return static_cast<std::int32_t>(json.integer().value_or(0)); }

Problem problem_of(JsonView request) {
  Problem problem;
  for (const auto json : request["parameters"].elements()) {
    auto& parameter =
        problem.parameters.emplace_back(json["name"].string(), integer(json["min"]), integer(json["max"]));
    for (const auto value : json["values"].elements()) parameter.values.push_back(value.string());
  }
  for (const auto json : request["sums"].elements()) {
    auto& sum = problem.constraints.emplace_back(Constraint{.bound = integer(json["bound"])});
    for (const auto& [name, weight] : json["weights"].members())
      sum.terms.push_back({name.string(), integer(weight)});
  }
  const int objectives = integer(request["objectives"]);
  for (int i = 0; i < objectives + integer(request["measuredConstraints"]); ++i) {
    problem.metrics.push_back({.name = std::to_string(i), .minimize = true, .optimize = i < objectives});
    if (i >= objectives) problem.metrics.back().max = 0;
  }
  return problem;
}

Observation observation_of(const Problem& problem, JsonView json) {
  Observation observation{.state = Observation::State::completed};
  for (const auto& [name, value] : json["point"].members()) {
    observation.point[name.string()] = value.is_string() ? IntOrString(value.string()) : integer(value);
  }
  for (const auto value : json["values"].elements()) {
    observation.values.emplace(std::to_string(observation.values.size()), value.number().value());
  }
  if (!is_acceptable(problem, observation)) observation.state = Observation::State::failed;
  return observation;
}

std::string to_json(const Point& point) {
  std::string out = "{";
  for (const auto& [name, value] : point) {
    if (out.size() > 1) out += ',';
    append_json_string(out, name);
    out += ':';
    if (const auto* text = std::get_if<std::string>(&value)) {
      append_json_string(out, *text);
    } else {
      out += std::to_string(std::get<std::int32_t>(value));
    }
  }
  return out + '}';
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const auto text = minify_json(line);
    const JsonView request(text);
    const auto problem = problem_of(request);
    std::vector<Observation> history;
    for (const auto json : request["history"].elements()) history.push_back(observation_of(problem, json));
    const auto start = std::clock();
    const auto point = suggest(problem, history, integer(request["seed"])).value();
    const auto seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::cout << R"({"point":)" << to_json(point) << R"(,"cpuSeconds":)" << seconds << '}' << std::endl;
  }
}
