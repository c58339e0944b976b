#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/numbers.hpp>
#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/targets.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/template/template.hpp>
#include <troupe/actors/optimize/trial/metric_sources.hpp>

namespace troupe::optimize {
namespace {

// One target that is down, even an unrelated one, must not hold up the experiment for ever.
constexpr auto patience_with_scrapes = 5min;

struct FetchedTarget {
  TemplateTarget::Form form = TemplateTarget::Form::trial;
  std::string json;
};

Task<FetchedTarget> fetch_metric_target(Context& ctx, const MetricTarget& target, const Trial& trial) {
  const auto named = metric_reference(target, trial);
  if (!named) co_return FetchedTarget();
  const auto& reference = *named;
  // The Experiment may have changed since it was judged, and the core judges only for the trial's namespace.
  if (const auto author = experiment_key(trial).ns;
      author != trial.metadata.ns && !co_await ctx.reaches(author, reference.ns))
    throw Error(ErrorKind::out_of_reach, not_accepted(ctx, reference.ns, author));
  const auto objects = co_await fetch_targets(
      ctx, reference, LabelSelector{target.match_labels, target.match_expressions}.compiled());
  if (!reference.name.empty()) {
    if (objects.empty()) throw Error(fmt::format("{} {:?} not found", reference.kind, reference.name));
    co_return FetchedTarget{TemplateTarget::Form::object, std::string(objects.front().view().text())};
  }
  std::vector<std::string_view> texts;
  std::ranges::transform(objects, std::back_inserter(texts),
                         [](const Object& object) { return object.view().text(); });
  co_return FetchedTarget{TemplateTarget::Form::list, fmt::format("[{}]", fmt::join(texts, ","))};
}

double number_from_cluster(const Metric& metric, const Trial& trial, const FetchedTarget& target) try {
  const auto text = render_metric_template(metric.query, trial.metadata.origin.view(),
                                           {target.form, JsonView(target.json)});
  if (const auto number = parse_measurement(text)) return *number;
  throw Error(
      fmt::format("the query gave {:?}, which is not a finite number", truncate_utf8(trim(text), 100)));
} catch (const Error&) {
  if (!metric.target.kind.starts_with("Secret")) throw;
  throw Error("the query gave no number; the cause is withheld, since it may quote the Secret");
}

Task<std::optional<Measurement>> ask_service(Context& ctx, const Metric& metric, const Trial& trial,
                                             const Options& options) {
  auto query = co_await ctx.blocking([&] {
    return MetricQuery{
        .url = metric.url,
        .query = render_metric_template(metric.query, trial.metadata.origin.view()),
        .error_query = render_metric_template(metric.error_query, trial.metadata.origin.view()),
        .start = *trial.status.start_time,
        .completion = *trial.status.completion_time};
  });
  if (metric.type == "jsonpath") co_return Measurement{co_await ask_json_endpoint(ctx, query)};
  if (metric.type == "datadog") co_return Measurement{co_await ask_datadog(ctx, query, options.datadog)};
  if (metric.type == "newrelic") co_return Measurement{co_await ask_new_relic(ctx, query, options.new_relic)};
  if (metric.type != "prometheus") throw Error(fmt::format("unknown metric type: {}", metric.type));

  if (query.url.empty())
    query.url = fmt::format("http://optimize-{0}-prometheus.{0}:9090/", trial.metadata.ns);
  // The condition's time moves with the first value, which must not make the next metric wait all over again.
  const bool has_waited_before =
      std::ranges::any_of(trial.spec.values, [](const MetricValue& value) { return !value.error.empty(); });
  const auto since = has_waited_before ? query.completion : transition_of(trial, conditions::observed);
  co_return co_await ask_prometheus(ctx, query, ctx.now() - since >= patience_with_scrapes);
}

/// Holds nothing if it is too early to ask. Throws only what should cost no attempt.
Task<Result<std::optional<Measurement>>> measure(Context& ctx, const Metric& metric, const Trial& trial,
                                                 const Options& options) {
  if (!reads_cluster(metric)) {
    auto measured = co_await attempt(ask_service(ctx, metric, trial, options));
    if (!measured && measured.error().kind() == ErrorKind::out_of_reach) throw Error(measured.error());
    if (measured && *measured && !std::isfinite((*measured)->value))
      co_return std::unexpected(Error("the value is not a finite number"));
    co_return measured;
  }
  const auto target = co_await attempt(fetch_metric_target(ctx, metric.target, trial));
  if (!target) {
    rethrow_unless_trials_fault(target.error());
    co_return std::unexpected(target.error());
  }
  co_return co_await attempt(
      ctx.blocking([&] { return std::optional(Measurement{number_from_cluster(metric, trial, *target)}); }));
}

Task<Outcome> collect(Context& ctx, Trial& trial, MetricValue& value, const Metric& metric,
                      const Options& options) {
  const auto measured = co_await measure(ctx, metric, trial, options);
  if (measured && !*measured) co_return after(5s);
  set_condition(trial, conditions::observed, ConditionStatus::False, ctx.now());
  if (measured) {
    const auto [number, error] = **measured;
    value = {.name = value.name,
             .value = format_measurement(number),
             .error = error ? format_measurement(*error) : ""};
  } else if (--value.attempts_remaining == 0) {
    co_return co_await give_up(ctx, trial, "MetricFailed",
                               measured.error().during("metric " + metric.name).what());
  }
  co_await save(ctx, trial);
  co_return again();
}

/// Empty if it is within the bounds.
std::string breach_of(const Metric& metric, const MetricValue& value) {
  const auto number = parse_measurement(value.value);
  const auto breach = [&](std::string_view side, const Quantity& bound) {
    return fmt::format("metric value {:.6f} for {} is {} of {}", *number, metric.name, side, bound.str());
  };
  if (number && metric.min && *number < as_double(*metric.min))
    return breach("below the minimum", *metric.min);
  if (number && metric.max && *number > as_double(*metric.max))
    return breach("above the maximum", *metric.max);
  return "";
}

}  // namespace

Task<Outcome> reconcile_metrics(Context& ctx, Trial trial, const Options& options) {
  if (failure_of(trial) != nullptr || is_true(trial, conditions::observed)) co_return done();
  if (!trial.status.start_time || !trial.status.completion_time) co_return done();
  const auto experiment = experiment_of(ctx, trial);
  if (!experiment) co_return done();
  const auto& metrics = experiment->spec.metrics;
  auto& values = trial.spec.values;
  if (values.empty() && !metrics.empty()) {
    for (const auto& metric : metrics) values.push_back({.name = metric.name, .attempts_remaining = 3});
    set_condition(trial, conditions::observed, ConditionStatus::Unknown, ctx.now());
    co_await save(ctx, trial);
    co_return again();
  }

  std::string breach;
  for (auto& value : values) {
    const auto metric = std::ranges::find(metrics, value.name, &Metric::name);
    if (metric == metrics.end())
      co_return co_await give_up(ctx, trial, "MetricFailed",
                                 fmt::format("the experiment no longer has the metric {:?}", value.name));
    if (value.attempts_remaining > 0) co_return co_await collect(ctx, trial, value, *metric, options);
    if (breach.empty()) breach = breach_of(*metric, value);
  }
  if (!breach.empty() && !is_baseline(trial, *experiment))
    co_return co_await give_up(ctx, trial, "MetricBound", breach);
  set_condition(trial, conditions::observed, ConditionStatus::True, ctx.now());
  co_await save(ctx, trial);
  co_return done();
}

}  // namespace troupe::optimize
