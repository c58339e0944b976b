// Deletes finished jobs, and if asked SecretFlow's DomainData, once they are old enough.
#include <deque>

#include <fmt/format.h>

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/controllers.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/jobs/kinds.hpp>

namespace troupe::kuscia {
namespace {

constexpr std::size_t batch = 100;
constexpr auto pause = 5s;
// Events last about this long.
constexpr auto reminder_period = 1h;

struct Collector {
  Kind kind;
  std::string ns;
  /// Where an object has the time that its age counts from.
  const char* part;
  const char* field;
  std::optional<Duration> retention;
  std::chrono::seconds period;
  /// What to say while the retention is unknown.
  std::string excuse;

  bool is_due(const Object& object, Time now) const {
    const auto since = time_in(object[part][field]);
    return since &&
           now - *since >= std::chrono::ceil<std::chrono::seconds>(retention.value_or(usual_retention));
  }
};

struct Sweep {
  std::optional<Time> next;
  /// An object that is to stay leaves an empty place, since it counts towards the pauses.
  std::deque<Object> remaining;
};

Task<Outcome> collect(Context& ctx, const Collector& collector) {
  auto& [next, remaining] = ctx.state<Sweep>();
  if (!next) next = ctx.now() + collector.period;
  if (ctx.now() < *next) co_return after(*next - ctx.now());

  if (remaining.empty()) {
    for (auto& object : ctx.list(collector.kind, {.ns = collector.ns, .subscribe = false}))
      remaining.push_back(collector.is_due(object, ctx.now()) ? std::move(object) : Object());
  }
  for (std::size_t examined = 0; examined < batch && !remaining.empty(); ++examined) {
    const auto object = std::move(remaining.front());
    remaining.pop_front();
    if (!object) continue;
    // Guarded, since a job may have been restarted after the sweep began.
    const auto removed =
        co_await attempt(ctx.remove(object, {.guarded = true, .reason = "it is past its retention"}));
    if (!removed) {
      ctx.log(log::Level::warn, "left for the next sweep",
              {{"object", object.key().str()}, {"error", removed.error().what()}});
    }
  }
  const auto wait = remaining.empty() ? collector.period : pause;
  next = ctx.now() + wait;
  co_return after(wait);
}

/// In place of a sweep. The Event goes on one object that the usual retention would have collected.
Task<Outcome> explain(Context& ctx, const Collector& collector) {
  auto& next = ctx.state<Sweep>().next;
  if (next && ctx.now() < *next) co_return after(*next - ctx.now());
  Object overdue;
  const auto look_at = [&](const Object& object) {
    if (!overdue && collector.is_due(object, ctx.now())) overdue = object;
  };
  ctx.for_each(collector.kind, look_at, {.ns = collector.ns, .subscribe = false});
  if (!next) ctx.log(log::Level::warn, collector.excuse);
  if (overdue) ctx.event(overdue, EventType::warning, "NotCollected", collector.excuse);
  next = ctx.now() + reminder_period;
  co_return after(reminder_period);
}

void add(Family& family, std::string name, const Collector& collector, const View& view) {
  family
      .key_controller(std::move(name),
                      [collector](Context& ctx, const Key&) {
                        return collector.retention ? collect(ctx, collector) : explain(ctx, collector);
                      })
      .start_with({.name = "sweep"})
      .reads(collector.kind, view)
      .writes(collector.kind, Writes::remove);
}

std::chrono::seconds period_for(const Options& options) { return options.workers == 1 ? 2s : 10min; }

std::string excuse_for(const Kind& kind, std::string_view flag, const Options& options) {
  return fmt::format("No {} is collected, since {} and {} is not given", kind.name, options.why_unknown,
                     flag);
}

}  // namespace

void add_job_collector(Family& family, const Options& options) {
  add(family, "kuscia-job-gc-controller",
      {KusciaJob::kind, cross_domain, "status", "completionTime", options.job_retention, period_for(options),
       excuse_for(KusciaJob::kind, "--job-retention", options)},
      {});
}

void add_domain_data_collector(Family& family, const Options& options) {
  if (!options.collect_domain_data) return;
  add(family, "kuscia-domaindata-gc-controller",
      {DomainData::kind, "", "metadata", "creationTimestamp", options.domain_data_retention,
       period_for(options), excuse_for(DomainData::kind, "--domain-data-retention", options)},
      {.selector = std::string(label::data_vendor) + "=secretflow",
       .projection = {"metadata.creationTimestamp"}});
}

}  // namespace troupe::kuscia
