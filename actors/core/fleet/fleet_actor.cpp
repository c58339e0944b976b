#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/fleet/fleet_actor.hpp>
#include <troupe/actors/core/fleet/shard_metrics.hpp>

namespace troupe {
namespace {

constexpr Duration rebuild_delay = 5s;
// Beyond the workers, for watches that are starting, lists and Events.
constexpr std::size_t spare_requests = 4;

bool same(const Result<ClusterConfig>& left, const Result<ClusterConfig>& right) {
  if (left && right) return *left == *right;
  return !left && !right && std::string_view(left.error().what()) == right.error().what();
}

}  // namespace

FleetActor::FleetActor(ActorRef<FleetActor> self, std::shared_ptr<FamilyState> family,
                       std::function<void()> on_known)
    : self_(std::move(self)), family_(std::move(family)), on_known_(std::move(on_known)) {}

FleetActor::~FleetActor() {
  family_->board().wake_through(nullptr);
  for (const auto& [name, shard] : shards_) family_->board().leave(name);
}

void FleetActor::start() {
  const auto health = [family = family_.get()] {
    auto shards = family->board().health();
    for (auto& shard : shards) {
      shard.family = family->family().name();
      if (const auto twins = family->twins().of(shard.name); !twins.empty())
        shard.warning = fmt::format("it is the same cluster as {}", fmt::join(twins, ", "));
    }
    return shards;
  };
  inspection_ = family_->host().inspectors.add_fleet(health);
  metrics_ = publish_shard_metrics(family_->host().metrics, health);
  brake_metrics_ = publish_brake_metrics(family_->host().metrics, family_->family().name(), family_->brake());

  const auto& parts = family_->options().shards.parts();
  sources_.resize(parts.size());
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (parts[index].follow) {
      sources_[index].following = self_.run(parts[index].follow(
          [this, index](std::vector<ShardEntry> entries) { set_entries(index, std::move(entries)); }));
    } else {
      sources_[index].on_hub.emplace(family_->shard_caches()[index], parts[index].entry_of,
                                     [self = self_, index] { self.send(HubShardsChanged{index}); });
    }
  }
}

void FleetActor::receive(HubShardsChanged message) {
  if (sources_.empty()) return;
  if (auto entries = sources_[message.source].on_hub->entries())
    set_entries(message.source, std::move(*entries));
}

std::map<std::string, const ShardEntry*> FleetActor::merge_sources() {
  std::map<std::string, const ShardEntry*> merged;
  const auto told = std::exchange(named_twice_, {});
  for (const auto& source : sources_) {
    for (const auto& entry : *source.entries) {
      if (merged.emplace(entry.name, &entry).second) continue;
      if (named_twice_.insert(entry.name).second && !told.contains(entry.name))
        log::error("two shards have one name; the later is ignored", {{"cluster", entry.name}});
    }
  }
  return merged;
}

ShardEntry FleetActor::with_last_labels(ShardEntry entry) const {
  if (!entry.unknown_labels) return entry;
  entry.labels.clear();
  const auto known = shards_.find(entry.name);
  if (known == shards_.end() || known->second.entry.unknown_labels) return entry;
  entry.labels = known->second.entry.labels;
  entry.unknown_labels.reset();
  return entry;
}

void FleetActor::warn_of_labels(const ShardEntry& given) {
  Shard& shard = shards_.at(given.name);
  std::string warning;
  if (const auto& unknown = given.unknown_labels) {
    if (!shard.entry.unknown_labels) {
      warning = "it keeps the labels that it last had: " + unknown->why;
    } else if (!unknown->missing) {
      warning = "its labels are unknown, so no selector gives it or takes from it: " + unknown->why;
    }
  }
  family_->board().set_warning(given.name, warning);
  if (std::exchange(shard.warning, warning) != warning && !warning.empty())
    log::warn("a shard's labels cannot be read", {{"cluster", given.name}, {"error", warning}});
}

void FleetActor::set_entries(std::size_t source, std::vector<ShardEntry> entries) {
  sources_[source].entries = std::move(entries);
  // Until then a name could go to the wrong cluster.
  if (!std::ranges::all_of(sources_, [](const Source& each) { return each.entries.has_value(); })) return;
  const auto wanted = merge_sources();
  for (const auto& [name, given] : wanted) {
    auto entry = with_last_labels(*given);
    const auto known = shards_.find(name);
    if (known != shards_.end() && same(known->second.entry.config, entry.config)) {
      family_->board().set_labels(entry);
      known->second.entry = std::move(entry);
    } else {
      log::info(known == shards_.end() ? "a shard joined" : "a shard's configuration changed",
                {{"cluster", name}});
      connect(std::move(entry));
    }
    warn_of_labels(*given);
  }
  std::erase_if(shards_, [&](const auto& shard) {
    if (wanted.contains(shard.first)) return false;
    log::info("a shard left", {{"cluster", shard.first}});
    family_->board().leave(shard.first);
    family_->twins().leave(shard.first);
    return true;
  });
  if (const auto on_known = std::exchange(on_known_, nullptr)) on_known();
}

