#include <algorithm>
#include <array>
#include <mutex>

#include <troupe/actors/kuscia/common/progress.hpp>
#include <troupe/actors/kuscia/common/work_metrics.hpp>
#include <troupe/actors/kuscia/jobs/kinds.hpp>
#include <troupe/base/metrics.hpp>

namespace troupe::kuscia {
namespace {

/// A series lasts while a copy of it does.
struct Series {
  std::mutex mutex;
  std::map<std::string, Counter> counters;
  std::map<std::string, Summary> summaries;
};

/// Whoever may write a status can give any phase, and each would be a series for good.
bool is_known(std::string_view name) {
  constexpr std::array known{phase::initialized, phase::awaiting_approval, phase::approval_reject,
                             phase::pending,     phase::running,           phase::suspended,
                             phase::cancelled,   phase::succeeded,         phase::failed};
  return std::ranges::find(known, name) != known.end();
}

}  // namespace

void WorkMetrics::count_result(Context& ctx, std::string_view phase) const {
  if (!is_finished(phase)) return;
  const auto result = to_lower(phase);
  const auto counter =
      ctx.metrics().counter(results, "How many have ended, by result.", {{"result", result}});
  counter.add();
  auto& series = ctx.shared<Series>();
  const std::scoped_lock lock(series.mutex);
  series.counters.try_emplace(results + result, counter);
}

Task<Result<Outcome>> WorkMetrics::time(Context& ctx, std::string phase, Task<Outcome> work) const {
  if (!is_known(phase)) phase = "unknown";
  const auto started = std::chrono::steady_clock::now();
  auto outcome = co_await attempt(std::move(work));
  const std::string result = outcome ? "succeeded" : "failed";
  const auto summary = ctx.metrics().summary(durations, "How long a pass takes, by phase.",
                                             {{phase_label, phase}, {result_label, result}});
  summary.observe(to_seconds(std::chrono::steady_clock::now() - started));
  auto& series = ctx.shared<Series>();
  const std::scoped_lock lock(series.mutex);
  series.summaries.try_emplace(durations + phase + result, summary);
  co_return outcome;
}

}  // namespace troupe::kuscia
