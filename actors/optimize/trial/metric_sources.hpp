// The services that measure a trial. Each takes a rendered query, and throws Error rather than guess.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/options.hpp>

namespace troupe::optimize {

struct MetricQuery {
  std::string url;
  std::string query;
  std::string error_query;
  Time start;
  Time completion;
};

struct Measurement {
  double value = 0;
  std::optional<double> error;
};

/// Nothing if some target has yet to be scraped since the trial's end, unless `impatient`.
Task<std::optional<Measurement>> ask_prometheus(Context& ctx, const MetricQuery& query, bool impatient);
Task<double> ask_json_endpoint(Context& ctx, const MetricQuery& query);
Task<double> ask_datadog(Context& ctx, const MetricQuery& query, const DatadogOptions& datadog);
Task<double> ask_new_relic(Context& ctx, const MetricQuery& query, const NewRelicOptions& new_relic);

}  // namespace troupe::optimize
