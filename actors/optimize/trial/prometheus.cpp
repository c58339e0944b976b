#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/numbers.hpp>
#include <troupe/actors/optimize/outside.hpp>
#include <troupe/actors/optimize/trial/metric_sources.hpp>
#include <troupe/base/redaction.hpp>
#include <troupe/k8s/http/query.hpp>

namespace troupe::optimize {
namespace {

// That of the Prometheus which the default setup image installs.
constexpr auto scrape_interval = 5s;
constexpr auto prometheus_timeout = 30s;

/// Keeps the query of `url`, in which a gateway may want its key.
std::string api_url(std::string_view url, std::string_view endpoint, std::string query = "") {
  auto base = url.substr(0, url.find('?'));
  if (base.size() < url.size()) query.append(query.empty() ? "" : "&").append(url.substr(base.size() + 1));
  while (base.ends_with('/')) base.remove_suffix(1);
  return fmt::format("{}/api/v1/{}{}{}", base, endpoint, query.empty() ? "" : "?", query);
}

Object successful_body(const HttpResponse& response, std::string_view url) {
  auto body = json_body(response);
  if (response.status / 100 == 2 && body["data"] && !body["status"].is("error")) return body;
  std::vector<std::string> keys;
  if (const auto query = url.find('?'); query != std::string_view::npos) {
    for (const auto& [name, value] : parse_query(fmt::format("/{}", url.substr(query))))
      keys.push_back(value);
  }
  throw unexpected_answer("Prometheus", response,
                          body ? quotable(mask_secrets(body["error"].string(), keys)) : "not a JSON object");
}

struct Scrapes {
  bool cover_the_trial = true;
  MicroTime last;
};

Task<Scrapes> read_scrapes(Context& ctx, const MetricQuery& query) {
  // Dropped targets can outweigh the active ones a thousand times.
  const auto response = co_await ctx.http(api_url(query.url, "targets", "state=active"), {},
                                          limited_to(prometheus_timeout, false));
  const auto body = successful_body(response, query.url);
  Scrapes scrapes;
  for (const auto target : body["data"]["activeTargets"].elements()) {
    const auto scraped = target["health"].is("up") ? parse_time(target["lastScrape"].string()) : MicroTime();
    if (scraped < query.completion + scrape_interval) {
      scrapes.cover_the_trial = false;
    } else {
      scrapes.last = scraped;
    }
  }
  co_return scrapes;
}

/// Nothing where Prometheus has no single number.
Task<std::optional<double>> evaluate_at(Context& ctx, const std::string& base, const std::string& expression,
                                        std::string time) {
  const auto form = form_encode({{"query", expression}, {"time", time}});
  const auto options = limited_to(prometheus_timeout, false);
  auto response = co_await ctx.http(api_url(base, "query"), form_post(form), options);
  if (response.status == 405) response = co_await ctx.http(api_url(base, "query", form), {}, options);

  const auto body = successful_body(response, base);
  const auto type = body["data"]["resultType"];
  auto sample = body["data"]["result"];
  if (type.is("vector")) {
    if (std::ranges::distance(sample.elements()) != 1) co_return std::nullopt;
    sample = (*sample.elements().begin())["value"];
  } else if (!type.is("scalar")) {
    throw Error(fmt::format("expected scalar query result, got {}", quotable(type.string())));
  }
  std::string text;
  for (const auto part : sample.elements()) text = part.string();  // The time, then the value.
  if (text == "NaN") co_return std::nullopt;
  const auto value = parse_measurement(text);
  if (!value) throw Error(fmt::format("Prometheus gave {:?}, which is not a finite number", quotable(text)));
  co_return value;
}

}  // namespace

Task<std::optional<Measurement>> ask_prometheus(Context& ctx, const MetricQuery& query, bool impatient) {
  const auto scrapes = co_await read_scrapes(ctx, query);
  if (!scrapes.cover_the_trial && !impatient) co_return std::nullopt;

  auto time = format_time(query.completion);
  auto value = co_await evaluate_at(ctx, query.url, query.query, time);
  // What the Job pushed as it ended is only in the scrape after that.
  if (!value && scrapes.last > query.completion) {
    time = format_micro_time(scrapes.last);
    value = co_await evaluate_at(ctx, query.url, query.query, time);
  }
  if (!value) throw Error("metric data not available");
  Measurement measurement{.value = *value, .error = 0};
  if (!query.error_query.empty())
    measurement.error = co_await evaluate_at(ctx, query.url, query.error_query, time);
  co_return measurement;
}

}  // namespace troupe::optimize
