#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include <nlohmann/json.hpp>

#include <troupe/runtime/admin/views.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::admin {
namespace {

constexpr std::size_t max_listed = 100;
constexpr std::size_t max_passes = 20;

const char* name_of(FamilyStatus::Phase phase) {
  constexpr std::array names{"checking", "standing by", "syncing", "running", "stopped", "failed"};
  return names.at(std::to_underlying(phase));
}

const char* name_of(PassResult result) {
  constexpr std::array names{"done",   "again",           "later",     "stale",
                             "failed", "failed for good", "timed out", "cancelled"};
  return names.at(std::to_underlying(result));
}

const char* activity_of(const ReconcilerState& state) {
  if (state.running) return "running";
  if (state.pending) return "queued";
  return state.error.empty() ? "idle" : "failing";
}

Json describe(const SupervisorReport& report, const ReconcilerState& state) {
  return {{"family", report.family},
          {"cluster", report.cluster},
          {"controller", state.controller},
          {"kind", state.kind},
          {"namespace", state.key.ns},
          {"name", state.key.name},
          {"state", activity_of(state)},
          {"failures", state.failures},
          {"error", state.error},
          {"nextPassInSeconds", state.timer ? Json(to_seconds(*state.timer)) : Json()}};
}

Json describe(const PassRecord& pass) {
  auto reads = Json::array();
  std::set<std::string_view> seen{""};
  for (const auto line : split(pass.reads, '\n')) {
    if (seen.insert(line).second) reads.push_back(line);
  }
  return {{"started", format_micro_time(pass.started)},
          {"tookSeconds", to_seconds(pass.took)},
          {"cause", pass.cause.str()},
          {"reads", reads},
          {"writes", pass.writes},
          {"result", name_of(pass.result)},
          {"error", pass.error}};
}

Json describe_cluster(const std::string& name, const SupervisorReport* report, const ShardHealth* shard) {
  static const SupervisorReport none;
  if (report == nullptr) report = &none;
  Json cluster{{"name", name},
               {"working", report->working},
               {"keys", report->objects},
               {"running", report->running},
               {"queued", report->queued},
               {"failing", report->failing},
               {"caches", Json::array()}};
  for (const auto& [kind, selector, objects, problem] : report->caches)
    cluster["caches"].push_back(
        {{"kind", kind}, {"selector", selector}, {"objects", objects}, {"problem", problem}});
  if (shard != nullptr) {
    cluster.update({{"labels", shard->labels},
                    {"problem", shard->problem},
                    {"warning", shard->warning},
                    {"waiting", shard->waiting},
                    {"lagSeconds", to_seconds(shard->lag)},
                    {"errors", shard->errors}});
  }
  return cluster;
}

Json describe(const FamilyStatus& status, const std::vector<SupervisorReport>& reports,
              const std::vector<ShardHealth>& shards) {
  using enum FamilyStatus::Phase;
  Json family{{"name", status.name},
              {"phase", name_of(status.phase)},
              {"leading", status.phase == syncing || status.phase == running},
              {"problem", status.problem},
              {"hub", nullptr},
              {"brakes", Json::array()},
              {"shards", Json::array()}};
  std::map<std::string, const SupervisorReport*> on_shards;
  for (const auto& report : reports) {
    if (report.family != status.name) continue;
    if (report.on_shard) {
      on_shards[report.cluster] = &report;
    } else {
      family["hub"] = describe_cluster(report.cluster, &report, nullptr);
      for (const auto& [ns, held, why, release] : report.brakes)
        family["brakes"].push_back(
            {{"namespace", ns}, {"heldCopies", held}, {"why", why}, {"release", release}});
    }
  }
  for (const auto& shard : shards) {
    if (shard.family == status.name)
      family["shards"].push_back(describe_cluster(shard.name, on_shards[shard.name], &shard));
  }
  return family;
}

Json listing(const std::vector<SupervisorReport>& reports) {
  auto items = Json::array();
  std::size_t total = 0;
  for (const auto& report : reports) {
    total += report.matched;
    for (const auto& state : report.matches) {
      if (items.size() < max_listed) items.push_back(describe(report, state));
    }
  }
  return {{"total", total}, {"items", items}};
}

}  // namespace

Task<Json> status_view(const Observed& observed) {
  const Host& host = observed.host();
  const auto reports = co_await host.inspectors.supervisors({.only_failing = true, .limit = max_listed});
  const auto shards = host.inspectors.shards();
  auto families = Json::array();
  for (const auto& status : observed.families()) families.push_back(describe(status, reports, shards));
  co_return Json{{"version", version()},   {"identity", host.identity},
                 {"dryRun", host.dry_run}, {"problem", observed.not_ready().value_or("")},
                 {"families", families},   {"failing", listing(reports)}};
}

Task<Json> objects_view(const Observed& observed, Inquiry inquiry) {
  inquiry.limit = max_listed;
  co_return listing(co_await observed.host().inspectors.supervisors(std::move(inquiry)));
}

Task<Json> why_view(const Observed& observed, Inquiry inquiry) {
  inquiry.limit = max_listed;
  const auto reports = co_await observed.host().inspectors.supervisors(inquiry);
  auto history = observed.host().history.recent();
  std::erase_if(history, [&](const PassRecord& pass) {
    return pass.key.name != inquiry.name || (inquiry.ns && !pass.key.ns.empty() && pass.key.ns != inquiry.ns);
  });

  auto reconcilers = Json::array();
  for (const auto& report : reports) {
    std::map<std::pair<std::string, Key>, Json> found;
    for (const auto& state : report.matches) found[{state.controller, state.key}] = describe(report, state);
    for (const auto& pass : history | std::views::reverse) {
      if (pass.cluster != report.cluster || std::ranges::count(report.controllers, pass.controller) == 0)
        continue;
      Json& reconciler = found[{pass.controller, pass.key}];
      if (reconciler.is_null()) {
        reconciler = describe(report, {pass.controller, pass.key});
        reconciler["state"] = "gone";
      }
      if (reconciler["passes"].size() < max_passes) reconciler["passes"].push_back(describe(pass));
    }
    for (auto& [name, reconciler] : found) {
      reconciler.emplace("passes", Json::array());
      reconcilers.push_back(std::move(reconciler));
    }
  }
  co_return Json{{"reconcilers", reconcilers}};
}

}  // namespace troupe::admin
