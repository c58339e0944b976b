#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/report/plots.hpp>

namespace troupe::optimize {
namespace report {
namespace {

/// Ten plots.
constexpr std::size_t most_paired_objectives = 5;

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --text: #1c2024; --dim: #5c6570; --rule: #e3e6ea;
  --best: #0b6bcb; --baseline: #b86e00; --failed: #c62f3b; --tint: #eaf3fd; }
@media (prefers-color-scheme: dark) { :root { --page: #15181c; --text: #e6e9ed; --dim: #9aa4b0;
  --rule: #2d333b; --best: #58a6ff; --baseline: #f0b040; --failed: #ff7b82; --tint: #172a40; } }
body { background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif;
  margin: 0 auto; max-width: 1120px; padding: 24px; }
h1, p, figcaption { overflow-wrap: anywhere; }
h1 { font-size: 26px; margin: 0 0 4px; }
h2 { font-size: 19px; margin: 32px 0 8px; }
p { color: var(--dim); margin: 2px 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; width: 100%; }
th, td { border-bottom: 1px solid var(--rule); padding: 4px 10px; text-align: left; vertical-align: top; }
th { vertical-align: bottom; }
.number { text-align: right; }
td.number { white-space: nowrap; }
td:last-child { min-width: 9em; }
tr.best { background: var(--tint); }
tr.baseline td:last-child { color: var(--baseline); }
tr.failed td:last-child { color: var(--failed); }
tr:target { outline: 2px solid var(--best); outline-offset: -2px; }
.plots { display: grid; gap: 16px 24px; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); }
figure { break-inside: avoid; margin: 8px 0 0; }
figcaption { font-weight: 600; }
.key span { display: inline-block; margin-right: 16px; }
.key b { margin-right: 5px; }
b.best { color: var(--best); } b.baseline { color: var(--baseline); } b.failed { color: var(--failed); }
text { fill: var(--dim); font-size: 12px; text-anchor: middle; }
text.end { text-anchor: end; }
path { fill: none; }
path.grid { stroke: var(--rule); }
path.axis { stroke: var(--dim); }
path.front { stroke: var(--best); stroke-width: 1.5; }
path.level { stroke: var(--baseline); stroke-dasharray: 2 3; }
path.bound { stroke: var(--failed); stroke-dasharray: 7 4; }
path.trial { fill: var(--dim); }
path.best { fill: var(--best); stroke: var(--page); }
path.baseline { fill: var(--baseline); stroke: var(--page); }
path.failed { pointer-events: all; stroke: var(--failed); stroke-width: 1.8; }
</style>
)";

std::string_view style_of(const Row& row) {
  return row.best ? "best" : row.trial->baseline ? "baseline" : row.state() == "failed" ? "failed" : "trial";
}

std::string_view alignment(const Column& column) { return column.numeric ? R"( class="number")" : ""; }

/// A long name such as "deployment/web/resources/cpu" may break after its slashes.
std::string heading(const Column& column) {
  std::string text;
  for (const char byte : escape_html(column.title)) text += byte == '/' ? "/<wbr>" : std::string(1, byte);
  return fmt::format("<th{}>{}</th>", alignment(column), text);
}

std::string table(const Grid& grid, bool with_anchors) {
  auto out = fmt::format("<h2>{}</h2>\n<div class=\"scroll\"><table>\n<thead><tr>", grid.title);
  for (const auto& column : grid.columns) out += heading(column);
  out += "</tr></thead>\n<tbody>\n";
  for (const auto& [row, cells] : grid.lines) {
    const auto anchor = with_anchors ? fmt::format(R"( id="trial-{}")", row->trial->number) : "";
    out += fmt::format(R"(<tr class="{}"{}>)", style_of(*row), anchor);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      out += fmt::format("<td{}>{}</td>", alignment(grid.columns[i]), escape_html(cells[i]));
    }
    out += "</tr>\n";
  }
  return out + "</tbody>\n</table></div>\n";
}

std::string plots(const Summary& summary, std::string_view title, std::string_view line,
                  const std::string& figures) {
  if (figures.empty()) return {};
  std::string key;
  const auto explain = [&](std::string_view style, std::string_view symbol, std::string_view meaning) {
    if (!figures.contains(fmt::format(R"(<path class="{}")", style))) return;
    const auto colour = style == "front" ? "best" : style == "bound" ? "failed" : style;
    key += fmt::format(R"(<span><b class="{}">{}</b>{}</span>)", colour, symbol, meaning);
  };
  explain("best", "●", summary.objectives.size() > 1 ? "Pareto-optimal" : "best");
  explain("trial", "•", "other trial");
  explain("baseline", "◆", "baseline");
  explain("failed", "×", "failed");
  explain("front", "—", line);
  explain("bound", "- -", "bound");
  return fmt::format("<h2>{}</h2>\n<p class=\"key\">{}</p>\n<div class=\"plots\">\n{}</div>\n", title, key,
                     figures);
}

std::string trade_offs(const Summary& summary) {
  std::string figures;
  const auto& objectives = summary.objectives;
  const auto paired = std::min(objectives.size(), most_paired_objectives);
  for (std::size_t i = 0; i < paired; ++i) {
    for (auto j = i + 1; j < paired; ++j) figures += trade_off_plot(summary, *objectives[i], *objectives[j]);
  }
  // A single objective is traded against what bounds it.
  for (const auto& metric : summary.report.problem.metrics) {
    const bool bounds_it = objectives.size() == 1 && !metric.optimize && (metric.min || metric.max);
    if (bounds_it) figures += trade_off_plot(summary, metric, *objectives.front());
  }
  const auto title = paired < objectives.size()
                         ? fmt::format("Trade-offs among the first {} objectives", paired)
                         : "Trade-offs";
  return plots(summary, title, "Pareto front", figures);
}

std::string results(const Summary& summary) {
  if (summary.rows.empty()) return {};
  std::string progress;
  for (const auto& metric : summary.report.problem.metrics) progress += progress_plot(summary, metric);
  const auto best = summary.best();
  const auto* note = summary.baseline() != nullptr ? "<p>Percentages compare with the baseline.</p>\n" : "";
  return (best.lines.empty() ? fmt::format("<p>{}</p>\n", no_best_yet) : table(best, false) + note) +
         trade_offs(summary) + plots(summary, "Progress", "best so far", progress) +
         table(summary.trials(), true);
}

}  // namespace
}  // namespace report

std::string report_as_html(const Report& source) {
  using namespace report;
  const Summary summary(source);
  return fmt::format(
      "{0}<title>Experiment {1}</title>\n</head>\n<body>\n<h1>Experiment {1}</h1>\n"
      "<p>Namespace {2}{3} · {4}</p>\n<p>{5}</p>\n{6}</body>\n</html>\n",
      head, escape_html(source.name), escape_html(source.namespace_name),
      source.phase.empty() ? "" : " · " + escape_html(source.phase), summary.progress(),
      escape_html(summary.goal()), results(summary));
}

}  // namespace troupe::optimize
