#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <troupe/actors/optimize/report/summary.hpp>

namespace troupe::optimize::report {
namespace {

using State = search::Observation::State;

Grid empty_grid(std::string title, const search::Problem& problem) {
  Grid grid{.title = std::move(title), .columns = {{"Trial", true}}};
  for (const auto& parameter : problem.parameters)
    grid.columns.push_back({parameter.name, parameter.values.empty()});
  for (const auto& metric : problem.metrics) grid.columns.push_back({metric.name, true});
  grid.columns.push_back({"Notes"});
  return grid;
}

std::string notes(const Row& row, bool several_objectives) {
  const auto& trial = *row.trial;
  std::vector<std::string> all;
  if (trial.baseline) all.emplace_back("baseline");
  if (row.best) all.emplace_back(several_objectives ? "Pareto-optimal" : "best");
  if (!row.acceptable) {
    std::string note(trial.observation.state == State::completed ? "not within bounds" : row.state());
    for (const auto& detail : {trial.failure_reason, trial.failure_message}) {
      if (!detail.empty()) note += ": " + detail;
    }
    all.push_back(std::move(note));
  }
  return fmt::format("{}", fmt::join(all, ", "));
}

std::string change(double value, std::optional<double> baseline) {
  const double percent = baseline ? (value - *baseline) / std::abs(*baseline) * 100 : NAN;
  return std::abs(percent) < 1e6 ? fmt::format(" ({:+.1f}%)", percent) : "";
}

Grid::Line line_of(const Summary& summary, const Row& row, const Row* compared_with) {
  Grid::Line line{.row = &row, .cells = {std::to_string(row.trial->number)}};
  for (const auto& parameter : summary.report.problem.parameters) {
    line.cells.push_back(row.setting(parameter).transform(to_string).value_or("-"));
  }
  for (const auto& metric : summary.report.problem.metrics) {
    const auto value = row.value(metric);
    line.cells.push_back(value.transform(rounded).value_or("-"));
    if (value && compared_with != nullptr) line.cells.back() += change(*value, compared_with->value(metric));
  }
  line.cells.push_back(notes(row, summary.objectives.size() > 1));
  return line;
}

}  // namespace

std::string_view Row::state() const {
  const auto state = trial->observation.state;
  return state == State::completed ? "completed" : state == State::failed ? "failed" : "pending";
}

std::optional<double> Row::value(const search::Metric& metric) const {
  const auto& values = trial->observation.values;
  const auto found = values.find(metric.name);
  return found != values.end() && std::isfinite(found->second) ? std::optional(found->second) : std::nullopt;
}

std::optional<IntOrString> Row::setting(const search::Parameter& parameter) const {
  const auto& point = trial->observation.point;
  if (const auto found = point.find(parameter.name); found != point.end()) return found->second;
  if (parameter.values.size() == 1) return parameter.values.front();
  if (parameter.values.empty() && parameter.min == parameter.max) return parameter.min;
  return std::nullopt;
}

Summary::Summary(const Report& source) : report(source) {
  std::vector<search::Observation> history;
  for (const auto& trial : report.trials) {
    history.push_back(trial.observation);
    rows.push_back({.trial = &trial, .acceptable = is_acceptable(report.problem, trial.observation)});
  }
  for (const auto position : best_trials(report.problem, history)) rows[position].best = true;
  for (const auto& metric : report.problem.metrics) {
    if (metric.optimize) objectives.push_back(&metric);
  }
}

const Row* Summary::baseline() const {
  const auto found = std::ranges::find_if(rows, [](const Row& row) { return row.trial->baseline; });
  return found == rows.end() ? nullptr : &*found;
}

std::string Summary::progress() const {
  const auto count = [&](std::string_view state) { return std::ranges::count(rows, state, &Row::state); };
  const auto total = report.budget > 0 ? report.budget : std::ssize(rows);
  return fmt::format("{}{} trial{}: {} completed, {} failed, {} pending",
                     report.budget > 0 ? fmt::format("{} of ", rows.size()) : "", total,
                     total == 1 ? "" : "s", count("completed"), count("failed"), count("pending"));
}

std::string Summary::goal() const {
  std::vector<std::string> parts;
  for (const auto* metric : objectives)
    parts.push_back((metric->minimize ? "minimise " : "maximise ") + metric->name);
  for (const auto& metric : report.problem.metrics) {
    if (metric.min) parts.push_back(fmt::format("keep {} at least {}", metric.name, rounded(*metric.min)));
    if (metric.max) parts.push_back(fmt::format("keep {} at most {}", metric.name, rounded(*metric.max)));
  }
  return parts.empty() ? "Goal: none" : fmt::format("Goal: {}", fmt::join(parts, "; "));
}

Grid Summary::best() const {
  auto grid = empty_grid(objectives.size() > 1 ? "Pareto-optimal settings" : "Best settings", report.problem);
  const auto* base = baseline();
  std::vector<std::pair<double, const Row*>> ranked;
  for (const auto& row : rows) {
    if (row.best) ranked.emplace_back(*row.value(*objectives[0]) * (objectives[0]->minimize ? 1 : -1), &row);
  }
  if (ranked.empty()) return grid;
  std::ranges::sort(ranked);
  if (base != nullptr) grid.lines.push_back(line_of(*this, *base, nullptr));
  for (const auto& [loss, row] : ranked) {
    if (row != base) grid.lines.push_back(line_of(*this, *row, base));
  }
  return grid;
}

Grid Summary::trials() const {
  auto grid = empty_grid("Trials", report.problem);
  for (const auto& row : rows) grid.lines.push_back(line_of(*this, row, nullptr));
  return grid;
}

std::string to_string(const IntOrString& value) {
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

std::string rounded(double value) {
  const bool whole = std::abs(value) >= 1e5 && std::abs(value) < 1e12;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value);
}

}  // namespace troupe::optimize::report
