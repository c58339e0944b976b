#pragma once

// Figures of inline SVG. Their classes are styled in html.cpp.

#include <troupe/actors/optimize/report/summary.hpp>

namespace troupe::optimize::report {

/// For an element's text or an attribute's value.
std::string escape_html(std::string_view text);

// Both are empty if no trial has the values.

/// The metric by trial number, with the best so far, the baseline and the bounds.
std::string progress_plot(const Summary& summary, const search::Metric& metric);
/// One objective against another, with the Pareto-optimal trials marked.
std::string trade_off_plot(const Summary& summary, const search::Metric& across, const search::Metric& up);

}  // namespace troupe::optimize::report
