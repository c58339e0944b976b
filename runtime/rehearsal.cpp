#include <future>

#include <fmt/format.h>

#include <troupe/base/await.hpp>
#include <troupe/runtime/object_diff.hpp>
#include <troupe/runtime/rehearsal.hpp>

namespace troupe {
namespace {

constexpr Duration poll = 200ms;
constexpr Duration longest_trouble = 30s;
// Generated names and times make each pass's write a new one, for as long as a dry run is left going.
constexpr std::size_t max_remembered = 1'000'000;
constexpr std::size_t max_failures_listed = 20;

using Reports = std::vector<SupervisorReport>;

bool is_idle(const std::vector<FamilyStatus>& families, const Reports& reports,
             const std::vector<ShardHealth>& shards) {
  const auto has_begun = [](const FamilyStatus& family) {
    return family.phase >= FamilyStatus::Phase::running;
  };
  const auto is_down = [&](const SupervisorReport& report) {
    return report.on_shard && std::ranges::any_of(shards, [&](const ShardHealth& shard) {
             return shard.family == report.family && shard.name == report.cluster && !shard.problem.empty();
           });
  };
  return std::ranges::all_of(families, has_begun) &&
         std::ranges::all_of(reports, [&](const SupervisorReport& report) {
           return (report.working && report.running == 0 && report.queued == 0 &&
                   report.deletes_waiting == 0) ||
                  is_down(report);
         });
}

std::vector<std::string> troubles(const Reports& reports, const std::vector<ShardHealth>& shards) {
  std::vector<std::string> lines;
  for (const auto& shard : shards) {
    if (!shard.problem.empty()) lines.push_back(fmt::format("shard {:?}: {:?}", shard.name, shard.problem));
  }
  for (const auto& report : reports) {
    for (const auto& state : report.matches)
      lines.push_back(fmt::format("{} {:?} on {:?}: {:?}", state.controller, state.key.str(), report.cluster,
                                  state.error));
  }
  return lines;
}

}  // namespace

void Rehearsal::add(const RehearsedWrite& write) {
  const auto title = fmt::format("would {} on {}", write.description, write.cluster);
  const auto diff = object_diff(write.before, write.after);
  const bool same = write.before && write.after && diff.empty();
  auto text = title + (same ? ": only the owners of its fields would change\n" : "\n");
  if (!write.refusal.empty())
    text += fmt::format("  {}: {:?}\n", write.is_out_of_reach ? "because" : "the server would refuse",
                        write.refusal);
  if (write.after) {
    for (const auto line : split(diff, '\n')) text += line.empty() ? "" : fmt::format("  {}\n", line);
  }

  const std::scoped_lock lock(mutex_);
  if (printed_.size() == max_remembered) printed_.clear();
  if (!same && changed_.size() < max_remembered) changed_.insert(std::hash<std::string>()(title));
  // The UIDs and times in a diff are new at each pass, so a write is printed again only if its target
  // changed.
  if (printed_.insert(std::hash<std::string>()(title + std::string(write.before.resource_version()))).second)
    print_(text);
}

std::size_t Rehearsal::changes() const {
  const std::scoped_lock lock(mutex_);
  return changed_.size();
}

Task<int> Rehearsal::finish(std::shared_ptr<Observed> observed) {
  const Inspectors& inspectors = observed->host().inspectors;
  Reports reports;
  Duration troubled_for{};
  // Twice, since work may have been on its way from one supervisor to another.
  for (int idle_polls = 0; idle_polls < 2;) {
    co_await sleep_for(poll);
    const auto problem = observed->not_ready();
    troubled_for = problem ? troubled_for + poll : 0s;
    if (troubled_for > longest_trouble) {
      print_(fmt::format("The dry run gave up: {}\n", *problem));
      co_return 1;
    }
    const auto families = observed->families();
    reports = co_await inspectors.supervisors({.only_failing = true, .limit = max_failures_listed});
    if (is_idle(families, reports, inspectors.shards())) ++idle_polls;
  }

  const auto lines = troubles(reports, inspectors.shards());
  std::size_t objects = 0;
  std::size_t failing = 0;
  for (const auto& report : reports) {
    objects += report.objects;
    failing += report.failing;
  }
  const auto count = changes();
  auto summary =
      fmt::format("Dry run: {} keys looked at, {} would-be changes, {} failing.\n", objects, count, failing);
  for (const auto& line : lines) summary += fmt::format("  {}\n", line);
  print_(summary);
  if (count > 0) co_return 3;
  co_return lines.empty() ? 0 : 1;
}

std::optional<int> Rehearsal::run_to_the_end(Executor& executor, std::shared_ptr<Observed> observed,
                                             StopSignals& signals) {
  std::optional<int> status;
  const auto run = [&] -> Task<> {
    const auto ended = co_await attempt(finish(observed));
    if (!ended) print_(fmt::format("The dry run gave up: {}\n", ended.error().what()));
    status = ended.value_or(1);
    signals.interrupt();
  };
  const auto strand = make_strand(executor);
  Fiber fiber;
  strand->post([&] { fiber = Fiber(strand, run()); });
  signals.wait();
  std::promise<void> cancelled;
  const auto waiting = cancelled.get_future();
  strand->post([&fiber, cancelled = std::move(cancelled)] mutable {
    fiber = {};
    cancelled.set_value();
  });
  waiting.wait();
  return status;
}

}  // namespace troupe