Actor<Supervisor> FleetActor::spawn_supervisor(const Member& member, const ClusterConfig& config) {
  Host& host = family_->host();
  const auto& options = family_->options();
  const auto on_crash = [self = self_, member](const Error& error) { self.send(Crashed{member, error}); };
  const auto on_health = [self = self_, member](const std::optional<Error>& problem) {
    self.send(Health{member, problem});
  };
  const auto on_status = [self = self_, member](const SupervisorStatus& status) {
    self.send(Status{member, status});
  };
  const auto cluster = std::make_shared<Cluster>(
      host.executor, *host.network, host.metrics, config,
      Cluster::Options{
          .shard = {.name = member.name,
                    .watches = {.streaming_lists = host.streaming_lists},
                    .probe_interval = options.shard_timeout,
                    .probe_timeout = options.shard_timeout,
                    .on_health = on_health},
          .client = {.user_agent = options.field_manager + "/troupe",
                     .request_timeout = options.shard_timeout,
                     .max_in_flight =
                         static_cast<std::size_t>(options.shard_scheduling.workers) + spare_requests},
          .on_crash = on_crash});
  family_->twins().join(member.name, config, cluster);
  return Actor<Supervisor>::spawn(host.executor, on_crash, family_, cluster,
                                  Supervisor::Options{.shard_id = member.id, .on_status = on_status});
}

void FleetActor::connect(ShardEntry entry) {
  const auto name = entry.name;
  Shard& shard = shards_[name] = {.id = ++last_id_, .entry = std::move(entry)};
  family_->board().join(shard.entry, shard.id);
  family_->twins().leave(name);
  try {
    if (!shard.entry.config) throw Error(shard.entry.config.error());
    shard.supervisor = spawn_supervisor({name, shard.id}, *shard.entry.config);
  } catch (const Error& error) {
    log::error("a shard's configuration cannot be used", {{"cluster", name}, {"error", error.what()}});
    shard.unreachable = Error(ErrorKind::unreachable, error.what());
    publish(name, shard);
  }
}

FleetActor::Shard* FleetActor::find(const Member& member) {
  const auto shard = shards_.find(member.name);
  return shard != shards_.end() && shard->second.id == member.id ? &shard->second : nullptr;
}

void FleetActor::publish(const std::string& name, const Shard& shard) {
  if (shard.unreachable || shard.obstacle) family_->twins().settle(name);
  family_->board().set_problem(name, shard.unreachable ? shard.unreachable : shard.obstacle);
}

void FleetActor::receive(Health message) {
  Shard* shard = find(message.member);
  if (shard == nullptr || !shard->supervisor) return;
  shard->supervisor.send(Supervisor::Pause{message.problem.has_value()});
  shard->unreachable = std::move(message.problem);
  publish(message.member.name, *shard);
}

void FleetActor::receive(Status message) {
  Shard* shard = find(message.member);
  if (shard == nullptr || !shard->supervisor) return;
  if (message.status.started) family_->twins().settle(message.member.name);
  shard->obstacle = std::move(message.status.obstacle);
  publish(message.member.name, *shard);
}

void FleetActor::receive(const Crashed& message) {
  Shard* shard = find(message.member);
  if (shard == nullptr) return;
  log::error("a shard's actor crashed and will be restarted",
             {{"cluster", message.member.name}, {"error", message.error.what()}});
  shard->supervisor = {};
  shard->obstacle = message.error;
  shard->rebuild = self_.send_after(rebuild_delay, Rebuild{message.member});
  publish(message.member.name, *shard);
}

void FleetActor::receive(const Rebuild& message) {
  if (const Shard* shard = find(message.member)) connect(shard->entry);
}

void FleetActor::receive(const Supervisor::Resync& message) {
  for (const auto& [name, shard] : shards_) {
    if (shard.supervisor) shard.supervisor.send(message);
  }
}

void FleetActor::receive(const Supervisor::Drain& message) {
  sources_.clear();
  for (auto& [name, shard] : shards_) {
    shard.rebuild.cancel();
    // One that does not answer has nothing to finish.
    if (shard.supervisor && !shard.unreachable) shard.supervisor.send(message);
  }
}

}  // namespace troupe
