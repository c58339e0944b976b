// The formats that are not pages: a table for terminals, CSV and JSON.

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/optimize/report/summary.hpp>
#include <troupe/base/terminal.hpp>

namespace troupe::optimize {
namespace report {
namespace {

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string aligned(const Grid& grid) {
  // One long value should not widen every line.
  constexpr std::size_t widest_column = 64;
  std::vector<std::vector<std::string>> lines(1);
  for (const auto& column : grid.columns) lines.front().push_back(column.title);
  for (const auto& line : grid.lines) lines.push_back(line.cells);
  std::vector<std::size_t> widths(grid.columns.size());
  for (auto& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      cells[i] = without_controls(cells[i]);
      widths[i] = std::clamp(characters(cells[i]), widths[i], widest_column);
    }
  }
  std::string out = fmt::format("\n{}\n", grid.title);
  for (const auto& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], characters(cells[i])), ' ');
      out += "  " + (grid.columns[i].numeric ? padding + cells[i] : cells[i] + padding);
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

/// An apostrophe keeps a spreadsheet from running the text as a formula.
std::string csv_text(std::string_view text) {
  const auto start = text.find_first_not_of(" \t\r\n");
  const bool is_formula = start != std::string_view::npos && std::string_view("=+-@").contains(text[start]);
  if (!is_formula && text.find_first_of("\",;\t\r\n") == std::string_view::npos) return std::string(text);
  std::string out = is_formula ? "\"'" : "\"";
  for (const char byte : text) out.append(byte == '"' ? 2 : 1, byte);
  return out + '"';
}

std::string csv_line(const Row& row, const search::Problem& problem) {
  const auto& trial = *row.trial;
  auto out = fmt::format("{},{},{},{}", trial.number, row.state(), trial.baseline, row.best);
  for (const auto& parameter : problem.parameters) {
    const auto setting = row.setting(parameter).value_or("");
    out += ',' +
           (std::holds_alternative<std::string>(setting) ? csv_text(to_string(setting)) : to_string(setting));
  }
  for (const auto& metric : problem.metrics) {
    const auto value = row.value(metric);
    out += value ? fmt::format(",{}", *value) : ",";
  }
  for (const auto time : {trial.start_time, trial.completion_time})
    out += ',' + (time ? format_time(*time) : "");
  return fmt::format("{},{},{}\n", out, csv_text(trial.failure_reason), csv_text(trial.failure_message));
}

/// Keeps the members in the order that they were added.
using Document = nlohmann::ordered_json;

Document json_of(const search::Parameter& parameter) {
  if (!parameter.values.empty()) return {{"name", parameter.name}, {"values", parameter.values}};
  return {{"name", parameter.name}, {"min", parameter.min}, {"max", parameter.max}};
}

Document json_of(const search::Metric& metric) {
  Document json{{"name", metric.name}, {"minimize", metric.minimize}, {"optimize", metric.optimize}};
  if (metric.min) json["min"] = *metric.min;
  if (metric.max) json["max"] = *metric.max;
  return json;
}

Document json_of(const Row& row, const search::Problem& problem) {
  const auto& trial = *row.trial;
  Document json{{"number", trial.number},
                {"state", row.state()},
                {"baseline", trial.baseline},
                {"best", row.best},
                {"assignments", Document::object()},
                {"values", Document::object()}};
  for (const auto& parameter : problem.parameters) {
    if (const auto setting = row.setting(parameter)) {
      std::visit([&](const auto& each) { json["assignments"][parameter.name] = each; }, *setting);
    }
  }
  for (const auto& metric : problem.metrics) {
    if (const auto value = row.value(metric)) json["values"][metric.name] = *value;
  }
  if (trial.start_time) json["startTime"] = format_time(*trial.start_time);
  if (trial.completion_time) json["completionTime"] = format_time(*trial.completion_time);
  if (!trial.failure_reason.empty()) json["failureReason"] = trial.failure_reason;
  if (!trial.failure_message.empty()) json["failureMessage"] = trial.failure_message;
  return json;
}

}  // namespace
}  // namespace report

std::string report_as_table(const Report& source) {
  using namespace report;
  const Summary summary(source);
  const auto heading = fmt::format("Experiment {}/{}{}{}", source.namespace_name, source.name,
                                   source.phase.empty() ? "" : ": ", source.phase);
  auto out = fmt::format("{}\n{}\n{}\n", without_controls(heading), without_controls(summary.goal()),
                         summary.progress());
  if (summary.rows.empty()) return out;
  const auto best = summary.best();
  return out + aligned(summary.trials()) +
         (best.lines.empty() ? fmt::format("\n{}\n", no_best_yet) : aligned(best));
}

std::string report_as_csv(const Report& source) {
  using namespace report;
  // The prefixes keep a parameter and a metric of one name apart.
  std::string out = "trial,state,baseline,best";
  for (const auto& parameter : source.problem.parameters)
    out += ',' + csv_text("parameter." + parameter.name);
  for (const auto& metric : source.problem.metrics) out += ',' + csv_text("metric." + metric.name);
  out += ",startTime,completionTime,failureReason,failureMessage\n";
  const Summary summary(source);
  for (const auto& row : summary.rows) out += csv_line(row, source.problem);
  return out;
}

std::string report_as_json(const Report& source) {
  using namespace report;
  const Summary summary(source);
  Document json{{"name", source.name}, {"namespace", source.namespace_name}, {"phase", source.phase}};
  json["budget"] = source.budget > 0 ? Document(source.budget) : Document();
  json["baseline"] = summary.baseline() != nullptr ? Document(summary.baseline()->trial->number) : Document();
  for (const auto* list : {"best", "parameters", "metrics", "trials"}) json[list] = Document::array();
  for (const auto& parameter : source.problem.parameters) json["parameters"].push_back(json_of(parameter));
  for (const auto& metric : source.problem.metrics) json["metrics"].push_back(json_of(metric));
  for (const auto& row : summary.rows) {
    if (row.best) json["best"].push_back(row.trial->number);
    json["trials"].push_back(json_of(row, source.problem));
  }
  return json.dump(2, ' ', false, Document::error_handler_t::replace) + '\n';
}

}  // namespace troupe::optimize
