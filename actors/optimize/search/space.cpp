#include <algorithm>
#include <set>

#include <troupe/actors/optimize/search/search.hpp>
#include <troupe/actors/optimize/search/space.hpp>
#include <troupe/base/error.hpp>

namespace troupe::optimize::search {
namespace {

void check_count(std::size_t count, std::size_t most, const std::string& what) {
  if (count > most) throw Error("over " + std::to_string(most) + " " + what);
}

template <class Named>
void check_names(const std::vector<Named>& all, const std::string& what) {
  std::set<std::string_view> names;
  for (const auto& each : all) {
    if (!names.insert(each.name).second) throw Error(what + " '" + each.name + "' is listed twice");
  }
}

std::optional<std::int64_t> coordinate_of(const Axis& axis, const IntOrString& value) {
  const auto* number = std::get_if<std::int32_t>(&value);
  if (!axis.is_categorical()) {
    if (number == nullptr || *number < axis.low || *number > axis.high) return std::nullopt;
    return *number;
  }
  const auto& categories = axis.parameter.values;
  const auto found =
      number != nullptr ? categories.end() : std::ranges::find(categories, std::get<std::string>(value));
  if (found == categories.end()) return std::nullopt;
  return found - categories.begin();
}

}  // namespace

Wide Inequality::slack(const Cell& cell) const {
  Wide rest = bound;
  for (const auto& [axis, weight] : terms) rest -= weight * cell[axis];
  return rest;
}

Space::Space(const Problem& problem) {
  check_count(problem.parameters.size(), max_parameters, "parameters");
  check_count(problem.constraints.size(), max_constraints, "constraints");
  check_count(problem.metrics.size(), max_metrics, "metrics");
  check_names(problem.parameters, "parameter");
  check_names(problem.metrics, "metric");
  for (const auto& metric : problem.metrics) {
    if (metric.min && metric.max && *metric.min > *metric.max) {
      throw Error("metric '" + metric.name + "' has a min above its max");
    }
  }
  for (const auto& parameter : problem.parameters) add(parameter);
  for (const auto& constraint : problem.constraints) add(constraint);
}

void Space::add(const Parameter& parameter) {
  check_count(parameter.values.size(), max_categories, "values in parameter '" + parameter.name + "'");
  Axis axis{{parameter.min, parameter.max}, {.name = parameter.name}};
  std::set<std::string_view> seen;
  std::ranges::copy_if(parameter.values, std::back_inserter(axis.parameter.values),
                       [&](const std::string& value) { return seen.insert(value).second; });
  if (axis.is_categorical()) static_cast<Range&>(axis) = {0, std::ssize(axis.parameter.values) - 1};
  if (axis.width() < 0) throw Error("parameter '" + parameter.name + "' has a min above its max");
  if (axis.width() > 0) {
    axes_.push_back(std::move(axis));
  } else {
    constants_[parameter.name] =
        axis.is_categorical() ? IntOrString(parameter.values.front()) : parameter.min;
  }
}

void Space::add(const Constraint& constraint) {
  const auto name = "constraint " + (constraint.name.empty() ? std::to_string(inequalities_.size() + 1)
                                                             : "'" + constraint.name + "'");
  const Wide sign = constraint.is_upper_bound ? 1 : -1;
  Inequality inequality{.name = name, .bound = sign * constraint.bound};
  std::map<std::size_t, Wide> weights;
  for (const auto& term : constraint.terms) {
    const auto axis = std::ranges::find(axes_, term.parameter,
                                        [](const Axis& each) -> auto& { return each.parameter.name; });
    const auto constant = constants_.find(term.parameter);
    if (axis != axes_.end() && !axis->is_categorical()) {
      weights[axis - axes_.begin()] += sign * term.weight;
    } else if (constant != constants_.end() && std::holds_alternative<std::int32_t>(constant->second)) {
      inequality.bound -= sign * term.weight * std::get<std::int32_t>(constant->second);
    } else {
      const bool known = axis != axes_.end() || constant != constants_.end();
      throw Error(name + " names " + (known ? "categorical" : "unknown") + " parameter '" + term.parameter +
                  "'");
    }
  }
  // In lowest terms, the bound is as tight as integers allow.
  Wide divisor = 0;
  for (const auto& [axis, weight] : weights) divisor = common_divisor(divisor, weight);
  for (const auto& [axis, weight] : weights) {
    if (weight != 0) inequality.terms.push_back({axis, weight / divisor});
  }
  if (divisor != 0) inequality.bound = floor_divide(inequality.bound, divisor);
  inequalities_.push_back(std::move(inequality));
}

bool Space::is_feasible(const Cell& cell) const {
  return std::ranges::all_of(inequalities_, [&](const Inequality& each) { return each.slack(cell) >= 0; });
}

std::optional<Cell> Space::cell_of(const Point& point, std::string* culprit) const {
  Cell cell;
  for (const auto& axis : axes_) {
    const auto value = point.find(axis.parameter.name);
    const auto coordinate = value == point.end() ? std::nullopt : coordinate_of(axis, value->second);
    if (!coordinate) {
      if (culprit != nullptr) *culprit = axis.parameter.name;
      return std::nullopt;
    }
    cell.push_back(*coordinate);
  }
  for (const auto& [name, constant] : constants_) {
    if (const auto value = point.find(name); value != point.end() && value->second != constant) {
      if (culprit != nullptr) *culprit = name;
      return std::nullopt;
    }
  }
  return cell;
}

Point Space::point_of(const Cell& cell) const {
  auto point = constants_;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const auto& parameter = axes_[i].parameter;
    point[parameter.name] = axes_[i].is_categorical() ? IntOrString(parameter.values[cell[i]])
                                                      : static_cast<std::int32_t>(cell[i]);
  }
  return point;
}

}  // namespace troupe::optimize::search
