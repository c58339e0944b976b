#pragma once

// What every format shows, as plain text.

#include <troupe/actors/optimize/report/report.hpp>

namespace troupe::optimize::report {

struct Row {
  const ReportedTrial* trial = nullptr;
  bool acceptable = false;
  bool best = false;

  /// "completed", "failed" or "pending".
  std::string_view state() const;
  /// The finite value, if there is one.
  std::optional<double> value(const search::Metric& metric) const;
  /// Of a constant too, though the trial leaves it out.
  std::optional<IntOrString> setting(const search::Parameter& parameter) const;
};

struct Column {
  std::string title;
  bool numeric = false;
};

struct Grid {
  struct Line {
    const Row* row = nullptr;
    std::vector<std::string> cells;
  };
  std::string title;
  std::vector<Column> columns;
  std::vector<Line> lines;
};

/// It points into the report.
struct Summary {
  explicit Summary(const Report& source);

  const Report& report;
  std::vector<Row> rows;
  std::vector<const search::Metric*> objectives;

  const Row* baseline() const;
  /// "12 of 40 trials: 10 completed, 1 failed, 1 pending".
  std::string progress() const;
  /// "Minimise cost; keep latency at most 100".
  std::string goal() const;
  /// The baseline, then the best trials in the order of the first objective, each compared with it.
  Grid best() const;
  Grid trials() const;
};

inline constexpr std::string_view no_best_yet = "No trial has completed within the metrics' bounds.";

std::string to_string(const IntOrString& value);
/// To six significant digits, without an exponent where that is short.
std::string rounded(double value);

}  // namespace troupe::optimize::report
