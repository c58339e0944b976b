#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/testing/replica.hpp>
#include <troupe/runtime/testing/witness.hpp>

namespace troupe::testing {
namespace {

constexpr std::size_t max_trace_lines = 50'000;
constexpr std::size_t trace_lines_in_a_failure = 120;
constexpr std::size_t max_log_bytes = std::size_t{8} << 20;

}  // namespace

std::string_view to_string(Fault fault) {
  constexpr std::array names{"crash",
                             "lost reply",
                             "409",
                             "429",
                             "500",
                             "delayed watch",
                             "dropped watch",
                             "compaction",
                             "partition",
                             "hang",
                             "leader change",
                             "gateway 404",
                             "gateway 403",
                             "removed CRD",
                             "removed namespace",
                             "empty hub",
                             "restored hub",
                             "unreadable labels",
                             "unreadable settings"};
  return names.at(static_cast<std::size_t>(fault));
}

std::string to_string(const FaultCounts& counts) {
  std::string text;
  for (const auto& [fault, count] : counts)
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", to_string(fault), count);
  return text.empty() ? "none" : text;
}

std::string LoggedWrite::str() const {
  auto text = fmt::format("{} {} {}", verb, kind.name, Key{ns, name}.str());
  if (!subresource.empty()) text += " " + subresource;
  if (dry_run) text += " (dry run)";
  if (code >= 300) text += fmt::format(" ({})", code);
  return text;
}

std::string url_of(const std::string& cluster) { return "https://" + cluster + ".sim.invalid"; }

Endpoint::Endpoint(World& world, std::string name)
    : world(world),
      name(std::move(name)),
      server(std::make_shared<sim::ApiServer>(world.executor)),
      write_log(server->on_write([this](const sim::Write& write) { this->world.record(*this, write); })) {}

void Endpoint::set_state(State next) {
  outage.cancel();
  if (std::exchange(state, next) == next) return;
  constexpr std::array names{"up", "down", "frozen"};
  world.note(fmt::format("{} is {}", name, names.at(static_cast<std::size_t>(next))));
  if (next == State::down) server->drop_watches();
  if (next == State::frozen) return;
  for (auto& job : std::exchange(held, {})) world.executor.post(std::move(job));
}

World::World(std::uint64_t seed)
    : seed(seed),
      log_redirect(log::redirect([this](std::string_view line) {
        if (logs.size() > max_log_bytes) logs.erase(0, logs.size() / 2);
        logs += line;
        if (!line.ends_with('\n')) logs += '\n';
      })),
      executor(seed) {
  last_write = executor.now();
}

World::~World() {
  faults.reset();
  witness.reset();
  for (const auto& replica : replicas) replica->kill();
  for (auto& [name, endpoint] : endpoints) endpoint.set_state(Endpoint::State::down);
  executor.set_job_limit(std::numeric_limits<std::uint64_t>::max());
  try {
    executor.run_ready();
  } catch (...) {
    log::error("a job failed while the simulation ended", {{"error", current_error().what()}});
  }
}

Endpoint& World::endpoint(const std::string& name) {
  return endpoints.try_emplace(name, *this, name).first->second;
}

void World::note(std::string_view line) {
  if (trace.size() == max_trace_lines) trace.pop_front();
  ++lines_noted;
  trace.push_back(
      fmt::format("{:9.3f} {}\n", to_seconds(executor.wall_time() - sim::VirtualExecutor::start_time), line));
}

void World::record(Endpoint& endpoint, const sim::Write& write) {
  // A request is one write: any that follows comes from a test's callback.
  const bool by_manager = std::exchange(manager_is_sending, false) && !write.by_collector;
  if (write.kind == kinds::lease) return;
  if (witness && write.changed) witness->see(endpoint, write, by_manager);
  const bool is_event = write.kind.name == "Event";
  if (!is_event) endpoint.kinds.insert(write.kind);
  const LoggedWrite logged{write, endpoint.name};
  if (!by_manager) {
    return note(
        fmt::format("{} on {}: {}", write.by_collector ? "collector" : "test", endpoint.name, logged.str()));
  }
  writes.push_back(logged);
  if (is_event) return;
  last_write = executor.now();
  if (!write.dry_run) last_sent = logged;
}

Error World::failure(std::string_view what, std::optional<std::size_t> up_to) const {
  const auto end =
      trace.size() - std::min(trace.size(), lines_noted - std::min(lines_noted, up_to.value_or(SIZE_MAX)));
  const auto shown = std::min(end, trace_lines_in_a_failure);
  auto text = fmt::format("{}\nSeed {}; faults: {}. {} {} of {} lines of its trace:\n", what, seed,
                          to_string(fault_counts), up_to ? "Up to the first of these," : "The last", shown,
                          trace.size());
  for (auto line = end - shown; line < end; ++line) text += trace[line];
  return Error(text);
}

bool World::is_hub(const std::string& cluster) const {
  return std::ranges::any_of(replicas,
                             [&](const auto& replica) { return replica->settings().cluster == cluster; });
}

bool World::has_family_in(FamilyStatus::Phase phase) const {
  return std::ranges::any_of(replicas,
                             [phase](const auto& replica) { return replica->has_family_in(phase); });
}

void World::restart_failed_replicas() {
  for (const auto& replica : replicas) {
    if (!replica->has_family_in(FamilyStatus::Phase::failed)) continue;
    replica->kill();
    replica->start();
  }
}

std::optional<Fault> World::draw(std::vector<Fault> candidates, bool is_write) {
  if (!faults || faults->at_most <= 0) return std::nullopt;
  constexpr std::uint64_t scale = 1'000'000;
  if (static_cast<double>(executor.random() % scale) >= faults->rate * scale / (is_write ? 1 : 4))
    return std::nullopt;
  if (!faults->only.empty())
    std::erase_if(candidates, [&](Fault fault) { return !faults->only.contains(fault); });
  if (candidates.empty()) return std::nullopt;
  return candidates[executor.random() % candidates.size()];
}

void World::injected(Fault fault, std::string_view where) {
  if (faults) --faults->at_most;
  ++fault_counts[fault];
  note(fmt::format("FAULT {}: {}", to_string(fault), where));
}

}  // namespace troupe::testing
