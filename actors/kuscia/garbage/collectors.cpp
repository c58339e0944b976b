// Deletes finished jobs, and if asked SecretFlow's DomainData, once they are old enough.
#include <deque>

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/controllers.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/jobs/kinds.hpp>

namespace troupe::kuscia {
namespace {

constexpr std::size_t batch = 100;
constexpr auto pause = 5s;

struct Collector {
  Kind kind;
  std::string ns;
  /// Where an object has the time that its age counts from.
  const char* part;
  const char* field;
  Duration retention;
  std::chrono::seconds period;

  bool is_due(const Object& object, Time now) const {
    const auto since = time_in(object[part][field]);
    return since && now - *since >= std::chrono::ceil<std::chrono::seconds>(retention);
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
    const auto removed = co_await attempt(ctx.remove(object, {.guarded = true}));
    ctx.log(removed ? log::Level::info : log::Level::warn, removed ? "collected" : "left for the next sweep",
            {{"object", object.key().str()}, {"error", removed ? "" : removed.error().what()}});
  }
  const auto wait = remaining.empty() ? collector.period : pause;
  next = ctx.now() + wait;
  co_return after(wait);
}

void add(Family& family, std::string name, const Collector& collector, const View& view) {
  family
      .key_controller(std::move(name),
                      [collector](Context& ctx, const Key&) { return collect(ctx, collector); })
      .start_with({.name = "sweep"})
      .reads(collector.kind, view)
      .writes(collector.kind, Writes::remove);
}

std::chrono::seconds period_for(const Options& options) { return options.workers == 1 ? 2s : 10min; }

}  // namespace

void add_job_collector(Family& family, const Options& options) {
  add(family, "kuscia-job-gc-controller",
      {KusciaJob::kind, cross_domain, "status", "completionTime", options.job_retention, period_for(options)},
      {});
}

void add_domain_data_collector(Family& family, const Options& options) {
  if (!options.collect_domain_data) return;
  add(family, "kuscia-domaindata-gc-controller",
      {DomainData::kind, "", "metadata", "creationTimestamp", options.domain_data_retention,
       period_for(options)},
      {.selector = std::string(label::data_vendor) + "=secretflow",
       .projection = {"metadata.creationTimestamp"}});
}

}  // namespace troupe::kuscia
