#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/optimize/outside.hpp>
#include <troupe/actors/optimize/template/jsonpath.hpp>
#include <troupe/actors/optimize/trial/metric_sources.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/k8s/http/links.hpp>

namespace troupe::optimize {
namespace {

std::string unix_seconds(Time time) { return std::to_string(time.time_since_epoch().count()); }

JsonView first_of(JsonView list) { return *list.elements().begin(); }

double aggregate(const std::vector<double>& points, const std::string& aggregator) {
  const auto sum = std::accumulate(points.begin(), points.end(), 0.0);
  if (aggregator.empty() || aggregator == "avg") return sum / static_cast<double>(points.size());
  if (aggregator == "last") return points.back();
  if (aggregator == "max") return std::ranges::max(points);
  if (aggregator == "min") return std::ranges::min(points);
  if (aggregator == "sum") return sum;
  throw Error(fmt::format("unsupported aggregator: {} (expected: avg, last, max, min, sum)", aggregator));
}

std::int64_t account_number(std::string_view id) {
  if (const auto number = parse_number<std::int64_t>(id)) return *number;
  throw Error("NEW_RELIC_ACCOUNT_ID is not a number");
}

}  // namespace

Task<double> ask_json_endpoint(Context& ctx, const MetricQuery& query) {
  const auto response =
      co_await ctx.http(query.url, {.headers = {{"Accept", "application/json"}}}, limited_to(10s, false));
  if (response.status != 200) throw unexpected_answer("the metric's URL", response);
  co_return co_await ctx.blocking([&] {
    const auto body = json_body(response);
    if (!body) throw Error("the metric's URL did not answer with a JSON object");
    return jsonpath_number(query.query, body.view());
  });
}

Task<double> ask_datadog(Context& ctx, const MetricQuery& query, const DatadogOptions& datadog) {
  if (datadog.api_key.empty() || datadog.application_key.empty())
    throw Error("the controller needs DATADOG_API_KEY and DATADOG_APP_KEY");
  const auto parameters = form_encode(
      {{"from", unix_seconds(query.start)}, {"to", unix_seconds(query.completion)}, {"query", query.query}});
  const HttpRequest request{
      .headers = {{"DD-API-KEY", datadog.api_key}, {"DD-APPLICATION-KEY", datadog.application_key}}};
  const auto response =
      co_await ctx.http(datadog.host + "/api/v1/query?" + parameters, request, limited_to(30s, false));
  const auto body = json_body(response);
  if (response.status != 200 || body["status"].is("error")) {
    const auto said = body["error"] ? body["error"] : first_of(body["errors"]);
    throw unexpected_answer("Datadog", response,
                            quotable(said.string(), {datadog.api_key, datadog.application_key}));
  }
  if (std::ranges::distance(body["series"].elements()) != 1) throw Error("expected one series");

  std::vector<double> points;
  for (const auto point : first_of(body["series"])["pointlist"].elements()) {
    const auto value = std::ranges::next(point.elements().begin(), 1, std::default_sentinel);
    if (value != std::default_sentinel && value->number()) points.push_back(*value->number());
  }
  if (points.empty()) throw Error("the series has no points");
  co_return aggregate(points, query_parameter(query.url, "aggregator"));
}

Task<double> ask_new_relic(Context& ctx, const MetricQuery& query, const NewRelicOptions& new_relic) {
  if (new_relic.api_key.empty() || new_relic.account_id.empty())
    throw Error("the controller needs NEW_RELIC_API_KEY and NEW_RELIC_ACCOUNT_ID");
  const auto nrql = fmt::format("{} SINCE {} UNTIL {}", query.query, unix_seconds(query.start),
                                unix_seconds(query.completion));
  const Json request{
      {"query",
       "query($accountId: Int!, $nrqlQuery: Nrql!) { actor { account(id: $accountId) { "
       "nrql(query: $nrqlQuery, timeout: 5) { results totalResult } } } }"},
      {"variables", {{"accountId", account_number(new_relic.account_id)}, {"nrqlQuery", nrql}}}};
  const auto response =
      co_await ctx.http(new_relic.url,
                        {.method = "POST",
                         .headers = {{"Content-Type", "application/json"}, {"Api-Key", new_relic.api_key}},
                         .body = to_text(request)},
                        limited_to(30s, false));
  const auto body = json_body(response);
  if (response.status != 200 || !body["errors"].empty())
    throw unexpected_answer("New Relic", response,
                            quotable(first_of(body["errors"])["message"].string(), {new_relic.api_key}));

  const auto rows = body["data"]["actor"]["account"]["nrql"]["results"];
  if (const auto count = std::ranges::distance(rows.elements()); count != 1)
    throw Error(fmt::format("expected one result, got {}", count));
  std::vector<double> numbers;
  for (const auto& column : first_of(rows).members()) {
    if (const auto number = column.value.number()) numbers.push_back(*number);
  }
  if (numbers.size() != 1) throw Error(fmt::format("expected one numeric column, got {}", numbers.size()));
  co_return numbers.front();
}

}  // namespace troupe::optimize
