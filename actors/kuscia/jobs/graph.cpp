#include <fmt/format.h>

#include <troupe/actors/kuscia/jobs/graph.hpp>

namespace troupe::kuscia {
namespace {

/// How many steps have each alias. Nothing forbids two with one: a dependency is then on both.
std::map<std::string_view, int> count_aliases(const std::vector<Step>& steps) {
  std::map<std::string_view, int> counts;
  for (const auto& step : steps) ++counts[step.alias];
  return counts;
}

bool has_cycle(const std::vector<Step>& steps) {
  auto unfinished = count_aliases(steps);
  std::multimap<std::string_view, std::size_t> dependents;
  std::vector<std::size_t> waits_for(steps.size());
  std::vector<std::size_t> order;
  for (std::size_t place = 0; place < steps.size(); ++place) {
    for (const auto& alias : steps[place].dependencies) dependents.emplace(alias, place);
    waits_for[place] = steps[place].dependencies.size();
    if (waits_for[place] == 0) order.push_back(place);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    const auto& alias = steps[order[next]].alias;
    if (--unfinished[alias] > 0) continue;
    for (auto [entry, end] = dependents.equal_range(alias); entry != end; ++entry) {
      if (--waits_for[entry->second] == 0) order.push_back(entry->second);
    }
  }
  return order.size() < steps.size();
}

struct Census {
  std::int64_t active = 0;
  std::vector<std::size_t> ready;
  bool any_failed = false;
  bool critical_failed = false;
  bool critical_unsucceeded = false;
};

Census take_census(const std::vector<Step>& steps, const StringMap& tasks) {
  std::set<std::string_view> unsucceeded;
  for (const auto& step : steps) {
    if (value_of(tasks, step.task_ID) != phase::succeeded) unsucceeded.insert(step.alias);
  }
  Census census;
  for (std::size_t place = 0; place < steps.size(); ++place) {
    const auto& step = steps[place];
    const auto current = value_of(tasks, step.task_ID);
    const bool blocked = std::ranges::any_of(step.dependencies,
                                             [&](const auto& alias) { return unsucceeded.contains(alias); });
    if (current.empty() && !blocked) census.ready.push_back(place);
    if (!current.empty() && !is_finished(current)) ++census.active;
    census.any_failed |= current == phase::failed;
    census.critical_failed |= current == phase::failed && !step.tolerable;
    census.critical_unsucceeded |= current != phase::succeeded && !step.tolerable;
  }
  return census;
}

const char* phase_of(const JobSpec& job, bool is_interconn, const StringMap& tasks, const Census& census) {
  const bool strict = job.schedule_mode != "BestEffort";
  const bool all_finished = census.active == 0 && tasks.size() == job.tasks.size();
  const bool can_go_on = census.active > 0 || !census.ready.empty();
  if (tasks.empty()) return phase::running;
  if (all_finished && !census.critical_unsucceeded) return phase::succeeded;
  if (strict && census.critical_failed) return phase::failed;
  if (!strict && is_interconn && census.any_failed) return phase::failed;
  if (!can_go_on) return census.critical_unsucceeded ? phase::failed : phase::succeeded;
  return phase::running;
}

}  // namespace

std::string flaw_of(const std::vector<Step>& steps) {
  if (steps.empty()) return "kuscia job should include at least one of task";
  const auto aliases = count_aliases(steps);
  std::set<std::string_view> ids;
  for (const auto& step : steps) {
    for (const auto& alias : step.dependencies) {
      if (!aliases.contains(alias))
        return fmt::format("validate failed: task {} has not exist dependency task {}", step.alias, alias);
    }
    if (!step.task_ID.empty() && !ids.insert(step.task_ID).second)
      return fmt::format("validate failed: two tasks have the taskID {}", step.task_ID);
  }
  return has_cycle(steps) ? "validate failed: cycled dependencies" : "";
}

Schedule schedule(const JobSpec& job, bool is_interconn, const StringMap& tasks) {
  const auto census = take_census(job.tasks, tasks);
  Schedule result{phase_of(job, is_interconn, tasks, census)};
  if (result.phase != phase::running) return result;

  auto& start = result.start = census.ready;
  std::erase_if(start, [&](std::size_t place) { return job.tasks[place].task_ID.empty(); });
  result.waits_for_ids = start.empty() && census.active == 0;
  std::ranges::sort(start, [&](std::size_t left, std::size_t right) {
    return std::pair(job.tasks[right].priority, left) < std::pair(job.tasks[left].priority, right);
  });
  start.resize(std::clamp<std::int64_t>(job.max_parallelism - census.active, 0, std::ssize(start)));
  return result;
}

}  // namespace troupe::kuscia
